"""A ranking support vector machine: it learns a score that is higher for the better point of each pair.

The kernels can be called from other kernels and from Python. They check nothing: points are the rows of
a float64 matrix, and a pair is two row numbers.

    gram, width = gram_matrix(points, 1.0)
    weights = fit(gram, better, worse, penalties, np.zeros(len(better)), 1000 * len(better), 1e-3)
    scores = score(new_points, points, weights, width)
"""

import math
from typing import Any

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import bare, kernel

# Below this squared distance in the kernel's space, the two points of a pair cannot be told apart.
_COINCIDENT = 1e-12
_BLOCK = 128  # points scored together, so that they stay in the nearest cache

_LOG2_E, _ROUNDER = 1.0 / math.log(2.0), 1.5 * 2.0**52
_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10  # multiples of the first are exact
_SERIES = tuple(1.0 / math.factorial(k) for k in range(13))


@kernel
def gram_matrix(points: Floats, width_factor: float) -> tuple[Floats, float]:
    """The Gaussian kernel between all points, and its width: a multiple of their mean distance."""
    count = len(points)
    columns, gram, sums = _transposed(points), np.empty((count, count)), np.zeros(count)
    for i in range(count):
        row = gram[i]
        squared_distances(points[i], columns, row)
        for j in range(i):
            sums[j] += np.sqrt(row[j])
    total = sums.sum()
    width = width_factor * (total / (count * (count - 1) / 2) if total > 0.0 else 1.0)
    decay, entries = -0.5 / width**2, gram.reshape(-1)
    for i in range(len(entries)):
        entries[i] = _exp(decay * entries[i])
    return gram, width


@kernel
def refresh_gram(gram: Floats, points: Floats, changed: Ints, width: float) -> None:
    """Bring `gram` up to date after the rows `changed` of `points` have been replaced."""
    columns, decay = _transposed(points), -0.5 / width**2
    for i in changed:
        row = gram[i]
        squared_distances(points[i], columns, row)
        for j in range(len(row)):
            row[j] = _exp(decay * row[j])
    for j in range(len(points)):
        for i in changed:
            gram[j, np.uint64(i)] = gram[np.uint64(i), j]


@kernel
def fit(
    gram: Floats,
    better: Ints,
    worse: Ints,
    penalties: Floats,
    alpha: Floats,
    iterations: int,
    tolerance: float,
) -> Floats:
    """A weight for each training point, by cyclic coordinate ascent on the dual problem.

    Pair p asks that point `better[p]` score at least 1 above point `worse[p]`; falling short costs
    `penalties[p]` a unit. `alpha[p]`, between 0 and that penalty, is where the pair's multiplier starts.
    It is updated in place, so a later call can go on from it, with more pairs if need be.

    An iteration visits one pair. A pair whose margin is within `tolerance` of where it should be is left
    alone, and the ascent ends early once that holds for all. The training points score `gram @ weights`.
    """
    effects, scores = np.empty((len(better), len(gram))), np.zeros(len(gram))
    enlist(gram, better, worse, alpha, effects, scores)
    ascend(effects, better, worse, penalties, alpha, scores, iterations, tolerance)
    return weights_of(better, worse, alpha, len(gram))


@kernel
def enlist(gram: Floats, better: Ints, worse: Ints, alpha: Floats, effects: Floats, scores: Floats) -> None:
    """The first step of `fit`: add these pairs' starting multipliers to the training points' `scores`.

    `effects[p]` receives what a unit of pair p's multiplier adds to each score. Both may be float32.
    """
    for p in range(len(better)):
        above, below, effect = gram[better[p]], gram[worse[p]], effects[p]
        for i in range(len(scores)):
            effect[i] = above[i] - below[i]
        if effect[better[p]] - effect[worse[p]] < _COINCIDENT:
            alpha[p] = 0.0
        start = scores.dtype.type(alpha[p])
        for i in range(len(scores) * (start != 0.0)):
            scores[i] += start * effect[i]


