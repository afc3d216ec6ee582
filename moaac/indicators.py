"""How good a set of points is. Points are rows, and every objective is minimised."""

from numbers import Integral

import moocore
import numpy as np
from numpy.typing import ArrayLike

from moaac.arrays import Ints, Mask
from moaac.checks import as_points, as_vector
from moaac.errors import InputError


def hypervolume(F: ArrayLike, ref: ArrayLike) -> float:
    """The volume that the points `F` dominate, up to the reference point `ref`. Exact; 0 for no points."""
    points = as_points(F, "F")
    if not len(points):
        return 0.0
    return float(moocore.hypervolume(points, ref=as_vector(ref, "ref", points.shape[1])))


def non_dominated(F: ArrayLike) -> Mask:
    """Which points no other point dominates. Equal points do not dominate each other."""
    points = as_points(F, "F")
    if not len(points):
        return np.zeros(0, dtype=bool)
    return moocore.is_nondominated(points, keep_weakly=True)


def igd_plus(F: ArrayLike, front: ArrayLike) -> float:
    """The mean distance by which `F` falls short of each point of `front`."""
    return float(moocore.igd_plus(as_points(F, "F"), ref=as_points(front, "front")))


def solow_polasky(X: ArrayLike) -> float:
    """The effective number of distinct points in `X`."""
    points = np.unique(as_points(X, "X"), axis=0)
    similarity = np.exp(-np.linalg.norm(points[:, None] - points, axis=2))
    return float(np.linalg.solve(similarity + 1e-12 * np.eye(len(points)), np.ones(len(points))).sum())


def thin(X: ArrayLike, count: int) -> Ints:
    """The ascending indices of at most `count` well-spread points of `X`, by farthest-point selection."""
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"count must be a whole number of at least 1, not {count!r}.")
    points = as_points(X, "X")
    if len(points) <= count:
        return np.arange(len(points))
    chosen, gaps = [0], np.full(len(points), np.inf)
    while len(chosen) < count:
        gaps = np.minimum(gaps, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(int(gaps.argmax()))
    return np.unique(chosen)
