"""How MOEA/D's subproblems judge a point: scaled objectives, and the three aggregation functions."""

import math
from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import inlined, kernel
from moaac.targets.extents import column_range
from moaac.targets.moead_keys import LAST_KEY, key_of, row_of
from moaac.targets.moead_neighbours import Rows

_EPSILON = 1e-16


class Subproblems(NamedTuple):
    weights: Floats  # (n_obj, count), as the aggregation function uses them
    theta: float  # the penalty of `pbi`, or 0 for a Tchebycheff function


def subproblems_of(weights: Floats, aggregation: str, theta: float) -> Subproblems:
    if aggregation == "awt":
        weights = 1.0 / (weights + _EPSILON)
        weights /= weights.sum(axis=1, keepdims=True)
    elif aggregation == "pbi":
        weights = weights / np.linalg.norm(weights, axis=1, keepdims=True)
    return Subproblems(weights.T.copy(), float(theta))


@kernel
def scale(F: Floats) -> Floats:
    """F (count, n_obj) with each objective spread over (0, 1], and the squared length as a last column."""
    count, n_obj = F.shape
    Y = np.empty((count, n_obj + 1))
    for k in range(n_obj):
        low, high = column_range(F, k)
        factor = 1.0 / max(high - low, 1e-300)
        for i in range(count):
            Y[i, k] = (F[i, k] - low) * factor + _EPSILON
            Y[i, n_obj] = Y[i, k] * Y[i, k] + (Y[i, n_obj] if k else 0.0)
    return Y


@kernel
def _combine(total: float, term: float, theta: float) -> float:
    return total + term if theta > 0.0 else max(total, term)


@kernel
def _finish(total: float, square: float, theta: float) -> float:
    """For `pbi`, `total` is the distance along the weight, and Pythagoras gives the distance from it."""
    return total + theta * math.sqrt(abs(square - total * total)) if theta > 0.0 else total


@inlined
def aggregate(weights: Floats, theta: float, s: int, Y: Floats, i: int) -> float:
    """The value of the scaled point Y[i] on subproblem s."""
    n_obj = weights.shape[0]
    total = _combine(weights[0, s] * Y[i, 0], weights[1, s] * Y[i, 1], theta)
    for k in range(2, n_obj):
        total = _combine(total, weights[k, s] * Y[i, k], theta)
    return _finish(total, Y[i, np.uint64(n_obj)], theta)


@kernel
def best_suited(subproblems: Subproblems, Y: Floats) -> Ints:
    """For each scaled point, the subproblem that gives it the least value."""
    weights, theta = subproblems
    n_obj, count = weights.shape
    suited, totals = np.empty(Y.shape[0], np.int64), np.empty(count)
    for i in range(Y.shape[0]):
        for k in range(n_obj - 1):
            y = Y[i, k]
            for s in range(count):
                totals[s] = _combine(totals[s], weights[k, s] * y, theta) if k else weights[k, s] * y
        y, square, least = Y[i, n_obj - 1], Y[i, n_obj], LAST_KEY
        for s in range(count):
            total = _combine(totals[s], weights[n_obj - 1, s] * y, theta)
            least = min(least, key_of(_finish(total, square, theta), s))
        suited[i] = row_of(least)
    return suited


@kernel
def rank_neighbours(subproblems: Subproblems, F: Floats, neighbours: Rows, ranked: Rows) -> None:
    """Overwrite `ranked` with each neighbourhood, in the order of the incumbents F on its subproblem."""
    weights, theta = subproblems
    count, size = neighbours.shape
    Y, keys = scale(F), np.empty((size, count), np.int64)
    for s in range(count):
        for t in range(size):
            keys[t, s] = key_of(aggregate(weights, theta, s, Y, neighbours[s, t]), neighbours[s, t])
    _sort_columns(keys)
    for s in range(count):
        for t in range(size):
            ranked[s, t] = row_of(keys[t, s])


@kernel
def _sort_columns(keys: Ints) -> None:
    """Batcher's merge exchange. Its comparisons are fixed, so all columns go through them at once."""
    size, top = keys.shape[0], 1
    while 2 * top < size:
        top *= 2
    bit = top
    while bit > 0:
        span, gap, side = top, bit, 0
        while gap > 0:
            for a in range(size - gap):
                if a & bit == side:
                    b = np.uint64(a + gap)
                    for s in range(keys.shape[1]):
                        keys[a, s], keys[b, s] = min(keys[a, s], keys[b, s]), max(keys[a, s], keys[b, s])
            span, gap, side = span // 2, span - bit, bit
        bit //= 2
