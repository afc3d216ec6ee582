"""A ranking support vector machine: it learns a score that is higher for the better point of each pair.

The kernels can be called from other kernels and from Python. They check nothing: points are the rows of
a float64 matrix, and a pair is two row numbers.

    gram, width = gram_matrix(points, 1.0)
    weights = fit(gram, better, worse, penalties, np.zeros(len(better)), 1000 * len(better), 1e-3)
    scores = score(new_points, points, weights, width)
"""

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel

# Below this squared distance in the kernel's space, the two points of a pair cannot be told apart.
_COINCIDENT = 1e-12


@kernel
def gram_matrix(points: Floats, width_factor: float) -> tuple[Floats, float]:
    """The Gaussian kernel between all points, and its width: a multiple of their mean distance."""
    count = len(points)
    columns = np.ascontiguousarray(points.T)
    gram = np.empty((count, count))
    total = 0.0
    for i in range(count):
        _squared_distances(points[i], columns, gram[i, :i])
        for j in range(i):
            total += np.sqrt(gram[i, j])
    mean_distance = total / (count * (count - 1) / 2) if total > 0.0 else 1.0
    width = width_factor * mean_distance
    decay = -0.5 / width**2
    for i in range(count):
        gram[i, i] = 1.0
        for j in range(i):
            gram[i, j] = gram[j, i] = np.exp(decay * gram[i, j])
    return gram, width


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
    pairs, count = len(better), len(gram)
    effects = np.empty((pairs, count))  # what a unit of a pair's multiplier adds to each point's score
    curvatures = np.empty(pairs)
    scores = np.zeros(count)
    for p in range(pairs):
        above, below, effect = gram[better[p]], gram[worse[p]], effects[p]
        for i in range(count):
            effect[i] = above[i] - below[i]
        curvatures[p] = effect[better[p]] - effect[worse[p]]
        if curvatures[p] < _COINCIDENT:
            alpha[p] = 0.0
        start = alpha[p]
        for i in range(count):
            scores[i] += start * effect[i]

    p, settled = 0, 0
    for _ in range(iterations):
        if settled == pairs:
            break
        settled += 1
        shortfall = 1.0 - (scores[better[p]] - scores[worse[p]])
        if abs(shortfall) > tolerance and curvatures[p] >= _COINCIDENT:
            moved = min(max(alpha[p] + shortfall / curvatures[p], 0.0), penalties[p])
            step = moved - alpha[p]
            if step != 0.0:
                alpha[p], settled = moved, 0
                for i in range(count):
                    scores[i] += step * effects[p, i]
        p = p + 1 if p + 1 < pairs else 0

    weights = np.zeros(count)
    for p in range(pairs):
        weights[better[p]] += alpha[p]
        weights[worse[p]] -= alpha[p]
    return weights


@kernel
def score(points: Floats, training: Floats, weights: Floats, width: float) -> Floats:
    """The score of each of `points`, from the training points, their weights and the kernel's width."""
    support = np.flatnonzero(weights)
    columns, support_weights = np.ascontiguousarray(training[support].T), weights[support]
    distances = np.empty(len(support))
    decay = -0.5 / width**2
    scores = np.zeros(len(points))
    for i in range(len(points)):
        _squared_distances(points[i], columns, distances)
        for j in range(len(support)):
            scores[i] += support_weights[j] * np.exp(decay * distances[j])
    return scores


@kernel
def _squared_distances(point: Floats, columns: Floats, distances: Floats) -> None:
    """Fill `distances` from `point` to the first columns. Points as columns let the loop vectorise."""
    distances[:] = 0.0
    for k in range(len(point)):
        value = point[k]
        for j in range(len(distances)):
            distances[j] += (columns[k, j] - value) ** 2
