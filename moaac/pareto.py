"""Dominance and hypervolume among the mean costs of configurations. Every cost is minimised."""

from functools import cache

import moocore
import numpy as np

from moaac.arrays import Floats, Ints

_MARGIN = 0.1
_RAYS = 1024


def front_of(costs: Floats) -> Ints:
    """The positions of the non-dominated rows. Of equal rows, the first stays."""
    if costs.shape[1] == 1:
        return np.argmin(costs, axis=0)
    weakly = np.flatnonzero(moocore.is_nondominated(costs, keep_weakly=True))
    first = {
        row: at for at, row in reversed(list(zip(weakly, map(tuple, costs[weakly].tolist()), strict=True)))
    }
    return np.sort(list(first.values()))


def reference_for(front: Floats, ordinary: Floats, margin: float = 2 * _MARGIN) -> Floats:
    """A point somewhat worse than both the front's worst corner and the median of ordinary configurations."""
    worst = np.maximum(front.max(axis=0), np.median(ordinary, axis=0))
    return worst + margin * (worst - front.min(axis=0))


def best_subset(costs: Floats, size: int, ordinary: Floats | None = None, most_exact: int = 3) -> Ints:
    """The positions of at most `size` non-dominated rows that keep the most hypervolume, greedily.

    With the costs of some `ordinary` configurations, the reference point is `reference_for` them. Beyond
    `most_exact` objectives the hypervolume is estimated, as exact contributions get dear very quickly.
    """
    kept = front_of(costs)
    if len(kept) <= size:
        return kept
    span = np.ptp(costs[kept], axis=0)
    scaled = (costs - costs[kept].min(axis=0)) / np.where(span > 0, span, 1.0)
    reference = np.full(costs.shape[1], 1.0 + _MARGIN)
    if ordinary is not None:
        beyond = reference_for(costs[kept], ordinary) - costs[kept].min(axis=0)
        reference = np.maximum(reference, beyond / np.where(span > 0, span, 1.0))
    if costs.shape[1] == 2:
        return np.sort(_thin_staircase(kept[np.argsort(costs[kept, 0])].tolist(), scaled, reference, size))
    if costs.shape[1] > most_exact:
        return np.sort(kept[_covering_most(scaled[kept] / reference, size)])
    while len(kept) > size:
        worth = moocore.hv_contributions(scaled[kept], ref=reference)
        kept = kept[np.arange(len(kept)) != worth.argmin()]
    return kept


def _thin_staircase(order: list[int], points: Floats, reference: Floats, size: int) -> list[int]:
    """The same for two objectives, where a removal changes only its neighbours' worth."""
    xs, ys = [0.0, *points[order, 0].tolist(), reference[0]], [reference[1], *points[order, 1].tolist(), 0.0]

    def worth_of(at: int) -> float:
        return (xs[at + 2] - xs[at + 1]) * (ys[at] - ys[at + 1])

    worth = [worth_of(at) for at in range(len(order))]
    while len(order) > size:
        least = worth.index(min(worth))
        del order[least], worth[least], xs[least + 1], ys[least + 1]
        for at in range(max(least - 1, 0), min(least + 1, len(order))):
            worth[at] = worth_of(at)
    return order


def _covering_most(scaled: Floats, size: int) -> list[int]:
    """Rows of the unit cube, chosen one by one to add the most hypervolume below its far corner.

    As in `moocore.hv_approx`, volume is estimated by how far the rows reach from there along fixed rays.
    """
    reach = np.full((_RAYS, len(scaled)), np.inf, np.float32)
    for inverse, room in zip(_inverse_rays(scaled.shape[1]), (1 - scaled.T).astype(np.float32), strict=True):
        np.minimum(reach, inverse[:, None] * room, out=reach)
    beyond = reach ** scaled.shape[1]  # what each row would add on each ray
    gains, chosen = beyond.sum(axis=0, dtype=float), []
    for _ in range(size):
        chosen.append(best := int(gains.argmax()))
        rays = np.flatnonzero(beyond[:, best])
        lost = np.minimum(beyond[rays], beyond[rays, best, None])
        beyond[rays] -= lost
        gains -= lost.sum(axis=0, dtype=float)
        gains[best] = -np.inf
    return chosen


@cache
def _inverse_rays(n_objectives: int) -> np.ndarray:
    """(objectives, rays): the reciprocals of unit vectors that are uniform over the positive orthant."""
    rays = np.abs(np.random.default_rng(0).standard_normal((n_objectives, _RAYS)))
    return (np.linalg.norm(rays, axis=0) / rays).astype(np.float32)
