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
    while len(kept) > size:
        if costs.shape[1] <= _MOST_EXACT_OBJECTIVES:
            worth = moocore.hv_contributions(scaled[kept], ref=reference)
        else:
            worth = np.prod(reference - scaled[kept], axis=1)
        kept = kept[np.arange(len(kept)) != worth.argmin()]
    return kept
