"""One pass, predict then learn, beside Vowpal Wabbit."""

import numpy as np
import stream_data
import vowpalwabbit
from report import geometric_mean, heading, row
from scipy import sparse

from sklearn_spindly import SpindlyClassifier, SpindlyRegressor

MODES = ("", "--coin")
WINDOW = 200  # rows over which a loss is averaged, in the drift test


def wabbit_losses(X, y, is_classification, mode):
    X, loss = sparse.csr_array(X), "logistic" if is_classification else "squared"
    model = vowpalwabbit.Workspace(f"--quiet -b 22 --loss_function {loss} {mode}")
    labels, scores = 2 * y - 1 if is_classification else y, np.empty(len(y))
    for i, label in enumerate(labels):
        span = slice(X.indptr[i], X.indptr[i + 1])
        pairs = zip(X.indices[span].tolist(), X.data[span].tolist(), strict=True)
        features = " ".join(f"{column}:{value:.6g}" for column, value in pairs)
        scores[i] = model.predict(f"| {features}")
        model.learn(f"{label} | {features}")
    return np.logaddexp(0, -labels * scores) if is_classification else (scores - y) ** 2


def wabbit(X, y, is_classification, mode):
    """For regression it gets the better of the raw target and one standardised in hindsight."""
    loss = wabbit_losses(X, y, is_classification, mode).mean()
    if is_classification:
        return loss
    return min(loss, y.var() * wabbit_losses(X, (y - y.mean()) / y.std(), False, mode).mean())


def one_pass(options):
    heading(
        "One pass: mean loss", "Stream", "Ours", "Vowpal Wabbit", "--coin", "Ours over the better"
    )
    streams, ratios = (
        stream_data.real_streams(options.data, 0) | stream_data.synthetic_streams(0),
        [],
    )
    for name, (X, y, is_classification) in streams.items():
        if is_classification:
            ours = SpindlyClassifier().partial_fit(X, y, classes=[0, 1]).progressive_loss_
        else:
            ours = SpindlyRegressor().partial_fit(X, y).progressive_loss_
        theirs = [wabbit(X, y, is_classification, mode) for mode in MODES]
        ratios.append(ours / min(theirs))
        row(name, ours, *theirs, ratios[-1])
    row("**Geometric mean**", "", "", "", geometric_mean(ratios))


def recovery(losses, change):
    """The rows until the loss is back within twice its level before the change, and that level."""
    level = losses[change - 1000 : change].mean()
    recovered = np.convolve(losses[change:], np.ones(WINDOW) / WINDOW, "valid") <= 2 * level
    return (recovered.argmax() if recovered.any() else len(recovered)) + WINDOW, level


def our_losses(X, y, half_life):
    model, losses = SpindlyRegressor(half_life=half_life).partial_fit(X[:0], y[:0]), []
    for x, target in zip(X[:, None], y[:, None], strict=True):
        losses.append((model.predict(x) - target).item() ** 2)
        model.partial_fit(x, target)
    return np.array(losses)


def drift(options):
    title = "Drift: rows until the loss is back within twice its earlier level (and that level)"
    steady = [f"--power_t 0 -l {rate}" for rate in (0.5, 0.1, 0.02)]
    heading(title, "Stream", "half_life=200", "half_life=1000", "Vowpal Wabbit", "--coin", *steady)
    rng, change = np.random.default_rng(0), 5000
    for d, n_weights in [(100, 5), (1000, 5), (50, 25)]:
        parts = [stream_data.gaussian(rng, n, d, n_weights) for n in (change, 10_000)]
        X, y = map(np.concatenate, zip(*parts, strict=True))
        curves = [our_losses(X, y, half_life) for half_life in (200, 1000)]
        curves += [wabbit_losses(X, y, False, mode) for mode in [*MODES, *steady]]
        cells = ["{:,} ({:.3f})".format(*recovery(curve, change)) for curve in curves]
        row(f"{n_weights} of {d} weights", *cells)
