"""RASM, the rank-based aggregated surrogate model of Loshchilov, Schoenauer and Sebag (2010).

It is the ranking SVM on two kinds of pairs. Primary: each point and the nearest one that it dominates.
Secondary: points of different fronts, taken in as the model is found to rank them worst.
"""

import math

import numpy as np

from moaac.arrays import Floats, Ints, Mask
from moaac.jit import kernel
from moaac.ranking import ascend, enlist, weights_of
from moaac.space import Config, Integer, Real
from moaac.targets.extents import column_range
from moaac.targets.sorting import front_ranks, lexsort

_SWEEPS = 10  # over all pairs, after secondary ones have joined
_TOLERANCE = 1e-3


class Rasm:
    PARAMETERS = (
        Real("rasm_penalty", 0.1, 1e4, 1000.0, log=True),
        Integer("rasm_iterations", 1, 1000, 10, log=True),
        Real("rasm_secondary", 0.0, 0.5, 0.1),
    )

    def __init__(self, config: Config) -> None:
        self.penalty, self.iterations, self.secondary = (config[each.name] for each in self.PARAMETERS)
        count = config["training_points"]
        # Reading these is most of the work, and single precision is plenty beside margins of 1.
        self.effects = np.empty(count * (count + math.ceil(self.secondary * count)), np.float32)

    def fit(self, gram: Floats, F: Floats) -> Floats:
        """The weights of the training points, whose objective values are F."""
        count, order = len(F), lexsort(F)
        ranks, partners = front_ranks(F, order), _nearest_dominated(F, order)
        primary = np.flatnonzero(partners >= 0)
        pairs, wanted = len(primary), round(self.secondary * len(primary))
        better, worse = (np.append(rows, np.zeros(wanted, int)) for rows in (primary, partners[primary]))
        alpha, penalties = np.zeros(len(better)), np.full(len(better), float(self.penalty))
        effects = self.effects[: len(better) * count].reshape(-1, count)
        scores: Floats = np.zeros(count, effects.dtype)

        def train(first: int, end: int, sweeps: int) -> None:
            enlist(gram, better[first:end], worse[first:end], alpha[first:end], effects[first:end], scores)
            ascend(effects[:end], better, worse, penalties, alpha, scores, sweeps * end, _TOLERANCE)

        train(0, pairs, self.iterations)
        # The secondary pairs get as many sweeps again, so with few iterations they join several at a time.
        batch, free = math.ceil(wanted / math.ceil(self.iterations / _SWEEPS)), np.ones(count, bool)
        while found := _most_violated(scores, ranks, free, better[pairs:][:batch], worse[pairs:][:batch]):
            train(pairs, pairs + found, min(self.iterations, _SWEEPS))
            pairs += found
        return weights_of(better, worse, alpha, count)


@kernel
def _nearest_dominated(F: Floats, order: Ints) -> Ints:
    """For each row, the nearest row that it dominates, or -1. Each objective is scaled by its range."""
    count, n_obj = F.shape
    scaled, partners = np.empty((count, n_obj)), np.empty(count, np.int64)
    for k in range(n_obj):
        low, high = column_range(F, k)
        for i in range(count):
            scaled[i, k] = (F[order[i], k] - low) / (high - low) if high > low else 0.0
    for i in range(count):
        partner, least = -1, np.inf
        for j in range(i + 1, count):
            distance = (scaled[np.uint64(j), 0] - scaled[i, 0]) ** 2
            if distance >= least:  # and so are all later rows
                break
            for k in range(1, n_obj):
                lead = scaled[np.uint64(j), k] - scaled[i, k]
                distance += lead * lead if lead >= 0.0 else np.inf
            if 0.0 < distance < least:
                partner, least = order[j], distance
        partners[order[i]] = partner
    return partners


@kernel
def _most_violated(scores: Floats, ranks: Ints, free: Mask, better: Ints, worse: Ints) -> int:
    """Fill `better` and `worse` with the pairs across fronts whose margins fall shortest, and count them.

    Only `free` points are paired, and each once, so that an outlier cannot claim every pair.
    """
    fronts = 0
    for rank in ranks:
        fronts = max(fronts, rank + 1)
    lowest, highest = np.empty(fronts, np.int64), np.empty(fronts, np.int64)
    for found in range(better.size):
        for rank in range(fronts):
            lowest[rank] = highest[rank] = -1
        for i in range(scores.size):
            rank = ranks[i]
            if free[i] and (lowest[rank] < 0 or scores[i] < scores[lowest[rank]]):
                lowest[rank] = i
            if free[i] and (highest[rank] < 0 or scores[i] > scores[highest[rank]]):
                highest[rank] = i
        above, least = -1, 1.0  # the lowest point of the fronts so far, and the least margin
        for rank in range(fronts):
            if lowest[rank] < 0:
                continue
            if above >= 0 and scores[above] - scores[highest[rank]] < least:
                better[found], worse[found] = above, highest[rank]
                least = scores[above] - scores[highest[rank]]
            if above < 0 or scores[lowest[rank]] < scores[above]:
                above = lowest[rank]
        if least == 1.0:
            return found
        free[better[found]] = free[worse[found]] = False
    return better.size
