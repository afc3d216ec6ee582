"""The configurations that have run their replicates, as arrays, and the best of them."""

from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats, Mask
from moaac.pareto import best_subset
from moaac.search.history import History, Pair
from moaac.search.noisy.selection import shortlist

_ORDINARY = 20  # the first configurations, which set the reference point for the incumbents


class Observations(NamedTuple):
    """What a proposal is made from."""

    rows: Floats  # (n, parameters): the configurations with a cost on every replicate
    costs: Floats  # (n, replicates, objectives)
    failed: Floats  # the rows of those that have failed
    running: Floats  # the rows of those whose replicates are under way


class Results:
    """A configuration has ended when it has run all `pairs`, or failed on one that another has solved.

    A pair on which all have failed is left out of every mean.
    """

    def __init__(self, history: History, pairs: list[Pair]) -> None:
        self._history, self.pairs = history, pairs
        self.ended: dict[int, int] = {}  # each one's place in `_costs`
        self.incumbents: list[int] = []
        self._costs = np.empty((64, len(pairs), len(history.objectives)))
        self._solved: dict[Pair, bool] = dict.fromkeys(pairs, False)

    def next_pair(self, config: int) -> Pair | None:
        if config in self.ended:
            return None
        return next((pair for pair in self.pairs if not self._history.has(config, pair)), None)

    def update(self, config: int) -> None:
        """Take note of the configuration's results so far."""
        results = self._history.results[config]
        if config in self.ended or not self._has_ended(results):
            return
        if len(self.ended) == len(self._costs):
            self._costs = np.concatenate([self._costs, np.empty_like(self._costs)])
        place = self.ended[config] = len(self.ended)
        self._costs[place] = np.nan
        for at, pair in enumerate(self.pairs):
            if (costs := results.get(pair)) is not None:
                self._costs[place, at], self._solved[pair] = costs, True
        self._choose_incumbents()

    def observations(self) -> Observations:
        rows, (costs, sound) = self._history.rows, self._table()
        ended = rows[list(self.ended)]
        running = [config for config in self._history.running() if config not in self.ended]
        return Observations(ended[sound], costs[sound], ended[~sound], rows[running])

    def _has_ended(self, results: dict[Pair, Floats | None]) -> bool:
        if len(results) >= len(self.pairs) and all(map(results.__contains__, self.pairs)):
            return True
        return any(costs is None and self._solved.get(pair) for pair, costs in results.items())

    def _table(self) -> tuple[Floats, Mask]:
        """The costs of all that have ended, and which of them lack none."""
        costs = self._costs[: len(self.ended), list(self._solved.values())]
        return costs, ~np.isnan(costs[:, :, 0]).any(axis=1) & (costs.size > 0)

    def _choose_incumbents(self) -> None:
        costs, sound = self._table()
        configs = np.array(list(self.ended))[sound]
        if not len(configs):
            self.incumbents = []
            return
        means, most = costs[sound].mean(axis=1), self._history.max_incumbents
        kept = shortlist(means, 2 * most)
        self.incumbents = configs[kept[best_subset(means[kept], most, means[:_ORDINARY])]].tolist()
