"""`moaac.configure_decoupled`."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from moaac.decoupled.allocation import affordable
from moaac.decoupled.design import DESIGNS
from moaac.decoupled.functions import Functions
from moaac.decoupled.session import CostedScenario, DecoupledSession
from moaac.errors import InputError, match_name, unknown
from moaac.execution.executors import check_workers
from moaac.execution.loop import run_search
from moaac.results.result import Result
from moaac.scenario import MAX_TRIALS, build_scenario, positive_number
from moaac.store import Store

_OPTIONS = (
    "seed",
    "deterministic",
    "features",
    "fixed",
    "start",
    "max_incumbents",
    "timeout",
    "memory_limit",
)


def configure_decoupled(
    functions: Mapping[str, Callable[..., float]],
    space: Any,
    objectives: Mapping[str, str],
    instances: Any = None,
    *,
    total_cost: float,
    costs: Mapping[str, float] | None = None,
    design: str = "cost-aware",
    design_cost: float | None = None,
    workers: int = 1,
    scheduler: Any = None,
    repeatable: bool = False,
    out: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Result:
    """Search when each objective has a function and a cost of its own.

    Args:
        functions: for each objective, a function `(config, instance, seed) -> number`.
        total_cost: the budget, earlier runs in `out` included. Without `costs`, it is in seconds.
        costs: what one call of each function costs, in any unit. By default, its measured seconds.
        design: "cost-aware", "coupled", "naive" or "printed".
        design_cost: the part of the total for the design: by default a quarter, up to 30 whole trials.
        options: `seed`, `deterministic`, `features`, `fixed`, `start`, `max_incumbents`, `timeout` and
            `memory_limit`. They and the other arguments are as in `configure`; limits hold per call.
    """
    for option in options.keys() - _OPTIONS:
        raise unknown(
            "option", option, [*_OPTIONS, "total_cost", "costs", "design", "design_cost", "workers"]
        )
    workers = check_workers(workers, scheduler)
    plain = build_scenario(
        Functions(functions),
        space=space,
        objectives=objectives,
        instances=instances,
        trials=MAX_TRIALS,
        **options,
    )
    _check_names("functions", functions, plain.objectives)
    total_cost = positive_number("total_cost", total_cost)
    if design_cost is not None and (design_cost := positive_number("design_cost", design_cost)) > total_cost:
        raise InputError(f"design_cost, {design_cost:g}, is more than total_cost, {total_cost:g}.")
    if costs is not None:
        _check_names("costs", costs, plain.objectives)
        costs = {name: positive_number(f"The cost of {name!r}", costs[name]) for name in plain.objectives}
        whole = sum(costs.values())
        if total_cost / whole > MAX_TRIALS or not affordable(total_cost, whole):
            raise InputError(
                f"total_cost must pay for 1 to {MAX_TRIALS:,} whole trials at {whole:g} each, "
                f"and is {total_cost:g}."
            )
    design = match_name("design", design, DESIGNS)
    scenario = CostedScenario(
        **vars(plain), costs=costs, total_cost=total_cost, design=design, design_cost=design_cost
    )
    with Store(out, write=True) as store:
        session = DecoupledSession(scenario, store)
        run_search(session, workers=workers, scheduler=scheduler, repeatable=repeatable, progress=progress)
        return session.result()


def _check_names(what: str, given: Any, objectives: Mapping[str, str]) -> None:
    if not isinstance(given, Mapping) or given.keys() != objectives.keys():
        found = list(given) if isinstance(given, Mapping) else given
        raise InputError(f"{what} must have an entry for each of {list(objectives)}, not {found!r:.200}.")
