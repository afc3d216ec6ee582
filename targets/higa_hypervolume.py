"""The derivatives of a front's hypervolume by its points' objectives."""

from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel
from moaac.targets.randomness import Random, uniform

EXACT_OBJECTIVES = 6  # the exact cost grows exponentially, so beyond this the derivatives are estimated
_PATHS = 32.0  # through the tree of boxes, for one estimate


class _Boxes(NamedTuple):
    """A stack of boxes that remain to be measured."""

    low: Floats
    high: Floats
    rivals: Ints  # how many of the first rivals may reach into the box
    paths: Floats  # infinite for an exact volume
    factor: Floats  # makes up for the boxes that an estimate skipped


@kernel
def hypervolume_slopes(rng: Random, F: Floats, front: Ints, reference: Floats, slopes: Floats) -> None:
    """For the rows `front` of F, in lexicographic order, write how fast the volume grows as each value falls.

    That is the area of the face which the point's own share of the volume has in that objective.
    """
    size, n_obj = front.size, F.shape[1]
    if n_obj == 2:
        for at in range(size):
            i = front[at]
            slopes[i, 0] = (F[front[at - 1], 1] if at > 0 else reference[1]) - F[i, 1]
            slopes[i, 1] = (F[front[at + 1], 0] if at < size - 1 else reference[0]) - F[i, 0]
        return

    depth, rivals = size * n_obj, np.empty(size, np.int64)
    low, high = np.empty((depth, n_obj)), np.empty((depth, n_obj))
    boxes = _Boxes(low, high, np.empty(depth, np.int64), np.empty(depth), np.empty(depth))
    for at in range(size):
        i = front[at]
        is_copy = at > 0 and coincide(F, i, front[at - 1])
        for k in range(n_obj):
            count = 0
            for other in range(size):
                rivals[count] = front[other]
                count += F[front[other], k] < F[i, k]
            for j in range(n_obj):
                low[0, j], high[0, j] = F[i, j], reference[j]
            boxes.rivals[0], boxes.factor[0] = count, 1.0
            boxes.paths[0] = np.inf if n_obj <= EXACT_OBJECTIVES else _PATHS
            slopes[i, k] = 0.0 if is_copy else _free_area(rng, F, rivals, k, boxes)


@kernel
def coincide(F: Floats, a: int, b: int) -> bool:
    same = True
    for k in range(F.shape[1]):
        same &= F[a, k] == F[b, k]
    return same


@kernel
def _free_area(rng: Random, F: Floats, rivals: Ints, ignored: int, boxes: _Boxes) -> float:
    """How much of the first box no rival dominates, leaving out one objective. It reorders `rivals`.

    The rival that covers most of a box is cut out, which leaves one smaller box an objective, as in
    Jaszkiewicz's QHV-II. An estimate shares its paths among those by their area, and has no bias.
    """
    low, high, counts, paths, factors = boxes
    n_obj, area, top = F.shape[1], 0.0, 0
    while top >= 0:
        count, pivot, covered = 0, 0, 0.0
        for at in range(counts[top]):
            rival, overlap = rivals[at], 1.0
            for j in range(n_obj):
                overlap *= 1.0 if j == ignored else max(high[top, j] - max(F[rival, j], low[top, j]), 0.0)
            if overlap > 0.0:
                rivals[at], rivals[count] = rivals[count], rival
                count += 1
            if overlap > covered:
                pivot, covered = rival, overlap
        whole = 1.0
        for j in range(n_obj):
            whole *= 1.0 if j == ignored else high[top, j] - low[top, j]
        if count == 0:
            area += factors[top] * whole
            top -= 1
            continue

        # The box on top shrinks to the part behind the pivot, and leaves each slice under it on the stack.
        factor, rest, draw = factors[top], whole, uniform(rng)
        density = paths[top] / max(whole - covered, 1e-16 * whole)
        for j in range(n_obj):
            if j == ignored or not F[pivot, j] > low[top, j]:
                continue
            piece = rest * (F[pivot, j] - low[top, j]) / (high[top, j] - low[top, j])
            rest -= piece
            share = density * piece
            chance = share if share < 1.0 else 1.0
            draw += chance
            if draw >= 1.0:
                draw -= 1.0
                for other in range(n_obj):
                    low[top + 1, other], high[top + 1, other] = low[top, other], high[top, other]
                high[top, j], counts[top] = F[pivot, j], count
                paths[top], factors[top] = share / chance, factor / chance
                top += 1
            low[top, j] = F[pivot, j]
        top -= 1
    return area
