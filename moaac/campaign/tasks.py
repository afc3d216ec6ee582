"""The parent's side of searching and measuring: it hands out jobs, and saves what comes back.

Trials run in spells inside a worker. Those with limits, and those of a spell that took its worker down,
are jobs of their own, so that each can be cut and blamed alone.
"""

import json
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing
from typing import Any

from moaac.campaign import records
from moaac.campaign.folds import derived_seed
from moaac.campaign.records import Key
from moaac.campaign.scheduling import Flow, Scheduler, Task
from moaac.campaign.work import OneTrial, SearchSpell, SomeTrials, Work
from moaac.errors import TargetError
from moaac.execution.command import Command
from moaac.execution.executors import open_executor
from moaac.execution.interrupts import Interrupts
from moaac.execution.jobs import Cut, Job
from moaac.execution.trials import as_outcome
from moaac.scenario import Scenario
from moaac.search.history import trial_seed
from moaac.search.session import call_for
from moaac.space import Config
from moaac.store import COSTLY_SECONDS, Phase, SearchWriter, Store
from moaac.target import Call

_LONGEST_TASK = 100  # trials
_TASKS_PER_WORKER = 4

Pairs = Sequence[tuple[int, int]]  # an instance's position and a seed


def pairs_of(scenario: Scenario, phase: Phase, repeats: int) -> Pairs:
    """Every instance with so many seeds of this phase's own, or with one if the target ignores them."""
    pairs = []
    for position, instance in enumerate(scenario.instances):
        # Other data under a name that has run before gets other seeds, and so trials of its own.
        seed = derived_seed(scenario.seed, phase, json.dumps(instance.details, default=dict, sort_keys=True))
        count = 1 if scenario.deterministic else repeats
        pairs += [(position, trial_seed(seed, instance, repeat)) for repeat in range(count)]
    return pairs


class Runner:
    """Makes tasks for the workers. `count(part, trials)` hears of new trials."""

    def __init__(self, work: Work, store: Store, count: Callable[[Any, int], None]) -> None:
        self._work, self._store, self._count = work, store, count
        self._capacity: Callable[[], int] = lambda: 1
        self.errors: dict[Key, str] = {}  # of searches that gave up

    def run(self, flows: Iterator[Flow], workers: int, scheduler: Any, interrupts: Interrupts) -> None:
        scenarios = [part.scenario for part in self._work.parts.values()]
        isolated = any(_has_limits(each) or isinstance(each.target, Command) for each in scenarios)
        if workers == 1 and scheduler is None and not isolated:
            with interrupts.allowed():
                self._work.warm_up()
        with closing(open_executor(self._work, workers, scheduler, isolated, interrupts)) as executor:
            self._capacity = lambda: max(executor.capacity, 1)
            Scheduler(executor, interrupts).run(flows)

    def search(self, part: Hashable, key: Key, seed: int, spent: int) -> Task:
        """Run a search to its end. It has `spent` trials so far."""
        after = None
        while not _has_limits(self._work.parts[part].scenario):
            stored = None if after else records.excerpt(self._store, key.name)
            advance = yield Job(SearchSpell(part, key, seed, stored, after))
            if isinstance(advance, Cut):
                break
            after = advance and advance.spell
            if advance:
                records.merge(self._store, key.name, advance.rows, advance.last_seconds >= COSTLY_SECONDS)
                self._count(part, advance.spent - spent)
                spent = advance.spent
                if advance.error:
                    self._give_up(key, advance.error)
                if advance.done:
                    return
        session = self._work.parts[part].session(self._store, key, seed)
        try:
            while trial := session.ask():
                session.tell(trial, as_outcome((yield self._job(part, trial.call))))
                self._count(part, 1)
        except TargetError as error:
            self._give_up(key, str(error))

    def measure(
        self, part: Hashable, name: str, phase: Phase, configs: dict[int, Config], pairs: Pairs
    ) -> list[Task]:
        """Tasks that run, for the record `name`, each configuration on those pairs that it has not run."""
        scenario, stored = self._work.parts[part].scenario, self._store.read(name)
        known = {(each.config_id, each.instance, each.seed) for each in stored.trials if each.phase == phase}
        missing = [
            (config_id, position, seed)
            for config_id in configs
            for position, seed in pairs
            if (config_id, scenario.instances[position].name, seed) not in known
        ]
        size = min(len(missing) // (_TASKS_PER_WORKER * self._capacity()) + 1, _LONGEST_TASK)
        writer = self._store.writer(stored)
        return [
            self._run_calls(
                part,
                (call_for(scenario, configs[each[0]], *each) for each in missing[start : start + size]),
                writer,
                phase,
            )
            for start in range(0, len(missing), size)
        ]

    def _run_calls(self, part: Hashable, given: Iterator[Call], writer: SearchWriter, phase: Phase) -> Task:
        scenario, trials = self._work.parts[part].scenario, self._work.parts[part].trials
        calls, singly = list(given), _has_limits(scenario)
        while calls:
            if singly:
                outcomes = [as_outcome((yield self._job(part, calls[0])))]
            else:
                outcomes = yield Job(SomeTrials(part, [trials.job(call).argument for call in calls]))
            if isinstance(outcomes, Cut):
                singly = True
                continue
            ended = list(zip(calls, outcomes, strict=False))
            if outcomes[-1].abort:
                call, outcome = ended.pop()
            writer.add(phase, [(call.config, call.instance.name, call.seed, each) for call, each in ended])
            self._count(part, len(ended))
            if outcomes[-1].abort:
                raise TargetError(
                    f"The target asked to stop: {outcome.message}\n"
                    f"The call was: {scenario.target.describe_call(call)}"
                )
            del calls[: len(ended)]

    def _job(self, part: Hashable, call: Call) -> Job:
        job = self._work.parts[part].trials.job(call)
        return job._replace(argument=OneTrial(part, job.argument))

    def _give_up(self, key: Key, error: str) -> None:
        """One search may fail by bad luck, so only a target that asks for it stops the others."""
        if self._store.read(key.name).stopped == "aborted":
            raise TargetError(f"{key.name}: {error}")
        self.errors[key] = error


def _has_limits(scenario: Scenario) -> bool:
    """Whether a trial may have to be cut from outside. A command enforces its own limits."""
    return bool(scenario.timeout or scenario.memory_limit) and not isinstance(scenario.target, Command)
