"""Reproduce the Hadamard lower bound: print a table and save a figure."""

import argparse
import math
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from .evaluation import LossCurves, loss_curve, paper_learners
from .plot import LossCurveDisplay


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line; `arguments` defaults to those of the process."""
    parser = argparse.ArgumentParser(prog="python -m sklearn_spindly", description=__doc__)
    parser.add_argument("--n-features", type=int, default=128, help="the dimension d (128)")
    parser.add_argument("--n-draws", type=int, default=20, help="problems to average over (20)")
    parser.add_argument("--n-jobs", type=int, help="worker processes (1)")
    parser.add_argument("--output", type=Path, default="hadamard.png", help="(hadamard.png)")
    options = parser.parse_args(arguments)
    if not options.output.parent.is_dir():
        parser.error(f"no such folder for --output: {options.output.parent}")
    try:
        curves = _measure(options.n_features, options.n_draws, options.n_jobs)
    except ValueError as error:
        parser.error(str(error))
    title = f"The label is one of d = {options.n_features} features (sign-flipped Hadamard rows)"
    print(f"{title}.\nThe papers' five learners; the online ones make one pass at a fixed rate.")
    print(f"Mean squared error on all rows, over {options.n_draws} draws:\n")
    _print_table(curves)
    _save_figure(curves, title, options.output)
    print(f"\nWrote {options.output}")


def _measure(d: int, n_draws: int, n_jobs: int | None) -> LossCurves:
    logarithmic = [min(d, round(times * math.log2(max(d, 1)))) for times in (0.5, 1, 1.5, 2, 3)]
    linear = [quarters * d // 4 for quarters in range(5)]
    return loss_curve(
        paper_learners(),
        "sign_flipped",
        n_features=d,
        train_sizes=sorted({*logarithmic, *linear}),
        n_draws=n_draws,
        random_state=0,
        n_jobs=n_jobs,
        verbose=sys.stderr.isatty(),
    )


def _print_table(curves: LossCurves) -> None:
    def print_row(name: str, values: Iterable[float], style: str) -> None:
        print(f"{name:20}" + "".join(f" {value:5{style}}" for value in values))

    first = next(iter(curves.values()))
    print_row("Training rows k", first.train_sizes, "d")
    print_row("Lower bound 1 - k/d", first.lower_bound, ".3f")
    for name, curve in curves.items():
        print_row(name, curve.mean, ".3f")
    print_row("Largest std. error", np.max([curve.stderr for curve in curves.values()], 0), ".3f")


def _save_figure(curves: LossCurves, title: str, path: Path) -> None:
    from matplotlib.figure import Figure  # not pyplot, which may look for a screen

    figure = Figure(figsize=(7, 5), layout="constrained")
    LossCurveDisplay(curves).plot(figure.subplots()).ax_.set_title(
        f"The papers' learners, as defined there\n{title}", size=11
    )
    figure.savefig(path, dpi=150)


if __name__ == "__main__":
    main()
