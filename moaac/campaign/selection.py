"""Comparing configurations that have all run on the same pairs."""

from collections.abc import Iterable, Sequence
from typing import Any

from moaac.campaign.tasks import Pairs
from moaac.configurator_names import tunes_for
from moaac.results.front import Measurements
from moaac.scenario import Scenario
from moaac.store import Phase, StoredTrial
from moaac.target import signs_of


class Comparison:
    """Some configurations on some pairs. No other trial has a bearing on it, and nor has their order."""

    def __init__(
        self,
        trials: Iterable[StoredTrial],
        phase: Phase,
        ids: Iterable[int],
        scenario: Scenario,
        pairs: Pairs,
    ) -> None:
        found = {(each.config_id, each.instance, each.seed): each for each in trials if each.phase == phase}
        self.pairs = [(scenario.instances[position].name, seed) for position, seed in pairs]
        self._objectives = scenario.objectives
        self._trials = {each: [found[each, *pair] for pair in self.pairs] for each in ids}
        self._measurements = Measurements(
            [trial for trials in self._trials.values() for trial in trials], signs_of(self._objectives)
        )
        broken = set(self._measurements.broken_instances)
        self._usable_pairs = [pair for pair in self.pairs if pair[0] not in broken]

    def measured(self, config_id: int) -> dict[str, Any]:
        """As JSON. The means leave out broken instances, and are None if nothing has succeeded at all."""
        found = self._measurements.beside(config_id, self._usable_pairs)
        return {
            "config_id": config_id,
            "means": found and found.means.tolist(),
            "trials": found.trials if found else len(self.pairs),
            "failures": sum(trial.values is None for trial in self._trials[config_id]),
        }

    def select(self, ids: Sequence[int], configurator: str) -> list[int]:
        """The non-dominated ones, or the best one if the configurator tunes for a single objective."""
        front, _ = self._measurements.front(ids, default=-1)  # all have run on all pairs
        objective = tunes_for(configurator)
        if objective and front:
            column = list(self._objectives).index(objective)
            sign = signs_of(self._objectives)[column]
            front = [min(front, key=lambda each: sign * each.means[column])]
        return [each.config_id for each in front]
