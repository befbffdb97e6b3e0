"""The papers' feature maps: two as transformers and two as kernels."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ._validation.params import COUNT, check_memory, check_param

__all__ = ["FirstColumns", "ParityExpansion", "memorising_kernel", "product_kernel"]


class ParityExpansion(TransformerMixin, BaseEstimator):
    """Expand b features into the products of all 2**b subsets of them.

    Output c multiplies the features i for which bit i of c is set, so the order is
    1, x0, x1, x0 x1, x2 and so on. On ±1 inputs every parity becomes a single feature.
    Dense input only; an output past the size limit is refused.

    Attributes
    ----------
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, if `X` had string column names.

    Examples
    --------
    >>> from sklearn_spindly.embeddings import ParityExpansion
    >>> ParityExpansion().fit_transform([[2, 3, 5]])
    array([[ 1.,  2.,  3.,  6.,  5., 10., 15., 30.]])
    """

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Record the number of features.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted transformer.
        """
        validate_data(self, X)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.floating]:
        """Compute all the products.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, 2**n_features)
            The expanded rows.
        """
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        products = np.ones((len(rows), self._checked_width(len(rows))), dtype=rows.dtype)
        for bit, column in enumerate(rows.T):
            done = 2**bit
            np.multiply(products[:, :done], column[:, None], out=products[:, done : 2 * done])
        return products

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Name each product after its factors.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Names of the input features; None takes those seen in `fit`, or x0, x1 and so on.

        Returns
        -------
        ndarray of str of shape (2**n_features,)
            The names, with "1" for the empty product.
        """
        # The mixin's method is scikit-learn's public way to check and default input names.
        factors = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        self._checked_width(1)
        names = [""]
        for factor in factors:
            names += [f"{name} {factor}".lstrip() for name in names]
        return np.array(["1", *names[1:]], dtype=object)

    def _checked_width(self, n_rows: int) -> int:
        if self.n_features_in_ > 62:  # too many outputs even to count in an index
            raise ValueError(f"X has {self.n_features_in_} features, far too many to expand.")
        check_memory("The parity expansion", n_rows, 2**self.n_features_in_)
        return 2**self.n_features_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class FirstColumns(SelectorMixin, BaseEstimator):
    """Keep the first k columns, by default as many as there are training rows.

    On the Hadamard problem this embedding lets k targets be learned perfectly from k
    rows, at the expense of the others. So the bound for kernel methods holds on average
    over targets, and not for each.

    Parameters
    ----------
    n_columns : int, default=None
        Number of columns to keep; None takes the number of rows in `fit`. All are kept if
        there are fewer.

    Attributes
    ----------
    n_columns_ : int
        Number of columns kept.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, if `X` had string column names.

    Examples
    --------
    >>> from sklearn_spindly.embeddings import FirstColumns
    >>> FirstColumns().fit_transform([[1, 2, 3], [4, 5, 6]])
    array([[1, 2],
           [4, 5]])
    """

    def __init__(self, n_columns: int | None = None) -> None:
        self.n_columns = n_columns

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fix the number of columns to keep.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted transformer.
        """
        check_param("n_columns", self.n_columns, None, COUNT)
        n_rows, n_features = validate_data(self, X, accept_sparse="csr").shape
        self.n_columns_ = min(self.n_columns or n_rows, n_features)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.arange(self.n_features_in_) < self.n_columns_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def memorising_kernel(X: ArrayLike, Z: ArrayLike) -> Any:
    """Return 1 for equal rows and 0 for others.

    Kernel least squares then repeats the labels it has seen and predicts 0 elsewhere.

    Parameters
    ----------
    X, Z : array-like of shape (n_features,) or (n_rows, n_features)
        Two rows, as `KernelRidge` passes them, or two matrices, as `SVR` does.

    Returns
    -------
    float or ndarray of shape (n_rows_X, n_rows_Z)
        The kernel's value for each pair of rows.

    Examples
    --------
    >>> from sklearn_spindly.embeddings import memorising_kernel
    >>> memorising_kernel([[1, -1], [1, 1]], [[1, 1]])
    array([[0.],
           [1.]])
    """
    return _product_over_features(np.equal, X, Z)


def product_kernel(X: ArrayLike, Z: ArrayLike) -> Any:
    """Return the dot product of two parity expansions, without forming them.

    It is the product of ``1 + x[i] * z[i]`` over the b features. On ±1 rows that is 2**b
    for equal rows and 0 for others, so it can only memorise.

    Parameters
    ----------
    X, Z : array-like of shape (n_features,) or (n_rows, n_features)
        Two rows, as `KernelRidge` passes them, or two matrices, as `SVR` does.

    Returns
    -------
    float or ndarray of shape (n_rows_X, n_rows_Z)
        The kernel's value for each pair of rows.

    Examples
    --------
    >>> from sklearn_spindly.embeddings import product_kernel
    >>> print(product_kernel([1, -1, 1], [1, -1, 1]), product_kernel([1, -1, 1], [1, 1, 1]))
    8.0 0.0
    """
    return _product_over_features(lambda x, z: 1 + x * z, X, Z)


def _product_over_features(factor: Any, X: ArrayLike, Z: ArrayLike) -> Any:
    left, right = np.asarray(X, dtype=np.float64), np.asarray(Z, dtype=np.float64)
    if not (left.ndim == right.ndim in (1, 2) and left.shape[-1] == right.shape[-1]):
        raise ValueError(
            "X and Z must be two rows or two matrices with the same number of features; "
            f"got shapes {left.shape} and {right.shape}."
        )
    if not (np.isfinite(left).all() and np.isfinite(right).all()):
        raise ValueError("X and Z must not contain NaN or infinity.")
    if left.ndim == 1:
        return factor(left, right).prod(dtype=np.float64)
    check_memory("The kernel matrix", len(left), len(right))
    gram = np.empty((len(left), len(right)))
    for row, values in zip(left, gram, strict=True):  # all pairs at once would take d times more
        factor(row, right).prod(axis=1, dtype=np.float64, out=values)
    return gram
