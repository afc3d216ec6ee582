"""How good a set of points is. Points are rows, and every objective is minimised."""

import math
from numbers import Integral

import moocore
import numpy as np
from numpy.typing import ArrayLike

from moaac.arrays import Floats, Ints, Mask
from moaac.checks import MOST_OBJECTIVES, as_points, as_vector
from moaac.diversity import farthest_points, similarity_sum
from moaac.errors import InputError

__all__ = ["hypervolume", "igd_plus", "non_dominated", "solow_polasky", "thin"]

MOST_DIVERSITY_POINTS = 10_000  # memory grows with the square of this, and time with the cube
# By number of objectives, the most points whose exact hypervolume takes about a second.
_MOST_EXACT = {5: 10_000, 6: 800, 7: 200, 8: 100, 9: 60, 10: 50}
_MOST_EXACT_BEYOND = 12


def hypervolume(F: ArrayLike, ref: ArrayLike) -> float:
    """The volume that the points `F` dominate, up to the reference point `ref`; 0 for no points.

    It is exact up to four objectives, and with more while that is quick: up to 800 points in six
    objectives, 100 in eight, or 50 in ten. Beyond that it is a deterministic quasi-Monte Carlo estimate.
    """
    points = _objective_values(F, "F")
    if not len(points):
        return 0.0
    reference = as_vector(ref, "ref", points.shape[1])
    if not _exact_is_quick(points):
        points = points[(points < reference).all(axis=1)]
        points = points[non_dominated(points)]
    if _exact_is_quick(points):
        return float(moocore.hypervolume(points, ref=reference)) if len(points) else 0.0
    extent = reference - points.min(axis=0)  # the estimate's rays spread evenly only in a cube
    return float(moocore.hv_approx((points - reference) / extent, ref=0.0) * extent.prod())


def non_dominated(F: ArrayLike) -> Mask:
    """Which points no other point dominates. Equal points do not dominate each other."""
    points = _objective_values(F, "F")
    if not len(points):
        return np.zeros(0, dtype=bool)
    return moocore.is_nondominated(points, keep_weakly=True)


def igd_plus(F: ArrayLike, front: ArrayLike) -> float:
    """IGD+ of Ishibuchi et al.: the mean distance by which `F` falls short of each point of `front`."""
    wanted = _objective_values(front, "front")
    if not len(wanted):
        raise InputError("front must hold at least one point.")
    points = as_points(F, "F", wanted.shape[1])
    return float(moocore.igd_plus(points, ref=wanted)) if len(points) else math.inf


def solow_polasky(X: ArrayLike) -> float:
    """Solow and Polasky's effective number of distinct points, for the similarity exp(-distance).

    It is exact. Duplicates count once, so a single point gives 1, and no points give 0.
    """
    points = as_points(X, "X")
    if len(points) > MOST_DIVERSITY_POINTS:
        raise InputError(
            f"Solow-Polasky takes at most {MOST_DIVERSITY_POINTS:,} points, not {len(points):,}. "
            "Choose some first: solow_polasky(X[thin(X, 500)])."
        )
    return similarity_sum(points)


def thin(X: ArrayLike, count: int) -> Ints:
    """The ascending indices of `count` well-spread points of `X`, or of all if there are no more.

    It starts at the lexicographically least point and keeps adding the one farthest from those chosen.
    It stops early once only duplicates are left.
    """
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"count must be a whole number of at least 1, not {count!r}.")
    points = as_points(X, "X")
    if len(points) <= count:
        return np.arange(len(points))
    leftmost = np.flatnonzero(points[:, 0] == points[:, 0].min())
    start = leftmost[np.lexsort(points[leftmost].T[::-1])[0]]
    return np.sort(farthest_points(points, int(start), int(count)))


def _objective_values(values: ArrayLike, what: str) -> Floats:
    points = as_points(values, what)
    if points.shape[1] > MOST_OBJECTIVES:
        raise InputError(
            f"{what} has {points.shape[1]:,} objectives (columns); the most is {MOST_OBJECTIVES}."
        )
    return points


def _exact_is_quick(points: Floats) -> bool:
    count, n_obj = points.shape
    return n_obj <= 4 or count <= _MOST_EXACT.get(n_obj, _MOST_EXACT_BEYOND)
