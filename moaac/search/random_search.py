"""Random search: every configuration runs on the same few pairs, with no race and no model."""

from collections import deque
from itertools import islice

from moaac.search.comparison import best_incumbents, covers, undominated
from moaac.search.history import History, Pair
from moaac.search.rival import Rival
from moaac.search.untried import untried_config

_PAIRS = 5


def random_search(history: History) -> Rival:
    return Rival(history, RandomSearch(history))


class RandomSearch:
    def __init__(self, history: History) -> None:
        self._history = history
        self._pairs = list(islice(history.pairs(), _PAIRS))
        self._open = deque(history.starts)
        self._front: list[int] = []
        self._incumbents: list[int] = []

    def ask(self) -> tuple[int, Pair] | None:
        history = self._history
        while self._open:
            for pair in self._pairs:
                if not history.has(self._open[0], pair):
                    return self._open[0], pair
            self._open.popleft()
        config = untried_config(history, history.rng())
        if config is None:
            return None
        self._open.append(config)
        return config, self._pairs[0]

    def tell(self, config: int, pair: Pair) -> None:
        history = self._history
        if pair in self._pairs and covers(history, config, self._pairs):
            self._front = undominated(history, [*self._front, config], self._pairs)
            if config in self._front:
                self._incumbents = best_incumbents(history, self._front, self._pairs)

    def incumbents(self) -> list[int]:
        return self._incumbents
