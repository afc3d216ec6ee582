"""A decoupled search in progress. To the loop and the store, each call of a function is a trial."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from moaac.decoupled.allocation import affordable
from moaac.decoupled.design import Design
from moaac.decoupled.ledger import Ledger
from moaac.decoupled.planner import Planner
from moaac.results.calls import failure_prefix, measured_by
from moaac.scenario import Scenario
from moaac.search.history import History, Pair
from moaac.search.session import Session, Trial, call_for
from moaac.space import Config
from moaac.store import StoredSearch, StoredTrial
from moaac.target import Outcome, signs_of


@dataclass(frozen=True, eq=False, kw_only=True)
class CostedScenario(Scenario):
    costs: Mapping[str, float] | None  # None if they are learned
    total_cost: float
    design: str
    design_cost: float | None

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"configurator": f"{self.design}+mosmac", "costs": self.costs}


class DecoupledSession(Session):
    """The stored budget is the total cost. `budget` is the number of calls that it seems to be good for."""

    scenario: CostedScenario

    @property
    def spent(self) -> int:
        return self._spent_before if self._history is None else int(self._ledger.calls.sum())

    def ask(self) -> Trial | None:
        history = self._history
        if history is None or self.done or (self._running and self._looks_hopeless(history)):
            return None
        proposal = self._planner.ask()
        if proposal is None:
            if not self._running:
                self._end(
                    "exhausted" if affordable(self._planner.funds, self._ledger.prices.sum()) else "budget"
                )
            return None
        (config, pair), objective = proposal
        call = call_for(self.scenario, history.configs[config], config, *pair)
        call = replace(call, objectives=(history.objectives[objective],))
        trial = Trial(
            self.spent + len(self._running), dict(call.config), call.instance.value, pair.seed, call
        )
        self._running[trial.number] = trial
        return trial

    def tell(self, trial: Trial, result: Outcome, seconds: float = 0.0) -> None:
        history, call = self._history, self._running.pop(trial.number).call
        assert history
        (name,), value = call.objectives, result.values[0] if result.values else None
        if value is None:
            outcome = replace(result, message=failure_prefix(name) + result.message)
        else:
            values: Any = tuple(value if each == name else None for each in history.objectives)
            outcome = replace(result, values=values)
        place, incumbents = (call.config_id, Pair(call.instance_index, call.seed)), None
        try:
            ended = self._planner.tell(place, history.objectives.index(name), value, outcome.seconds)
            incumbents = [history.configs[each] for each in self._planner.search.incumbents()]
            self._n_incumbents = len(incumbents)
        finally:  # the call is paid for, whatever the planner makes of it
            self._save(call, outcome, incumbents)
        self.budget = max(
            math.ceil(self.spent * self.scenario.total_cost / self._ledger.spent), self.spent + 1
        )
        if ended or outcome.abort:
            self._stop_if_due(call, outcome, history)

    def _resume(self, stored: StoredSearch) -> None:
        total_cost = cast(int, self.scenario.total_cost)  # SQLite keeps a fraction as it is
        if stored.budget == total_cost and stored.stopped in ("budget", "exhausted"):
            self.stopped = stored.stopped
            return
        self._rebuild(stored, total_cost)
        assert self._history
        own = self._history.costs[len(self._history.costs) - self._history.spent :]
        self._succeeded = not np.isnan(own).all()

    def _replay(self, configs: Sequence[Config], trials: Sequence[StoredTrial], planned_from: int) -> bool:
        scenario = self.scenario
        history = self._history = History(scenario, self.budget)
        stated = scenario.costs and np.array([scenario.costs[name] for name in scenario.objectives])
        self._ledger = Ledger(history, cast(Any, stated))
        design = Design(self._ledger, scenario.design, scenario.total_cost, scenario.design_cost)
        self._planner = Planner(self._ledger, design, scenario.total_cost, signs_of(scenario.objectives))
        positions = {each.name: at for at, each in enumerate(scenario.instances)}
        for at, trial in enumerate(trials):
            proposal = self._planner.ask() if at >= planned_from else None
            config = history.register(scenario.space.restore(configs[trial.config_id]))
            place = config, Pair(positions[trial.instance], trial.seed)
            if trial.phase == "search":
                objective, value = measured_by(trial, scenario.objectives)
                if at >= planned_from and proposal != (place, objective):
                    return False
                self._planner.tell(place, objective, value, trial.seconds)
            elif not history.has(*place):
                history.finish(*place, trial.values, charged=False)
                self._planner.search.tell(*place)
        return True
