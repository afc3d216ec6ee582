"""Choosing good rows by dominance and hypervolume, quickly enough to do so for every proposal."""

import moocore
import numpy as np

from moaac.arrays import Floats, Mask
from moaac.pareto import best_subset


def good_set(costs: Floats, size: int) -> Mask:
    """The best `size` rows: whole fronts while they fit, and of the next those that keep its hypervolume."""
    if costs.shape[1] == 1:
        ranks = np.unique(costs, return_inverse=True)[1].ravel()
    else:
        ranks = moocore.pareto_rank(costs)
    last = np.sort(ranks)[size - 1]
    good, tied = ranks < last, np.flatnonzero(ranks == last)
    good[tied[best_subset(costs[tied], size - good.sum(), most_exact=2)]] = True
    repeats = tied[~good[tied]]  # equal rows, which a subset holds only once
    good[repeats[: size - good.sum()]] = True
    return good
