"""Timing and Markdown tables, for all the benchmarks."""

import time

import numpy as np


def seconds(*functions, budget=0.3):
    """The best time of each function. They take turns, so that a busy spell hits them alike."""
    best, start = np.full(len(functions), np.inf), time.perf_counter()
    for turn in range(10_000):
        for i, function in enumerate(functions):
            before = time.perf_counter()
            function()
            best[i] = min(best[i], time.perf_counter() - before)
        if turn == 0:  # which may have compiled something
            start = time.perf_counter()
        elif time.perf_counter() - start > budget:
            break
    return best


def geometric_mean(values):
    return float(np.exp(np.nanmean(np.log(values))))


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    print("|" + "---|" * len(columns))


def row(*cells):
    print("| " + " | ".join(map(_format, cells)) + " |", flush=True)


def _format(cell):
    if not isinstance(cell, float):
        return str(cell)
    if np.isnan(cell):
        return "–"
    return f"{cell:,.0f}" if 100 <= cell < 1e6 else f"{cell:.3g}"
