"""One pass, predict then learn, beside Vowpal Wabbit."""

import numpy as np
import stream_data
import vowpalwabbit
from report import geometric_mean, heading, row
from scipy import sparse
from sklearn.linear_model import Ridge

from sklearn_spindly import EGURegressor, SpindlyClassifier, SpindlyRegressor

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


def noisy_error(kind, d, n_relevant, seed):
    """Rows times the squared error of the weights, and the same for ridge at its ideal penalty."""
    rng, n = np.random.default_rng(seed), 4096
    X, weights = rng.standard_normal((n, d)), rng.standard_normal(d) * (np.arange(d) < n_relevant)
    y = X @ (weights := weights / np.linalg.norm(weights)) + rng.standard_normal(n)
    models = kind().partial_fit(X, y), kind(random_state=0).fit(X, y), Ridge(d).fit(X, y)
    return [n * np.sum((model.coef_ - weights) ** 2) for model in models]


def few_among_many(options):
    title = "Rows times squared error after 4,096 rows, under a noise of 1"
    heading(title, "Relevant columns", "One pass", "fit", "EGU, one pass", "Ridge")
    for n_relevant, d in [
        (1, 16),
        (1, 256),
        (1, 4096),
        (10, 256),
        (10, 4096),
        (256, 256),
        (1024, 1024),
    ]:
        ours, egu = (
            np.mean([noisy_error(kind, d, n_relevant, seed) for seed in range(10, 15)], axis=0)
            for kind in (SpindlyRegressor, EGURegressor)
        )
        row(f"{n_relevant:,} of {d:,}", *ours[:2], egu[0], ours[2])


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
