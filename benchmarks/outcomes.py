"""Other losses, groups and shared features, beside the libraries that specialise in each."""

from functools import partial

import numpy as np
import outcome_data
import table_data
from batch import marked, measure, ours_on
from batch_methods import HERE, glmnet, in_process, outside, raw
from glum import GeneralizedLinearRegressorCV, TweedieDistribution
from report import heading, row
from sklearn.base import BaseEstimator
from sklearn.linear_model import MultiTaskLassoCV
from sklearn.metrics import mean_squared_error, mean_tweedie_deviance
from sklearn.model_selection import KFold
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

from sklearn_spindly import MultiTaskSpindlyRegressorCV, SpindlyCoxCV, SpindlyRegressorCV


class TwoColumns(BaseEstimator):
    """Fits a model to a target of two columns, which `arguments` turns into those of its `fit`."""

    def __init__(self, model, arguments):
        self.model, self.arguments = model, arguments

    def fit(self, X, y):
        self.model.fit(X, **self.arguments(y))
        return self

    def predict(self, X):
        return self.model.predict(X)


def as_survival(y):
    return {"y": Surv.from_arrays(y[:, 1] > 0, y[:, 0])}


def as_rate(y):
    return {"y": y[:, 0], "sample_weight": y[:, 1]}


def concordance(y, risks):
    return concordance_index_censored(y[:, 1] > 0, y[:, 0], risks)[0]


def partial_log_loss(y, risks):
    """Breslow's, for each event. `risks` may have a column for each of several models."""
    events = y[:, 1] > 0
    at_risk = y[events, :1] <= y[:, 0]
    return np.mean(np.log(at_risk @ np.exp(risks)) - risks[events], axis=0)


class CoxnetCV(BaseEstimator):
    """One path of 20 penalties for each fold, scored as glmnet scores it."""

    def fit(self, X, y):
        path = CoxnetSurvivalAnalysis(l1_ratio=1.0, n_alphas=20, alpha_min_ratio=0.05, tol=1e-5)
        alphas = path.fit(X, **as_survival(y)).alphas_
        losses = np.zeros(len(alphas))
        for train, _ in KFold(5).split(X):
            fold = CoxnetSurvivalAnalysis(l1_ratio=1.0, alphas=alphas, tol=1e-5)
            risks = X @ fold.fit(X[train], **as_survival(y[train])).coef_
            whole, part = (
                y[rows, 1].sum() * partial_log_loss(y[rows], risks[rows])
                for rows in (slice(None), train)
            )
            losses += np.pad(whole - part, (0, len(alphas) - len(whole)), constant_values=np.inf)
        self.coef_ = path.coef_[:, losses.argmin()]
        return self

    def predict(self, X):
        return X @ self.coef_


def compare(title, problems, methods_for, metric, n_splits):
    """`methods_for` gives a problem's estimator and its peers."""
    for place, (name, make) in enumerate(problems.items()):
        splits, (estimator, peers) = [make(seed) for seed in range(n_splits)], methods_for(name)
        if not place:
            heading(title, "Data", "Ours", *peers, "Our ms", *(f"Speed: {peer}" for peer in peers))
        error, seconds, _ = ours_on(estimator, splits, metric)
        errors, times, warned = np.transpose([measure(p, splits, metric) for p in peers.values()])
        row(name, error, *map(marked, errors, warned), 1e3 * seconds, *times / seconds)


