"""The measured front: the configurator's choices, compared on the instance-seed pairs that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from moaac.arrays import Floats
from moaac.pareto import front_of
from moaac.results.failures import Failures
from moaac.store import StoredTrial

NamedPair = tuple[str | None, int]
_FAIR_PAIRS = 3


@dataclass(frozen=True)
class Measurement:
    config_id: int
    means: Floats  # in the user's signs
    trials: int
    failures: int


class Measurements:
    """The values of a search's trials, by configuration and pair."""

    def __init__(self, trials: Sequence[StoredTrial], signs: Floats) -> None:
        self._trials, self._signs = trials, signs
        ids = np.array([trial.config_id for trial in trials], np.int64)
        self._order = np.argsort(ids, kind="stable")
        self._sorted_ids = ids[self._order]
        self._grouped: dict[int, dict[NamedPair, list[float] | None]] = {}
        self._failures = Failures()
        positions: dict[str | None, int] = {}
        self._measured = [trial.values for trial in trials if trial.values is not None]
        for trial in trials if len(self._measured) < len(trials) else ():
            instance = positions.setdefault(trial.instance, len(positions))
            self._failures.add(trial.config_id, instance, failed=trial.values is None)
        self.broken_instances = [name for name, at in positions.items() if at in self._failures.broken]

    def front(self, nominees: Sequence[int], default: int) -> tuple[list[Measurement], list[NamedPair]]:
        """The non-dominated nominees, best in the first objective first, and the pairs that they share.

        One that has ever failed is dropped, unless all have. With no nominee, as early in a search, the
        configuration with the most successes stands in.
        """
        if not self._measured:
            return [], []
        nominees = [each for each in nominees if self._successes(each)]
        nominees = [each for each in nominees if not self._failures.blamed(each)] or nominees
        if not nominees:
            tried = dict.fromkeys(trial.config_id for trial in self._trials)
            nominees = [max(tried, key=lambda each: (-self._failure_rate(each), self._successes(each)))]
        nominees.sort(key=self._successes, reverse=True)
        pairs = self._usable_pairs(nominees[0])
        members = []
        for config in nominees:
            shared = [pair for pair in pairs if pair in self._values(config)]
            if shared:
                members.append(config)
                pairs = shared
        # A few more shared pairs are worth less than a fair comparison with the default.
        with_default = [pair for pair in pairs if pair in self._values(default)]
        if len(with_default) >= min(max(len(pairs) / 2, _FAIR_PAIRS), len(pairs)):
            pairs = with_default
        measured = [self._measure(config, pairs) for config in members]
        costs = np.array([each.means for each in measured]) * self._signs
        return [measured[at] for at in sorted(front_of(costs), key=lambda at: tuple(costs[at]))], pairs

    def beside(self, config: int, pairs: Sequence[NamedPair]) -> Measurement | None:
        """A configuration on those of `pairs` that it has run; failing that, on its own."""
        if not (self._measured and self._values(config)):
            return None
        shared = [pair for pair in pairs if pair in self._values(config)] or self._usable_pairs(config)
        return self._measure(config, shared) if shared else None

    @cached_property
    def _worst(self) -> Floats:
        return (np.array(self._measured) * self._signs).max(axis=0) * self._signs

    def _values(self, config: int) -> dict[NamedPair, list[float] | None]:
        if config not in self._grouped:
            first, end = np.searchsorted(self._sorted_ids, [config, config + 1])
            own = (self._trials[at] for at in self._order[first:end].tolist())
            self._grouped[config] = {(trial.instance, trial.seed): trial.values for trial in own}
        return self._grouped[config]

    def _usable_pairs(self, config: int) -> list[NamedPair]:
        broken = set(self.broken_instances)
        return [pair for pair in self._values(config) if pair[0] not in broken]

    def _successes(self, config: int) -> int:
        return sum(values is not None for values in self._values(config).values())

    def _failure_rate(self, config: int) -> float:
        return self._failures.blamed(config) / len(self._values(config)) if self._successes(config) else 1.0

    def _measure(self, config: int, pairs: Sequence[NamedPair]) -> Measurement:
        results = self._values(config)
        values = np.array([self._worst if results[pair] is None else results[pair] for pair in pairs])
        return Measurement(config, values.mean(axis=0), len(pairs), self._failures.blamed(config))
