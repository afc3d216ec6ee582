"""The weight vectors that split a problem into MOEA/D's subproblems."""

import math
from functools import lru_cache
from itertools import combinations

import numpy as np

from moaac.arrays import Floats


def simplex_lattice(most: int, n_obj: int) -> Floats:
    """The finest lattice (count, n_obj) of at most `most` weights, but no less than the n_obj corners."""
    divisions = 1
    while math.comb(divisions + n_obj, n_obj - 1) <= most:
        divisions += 1
    places = divisions + n_obj - 1
    cuts = np.array([(-1, *inner, places) for inner in combinations(range(places), n_obj - 1)])
    return (np.diff(cuts) - 1) / divisions


def uniform_design(count: int, n_obj: int) -> Floats:
    """A good lattice point set, mapped from the cube onto the simplex: (count, n_obj)."""
    roots = _good_lattice(count, n_obj - 1) ** (1.0 / np.arange(n_obj - 1, 0, -1))
    ones = np.ones((count, 1))
    return np.hstack([1.0 - roots, ones]) * np.hstack([ones, np.cumprod(roots, axis=1)])


@lru_cache(maxsize=64)
def _good_lattice(count: int, dimensions: int) -> Floats:
    """Of the lattices with a generator (1, a, a², ...), the one of least wrap-around discrepancy."""

    def residues(a: int) -> Floats:
        return np.outer(np.arange(count), [pow(a, k, count) for k in range(dimensions)]) % count / count

    def discrepancy(points: Floats) -> float:
        # Differences of lattice points are lattice points, so one sum stands for the sum over all pairs.
        return np.prod(1.5 - points * (1.0 - points), axis=1).sum()

    bases = [a for a in range(1, count // 2 + 1) if math.gcd(a, count) == 1] if dimensions > 1 else [1]
    return min(map(residues, bases), key=discrepancy) + 0.5 / count
