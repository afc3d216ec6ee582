"""Staircases: changing sets of two-objective points, none dominated, in the order of the first objective.

A staircase is a circular, doubly linked skip list (Pugh 1990) through the rows of a table F. So a
point's neighbours are at hand, and a search takes logarithmic time. It is known by its head, a row
whose values are NaN: every comparison with that fails, which ends each walk without a further test.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moaac.arrays import Floats
from moaac.jit import bare

# One integer type for rows and sides, or Numba compiles each function again for literals and int32.
wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]
PREVIOUS, NEXT = wide(0), wide(1)
_LEVELS = 8  # each holds a quarter of the rows of the one below
_GOLDEN = 0x9E3779B1  # spreads the heights evenly over any regular pattern of rows


class Staircases(NamedTuple):
    """Several staircases over the same table. A row is in at most one of them."""

    F: Floats
    links: NDArray[np.int32]  # by level, row and side, so that the lowest level is compact
    heights: NDArray[np.int8]  # how many levels a row is linked in; 0 if it is in no staircase


def new_staircases(F: Floats, heads: int) -> Staircases:
    """Empty staircases, whose heads are the first rows of F."""
    stairs = Staircases(F, np.empty((_LEVELS, len(F), 2), np.int32), np.zeros(len(F), np.int8))
    F[:heads] = np.nan
    stairs.links[:, :heads] = np.arange(heads)[:, None]
    stairs.heights[:heads] = _LEVELS
    return stairs


@bare
def holds(stairs: Staircases, row: int) -> bool:
    return stairs.heights[row] > 0


@bare
def neighbour(stairs: Staircases, row: int, side: int) -> int:
    """The row on one side. The head comes before the first point and after the last."""
    return wide(stairs.links[0, row, side])


@bare
def floor(stairs: Staircases, start: int, first: float) -> int:
    """The last point whose first objective is at most `first`, or the head if there is none.

    `start` is the head or such a point. The nearer it is to the answer, the shorter the search.
    """
    row, level = start, stairs.heights[start] - 1
    while level >= 0:
        ahead = wide(stairs.links[level, row, NEXT])
        if stairs.F[ahead, 0] <= first:
            row, level = ahead, stairs.heights[ahead] - 1
        else:
            level -= 1
    return row


@bare
def add(stairs: Staircases, start: int, row: int) -> int:
    """Add a row unless a member dominates or equals it, and drop the members that it dominates.

    `start` is as for `floor`. Returns by how many points the staircase grew.
    """
    F = stairs.F
    before = floor(stairs, start, F[row, 0])
    if F[before, 1] <= F[row, 1]:
        return 0
    if F[before, 0] == F[row, 0]:
        before = neighbour(stairs, before, PREVIOUS)
    growth = 1
    while F[neighbour(stairs, before, NEXT), 1] >= F[row, 1]:
        _unlink(stairs, neighbour(stairs, before, NEXT))
        growth -= 1
    _link(stairs, before, row)
    return growth


@bare
def _link(stairs: Staircases, before: int, row: int) -> None:
    links, heights = stairs.links, stairs.heights
    height, draw = 1, (row * _GOLDEN) & 0xFFFFFFFF
    while height < _LEVELS and draw >> (32 - 2 * height) == 0:
        height += 1
    heights[row] = height
    for level in range(height):
        while heights[before] <= level:
            before = links[level - 1, before, PREVIOUS]
        after = links[level, before, NEXT]
        links[level, row, PREVIOUS], links[level, row, NEXT] = before, after
        links[level, before, NEXT] = links[level, after, PREVIOUS] = row


@bare
def _unlink(stairs: Staircases, row: int) -> None:
    links = stairs.links
    for level in range(stairs.heights[row]):
        before, after = links[level, row, PREVIOUS], links[level, row, NEXT]
        links[level, before, NEXT], links[level, after, PREVIOUS] = after, before
    stairs.heights[row] = 0
