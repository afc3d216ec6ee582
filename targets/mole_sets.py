"""MOLE's local sets and its archive of non-dominated points: staircases through one table of points."""

from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import bare
from moaac.targets.counter import Counter, remaining
from moaac.targets.paths import NONE, distance
from moaac.targets.staircases import NEXT, PREVIOUS, Staircases, floor, neighbour, new_staircases

ARCHIVE = np.int64(0)  # the archive's head; local sets have the heads 0, 1, ... of their own staircases
FREE_ROW, SET_COUNT = range(2)  # entries of `Points.tally`


class Points(NamedTuple):
    """A candidate is worked on in the first free row, and `keep` claims that row."""

    X: Floats
    F: Floats
    sets: Staircases
    archive: Staircases
    tally: Ints


def new_points(count: int, n_var: int, most_sets: int) -> Points:
    X, F = np.empty((most_sets + count, n_var)), np.empty((most_sets + count, 2))
    return Points(X, F, new_staircases(F, most_sets), new_staircases(F, 1), np.array([most_sets, 0]))


def members(points: Points, most_sets: int) -> tuple[Floats, Floats]:
    """X and F of all points of all local sets."""
    rows = most_sets + np.flatnonzero(points.sets.heights[most_sets : points.tally[FREE_ROW]])
    return points.X.take(rows, axis=0), points.F.take(rows, axis=0)


@bare
def can_go_on(counter: Counter, points: Points) -> bool:
    """Whether another point can be evaluated and stored."""
    return remaining(counter) > 0 and points.tally[FREE_ROW] < points.X.shape[0]


@bare
def keep(points: Points) -> int:
    points.tally[FREE_ROW] += 1
    return points.tally[FREE_ROW] - 1


@bare
def find_set(points: Points, row: int, tolerance: float) -> int:
    """The head of the first local set that a point belongs to, or NONE.

    It belongs if it is close to an end, or if it lies between two neighbours in both spaces.
    """
    X, F, x = points.X, points.F, points.X[row]
    for head in range(points.tally[SET_COUNT]):
        first, last = neighbour(points.sets, head, NEXT), neighbour(points.sets, head, PREVIOUS)
        if min(distance(x, X[first]), distance(x, X[last])) < tolerance:
            return head
        if (F[first, 0] <= F[row, 0]) & (F[row, 0] < F[last, 0]) & (F[row, 1] <= F[first, 1]):
            a = floor(points.sets, head, F[row, 0])
            b = neighbour(points.sets, a, NEXT)
            if in_box(F, row, a, b):
                to_a, to_b = distance(x, X[a]), distance(x, X[b])
                if min(to_a, to_b) < tolerance or max(to_a, to_b) < distance(X[a], X[b]):
                    return head
    return NONE


@bare
def in_box(F: Floats, row: int, a: int, b: int) -> bool:
    """Whether a point's values lie between those of a and its next neighbour b."""
    return (F[a, 0] <= F[row, 0]) & (F[row, 0] <= F[b, 0]) & (F[b, 1] <= F[row, 1]) & (F[row, 1] <= F[a, 1])
