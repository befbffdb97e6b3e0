"""The feature maps and kernels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_spindly.embeddings import (
    FirstColumns,
    ParityExpansion,
    memorising_kernel,
    product_kernel,
)

X = np.random.default_rng(0).standard_normal((5, 4))


@parametrize_with_checks([ParityExpansion(), FirstColumns(), FirstColumns(2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_products_are_named_after_their_factors():
    frame = pd.DataFrame({"a": [2.0], "b": [3.0]})
    expanded = ParityExpansion().set_output(transform="pandas").fit_transform(frame)
    assert expanded.iloc[0].to_dict() == {"1": 1, "a": 2, "b": 3, "a b": 6}


@pytest.mark.parametrize(("n_features", "message"), [(40, "the limit is"), (2000, "too many")])
def test_a_huge_expansion_is_refused(n_features, message):
    with pytest.raises(ValueError, match=message):
        ParityExpansion().fit_transform(np.ones((2, n_features)))


@pytest.mark.parametrize(("n_columns", "n_rows", "kept"), [(None, 3, 3), (None, 5, 4), (2, 5, 2)])
def test_first_columns(n_columns, n_rows, kept):
    assert_array_equal(FirstColumns(n_columns).fit(X[:n_rows]).transform(X), X[:, :kept])


def test_first_columns_checks_its_parameter():
    with pytest.raises(ValueError, match="n_columns must be"):
        FirstColumns(0).fit(X)


def test_product_kernel_is_the_expansions_dot_product():
    expanded = ParityExpansion().fit_transform(X)
    assert_allclose(product_kernel(X, X[:3]), expanded @ expanded[:3].T)


@pytest.mark.parametrize("kernel", [memorising_kernel, product_kernel])
def test_kernels_take_rows_or_matrices(kernel):
    assert_allclose(pairwise_kernels(X, X[:3], metric=kernel), kernel(X, X[:3]))
    with pytest.raises(ValueError, match="same number of features"):
        kernel(X, X[:, :1])
    with pytest.raises(ValueError, match="NaN"):
        kernel([np.nan], [1])
