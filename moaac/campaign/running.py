"""A campaign's course. In each fold: search, select on the training instances, and only then test."""

import signal
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from moaac.campaign import records
from moaac.campaign.plan import Plan
from moaac.campaign.progress import trial_bar
from moaac.campaign.records import LAST_FIT, Key, Tally
from moaac.campaign.results import DEFAULT, Campaign
from moaac.campaign.resuming import open_campaign, workload
from moaac.campaign.scheduling import Flow, Task
from moaac.campaign.selection import Comparison
from moaac.campaign.tasks import Runner, pairs_of
from moaac.campaign.work import Work
from moaac.errors import TargetError
from moaac.execution.interrupts import Interrupted, Interrupts
from moaac.results.result import Result
from moaac.space import Config
from moaac.store import Store

_DEFAULT_ID = 0

Nominations = dict[str, dict[int, list[int]]]  # by configurator and configuration, the searches that found it


def run_plan(plan: Plan, store: Store, workers: int, scheduler: Any, progress: bool | None) -> Campaign:
    assert store.folder
    course = _Course(plan, store)
    with Interrupts() as interrupts:
        try:
            course.run(workers, scheduler, interrupts, progress)
        except KeyboardInterrupt:
            raise Interrupted(Campaign(store.folder), interrupts.received or signal.SIGINT) from None
    store.write_note(records.PLAN, plan.note | {"reference": Campaign(store.folder).reference})
    return Campaign(store.folder)


class _Course:
    def __init__(self, plan: Plan, store: Store) -> None:
        self._plan, self._note, self._store = plan, plan.note, store
        self._parts = open_campaign(plan, store)
        self._tallies, self._endings = records.tallies(store), records.endings(store)
        self._load = workload(plan, store, self._tallies)
        self._runner = Runner(Work(self._parts), store, self._count)
        self._show: Callable[[int, int], None]

    def run(self, workers: int, scheduler: Any, interrupts: Interrupts, progress: bool | None) -> None:
        folds = [key for key in records.fold_keys(self._note) if (key, "training") in self._parts]
        if folds:
            with trial_bar(progress, self._load.done, self._load.total) as self._show:
                self._runner.run(map(self._fold, folds), workers, scheduler, interrupts)

    def _count(self, part: Any, trials: int) -> None:
        self._load.add(part[0], trials)
        self._show(self._load.done, self._load.total)

    def _fold(self, fold: Key) -> Flow:
        yield self._searches(fold)

        configs, nominations = self._nominations(fold)
        training = self._parts[fold, "training"].scenario
        pairs = pairs_of(training, "select", self._note["selection_seeds"])
        yield self._runner.measure((fold, "training"), fold.name, "select", configs, pairs)

        stored = self._store.read(fold.name)
        candidates: list[dict[str, Any]] = []
        comparison = Comparison(stored.trials, "select", configs, training, pairs)
        for configurator, nominees in nominations.items():
            selected = [] if configurator == DEFAULT else comparison.select(list(nominees), configurator)
            for config_id in [*selected, *(each for each in nominees if each not in selected)]:
                row = {"configurator": configurator, "searches": nominees[config_id]}
                candidates.append(row | {"selected": config_id in selected} | comparison.measured(config_id))
        note: dict[str, Any] = {"configs": list(stored.configs), "candidates": candidates}

        if fold.fold != LAST_FIT:
            ids = [_DEFAULT_ID, *(row["config_id"] for row in candidates if row["selected"])]
            test = self._parts[fold, "test"].scenario
            pairs = pairs_of(test, "validate", self._note["validation_seeds"])
            chosen = {each: configs[each] for each in ids}
            yield self._runner.measure((fold, "test"), fold.name, "validate", chosen, pairs)

            comparison = Comparison(self._store.read(fold.name).trials, "validate", chosen, test, pairs)
            note["test"] = {each: comparison.measured(each) for each in chosen}
        self._store.write_note(fold.name, note | {"basis": records.basis_of(self._note)})
        self._load.close(fold)

    def _searches(self, fold: Key) -> list[Task]:
        tasks = []
        for key in records.search_keys(self._note, fold):
            spent = self._tallies.get(key.name, Tally()).trials
            stopped, _ = self._endings.get(key.name, ("", 0))
            if stopped != "exhausted" and (stopped != "budget" or spent < self._note["trials"]):
                tasks.append(self._runner.search((fold, "training"), key, self._plan.search_seed(key), spent))
        return tasks

    def _nominations(self, fold: Key) -> tuple[dict[int, Config], Nominations]:
        """The searches' incumbents. The default competes too, so that nothing worse than it is shipped."""
        space, keys = self._plan.scenarios[fold.target].space, records.search_keys(self._note, fold)
        if all(key in self._runner.errors for key in keys):
            raise TargetError(f"Every search of {fold.name} gave up. {self._runner.errors[keys[0]]}")
        found = [
            (key, each.config)
            for key in keys
            for each in Result(self._store.read(key.name), space).incumbents
        ]
        configs = [space.default, *(config for _, config in found)]
        ids = records.register(self._store, fold.name, configs)
        nominations: Nominations = {
            each: defaultdict(list, {_DEFAULT_ID: []}) for each in [*self._note["configurators"], DEFAULT]
        }
        for (key, _), config_id in zip(found, ids[1:], strict=True):
            nominations[str(key.configurator)][config_id].append(key.search)
        return dict(zip(ids, configs, strict=True)), nominations
