"""MOEA/D's local searches. Each replaces a child by a point near its subproblem's incumbent."""

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel
from moaac.targets.counter import Counter, evaluate
from moaac.targets.moead_aggregation import Subproblems, aggregate, scale
from moaac.targets.moead_neighbours import Rows
from moaac.targets.randomness import Random, below, normal

_LEAST_CURVATURE = 1e-6


@kernel
def into_box(U: Floats, lower: Floats, upper: Floats, X: Floats) -> None:
    """Clip the points U to the unit cube, and overwrite X with their places in the problem's box."""
    for i in range(U.shape[0]):
        for j in range(U.shape[1]):
            U[i, j] = min(max(U[i, j], 0.0), 1.0)
            X[i, j] = min(lower[j] + U[i, j] * (upper[j] - lower[j]), upper[j])


@kernel
def tpqa(rows: Ints, X: Floats, ranked: Rows, V: Floats) -> None:
    """Three-point quadratic approximation, from the best three incumbents X of each row's neighbourhood."""
    for at in range(rows.size):
        i = rows[at]
        for j in range(X.shape[1]):
            a, b, c = X[ranked[i, 0], j], X[ranked[i, 1], j], X[ranked[i, 2], j]
            curvature = a - 2.0 * b + c
            V[i, j] = (
                (a * a - 2.0 * b * b + c * c) / (2.0 * curvature) if curvature >= _LEAST_CURVATURE else a
            )


@kernel
def dvls(
    counter: Counter,
    rng: Random,
    lower: Floats,
    upper: Floats,
    subproblems: Subproblems,
    neighbours: Rows,
    rows: Ints,
    X: Floats,
    F: Floats,
    V: Floats,
) -> None:
    """Differential vector local search: the best of an incumbent and a step to either side of it.

    It costs two evaluations a row. X and F are the incumbents.
    """
    count, size, n_var, n_obj = rows.size, neighbours.shape[1], X.shape[1], F.shape[1]
    steps, trials, boxed = np.empty((count, n_var)), np.empty((count, n_var)), np.empty((count, n_var))
    rivals = np.empty((2 * count, n_obj))  # the trials' values, then those of the best so far
    for at in range(count):
        i, a, phi = rows[at], below(rng, size), 0.5 + 0.1 * normal(rng)
        b = below(rng, size - 1)
        b += b >= a
        for j in range(n_var):
            steps[at, j], V[i, j] = phi * (X[neighbours[i, a], j] - X[neighbours[i, b], j]), X[i, j]
        for k in range(n_obj):
            rivals[count + at, k] = F[i, k]

    for sign in range(-1, 2, 2):
        for at in range(count):
            for j in range(n_var):
                trials[at, j] = X[rows[at], j] + sign * steps[at, j]
        into_box(trials, lower, upper, boxed)
        if evaluate(counter, boxed, rivals[:count]) < count:
            return
        Y = scale(rivals)
        for at in range(count):
            i = rows[at]
            challenger = aggregate(subproblems.weights, subproblems.theta, i, Y, at)
            if challenger <= aggregate(subproblems.weights, subproblems.theta, i, Y, count + at):
                for j in range(n_var):
                    V[i, j] = trials[at, j]
                for k in range(n_obj):
                    rivals[count + at, k] = rivals[at, k]
