"""The hypervolume that a point would add to a front, and its expectation. Every cost is minimised.

The region that the front leaves undominated is cut into boxes. With independent objectives, the
expected gain in a box is a product of one-dimensional expected improvements (Emmerich and others).
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtr

from moaac.arrays import Floats, Ints

_MOST_BOXES = 2048  # exact up to about 8 objectives with 10 points; beyond, the largest boxes stand in
# E[max(Z - z, 0)] for a standard normal Z. A table is three times faster than the formula, and within 1e-7.
_STEPS_PER_SD = 1024
_Z = np.arange(12 * _STEPS_PER_SD) / _STEPS_PER_SD
_CHANCE = np.exp(-0.5 * _Z**2) / math.sqrt(2 * math.pi) - _Z * ndtr(-_Z)
_CHANCE_SLOPE = np.diff(_CHANCE)


def psi(level: Any, mean: Any, sd: Any) -> Floats:
    """E[max(level - Y, 0)] for a normal Y: the sure gain, and what chance adds to it."""
    gap = level - mean
    steps = np.abs(gap) * (_STEPS_PER_SD / np.maximum(sd, 1e-150))
    np.minimum(steps, len(_CHANCE) - 2, out=steps)
    below = steps.astype(np.intp)
    steps -= below
    steps *= _CHANCE_SLOPE.take(below, mode="clip")
    steps += _CHANCE.take(below, mode="clip")
    steps *= sd
    return np.maximum(gap, 0.0) + steps


def improvement(points: Floats, front: Floats, reference: Floats) -> Floats:
    """What each of the points (n, m) alone would add to the front (k, m)."""
    boxes = Boxes(front, reference)
    return boxes.volume(np.maximum(boxes.grid[:, :, None] - points.T[:, None, :], 0.0))


def expected_improvement(
    means: Floats,
    sds: Floats,
    front: Floats,
    reference: Floats,
    slopes: Callable[[Floats], Floats] | None = None,
) -> Floats:
    """The same for normal predictions. With one objective it is the usual expected improvement.

    If predictions are on other scales than the one that hypervolume is wanted on, `slopes` gives the
    derivative of the way back at levels (m, any).
    """
    boxes = Boxes(front, reference)
    sides = psi(boxes.grid[:, :, None], means.T[:, None, :], sds.T[:, None, :])
    if slopes is not None:
        middles = boxes.grid.copy()
        middles[:, 1:] = (boxes.grid[:, 1:] + boxes.grid[:, :-1]) / 2
        rates = slopes(middles)
        # Up to each level, the stretches between levels times their rates, summed by parts.
        mix = np.tri(rates.shape[1], k=-1) * -np.diff(rates, append=0.0)[:, None, :]
        sides = (mix + rates[:, :, None] * np.eye(rates.shape[1])) @ sides
    return boxes.volume(sides)


class Boxes:
    """Disjoint boxes that fill the undominated region below a reference point.

    `grid` (m, k + 1) holds each objective's levels in order. A box's corners are positions in it,
    counted from 1; position 0 is minus infinity.
    """

    def __init__(self, front: Floats, reference: Floats) -> None:
        front = front[(front < reference).all(axis=1)]
        self.grid = np.concatenate([np.sort(front, axis=0), reference[None]]).T
        ranks = np.argsort(np.argsort(front, axis=0, kind="stable"), axis=0) + 1
        self._lower, self._upper = _cut(ranks[np.argsort(ranks[:, 0])])

    def volume(self, sides: Floats) -> Floats:
        """Sum over the boxes, given (m, k + 1, n): how far each of n points reaches below each level."""
        padded = np.concatenate([np.zeros_like(sides[:, :1]), sides], axis=1)
        product = padded[0, self._upper[:, 0]] - padded[0, self._lower[:, 0]]
        for objective in range(1, len(padded)):
            reach = padded[objective]
            product *= reach[self._upper[:, objective]] - reach[self._lower[:, objective]]
        return np.maximum(product.sum(axis=0), 0.0)


def _cut(ranks: Ints) -> tuple[Ints, Ints]:
    """Lower and upper corners, for points that are sorted by their first objective."""
    count, m = ranks.shape
    if m == 2:
        steps = np.arange(count + 1)
        heights = np.minimum.accumulate(np.concatenate([[count + 1], ranks[:, 1]]))
        return np.column_stack([steps, 0 * steps]), np.column_stack([steps + 1, heights])
    lower, upper = np.zeros((1, m), np.int64), np.full((1, m), count + 1)
    earlier, same = np.tri(m, k=-1, dtype=bool), np.eye(m, dtype=bool)
    for point in ranks:
        hit = (point < upper).all(axis=1)
        low, high = lower[hit, None, :], upper[hit, None, :]
        # Piece j of a box lies below the point in objective j, and not below it in the earlier ones.
        new_lower = np.where(earlier, np.maximum(low, point), low).reshape(-1, m)
        new_upper = np.where(same, point, high).reshape(-1, m)
        solid = (new_lower < new_upper).all(axis=1)
        lower = np.concatenate([lower[~hit], new_lower[solid]])
        upper = np.concatenate([upper[~hit], new_upper[solid]])
        if len(lower) > _MOST_BOXES:
            largest = np.argsort(-np.log(upper - lower).sum(axis=1), kind="stable")[:_MOST_BOXES]
            lower, upper = lower[largest], upper[largest]
    return lower, upper
