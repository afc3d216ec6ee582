"""Two-objective problems whose locally efficient sets are known exactly."""

import numpy as np

from moaac.problem import Problem
from moaac.targets import solve


def squared_distance(X, point):
    return ((X - point) ** 2).sum(axis=1)


def two_spheres(n_var=2):
    """The only efficient set runs along the first axis, from 0 to 1."""
    end = np.eye(n_var)[0]
    return Problem(
        lambda X: np.column_stack([squared_distance(X, 0), squared_distance(X, end)]), np.full(n_var, -2), 2
    )


def off_the_segment(X):
    """The distance from the efficient set of `two_spheres`."""
    X = np.atleast_2d(X)
    return np.hypot(X[:, 0] - X[:, 0].clip(0, 1), np.linalg.norm(X[:, 1:], axis=1))


def two_basins():
    """`two_spheres`, whose second objective also has a local optimum at (0, 2).

    A local set runs from there down the second axis, to a ridge at x2 = 1.
    """

    def values(X):
        second = np.minimum(squared_distance(X, (0, 2)) + 1, squared_distance(X, (1, 0)))
        return np.column_stack([squared_distance(X, 0), second])

    return Problem(values, [-1, -1], [2, 3])


def seeds_starting_in_the_local_basin(name, count=5):
    """Seeds whose first uniform point lies well above the ridge of `two_basins`."""
    starts = {seed: solve(name, two_basins(), evaluations=1, seed=seed).X[0] for seed in range(100)}
    return [seed for seed, x in starts.items() if abs(x[0]) < 0.5 and x[1] > 1.8][:count]
