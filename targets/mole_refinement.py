"""MOLE's refinement: halve the gaps in the local sets that promise the most hypervolume."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moaac.arrays import Floats
from moaac.jit import bare
from moaac.targets.counter import evaluate_point
from moaac.targets.mole_descent import Descent, descend
from moaac.targets.mole_sets import ARCHIVE, FREE_ROW, SET_COUNT, Points, can_go_on, in_box, keep
from moaac.targets.paths import Landscape, blend, distance, turn_cosine
from moaac.targets.staircases import NEXT, PREVIOUS, add, floor, holds, neighbour, wide

_STRAIGHT = 1e-6  # a midpoint that is expected to be this close to the set is not corrected


class Refinement(NamedTuple):
    """`refine_hv_target`, and a binary heap of gaps with the largest potential on top.

    A gap is a pair of neighbours. Its potential is the area of the box between their values.
    """

    hv_target: float
    potentials: Floats
    gaps: NDArray[np.int32]


def new_refinement(hv_target: float, count: int) -> Refinement:
    """For `count` points. Each new point takes one gap from the heap and adds at most two."""
    return Refinement(hv_target, np.empty(count), np.empty((count, 2), np.int32))


@bare
def refine(land: Landscape, descent: Descent, how: Refinement, points: Points) -> None:
    """Fill gaps until the rest promise at most `hv_target` of the box that the archive spans."""
    X, F, sets, archive = points.X, points.F, points.sets, points.archive
    size, total = queue_open_gaps(how, points)
    enough = how.hv_target * _area(
        F, neighbour(archive, ARCHIVE, NEXT), neighbour(archive, ARCHIVE, PREVIOUS)
    )
    while size > 0 and total > enough and can_go_on(land.counter, points):
        a, b = wide(how.gaps[0, 0]), wide(how.gaps[0, 1])
        total -= how.potentials[0]
        size = _pop(how, size)
        if not (holds(sets, a) and holds(sets, b)):  # a point on the edge of a box has replaced one
            continue
        row = points.tally[FREE_ROW]
        blend(X[a], X[b], 0.5, X[row])
        evaluate_point(land.counter, X[row], F[row])
        if _expected_error(points, a, b) > _STRAIGHT:
            descend(land, descent, X[row], F[row], math.inf)
        if not in_box(F, row, a, b):
            continue
        add(sets, a, row)
        if not holds(sets, row):
            continue
        near = a if holds(archive, a) else ARCHIVE
        add(archive, near, keep(points))
        for left, right in ((neighbour(sets, row, PREVIOUS), row), (row, neighbour(sets, row, NEXT))):
            potential = _area(F, left, right)  # NaN beyond an end
            if potential > 0.0 and not F[_rival(points, ARCHIVE, left), 1] <= F[right, 1]:
                size, total = _push(how, size, potential, left, right), total + potential


@bare
def queue_open_gaps(how: Refinement, points: Points) -> tuple[int, float]:
    """Fill the heap with the gaps whose best corner the archive does not reach: their count and potential."""
    F, sets = points.F, points.sets
    size, total = 0, 0.0
    for head in range(points.tally[SET_COUNT]):
        a, rival = neighbour(sets, head, NEXT), ARCHIVE
        b = neighbour(sets, a, NEXT)
        while b != head:
            rival = _rival(points, rival, a)
            if not F[rival, 1] <= F[b, 1]:
                size, total = _push(how, size, _area(F, a, b), a, b), total + _area(F, a, b)
            a, b = b, neighbour(sets, b, NEXT)
    return size, total


@bare
def _rival(points: Points, start: int, row: int) -> int:
    """The archive's best point in the second objective among those no worse than `row` in the first."""
    return row if holds(points.archive, row) else floor(points.archive, start, points.F[row, 0])


@bare
def _area(F: Floats, a: int, b: int) -> float:
    return (F[b, 0] - F[a, 0]) * (F[a, 1] - F[b, 1])


@bare
def _expected_error(points: Points, a: int, b: int) -> float:
    """How far the set may be from the middle of a gap, judging by the sharper of its turns at a and b."""
    X = points.X
    before, after = neighbour(points.sets, a, PREVIOUS), neighbour(points.sets, b, NEXT)
    if min(before, after) < points.tally[SET_COUNT]:  # a head: the set ends here
        return math.inf
    cosine = min(turn_cosine(X[before], X[a], X[b]), turn_cosine(X[a], X[b], X[after]))
    half_tangent = math.sqrt((1.0 - cosine) / (1.0 + cosine)) if cosine > -1.0 else math.inf
    return 0.5 * distance(X[a], X[b]) * half_tangent


@bare
def _push(how: Refinement, size: int, potential: float, a: int, b: int) -> int:
    _settle(how, size, potential, a, b)
    return size + 1


@bare
def _pop(how: Refinement, size: int) -> int:
    """Sink the hole at the top to a leaf, which needs no unpredictable branch, and fill it from the end."""
    potentials, gaps = how.potentials, how.gaps
    size, hole = size - 1, wide(0)
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        child += (child + 1 < size) & (potentials[child + 1] > potentials[child])
        potentials[hole], gaps[hole, 0], gaps[hole, 1] = potentials[child], gaps[child, 0], gaps[child, 1]
        hole = child
    _settle(how, hole, potentials[size], wide(gaps[size, 0]), wide(gaps[size, 1]))
    return size


@bare
def _settle(how: Refinement, hole: int, potential: float, a: int, b: int) -> None:
    """Put a gap into a hole at a leaf, or as far above it as its potential demands."""
    potentials, gaps = how.potentials, how.gaps
    while hole > 0 and potentials[(hole - 1) >> 1] < potential:
        parent = (hole - 1) >> 1
        potentials[hole], gaps[hole, 0], gaps[hole, 1] = potentials[parent], gaps[parent, 0], gaps[parent, 1]
        hole = parent
    potentials[hole], gaps[hole, 0], gaps[hole, 1] = potential, a, b
