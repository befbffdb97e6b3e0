"""The problem families have the structure that the bounds rely on."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import hadamard, svdvals

from sklearn_spindly import datasets
from sklearn_spindly.datasets import (
    hadamard_matrix,
    make_bit_patterns,
    make_duplicated_hadamard,
    make_gaussian,
    make_hadamard,
    make_parity,
    make_random_signs,
    sample_rows,
)

IN_ORDER = {"shuffle_rows": False, "shuffle_columns": False}
LOADERS = [getattr(datasets, name) for name in datasets.__all__ if name.startswith("make_")]
SHUFFLING = [make_hadamard, make_duplicated_hadamard, make_bit_patterns, make_parity]
H = hadamard(8)


def matching_columns(X, y):
    return np.flatnonzero((y == X.T).all(axis=1)).tolist()


@pytest.mark.parametrize("order", [1, 2, 4, 256])
def test_powers_of_two_give_sylvesters_matrix(order):
    assert_array_equal(hadamard_matrix(order), hadamard(order))


# 28, 52, 100, 244 and 344 need fields of 27, 25, 49, 243 and 343 elements; 40 and 144 products.
@pytest.mark.parametrize("order", [*range(4, 92, 4), 100, 144, 244, 344, 1000])
def test_other_orders_are_normalised_hadamard_matrices(order):
    matrix = hadamard_matrix(order)
    assert_array_equal(matrix @ matrix.T, order * np.eye(order))
    assert_array_equal(abs(matrix), 1)
    assert_array_equal([matrix[0], matrix[:, 0]], 1)


@pytest.mark.parametrize(
    ("order", "nearest"), [(3, "2 and 4"), (10, "8 and 12"), (92, "88 and 96")]
)
def test_an_impossible_order_names_the_nearest(order, nearest):
    with pytest.raises(ValueError, match=f"n_features={order} .* {nearest}"):
        make_hadamard(order)


def test_editing_a_result_changes_nothing_else():
    X, Y = make_hadamard(8, **IN_ORDER)
    X[:] = 0
    assert_array_equal(Y, H)
    assert_array_equal(hadamard_matrix(8), H)


def test_sign_flipped():
    X, y = make_hadamard(8, "sign_flipped", **IN_ORDER, random_state=0)
    assert_array_equal(X, y[:, None] * H)
    patterns = {tuple(make_hadamard(4, "sign_flipped", random_state=s)[1]) for s in range(200)}
    assert len(patterns) == 16


def test_complemented():
    X, y = make_hadamard(8, "complemented", **IN_ORDER, random_state=0)
    assert_array_equal(2 * X - 1, (2 * y[:, None] - 1) * H[1:])
    assert_array_equal(X.sum(axis=1), 4)
    assert_array_equal(X @ X.T, 2 * (np.eye(7) + 1))


def test_permuted_is_permuted_even_without_shuffling():
    X, y = make_hadamard(8, "permuted", **IN_ORDER, random_state=0)
    assert sorted(map(tuple, X)) == sorted(map(tuple, H))
    assert not np.array_equal(X, H)
    assert matching_columns(X, y) == [1]
    assert all(make_hadamard(8, "permuted", random_state=s)[1].sum() == 0 for s in range(30))


def test_doubled():
    assert_array_equal(make_hadamard(8, "doubled", **IN_ORDER)[1], np.hstack([H, -H]))
    assert_array_equal(make_hadamard(8, "doubled_constant", random_state=0)[1], [[1, -1]] * 8)
    _, M = make_hadamard(8, "doubled_binary", random_state=0)
    assert_array_equal(M @ M.T, 4 * (np.eye(8) + 1))
    assert_allclose(svdvals(M) ** 2, [36] + [4] * 7)


def test_duplicated():
    X, y = make_duplicated_hadamard(8, n_copies=3, **IN_ORDER)
    assert_array_equal(y, np.tile([1, 1, 1, -1, -1, -1], 8))
    assert_array_equal(X, y[:, None] * H.repeat(6, axis=0))
    X, y = make_duplicated_hadamard(8, swap_blocks=True, **IN_ORDER, random_state=0)
    assert_array_equal(X, y[:, None] * H.repeat(4, axis=0))
    assert set(map(tuple, y.reshape(8, 4))) == {(1, 1, -1, -1), (-1, -1, 1, 1)}


def test_bit_patterns():
    X, Y = make_bit_patterns(8, **IN_ORDER)
    drawn = ["".join("+" if entry > 0 else "-" for entry in row) for row in X]
    assert drawn == ["-+-+-+-+", "--++--++", "----++++"]
    assert_array_equal(X, Y)


def test_parities_are_the_hadamard_matrix():
    X, Y = make_parity(3, **IN_ORDER)
    assert_array_equal(X, H[:, [1, 2, 4]])
    assert_array_equal(Y, H)


def test_gaussian():
    X, y = make_gaussian(5, n_samples=4000, random_state=0)
    assert len(matching_columns(X, y)) == 1
    assert_allclose(X.T @ X / 4000, np.eye(5), atol=0.1)
    X, y = make_gaussian(5, n_samples=20, target="dense", random_state=0)
    assert not matching_columns(X, y)
    assert np.linalg.norm(np.linalg.lstsq(X, y)[0]) == pytest.approx(1)


@pytest.mark.parametrize(("binary", "values"), [(False, [-1, 1]), (True, [0, 1])])
def test_random_signs(binary, values):
    X, y = make_random_signs(64, target="feature", binary=binary, random_state=0)
    assert_array_equal(np.unique(X), values)
    assert np.mean(X == 1) == pytest.approx(0.5, abs=0.04)
    assert len(matching_columns(X, y)) == 1


@pytest.mark.parametrize("variant", ["sign_flipped", "complemented", "permuted"])
def test_the_target_can_be_any_column(variant):
    pairs = (make_hadamard(8, variant, random_state=seed) for seed in range(100))
    assert {tuple(matching_columns(*pair)) for pair in pairs} == {(j,) for j in range(8)}


@pytest.mark.parametrize("loader", SHUFFLING)
@pytest.mark.parametrize(("name", "axis"), [("shuffle_rows", 0), ("shuffle_columns", 1)])
def test_each_shuffle_permutes_its_axis(loader, name, axis):
    plain = loader(8, **IN_ORDER)[0].swapaxes(0, axis)
    others = {key: False for key in IN_ORDER if key != name}
    draws = [loader(8, **others, random_state=seed)[0].swapaxes(0, axis) for seed in range(5)]
    assert all(sorted(map(tuple, X)) == sorted(map(tuple, plain)) for X in draws)
    assert any(not np.array_equal(X, plain) for X in draws)


@pytest.mark.parametrize("loader", LOADERS)
def test_noise_changes_only_the_labels(loader):
    ratios = []
    for seed in range(50):
        X, y = loader(4, random_state=seed)
        noisy_X, noisy_y = loader(4, noise=0.3, random_state=seed)
        assert_array_equal(X, noisy_X)
        assert X.dtype == y.dtype == np.float64 and X.flags.c_contiguous
        ratios.append((noisy_y - y) / 0.3)
    assert np.std(ratios) == pytest.approx(1, abs=0.2)


def test_sampling():
    assert sorted(sample_rows(9, 9, random_state=0)) == list(range(9))
    counts = np.bincount(sample_rows(4, 4000, replace=True, random_state=0))
    assert_allclose(counts, [1000] * 4, rtol=0.12)
    for replace in (False, True):
        short, long = (sample_rows(9, k, replace=replace, random_state=1) for k in (3, 8))
        assert_array_equal(short, long[:3])


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize(
    "bad",
    [{"n_features": value} for value in (0, -4, 4.0, "4", None, True, np.nan)]
    + [{"noise": value} for value in (-1, np.nan, np.inf, "a")]
    + [{"random_state": value} for value in (-1, 0.5, "a")],
    ids=str,
)
def test_bad_shared_arguments_are_named(loader, bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        loader(**{"n_features": 4} | bad)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make_hadamard(4, "flipped"), "variant must be .*'sign_flipped'"),
        (lambda: make_hadamard(1, "permuted"), "at least 2"),
        (lambda: make_hadamard(4, shuffle_rows="no"), "shuffle_rows must be"),
        (lambda: make_duplicated_hadamard(4, n_copies=0), "n_copies must be"),
        (lambda: make_gaussian(4, n_samples=0), "n_samples must be"),
        (lambda: make_random_signs(4, target=0), "target must be"),
        (lambda: make_bit_patterns(12), "8 or 16"),
        (lambda: sample_rows(4, 5), r"size must be an integer in \[0, 4\]"),
        (lambda: make_hadamard(2**20), "8,192.0 GiB; the limit is 8 GiB"),
        (lambda: make_duplicated_hadamard(4, n_copies=10**9), "the limit is"),
        (lambda: make_gaussian(10**6), "the limit is"),
        (lambda: make_bit_patterns(2**40), "the limit is"),
        (lambda: make_parity(16), "the limit is"),
    ],
)
def test_bad_requests_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
