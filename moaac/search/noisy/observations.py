"""The configurations that have run their replicates, as arrays, and the best of them."""

from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats, Mask
from moaac.pareto import best_subset
from moaac.search.history import History, Pair
from moaac.search.untried import PairOrder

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

    def __init__(self, history: History, order: PairOrder, replicates: int) -> None:
        self._history, self._order = history, order
        self.pairs = order.first(replicates)
        self.ended: dict[int, int] = {}  # each one's place in `_costs`
        self._incumbents: list[int] | None = []  # None when out of date
        self._costs = np.empty((64, len(self.pairs), len(history.objectives)))
        self._solved: dict[Pair, bool] = dict.fromkeys(self.pairs, False)

    def next_pair(self, config: int) -> Pair | None:
        pair = None if config in self.ended else self._order.next_pair(config)
        return pair if pair in self._solved else None

    def update(self, config: int, latest: Pair) -> None:
        """Take note of a result."""
        results = self._history.results[config]
        failed = results[latest] is None and self._solved.get(latest)
        if config in self.ended or not (failed or self._order.finished(config) >= len(self.pairs)):
            return
        if len(self.ended) == len(self._costs):
            self._costs = np.concatenate([self._costs, np.empty_like(self._costs)])
        place = self.ended[config] = len(self.ended)
        self._costs[place] = np.nan
        for at, pair in enumerate(self.pairs):
            if (costs := results.get(pair)) is not None:
                self._costs[place, at], self._solved[pair] = costs, True
        self._incumbents = None

    def incumbents(self) -> list[int]:
        if self._incumbents is None:
            self._incumbents = self._best()
        return self._incumbents

    def observations(self) -> Observations:
        rows, (costs, sound) = self._history.rows, self._table()
        ended = rows[list(self.ended)]
        running = [config for config in self._history.running() if config not in self.ended]
        return Observations(ended[sound], costs[sound], ended[~sound], rows[running])

    def _table(self) -> tuple[Floats, Mask]:
        """The costs of all that have ended, and which of them lack none."""
        costs = self._costs[: len(self.ended), list(self._solved.values())]
        return costs, (np.isnan(costs[:, :, 0]).sum(axis=1) == 0) & (costs.size > 0)

    def _best(self) -> list[int]:
        costs, sound = self._table()
        configs = np.array(list(self.ended))[sound]
        if not len(configs):
            return []
        means, most = costs[sound].mean(axis=1), self._history.max_incumbents
        kept = best_subset(means, 2 * most, most_exact=2)
        return configs[kept[best_subset(means[kept], most, means[:_ORDINARY])]].tolist()
