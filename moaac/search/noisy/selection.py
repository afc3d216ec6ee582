"""Choosing good rows by dominance and hypervolume, quickly enough to do so for every proposal."""

from functools import cache

import moocore
import numpy as np

from moaac.arrays import Floats, Ints, Mask
from moaac.pareto import best_subset, front_of

_SAMPLES = 1024
_REFERENCE = 1.1  # on the scale of the front's extent


def good_set(costs: Floats, size: int) -> Mask:
    """The best `size` rows: whole fronts while they fit, and of the next those that keep its hypervolume."""
    if costs.shape[1] == 1:
        ranks = np.unique(costs, return_inverse=True)[1].ravel()
    else:
        ranks = moocore.pareto_rank(costs)
    last = np.sort(ranks)[size - 1]
    good, tied = ranks < last, np.flatnonzero(ranks == last)
    good[tied[shortlist(costs[tied], size - good.sum())]] = True
    repeats = tied[~good[tied]]  # equal rows, which a shortlist holds only once
    good[repeats[: size - good.sum()]] = True
    return good


def shortlist(costs: Floats, size: int) -> Ints:
    """Like `best_subset`, but beyond two objectives it estimates hypervolume by counting sampled points."""
    if costs.shape[1] <= 2:
        return best_subset(costs, size)
    front = front_of(costs)
    if len(front) <= size:
        return front
    span = np.ptp(costs[front], axis=0)
    scaled = (costs[front] - costs[front].min(axis=0)) / np.where(span > 0, span, 1.0) / _REFERENCE
    covers = np.ones((_SAMPLES, len(front)), dtype=bool)
    for levels, values in zip(_samples(costs.shape[1]), scaled.T.astype(np.float32), strict=True):
        covers &= levels[:, None] >= values
    # A row's own volume is below 1, so it only breaks ties.
    gains, uncovered = covers.sum(axis=0) + np.prod(1 - scaled, axis=1), np.ones(_SAMPLES, dtype=bool)
    chosen: list[int] = []
    while len(chosen) < size and gains[best := int(gains.argmax())] >= 1:
        chosen.append(best)
        newly = uncovered & covers[:, best]
        gains -= covers[newly].sum(axis=0)
        gains[best] = -1.0
        uncovered &= ~newly
    rest = np.argsort(-gains, kind="stable")[: size - len(chosen)]
    return np.sort(front[[*chosen, *rest]])


@cache
def _samples(n_objectives: int) -> np.ndarray:
    """A fixed Latin hypercube, (objectives, samples)."""
    levels = (np.arange(_SAMPLES, dtype=np.float32) + 0.5) / _SAMPLES
    return np.random.default_rng(0).permuted(np.tile(levels, (n_objectives, 1)), axis=1)