def survival(options):
    def logged(method, splits):
        return [each._replace(predictions=np.log(each.predictions)) for each in method(splits)]

    ratios = {"lasso": 1, "elastic net": 0.5, "ridge": 0}
    peers = {
        f"glmnet {name}": options.rscript and partial(logged, glmnet(options, "cox", ratio))
        for name, ratio in ratios.items()
    }
    peers["Coxnet"] = partial(in_process, CoxnetCV())
    methods = TwoColumns(SpindlyCoxCV(), as_survival), peers
    real = outcome_data.real_survival(options.data)
    compare("Survival: concordance", real, lambda _: methods, concordance, 12)
    planted = {
        f"{k} of {d:,}, {n} rows": partial(outcome_data.planted_survival, n, d, k)
        for n, d, k in [(150, 1000, 3), (250, 5000, 6)]
    }

    def gain(y, risks):
        return partial_log_loss(y, 0 * risks) - partial_log_loss(y, risks)

    compare("Survival: log-likelihood gained for each event", planted, lambda _: methods, gain, 8)


def amounts(options):
    for loss, power in outcome_data.POWERS.items():

        def deviance(y, means, power=power):
            """Over that of the best constant."""
            constant = np.full(len(y), np.average(y[:, 0], weights=y[:, 1]))
            of = partial(mean_tweedie_deviance, y[:, 0], sample_weight=y[:, 1], power=power)
            return 1000 * of(means) / of(constant)

        glum = GeneralizedLinearRegressorCV(
            family=TweedieDistribution(power), link="log", l1_ratio=1, n_alphas=20, cv=5
        )
        peer = TwoColumns(glum.set_params(min_alpha_ratio=1e-2), as_rate)
        methods = (
            TwoColumns(SpindlyRegressorCV(loss=loss), as_rate),
            {"glum": partial(in_process, peer)},
        )
        problems = outcome_data.claims(options.data, loss)
        problems["5 of 1,000, 200 rows"] = partial(outcome_data.planted_amounts, loss, 200, 1000, 5)
        title = f"{loss.title()} deviance, where a constant has 1,000"
        compare(title, problems, lambda _, methods=methods: methods, deviance, 10)


def outliers(options):
    def spoiled(split, size):
        X, y, *test = split
        rng = np.random.default_rng(0)
        wrong = rng.permutation(len(y)) < len(y) // 10
        return X, y + wrong * size * y.std() * rng.standard_normal(len(y)), *test

    title = "A tenth of y is off by 20 standard deviations: error over the default's on clean data"
    heading(title, "Data", "Huber, clean", "Huber", "Default", "Huber's time over the default's")
    problems = table_data.real(options.data, ["eyedata", "gasoline", "solubility", "wheat"])
    for name, make in (problems | table_data.synthetic()).items():
        clean = [make(seed) for seed in range(6)]
        dirty = [spoiled(each, 20) for each in clean]
        runs = [("squared_error", clean), ("huber", clean), ("huber", dirty)]
        errors, times, _ = np.transpose(
            [
                ours_on(SpindlyRegressorCV(loss=loss), splits, mean_squared_error)
                for loss, splits in [*runs, ("squared_error", dirty)]
            ]
        )
        row(name, *errors[1:] / errors[0], times[2] / times[0])


def groups(options):
    problems = outcome_data.grouped(options.data)

    def methods_for(name):
        labels, python = problems[name][1], options.peer_python
        starts = np.sort(np.unique(labels, return_index=True)[1])
        adelie = partial(outside, [python, HERE / "outside_peers.py", "adelie"], groups=starts)
        peers = {"adelie": python and adelie, "ungrouped": raw(SpindlyRegressorCV())}
        return SpindlyRegressorCV(feature_groups=labels), peers

    makers = {name: make for name, (make, _) in problems.items()}
    compare("Groups: mean squared error", makers, methods_for, mean_squared_error, 12)


def shared_features(options):
    lasso = MultiTaskLassoCV(alphas=20, eps=1e-2, max_iter=3000, tol=1e-3)
    peers = {"MultiTaskLassoCV": partial(in_process, lasso), "separate": raw(SpindlyRegressorCV())}
    methods, problems = (MultiTaskSpindlyRegressorCV(), peers), outcome_data.shared(options.data)
    title = "Shared features: mean squared error"
    compare(title, problems, lambda _: methods, mean_squared_error, 6)
