"""The kernels behind Solow-Polasky diversity and thinning.

They use no BLAS and keep the order of their sums, so threads and vector widths cannot change a result.
"""

import math

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import inlined, kernel

_LEAST_PIVOT = 1e-11  # a point this close to earlier ones adds less than this, and is left out
_NEGLIGIBLE = 1e-30  # products of smaller entries would end up subnormal, which is slow
_BLOCK = 64  # points that thinning passes over together
_GRID = 32  # cells along each axis of the grid that gathers near points into blocks


@kernel
def similarity_sum(X: Floats) -> float:
    """The sum of the inverse of exp(-distance) between the rows of `X`.

    With that matrix as UᵀU (Cholesky), the sum is |y|² for Uᵀy = 1. A last column of ones turns into y
    as the rows turn into U. Rows are done four at a time, padded with zeros.
    """
    size = (len(X) + 3) // 4 * 4
    U = np.empty((size, size + 4))  # whole vectors in every row
    columns, total = X.T.copy(), 0.0
    for first in range(0, size, 4):
        for i in range(first, first + 4):
            _fill_row(U, columns, i, first)
        for earlier in range(0, first, 4):
            _subtract_four_rows(U, first, earlier)
        for i in range(first, first + 4):
            _finish_row(U, i, first)
            total += U[i, -1] ** 2
    return total


@inlined
def _fill_row(U: Floats, columns: Floats, i: int, first: int) -> None:
    """Row `i` of the similarities, from column `first` on. `columns` is X transposed."""
    row, count = U[i, first:], columns.shape[1]
    for j in range(len(row)):
        row[j] = 0.0
    if i < count:
        for k in range(len(columns)):
            others, own = columns[k, first:], columns[k, i]
            for j in range(len(others)):
                row[j] += (others[j] - own) ** 2
        for j in range(count - first):
            row[j] = math.sqrt(row[j])
        for j in range(count - first):
            row[j] = math.exp(-row[j])
        row[-1] = 1.0


@inlined
def _subtract_four_rows(U: Floats, first: int, earlier: int) -> None:
    """Take four finished rows out of the four from `first`. Unrolled, so that each load serves several."""
    p, q, r, s = U[earlier, first:], U[earlier + 1, first:], U[earlier + 2, first:], U[earlier + 3, first:]
    for i in range(0, 4, 2):
        upper, lower = U[first + i, first:], U[first + i + 1, first:]
        a, b = (p[i], q[i], r[i], s[i]), (p[i + 1], q[i + 1], r[i + 1], s[i + 1])
        for j in range(len(p)):
            pj, qj, rj, sj = p[j], q[j], r[j], s[j]
            upper[j] -= (a[0] * pj + a[1] * qj) + (a[2] * rj + a[3] * sj)
            lower[j] -= (b[0] * pj + b[1] * qj) + (b[2] * rj + b[3] * sj)


@inlined
def _finish_row(U: Floats, i: int, first: int) -> None:
    """Take the rows from `first` out of row `i`, and scale it. A duplicate's row becomes zero."""
    row = U[i, i:]
    for k in range(first, i):
        above, weight = U[k, i:], U[k, i]
        for j in range(len(row)):
            row[j] -= weight * above[j]
    scale = 1.0 / math.sqrt(row[0]) if row[0] > _LEAST_PIVOT else 0.0
    for j in range(len(row)):
        row[j] = row[j] * scale if abs(row[j]) > _NEGLIGIBLE else 0.0


@kernel
def farthest_points(X: Floats, start: int, count: int) -> Ints:
    """From row `start`, keep adding the row farthest from those chosen, until `count` or only duplicates.

    A new point can only narrow gaps in the blocks whose bounding box is nearer than their widest gap.
    """
    order = _grid_order(X)
    n_var, blocks = X.shape[1], (len(X) + _BLOCK - 1) // _BLOCK
    points = np.empty((blocks, n_var, _BLOCK))
    low, high = np.full((n_var, blocks), np.inf), np.full((n_var, blocks), -np.inf)
    for block in range(blocks):
        for k in range(n_var):
            for j in range(_BLOCK):  # the last block is padded with its last point
                value = points[block, k, j] = X[order[min(block * _BLOCK + j, len(X) - 1)], k]
                low[k, block], high[k, block] = min(low[k, block], value), max(high[k, block], value)

    gaps, widest = np.full((blocks, _BLOCK), np.inf), np.full(blocks, np.inf)  # squared, like all below
    to_box, to_point = np.empty(blocks), np.empty(_BLOCK)
    chosen = np.full(count, start)
    for done in range(1, count):
        newest = X[chosen[done - 1]]
        for block in range(blocks):
            to_box[block] = 0.0
        for k in range(n_var):
            own = newest[k]
            for block in range(blocks):
                to_box[block] += max(low[k, block] - own, own - high[k, block], 0.0) ** 2
        best, best_gap = 0, 0.0
        for block in range(blocks):
            if to_box[block] < widest[block]:
                widest[block] = _narrow(gaps[block], points[block], newest, to_point)
            if widest[block] > best_gap:
                best, best_gap = block, widest[block]
        if best_gap == 0.0:
            return chosen[:done]
        place = 0
        while gaps[best, place] < best_gap:
            place += 1
        chosen[done] = order[best * _BLOCK + place]
    return chosen


@inlined
def _narrow(gaps: Floats, points: Floats, newest: Floats, distances: Floats) -> float:
    """Lower one block's `gaps` to its distances from `newest`, and return the widest that is left."""
    for j in range(len(gaps)):
        distances[j] = 0.0
    for k in range(len(newest)):
        own = newest[k]
        for j in range(len(gaps)):
            distances[j] += (points[k, j] - own) ** 2
    widest = 0.0
    for j in range(len(gaps)):
        gaps[j] = min(gaps[j], distances[j])
    for j in range(len(gaps)):
        widest = max(widest, gaps[j])
    return widest


@inlined
def _grid_order(X: Floats) -> Ints:
    """The rows, sorted along a path that snakes through a grid over the first and last coordinate."""
    cells = np.zeros(len(X), np.int64)
    for k in (0, X.shape[1] - 1):
        low, high = np.inf, -np.inf
        for i in range(len(X)):
            low, high = min(low, X[i, k]), max(high, X[i, k])
        scale = _GRID / (high - low)
        for i in range(len(X)):
            position = (X[i, k] - low) * scale
            step = int(position) if position < _GRID else _GRID - 1  # NaN too, if the range is empty
            cells[i] = cells[i] * _GRID + (_GRID - 1 - step if cells[i] % 2 else step)
    starts, order = np.zeros(_GRID * _GRID + 1, np.int64), np.zeros(len(X), np.int64)
    for cell in cells:
        starts[cell + 1] += 1
    for i in range(_GRID * _GRID):
        starts[i + 1] += starts[i]
    for i, cell in enumerate(cells):
        order[starts[cell]] = i
        starts[cell] += 1
    return order
