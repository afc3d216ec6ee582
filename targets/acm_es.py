"""CMA-ES with a ranking surrogate (Loshchilov, Schoenauer and Sebag 2010 and 2012), for one objective."""

import copy
import math
from collections.abc import Mapping, Sequence
from functools import cache, partial
from types import MappingProxyType
from typing import Any, Self

from moaac import registry
from moaac.errors import InputError, match_name, unknown
from moaac.problem import Problem, as_problem
from moaac.space import Categorical, Config, Integer, OneOf, Real, Space
from moaac.target import Call, Instance
from moaac.targets.acm_es_search import search
from moaac.targets.optimiser import Compiled, Optimiser, Run
from moaac.targets.scoring import TO_TARGET, evaluations_to_target

_N_VAR = range(2, 1001)
_MODEL = (
    Real("training_factor", 0.2, 2.5, 1.0, log=True),
    Real("penalty_base", 0, 10, 6),
    Real("penalty_power", 0, 6, 3),
    Real("width_factor", 0.5, 2, 1, log=True),
    Integer("iterations", 100, 2000, 1000, log=True),
)
_LIFELENGTH = (
    Integer("max_lifelength", 2, 40, 20, log=True),
    Real("error_threshold", 0.1, 0.5, 0.45),
    Categorical("adapt", (False, True)),
)
_PRESELECTION = (
    Integer("prechildren", 20, 1000, 500, log=True),
    Real("evaluated_share", 0.1, 1, 1 / 3),
    Real("selection_variance", 0.01, 2, 0.8, log=True),
)
SPACE = Space(
    [
        Categorical("surrogate", ("lifelength", "preselection", "none")),
        Categorical("restarts", ("ipop", "bipop", "none")),
        Real("population_factor", 0.5, 8, 1, log=True),
        Real("sigma", 0.01, 0.3, 0.2, log=True),
        *_MODEL,
        *_LIFELENGTH,
        *_PRESELECTION,
    ],
    {each.name: OneOf("surrogate", ("lifelength", "preselection")) for each in _MODEL}
    | {each.name: OneOf("surrogate", ("lifelength",)) for each in _LIFELENGTH}
    | {each.name: OneOf("surrogate", ("preselection",)) for each in _PRESELECTION},
)


class AcmEs(Optimiser):
    """An optimiser whose instances are problems with one objective. A run returns its best point."""

    objectives = MappingProxyType(
        dict.fromkeys(("log_precision", "best_value", TO_TARGET, "time", "cpu_time"), "min")
    )
    default_objectives = ("log_precision", "time")
    default_instances = "bbob24"
    target_gap = 1e-8

    def __init__(self) -> None:
        summary = "CMA-ES with a ranking surrogate, for one expensive objective"
        super().__init__("acm-es", summary, SPACE, _runner(self.target_gap))

    def problem_of(self, value: Any) -> Problem:
        return as_problem(registry.find_instance(value) if isinstance(value, str) else value, single=True)

    def with_options(self, options: Mapping[str, Any]) -> Self:
        changed = copy.copy(self)
        for given, value in options.items():
            if match_name(f"option of {self.name}", given, ("evaluations", "target_gap")) == "target_gap":
                changed.target_gap = Real("target_gap", 1e-100, 1e100).check(value)
                changed.runner = _runner(changed.target_gap)
            else:
                changed.evaluations = super().with_options({given: value}).evaluations
        return changed

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "evaluations": self.evaluations, "target_gap": self.target_gap}

    def prepare(self, instances: Sequence[Instance], objectives: Sequence[str]) -> tuple[Instance, ...]:
        prepared = super().prepare(instances, ())
        for instance in prepared:
            self._check_objectives(instance.value, objectives)
        return prepared

    def warm_up(self, instances: Sequence[Instance], objectives: Sequence[str]) -> None:
        for instance in instances:
            with instance.value.compiled():
                pass
        _load()

    def solve(self, problem: Any, config: Mapping[str, Any] | None = None, seed: int = 1) -> Run:
        _load()  # importing pycma takes longer than many a run
        return super().solve(problem, config, seed)

    def run(self, call: Call) -> dict[str, float]:
        return self.score(self._run(call.instance.value, call.config, call.seed), call.objectives)

    def describe_call(self, call: Call) -> str:
        options = {"evaluations": self.evaluations, "target_gap": self.target_gap}
        arguments = f"{call.instance.name!r}, {call.config!r}, seed={call.seed}"
        return f"moaac.targets.acm_es.TARGET.with_options({options!r}).solve({arguments})"

    def score(self, run: Run, objectives: Sequence[str]) -> dict[str, float]:
        self._check_objectives(run.problem, objectives)
        best = float(run.F[0, 0])
        values = {"best_value": best, "time": run.seconds, "cpu_time": run.cpu_seconds}
        if run.problem.optimum is not None:
            gap = best - run.problem.optimum
            hit = run.evaluations if gap <= self.target_gap else None
            values["log_precision"] = math.log10(max(gap, self.target_gap))
            values[TO_TARGET] = evaluations_to_target(hit, gap, self.target_gap, self.evaluations)
        return {name: values[name] for name in objectives}

    def _check(self, problem: Problem, config: Config) -> None:
        if problem.n_var not in _N_VAR:
            raise InputError(
                f"{self.name} takes {_N_VAR[0]} to {_N_VAR[-1]:,} variables, "
                f"and {problem.name} has {problem.n_var:,}."
            )

    def _check_objectives(self, problem: Problem, objectives: Sequence[str]) -> None:
        for name in objectives:
            if name not in self.objectives:
                raise unknown("objective", name, self.objectives)
            if name in ("log_precision", TO_TARGET) and problem.optimum is None:
                raise InputError(
                    f"{name} needs the optimum of {problem.name}. Give it as Problem(..., optimum=...), "
                    "or choose the objective best_value."
                )


def _runner(target_gap: float) -> Compiled:
    return Compiled(partial(search, target_gap=target_gap))


@cache
def _load() -> None:
    """Import and compile all that a run needs, by making a brief one."""
    problem = Problem(lambda X: (X**2).sum(axis=1), [-1, -1], [1, 1], n_obj=1)
    TARGET.with_options({"evaluations": 80})._run(problem, SPACE.default, 1)


TARGET = AcmEs()
