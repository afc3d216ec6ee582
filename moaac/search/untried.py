"""What has not been tried yet: a random configuration, or a configuration's next pair."""

from collections import defaultdict
from itertools import islice

import numpy as np

from moaac.search.history import History, Pair

_DRAWS = 8


def untried_config(history: History, rng: np.random.Generator) -> int | None:
    """A random configuration that has no trial yet, or None if none is left."""
    for row in history.space.sample(_DRAWS, rng):
        config = history.register_row(row)
        if not history.is_tried(config):
            return config
    # So many repeats mean a small space, most of which is known: look through all of it.
    rows = history.space.enumerate(limit=1000 * len(history.configs) + 100_000)
    if rows is None:
        rows = history.space.sample(1000, rng)
    tried = {row.tobytes() for config, row in enumerate(history.rows) if history.is_tried(config)}
    for row in rng.permutation(rows):
        if row.tobytes() not in tried and not history.is_tried(config := history.register_row(row)):
            return config
    return None


class PairOrder:
    """The history's one order of pairs, and how far each configuration has come along it."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._source = history.pairs()
        self._pairs: list[Pair] = []
        self._finished: defaultdict[int, int] = defaultdict(int)

    def first(self, count: int) -> list[Pair]:
        """The first `count` pairs, or all that there are."""
        self._at(count - 1)
        return self._pairs[:count]

    def finished(self, config: int) -> int:
        """For how many leading pairs the configuration has results."""
        while self._at(self._finished[config]) in self._history.results[config]:
            self._finished[config] += 1
        return self._finished[config]

    def next_pair(self, config: int) -> Pair | None:
        """The first pair that the configuration has neither run nor started, if there is one."""
        position = self.finished(config)
        while (pair := self._at(position)) is not None and self._history.has(config, pair):
            position += 1
        return pair

    def _at(self, position: int) -> Pair | None:
        if position >= len(self._pairs):
            self._pairs.extend(islice(self._source, position + 1 - len(self._pairs)))
        return self._pairs[position] if 0 <= position < len(self._pairs) else None
