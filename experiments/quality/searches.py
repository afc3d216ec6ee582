"""One search by one of moaac's configurators, with a look at its answer at each budget."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import moaac
from experiments.quality.scenario import Scenario
from experiments.quality.scoring import RETURNED
from moaac.arrays import Floats
from moaac.space import Config


class Meter:
    """Runs a scenario's trials, and keeps their number and CPU time."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.trials, self.seconds = 0, 0.0

    def __call__(self, config: Config, instance: Any, seed: int) -> Floats:
        start = time.process_time()
        values = self.scenario.trial(config, instance, seed)
        self.trials += 1
        self.seconds += time.process_time() - start
        return values


def search_with_moaac(name: str, run: Meter, budgets: Sequence[int], seed: int) -> Iterator[list[Config]]:
    """The returned configurations at each budget. The first is the one held best in the first objective."""
    scenario = run.scenario
    with moaac.Search(
        scenario.space,
        scenario.objectives,
        None if scenario.instances is None else list(scenario.instances),
        features=scenario.features,
        deterministic=scenario.deterministic,
        configurator=name.replace(":first", f":{next(iter(scenario.objectives))}"),
        max_incumbents=RETURNED,
        trials=budgets[-1],
        seed=seed,
    ) as search:
        for budget in budgets:
            while run.trials < budget and (trial := search.ask()):
                values = run(trial.config, trial.instance, trial.seed)
                search.tell(trial, dict(zip(scenario.objectives, values.tolist(), strict=True)))
            yield [each.config for each in search.result().incumbents]
