"""A dense matrix, stored by columns."""

import numpy as np

from ..._jit.compiler import inline, subroutine
from . import Compiled, share

CACHED = 2**15  # doubles of the vectors that stay in the cache while all columns pass


class DenseColumns(Compiled):
    """Four columns at a time meet three vectors, so that each load serves several products."""

    data: np.ndarray  # [matrix, column, row]: one matrix for all vectors, or one a path

    def cost(self) -> int:
        return self.data.size

    def n_rows(self) -> int:
        return self.data.shape[2]

    def n_columns(self) -> int:
        return self.data.shape[1]

    def of_last_path(self) -> "DenseColumns":
        return DenseColumns(self.data[-1:])

    def take_columns(self, chosen: np.ndarray | slice) -> np.ndarray:
        return self.data[-1, chosen]

    def rough_products(self, vectors: np.ndarray) -> np.ndarray:
        return self.data[-1, :, : vectors.shape[1]] @ vectors.astype(np.float32, copy=False).T

    def multiply_part(
        self, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray, part: int, n_parts: int
    ) -> None:
        _multiply(self.data, chosen, packed, out, share(out.shape[1], part, n_parts))

    def correlate_part(
        self, chosen: np.ndarray, vectors: np.ndarray, packed: np.ndarray, part: int, n_parts: int
    ) -> None:
        _correlate(self.data, chosen, vectors, packed, share(len(chosen), part, n_parts))


@inline
def _four(
    data: np.ndarray, chosen: np.ndarray, i: int, rows: slice
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Past the end, the last column is repeated."""
    last = len(chosen) - 1
    a, b = chosen[i], chosen[min(i + 1, last)]
    c, d = chosen[min(i + 2, last)], chosen[min(i + 3, last)]
    return data[a][rows], data[b][rows], data[c][rows], data[d][rows]


@inline
def _factors(values: np.ndarray, i: int, m: int) -> tuple[float, float, float, float]:
    b, c = values[i + 1] if i + 1 < m else 0.0, values[i + 2] if i + 2 < m else 0.0
    return values[i], b, c, values[i + 3] if i + 3 < m else 0.0


@inline
def _add_sums(out: np.ndarray, i: int, m: int, a: float, b: float, c: float, d: float) -> None:
    out[i] += a
    if i + 1 < m:
        out[i + 1] += b
    if i + 2 < m:
        out[i + 2] += c
    if i + 3 < m:
        out[i + 3] += d


@inline
def _plan(data: np.ndarray, n_vectors: int) -> tuple[int, int]:
    """How many vectors go in threes, and how many rows at a time."""
    return (n_vectors - n_vectors % 3) * (len(data) == 1), max(CACHED // n_vectors, 256) & -32


@subroutine
def _multiply(
    data: np.ndarray, chosen: np.ndarray, packed: np.ndarray, out: np.ndarray, span: tuple[int, int]
) -> None:
    (in_threes, height), m = _plan(data, len(out)), len(chosen)
    for start in range(span[0], span[1] if in_threes else 0, height):
        rows = slice(start, min(start + height, span[1]))
        for i in range(0, m, 4):
            a, b, c, d = _four(data[0], chosen, i, rows)
            for v in range(0, in_threes, 3):
                f, g = _factors(packed[v], i, m), _factors(packed[v + 1], i, m)
                h = _factors(packed[v + 2], i, m)
                x, y, z = out[v][rows], out[v + 1][rows], out[v + 2][rows]
                for r in range(len(x)):
                    ar, br, cr, dr = a[r], b[r], c[r], d[r]
                    x[r] += f[0] * ar + f[1] * br + f[2] * cr + f[3] * dr
                    y[r] += g[0] * ar + g[1] * br + g[2] * cr + g[3] * dr
                    z[r] += h[0] * ar + h[1] * br + h[2] * cr + h[3] * dr
    for v in range(in_threes, len(out)):
        rows = slice(span[0], span[1])
        matrix, x = data[v * len(data) // len(out)], out[v][rows]
        for i in range(0, m, 4):
            (a, b, c, d), f = _four(matrix, chosen, i, rows), _factors(packed[v], i, m)
            for r in range(len(x)):
                x[r] += f[0] * a[r] + f[1] * b[r] + f[2] * c[r] + f[3] * d[r]


@subroutine
def _correlate(
    data: np.ndarray,
    chosen: np.ndarray,
    vectors: np.ndarray,
    packed: np.ndarray,
    span: tuple[int, int],
) -> None:
    (in_threes, height), (first, m) = _plan(data, len(vectors)), span
    for v in range(len(vectors)):
        for i in range(first, m):
            packed[v, i] = 0.0
    for start in range(0, data.shape[2] if in_threes else 0, height):
        rows = slice(start, start + height)
        for i in range(first, m, 4):
            a, b, c, d = _four(data[0], chosen, i, rows)
            for v in range(0, in_threes, 3):
                x, y, z = vectors[v][rows], vectors[v + 1][rows], vectors[v + 2][rows]
                xa = xb = xc = xd = ya = yb = yc = yd = za = zb = zc = zd = 0.0
                for r in range(len(x)):
                    ar, br, cr, dr, xr, yr, zr = a[r], b[r], c[r], d[r], x[r], y[r], z[r]
                    xa, xb, xc, xd = xa + xr * ar, xb + xr * br, xc + xr * cr, xd + xr * dr
                    ya, yb, yc, yd = ya + yr * ar, yb + yr * br, yc + yr * cr, yd + yr * dr
                    za, zb, zc, zd = za + zr * ar, zb + zr * br, zc + zr * cr, zd + zr * dr
                _add_sums(packed[v], i, m, xa, xb, xc, xd)
                _add_sums(packed[v + 1], i, m, ya, yb, yc, yd)
                _add_sums(packed[v + 2], i, m, za, zb, zc, zd)
    for v in range(in_threes, len(vectors)):
        matrix, x = data[v * len(data) // len(vectors)], vectors[v]
        for i in range(first, m, 4):
            a, b, c, d = _four(matrix, chosen, i, slice(0, len(x)))
            xa = xb = xc = xd = 0.0
            for r in range(len(x)):
                xa, xb = xa + x[r] * a[r], xb + x[r] * b[r]
                xc, xd = xc + x[r] * c[r], xd + x[r] * d[r]
            _add_sums(packed[v], i, m, xa, xb, xc, xd)