@kernel
def ascend(
    effects: Floats,
    better: Ints,
    worse: Ints,
    penalties: Floats,
    alpha: Floats,
    scores: Floats,
    iterations: int,
    tolerance: float,
) -> None:
    """The second step: update `alpha` and `scores`, for as many pairs as `effects` has rows."""
    pairs, p, settled = len(effects), 0, 0
    curvatures = np.empty(pairs)
    for q in range(pairs):
        curvatures[q] = effects[q, better[q]] - effects[q, worse[q]]
    for _ in range(iterations):
        if settled == pairs:
            break
        settled += 1
        shortfall = 1.0 - (scores[better[p]] - scores[worse[p]])
        if abs(shortfall) > tolerance and curvatures[p] >= _COINCIDENT:
            moved = min(max(alpha[p] + shortfall / curvatures[p], 0.0), penalties[p])
            step = scores.dtype.type(moved - alpha[p])
            if step != 0.0:
                alpha[p], settled = moved, 0
                for i in range(len(scores)):
                    scores[i] += step * effects[np.uint64(p), i]
        p = p + 1 if p + 1 < pairs else 0


@kernel
def weights_of(better: Ints, worse: Ints, alpha: Floats, count: int) -> Floats:
    """The last step: the weights of `count` training points."""
    weights = np.zeros(count)
    for p in range(len(better)):
        weights[better[p]] += alpha[p]
        weights[worse[p]] -= alpha[p]
    return weights


@kernel
def score(points: Floats, training: Floats, weights: Floats, width: float) -> Floats:
    """The score of each of `points`, from the training points, their weights and the kernel's width."""
    scores, decay = np.zeros(len(points)), -0.5 / width**2
    for start in range(0, len(points), _BLOCK):
        columns, totals = _transposed(points[start : start + _BLOCK]), scores[start : start + _BLOCK]
        distances = np.empty(len(totals))
        for j in range(len(training)):
            weight = weights[j]
            if weight != 0.0:
                squared_distances(training[j], columns, distances)
                for i in range(len(totals)):
                    totals[i] += weight * _exp(decay * distances[i])
    return scores


@bare
def squared_distances(point: Floats, columns: Floats, distances: Floats) -> None:
    """Fill `distances` from `point` to the first columns. Points as columns let the loop vectorise."""
    for j in range(len(distances)):
        distances[j] = 0.0
    whole = len(point) - len(point) % 3
    for k in range(0, whole, 3):  # three at a time, or storing the sums takes longer than the arithmetic
        x, y, z = point[k], point[k + 1], point[k + 2]
        xs, ys, zs = columns[k], columns[k + 1], columns[k + 2]
        for j in range(len(distances)):
            distances[j] += (xs[j] - x) ** 2 + (ys[j] - y) ** 2 + (zs[j] - z) ** 2
    for k in range(whole, len(point)):
        x, xs = point[k], columns[k]
        for j in range(len(distances)):
            distances[j] += (xs[j] - x) ** 2


@kernel
def _transposed(points: Floats) -> Floats:
    columns = np.empty((points.shape[1], points.shape[0]))
    for i in range(points.shape[0]):
        for k in range(points.shape[1]):
            columns[k, i] = points[i, k]
    return columns


@bare
def _exp(x: float) -> float:
    """exp(x) for x ≤ 0, to rounding error down to 1e-304. Unlike the library's, it lets a loop vectorise."""
    x = max(x, -700.0)
    rounded = x * _LOG2_E + _ROUNDER  # its low bits are the nearest whole power of two
    power = rounded - _ROUNDER
    r = x - power * _LN2_HIGH - power * _LN2_LOW
    c, r2 = _SERIES, r * r
    r4 = r2 * r2
    low = (c[2] + c[3] * r) + r2 * (c[4] + c[5] * r)
    middle = (c[6] + c[7] * r) + r2 * (c[8] + c[9] * r)
    high = (c[10] + c[11] * r) + r2 * c[12]
    series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)))
    bits: Any = np.float64(series).view(np.int64) + (np.float64(rounded).view(np.int64) << 52)
    return np.int64(bits).view(np.float64)
