"""Print our estimators beside their peers, as ratios measured in one run on one thread.

python benchmarks/run.py [SECTION ...] [--data FOLDER] [--peer-python PYTHON] [--rscript RSCRIPT]
"""

import argparse
import os

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"  # before NumPy loads, and for the processes that we start

import ablation  # noqa: E402
import batch  # noqa: E402
import chunks  # noqa: E402
import interfaces  # noqa: E402
import least_squares  # noqa: E402
import outcomes  # noqa: E402
import real_glms  # noqa: E402
import real_tables  # noqa: E402
import recovery  # noqa: E402
import selection  # noqa: E402
import selection_crossed  # noqa: E402
import speed  # noqa: E402
import streams  # noqa: E402

SECTIONS = {
    "fit": speed.fit,
    "default-fit": speed.default_fit,
    "batches": speed.batches,
    "start-up": speed.start_up,
    "one-pass": streams.one_pass,
    "noise": streams.few_among_many,
    "correlated": least_squares.correlated,
    "drift": streams.drift,
    "untuned": batch.untuned,
    "regression": batch.regression,
    "classification": batch.classification,
    "tables": real_tables.ordinary_tables,
    "glms": real_glms.deviances,
    "ablation": ablation.ablation,
    "tall": batch.tall,
    "targets": batch.many_targets,
    "recovery": recovery.recovery,
    "scale": batch.scale,
    "survival": outcomes.survival,
    "amounts": outcomes.amounts,
    "outliers": outcomes.outliers,
    "groups": outcomes.groups,
    "shared": outcomes.shared_features,
    "selector": selection.planted,
    "selector-real": selection.real,
    "selector-crossed": selection_crossed.crossed,
    "selector-subsamples": selection_crossed.subsamples,
    "chunks-tall": chunks.tall,
    "chunks-wide": chunks.wide,
    "evaluator": speed.evaluator,
    "estimators": interfaces.estimators,
    "path": interfaces.path,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default all")
    parser.add_argument("--data", help="a folder of real data sets; see docs/benchmarks.md")
    parser.add_argument("--peer-python", help="a Python that has adelie and abess")
    parser.add_argument("--rscript", help="an Rscript that has glmnet")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"unknown sections {sorted(unknown)}")
    for section in options.sections or SECTIONS:
        SECTIONS[section](options)
