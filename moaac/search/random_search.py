"""Random search: every configuration runs on the same few pairs, with no race and no model."""

from itertools import islice

import numpy as np

from moaac.pareto import best_subset
from moaac.search.history import History, Pair
from moaac.search.untried import untried_config

_PAIRS = 5


class RandomSearch:
    def __init__(self, history: History) -> None:
        self._history = history
        self._pairs = list(islice(history.pairs(), min(_PAIRS, history.budget)))
        self._open = list(history.starts)
        self._means: dict[int, np.ndarray] = {}
        self._incumbents: list[int] = []

    def ask(self) -> tuple[int, Pair] | None:
        history = self._history
        while True:
            while self._open:
                for pair in self._pairs:
                    if not history.has(self._open[0], pair):
                        return self._open[0], pair
                self._open.pop(0)
            config = untried_config(history, history.rng())
            if config is not None:
                self._open.append(config)
                continue
            # Every configuration has been tried, so the rest of the budget goes to more pairs.
            more = list(islice(history.pairs(), len(self._pairs) + 1))
            if len(more) == len(self._pairs):
                return None
            self._pairs, self._open = more, list(range(len(history.configs)))

    def tell(self, config: int, pair: Pair) -> None:
        history = self._history
        if not all(each in history.results[config] for each in self._pairs):
            return
        self._means[config] = history.mean(config, self._pairs)
        sound = [each for each in self._means if not history.failures.blamed(each)] or list(self._means)
        best = best_subset(np.array([self._means[each] for each in sound]), history.max_incumbents)
        self._incumbents = [sound[at] for at in best]

    def incumbents(self) -> list[int]:
        return self._incumbents
