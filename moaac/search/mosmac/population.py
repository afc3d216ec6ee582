"""The incumbents, and the instance-seed pairs that all of them have finished."""

from collections import Counter, deque
from collections.abc import Sequence

import numpy as np

from moaac.arrays import Floats
from moaac.pareto import best_subset
from moaac.search.history import History, Pair
from moaac.search.mosmac.model import FIRST


class Population:
    """It is ready to be returned after every trial: a change takes effect once its trials have ended."""

    def __init__(self, history: History, objectives: Sequence[int]) -> None:
        self._history, self._objectives = history, list(objectives)
        self.capacity = history.max_incumbents if len(objectives) > 1 else 1
        self.members: list[int] = []
        self.pairs: list[Pair] = []
        self._changes: deque[tuple[list[int], list[Pair]]] = deque()
        self._tried: set[int] = set()
        self._has_begun = False

    @property
    def is_changing(self) -> bool:
        return bool(self._changes)

    @property
    def is_exact(self) -> bool:
        """Whether the shared pairs are all there are, so that measurement leaves no doubt."""
        history = self._history
        return history.deterministic and len(self.pairs) >= history.n_instances - len(history.failures.broken)

    @property
    def coming_pairs(self) -> list[Pair]:
        return self._changes[-1][1] if self._changes else self.pairs

    def change_to(self, members: Sequence[int], pairs: Sequence[Pair]) -> list[tuple[int, Pair]]:
        """Make these the incumbents once they have run on these pairs. Returns the trials that it takes."""
        self._changes.append((list(members), list(pairs)))
        self._apply_changes()
        return [(each, pair) for pair in pairs for each in members if not self._history.has(each, pair)]

    def has_finished(self, config: int, pairs: Sequence[Pair]) -> bool:
        results = self._history.results[config]
        return len(results) >= len(pairs) and all(pair in results for pair in pairs)

    def measured(self, configs: Sequence[int]) -> Floats:
        return np.array([self._history.mean(each, self.pairs) for each in configs])[:, self._objectives]

    def hear(self, config: int, by_measurement: bool) -> None:
        """After a trial of `config`. Until there is a model, incumbents are chosen `by_measurement`."""
        history, failures = self._history, self._history.failures
        self._tried.add(config)
        if not self._has_begun:
            return
        self._apply_changes()
        self.pairs = [pair for pair in self.pairs if pair.instance not in failures.broken]
        self.members = [each for each in self.members if not failures.blamed(each)]
        all_run = history.deterministic and len(history.costs) == len(self._tried) * history.n_instances
        if all_run and not self.is_exact:
            self.pairs = self._usable_pairs(config)
            self.choose_by_measurement(sorted(self._tried))
        elif not failures.blamed(config):
            if not self.pairs or (by_measurement and not self.members):
                self.members, self.pairs = [], self._usable_pairs(config)
            if by_measurement or self.is_exact:
                self.choose_by_measurement([*self.members, config])

    def begin(self) -> None:
        """Take over from any earlier run: the largest block of pairs that its most-run ones share."""
        if self._has_begun:
            return
        history, self._has_begun = self._history, True
        sound = [each for each in sorted(self._tried) if not history.failures.blamed(each)]
        veterans = sorted(sound, key=lambda each: -len(history.results[each]))[: 2 * self.capacity + 2]
        popular = Counter(pair for each in veterans for pair in self._usable_pairs(each))
        pairs, sharing, largest = [pair for pair, _ in popular.most_common()], veterans, 0
        for count, pair in enumerate(pairs, 1):
            sharing = [each for each in sharing if pair in history.results[each]]
            block = count * min(len(sharing), self.capacity // 2 + 2)  # more members are worth no pairs
            if block >= max(largest, 1):
                largest, self.pairs = block, pairs[:count]
        self.choose_by_measurement(sound)

    def choose_by_measurement(self, configs: Sequence[int]) -> None:
        blamed = self._history.failures.blamed
        ready = [
            each
            for each in dict.fromkeys(configs)
            if self.has_finished(each, self.pairs) and not blamed(each)
        ]
        if ready and self.pairs:
            costs = self.measured(ready)
            self.members = [
                ready[at]
                for at in best_subset(costs, self.capacity, costs[:FIRST] if len(ready) > 2 * FIRST else None)
            ]

    def _usable_pairs(self, config: int) -> list[Pair]:
        return [
            pair
            for pair in self._history.results[config]
            if pair.instance not in self._history.failures.broken
        ]

    def _apply_changes(self) -> None:
        while self._changes:
            members, pairs = self._changes[0]
            members = [each for each in members if not self._history.failures.blamed(each)]
            if not all(self.has_finished(each, pairs) for each in members):
                return
            self._changes.popleft()
            if members:
                self.members, self.pairs = members, pairs
