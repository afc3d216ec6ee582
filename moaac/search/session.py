"""One search in progress: it joins a configurator to the store, behind ask and tell."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from moaac.differences import describe_differences
from moaac.errors import InputError, StoreError, TargetError
from moaac.results.result import Result
from moaac.scenario import MAX_TRIALS, Scenario
from moaac.search.configurators import make_configurator
from moaac.search.history import History, Pair, trial_seed
from moaac.space import Config
from moaac.store import Stop, Store, StoredSearch, StoredTrial
from moaac.target import Call, Outcome, outcome_of

DEFAULT_TRIALS = 500
MOST_ASKED_AGAIN = 50_000  # on a resume: about a minute of mosmac's time
# A search gives up if, before any success, this many trials and configurations have failed.
EARLY_TRIALS, _EARLY_CONFIGS = 10, 5
_MOST_EARLY_TRIALS = 25  # however few configurations they were spent on


@dataclass(frozen=True)
class Trial:
    """One run to make: the target on `config`, `instance` and `seed`."""

    number: int
    config: Config
    instance: Any
    seed: int
    call: Call = field(repr=False)


def call_for(scenario: Scenario, config: Config, config_id: int, instance: int, seed: int) -> Call:
    """What the target gets for a trial on the instance at this position."""
    return Call(
        config=config,
        instance=scenario.instances[instance],
        seed=seed,
        objectives=tuple(scenario.objectives),
        timeout=scenario.timeout,
        memory_limit=scenario.memory_limit,
        config_id=config_id,
        instance_index=instance,
        features=() if scenario.features is None else tuple(scenario.features[instance].tolist()),
    )


def _key(trial: Trial) -> tuple[int, Pair]:
    return trial.call.config_id, Pair(trial.call.instance_index, trial.seed)


class Session:
    """Starts the search called `name` in the store, or goes on with it."""

    def __init__(self, scenario: Scenario, store: Store, name: str = "search") -> None:
        self.opened = time.monotonic()  # a time limit counts from here
        self._store, self._name = store, name
        self.scenario, stored = _open(scenario, store, name)
        self._writer = store.writer(stored)
        self.budget = scenario.trials or (
            MAX_TRIALS if scenario.time_limit else stored.budget or DEFAULT_TRIALS
        )
        self.stopped: Stop = ""
        self._running: dict[int, Trial] = {}
        self._first_failure = ""
        self._spent_before = sum(trial.phase == "search" for trial in stored.trials)
        self._history: History | None = None
        self._n_incumbents = len(stored.incumbents)
        if self._spent_before >= self.budget:
            self.stop("budget")
        else:
            self._resume(stored)

    @property
    def spent(self) -> int:
        """Finished trials, those of earlier runs included."""
        return self._spent_before if self._history is None else self._history.spent

    @property
    def front_size(self) -> int:
        return self._n_incumbents

    @property
    def done(self) -> bool:
        return bool(self.stopped)

    def ask(self) -> Trial | None:
        """The next trial. None means that the search is done, or waits for a trial that is running."""
        history = self._history
        if history is None or self.done or history.asked >= self.budget:
            return None
        if self._running and self._looks_hopeless(history):
            return None
        proposal = self._configurator.ask()
        if proposal is None:
            if not self._running:
                self._end("exhausted")
            return None
        number = history.asked
        history.start(*proposal)
        config, (position, seed) = proposal
        call = call_for(self.scenario, history.configs[config], config, position, seed)
        trial = Trial(number, dict(call.config), call.instance.value, seed, call)
        self._running[number] = trial
        return trial

    def tell(self, trial: Trial, result: Any, seconds: float = 0.0) -> None:
        """Record what a trial gave: its objectives by name, or the exception that it raised."""
        history = self._history
        asked = self._running.get(trial.number)
        if history is None or asked is None or _key(asked) != _key(trial):
            raise InputError(
                f"Trial {trial.number} is not running: it was told before, or is another search's."
            )
        if isinstance(result, BaseException):
            result = Outcome("failed", None, seconds, f"{type(result).__name__}: {result}")
        call = asked.call
        outcome = outcome_of(result, call.objectives, seconds)
        del self._running[trial.number]
        history.finish(*_key(asked), outcome.values)
        incumbents = None
        try:
            self._configurator.tell(*_key(asked))
            incumbents = [history.configs[each] for each in self._configurator.incumbents()]
            self._n_incumbents = len(incumbents)
        finally:  # the trial is paid for, whatever the configurator makes of it
            self._save(call, outcome, incumbents)
        self._stop_if_due(call, outcome, history)

    def expect(self, more_trials: int) -> None:
        """Say how many more trials the time limit leaves room for, so that the search ends well."""
        if self._history is not None:
            self._history.budget = min(self.budget, self._history.asked + max(more_trials, 1))

    def stop(self, reason: Stop) -> None:
        if not self.stopped:
            self.stopped = reason
            self._writer.set_stopped(reason)

    def result(self) -> Result:
        """The search so far."""
        return Result(self._store.read(self._name), self.scenario.space, self._store.folder)

    def _save(self, call: Call, outcome: Outcome, incumbents: list[Config] | None) -> None:
        try:
            self._writer.add("search", [(call.config, call.instance.name, call.seed, outcome)], incumbents)
        except StoreError:
            # The configurator now knows more than the store, and only a resume can mend that.
            self.stopped = "interrupted"
            self._running.clear()
            raise

    def _stop_if_due(self, call: Call, outcome: Outcome, history: History) -> None:
        if outcome.values is None and (outcome.abort or not self._first_failure):
            self._first_failure = (
                f"{outcome.message}\nThe call was: {self.scenario.target.describe_call(call)}"
            )
        self._succeeded |= outcome.values is not None
        if outcome.abort:
            self.stop("aborted" if self._succeeded else "failing")
            raise TargetError(f"The target asked to stop the search: {self._first_failure}")
        if not self._running and (history.spent >= self.budget or self._looks_hopeless(history)):
            self._end("budget")

    def _looks_hopeless(self, history: History) -> bool:
        """Whether so much has failed, with nothing succeeding, that the fault is not the configurations'.

        No more is asked for then. Running trials are waited for, as failures tend to end first.
        """
        if self._succeeded or history.spent < EARLY_TRIALS:
            return False
        return history.spent >= _MOST_EARLY_TRIALS or len(set(history.trial_configs)) >= _EARLY_CONFIGS

    def _end(self, reason: Stop) -> None:
        if self._succeeded or not self._first_failure:
            self.stop(reason)
            return
        self.stop("failing")
        raise TargetError(f"All of the first {self.spent} trials failed. The first: {self._first_failure}")

    def _resume(self, stored: StoredSearch) -> None:
        self._rebuild(stored, self.budget)
        self._succeeded = any(trial.values is not None for trial in stored.trials if trial.phase == "search")

    def _rebuild(self, stored: StoredSearch, budget: int) -> None:
        """Rebuild the configurator from the trials.

        Trials since the budget was last set are asked for again, which restores the very state of an
        unbroken search. If they are too many, or the answers differ, as after several workers or an
        upgrade, all are just told.
        """
        trials = [trial for trial in stored.trials if trial.phase in ("search", "imported")]
        planned_from = stored.planned_from
        repeats = stored.budget == budget and len(trials) - planned_from <= MOST_ASKED_AGAIN
        if not (repeats and self._replay(stored.configs, trials, planned_from)):
            planned_from = len(trials)
            self._replay(stored.configs, trials, planned_from)
        self._writer.set_plan(budget, planned_from)

    def _replay(self, configs: Sequence[Config], trials: Sequence[StoredTrial], planned_from: int) -> bool:
        scenario = self.scenario
        history = self._history = History(scenario, self.budget)
        self._configurator = make_configurator(scenario.configurator, history)
        positions = {each.name: at for at, each in enumerate(scenario.instances)}
        ids: dict[int, int] = {}
        for at, trial in enumerate(trials):
            proposal = self._configurator.ask() if at >= planned_from else None
            if trial.config_id not in ids:
                ids[trial.config_id] = history.register(scenario.space.restore(configs[trial.config_id]))
            config, pair = ids[trial.config_id], Pair(positions[trial.instance], trial.seed)
            if at >= planned_from and proposal != (config, pair):
                return False
            if trial.phase == "search" or not history.has(config, pair):
                history.finish(config, pair, trial.values, charged=trial.phase == "search")
                self._configurator.tell(config, pair)
        return True


def _open(scenario: Scenario, store: Store, name: str) -> tuple[Scenario, StoredSearch]:
    stored = store.read(name) if store.has(name) else None
    # A search that never got going holds nothing to keep, and its scenario is what the user is mending.
    if stored and stored.stopped != "failing" and any(trial.phase == "search" for trial in stored.trials):
        scenario = scenario.prepared(stored.scenario)
        differences = describe_differences(stored.scenario, scenario.describe())
        if differences:
            raise StoreError(
                f"{store.folder} holds a search with another scenario: {differences}. "
                "Undo the change to go on with it, or choose another folder."
            )
        return scenario, stored
    scenario = scenario.prepared()
    store.create(name, scenario.describe())
    imported = []
    for each in scenario.earlier:
        instance = scenario.instances[each.instance]
        seed = trial_seed(scenario.seed, instance, 0) if scenario.deterministic else each.seed
        imported.append((each.config, instance.name, seed, each.outcome))
    store.writer(store.read(name)).add("imported", imported)
    return scenario, store.read(name)
