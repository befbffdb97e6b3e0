"""Dates and column labels in data frames."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from estimators import ALL, CROSS_VALIDATED, data, make, over, scores
from numpy.testing import assert_array_equal

from sklearn_spindly import SpindlyRegressorCV

pytestmark = pytest.mark.filterwarnings("error")
DAYS = pd.date_range("2020-01-01", periods=200)
DATED = {
    "dates": pd.DataFrame({"day": DAYS}),
    "missing": pd.DataFrame({"day": DAYS.where(DAYS.day > 1)}),
    "zoned": pd.DataFrame({"x": 1.0, "day": DAYS.tz_localize("UTC")}),
    "durations": pd.DataFrame({"day": DAYS - DAYS[0]}),
    "categories": pd.DataFrame({"day": pd.Categorical(DAYS)}),
    "polars": pl.DataFrame({"x": np.ones(200), "day": DAYS.date.tolist()}),
    "pyarrow": pa.table({"x": np.ones(200), "day": DAYS}),
}


@over(ALL)
@pytest.mark.parametrize("form", DATED)
def test_dates_are_refused_by_name(kind, form):
    X, y = data(kind)
    with pytest.raises(ValueError, match=r"'day'\. Convert"):
        make(kind).fit(DATED[form], y)
    with pytest.raises(ValueError, match=r"'day'\. Convert"):
        make(kind).fit(X, y).predict(DATED[form])


@pytest.mark.parametrize("X", [DAYS.to_numpy()[:, None], [[1, day] for day in DAYS.to_numpy()]])
def test_dates_in_an_array_are_refused(X):
    with pytest.raises(ValueError, match="dates"):
        make(ALL[0]).fit(X, np.arange(200))


@over(ALL)
@pytest.mark.parametrize(
    "labels",
    [[900, 850, 800, 750], [0.5, 1.5, 2.5, 3.5], range(4), [(1, 1), (1, 2), (2, 1), (2, 2)]],
)
def test_columns_labelled_by_numbers_must_keep_their_order(kind, labels):
    X, y = data(kind)
    frame = pd.DataFrame(X, columns=labels)
    model = make(kind).fit(frame, y)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(frame.iloc[:, ::-1])
    for same in (frame, pd.DataFrame(X)):
        assert_array_equal(scores(model, same), scores(model, X))
    model.fit(X, y).predict(frame.iloc[:, ::-1])  # a fit without labels forgets them


@over(CROSS_VALIDATED)
def test_the_selected_features_are_the_callers_labels(kind):
    X, y = data(kind)
    model = kind().fit(pd.DataFrame(X, columns=[900, 850, 800, 750]), y)
    assert model.selected_features_.tolist() == [850, 750, 900, 800]


@pytest.mark.parametrize("cell", [np.nan, "north"])
def test_missing_values_and_text_point_to_the_pipeline(cell):
    with pytest.raises(ValueError, match=r"mixed_tables\.md"):
        SpindlyRegressorCV().fit(pd.DataFrame({"a": [1.0, 2, 3], "b": [cell] * 3}), [1, 2, 3])
