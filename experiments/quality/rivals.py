"""Every rival's run, in the order of their worth, so that a part of the queue is of use too."""

from collections.abc import Iterator

from experiments.quality.runner import BUDGETS, Job, jobs_for
from experiments.quality.scenarios import SCENARIOS

_FAST = ("optuna-tpe", "optuna-nsga2", "mosmac-paper", "parego", "mo-paramils", "random")
_NOISY = ("motpe", "gp-motpe", "gp-mei")  # their designs follow the budget, so each budget is a search
_SLOW_SEEDS = range(3)
# (configurator, scenarios, most trials). The GP takes about a second per configuration.
_SLOW = (
    ("smac3-parego", ("minisat", "mole"), 1000),
    ("optuna-gp/10", ("omni", "mole"), 500),
    ("smac3:first", ("minisat", "mole"), 250),
)
_LAST = (
    ("optuna-gp/5", ("omni", "mole"), 250),
    ("optuna-gp/3", ("omni", "mole"), 125),
)


def rival_jobs() -> Iterator[Job]:
    yield from jobs_for(_FAST, list(SCENARIOS), BUDGETS, range(5))
    yield from _slow_jobs(_SLOW)
    yield from jobs_for(_FAST, list(SCENARIOS), BUDGETS, range(5, 10))
    yield from _slow_jobs(_LAST)
    for seed in range(10):
        for budget in BUDGETS:
            yield from jobs_for(_NOISY, list(SCENARIOS), [budget], [seed])


def _slow_jobs(plan: tuple[tuple[str, tuple[str, ...], int], ...]) -> Iterator[Job]:
    for seed in _SLOW_SEEDS:
        for name, scenarios, most in plan:
            yield from jobs_for([name], scenarios, [each for each in BUDGETS if each <= most], [seed])
