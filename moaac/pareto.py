"""Dominance and hypervolume among the mean costs of configurations. Every cost is minimised."""

import moocore
import numpy as np

from moaac.arrays import Floats, Ints

_MARGIN = 0.1
_MOST_EXACT_OBJECTIVES = 6


def front_of(costs: Floats) -> Ints:
    """The positions of the non-dominated rows. Of equal rows, the first stays."""
    if costs.shape[1] == 1:
        return np.argmin(costs, axis=0)
    weakly = np.flatnonzero(moocore.is_nondominated(costs, keep_weakly=True))
    first = {
        row: at for at, row in reversed(list(zip(weakly, map(tuple, costs[weakly].tolist()), strict=True)))
    }
    return np.sort(list(first.values()))


def reference_for(front: Floats, ordinary: Floats) -> Floats:
    """A point somewhat worse than both the front's worst corner and the median of ordinary configurations."""
    worst = np.maximum(front.max(axis=0), np.median(ordinary, axis=0))
    return worst + 2 * _MARGIN * (worst - front.min(axis=0))


def best_subset(costs: Floats, size: int, ordinary: Floats | None = None) -> Ints:
    """The positions of at most `size` non-dominated rows that keep the most hypervolume, greedily.

    With the costs of some `ordinary` configurations, the reference point is `reference_for` them.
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
    while len(kept) > size:
        if costs.shape[1] <= _MOST_EXACT_OBJECTIVES:
            worth = moocore.hv_contributions(scaled[kept], ref=reference)
        else:
            worth = np.prod(reference - scaled[kept], axis=1)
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
