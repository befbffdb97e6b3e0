"""The kernels' polynomial functions against NumPy's."""

import numpy as np
from numpy.testing import assert_allclose

from sklearn_spindly._jit.compiler import Kernel
from sklearn_spindly._jit.elementary import exp, log, power, sinh_and_cosh


@Kernel
def evaluate(x: np.ndarray, size: np.ndarray, out: np.ndarray):
    for i in range(len(x)):
        out[0, i], out[1, i], out[2, i] = exp(x[i]), log(size[i]), power(abs(x[i]), 7.3)
        out[3, i], out[4, i] = sinh_and_cosh(x[i])


def test_accuracy_over_the_whole_range():
    x = np.concatenate([np.linspace(-590, 690, 4001), np.geomspace(1e-30, 1, 1000), [0]])
    size, out = np.exp(x), np.empty((5, len(x)))
    evaluate(x, size, out)
    assert_allclose(out, [size, np.log(size), np.abs(x) ** 7.3, np.sinh(x), np.cosh(x)], rtol=2e-13)
