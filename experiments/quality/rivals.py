"""Every rival's run, in the order of their worth, so that a part of the queue is of use too."""

from collections.abc import Iterator

from experiments.quality.results import NOISY
from experiments.quality.runner import BUDGETS, Job, jobs_for
from experiments.quality.scenarios import SCENARIOS

_FAST = ("optuna-tpe", "optuna-nsga2", "mosmac-paper", "parego", "mo-paramils", "random", *NOISY)
_FEW_SEEDS = range(3)
# (configurator, scenarios, most trials, seeds). The GP takes about a second per configuration.
_SLOW = (
    ("smac3-parego", ("minisat", "mole"), 1000, _FEW_SEEDS),
    ("smac3:first", ("minisat", "mole"), 250, _FEW_SEEDS),
    ("optuna-gp/10", ("omni", "mole"), 500, _FEW_SEEDS),
    ("optuna-gp/5", ("omni", "mole"), 250, _FEW_SEEDS),
    ("optuna-gp/3", ("omni", "mole"), 125, _FEW_SEEDS),
    # Here the GP is the strongest rival, and three seeds cannot rank it.
    ("optuna-gp/5", ("omni",), 250, range(10)),
    ("optuna-gp/10", ("omni",), 250, range(10)),
    ("optuna-gp/3", ("omni",), 125, range(10)),
)


def rival_jobs() -> Iterator[Job]:
    yield from jobs_for(_FAST, list(SCENARIOS), BUDGETS, range(10))
    for name, scenarios, most, seeds in _SLOW:
        yield from jobs_for([name], scenarios, [each for each in BUDGETS if each <= most], seeds)
