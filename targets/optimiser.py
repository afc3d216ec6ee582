"""An optimiser as a target: its options, the checks before a search, and one run."""

import copy
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

import moaac.problem
from moaac import indicators, registry
from moaac.arrays import Floats
from moaac.checks import MOST_OBJECTIVES
from moaac.errors import InputError, match_name
from moaac.space import Config, Integer, Real, Space
from moaac.target import Call, Instance, Target
from moaac.targets.counter import SPENT, Counter, counting
from moaac.targets.randomness import Random, seeded
from moaac.targets.scoring import (
    DEFAULT_OBJECTIVES,
    OBJECTIVES,
    OF_THE_END,
    SP_POINTS,
    TARGET_GAP,
    TO_TARGET,
    check_objectives,
    estimate_scale,
    measure,
    scale_of,
)

if TYPE_CHECKING:
    from moaac.problem import Problem
    from moaac.targets.progress import Progress

EVALUATIONS = 20_000
_OPTIONS: dict[str, Integer | Real] = {
    "evaluations": Integer("evaluations", 1, 1_000_000_000),
    "sp_points": Integer("sp_points", 1, 10_000),
    "target_gap": Real("target_gap", 1e-12, 1.0),
}
_WARM_UP_PROBLEM = "DTLZ2"

# (problem, config, evaluations, seed) -> X, F and the evaluations spent. X and F may hold dominated points.
Runner = Callable[["Problem", Config, int, int], tuple[Floats, Floats, int]]


def population_size(default: int = 100, least: int = 4) -> Integer:
    """The parameter `mu`. It is held at its default unless the user frees it."""
    return Integer("mu", least, 1000, default, log=True)


@dataclass(frozen=True)
class Compiled:
    """The `Runner` of an optimiser that evaluates through a counter.

    `search(problem, config, counter, rng)` returns X and F. It must cope with any budget from 1 up, and
    with a problem that fails at any evaluation; what it returns after a failure is never read.
    """

    search: Callable[[Problem, Config, Counter, Random], tuple[Floats, Floats]]

    def __call__(
        self, problem: Problem, config: Config, evaluations: int, seed: int
    ) -> tuple[Floats, Floats, int]:
        with counting(problem, evaluations) as counter:
            X, F = self.search(problem, config, counter, seeded(seed))
        return X, F, int(counter[SPENT])


@dataclass(frozen=True, eq=False)
class Run:
    """The non-dominated points that an optimiser returned, and what they cost."""

    X: Floats
    F: Floats
    evaluations: int
    seconds: float
    config: Config
    problem: Problem = field(repr=False)
    optimiser: Optimiser = field(repr=False)
    seed: int = 1
    cpu_seconds: float = math.nan
    to_target: float = field(default=math.nan, repr=False)  # known only if the run's progress was followed


class Optimiser(Target):
    """A multi-objective optimiser, whose instances are problems.

    A subclass can override `problem_of`, `least_evaluations` and `pilot`.
    """

    space: Space
    objectives = OBJECTIVES
    default_objectives = DEFAULT_OBJECTIVES
    default_instances = "study33"
    evaluations = EVALUATIONS
    sp_points = SP_POINTS
    target_gap = TARGET_GAP

    def __init__(
        self,
        name: str,
        summary: str,
        space: Space,
        runner: Runner,
        two_objectives_only: bool = False,
        most_objectives: int = MOST_OBJECTIVES,
    ) -> None:
        self.name, self.summary, self.space, self.runner = name, summary, space, runner
        self.two_objectives_only, self.most_objectives = two_objectives_only, most_objectives
        self.held = ("mu",) if "mu" in space.names else ()

    def problem_of(self, value: Any) -> Problem:
        """The problem that an instance's name or value stands for."""
        return moaac.problem.as_problem(registry.find_instance(value) if isinstance(value, str) else value)

    def least_evaluations(self, problem: Problem, config: Config) -> int:
        """The smallest budget that makes sense."""
        return config.get("mu", 1)

    def pilot(self, problem: Problem) -> Floats:
        """A good front of a problem, to scale its hypervolume. It is the same for all optimisers."""
        from moaac.targets.nsga2 import pilot_front  # that module imports this one

        return pilot_front(problem, self.evaluations)

    def with_options(self, options: Mapping[str, Any]) -> Self:
        changed = copy.copy(self)
        for given, value in options.items():
            option = match_name(f"option of {self.name}", given, _OPTIONS)
            setattr(changed, option, _OPTIONS[option].check(value))
        return changed

    def identity(self) -> dict[str, Any]:
        identity = {"name": self.name, "evaluations": self.evaluations, "sp_points": self.sp_points}
        # The default is left out, so that searches stored without this option resume.
        return identity | ({} if self.target_gap == TARGET_GAP else {"target_gap": self.target_gap})

    def prepare(self, instances: Sequence[Instance], objectives: Sequence[str]) -> tuple[Instance, ...]:
        problems = [self.problem_of(each.name if each.value is None else each.value) for each in instances]
        for problem in problems:
            self._check(problem, self.space.default)
            check_objectives(problem, objectives, self.evaluations)
        prepared = []
        for instance, problem in zip(instances, problems, strict=True):
            details: dict[str, Any] = {"problem": problem.identity()}
            estimate = instance.details.get("estimate") or self._estimate(problem, objectives)
            if estimate:
                details["estimate"] = estimate
            prepared.append(replace(instance, value=problem, details=details))
        return tuple(prepared)

    def warm_up(self, instances: Sequence[Instance], objectives: Sequence[str]) -> None:
        # A user's problem may be dear or faulty, so it is only compiled here, never evaluated.
        for instance in instances:
            if isinstance(self.runner, Compiled):
                with instance.value.compiled():
                    pass
            if "igd_plus" in objectives:
                instance.value.front()
        problem, config = self.problem_of(_WARM_UP_PROBLEM), self.space.default
        brief = self.with_options({"evaluations": 2 * self.least_evaluations(problem, config)})
        run = brief._run(problem, config, 1, brief._progress(problem, objectives, {}))
        X = np.linspace(problem.lower, problem.upper, 8)  # enough points to be thinned
        measure(replace(run, X=X, F=problem.evaluate(X)), objectives, {}, sp_points=4)

    def run(self, call: Call) -> dict[str, float]:
        problem, estimate = call.instance.value, call.instance.details.get("estimate", {})
        run = self._run(problem, call.config, call.seed, self._progress(problem, call.objectives, estimate))
        return measure(run, call.objectives, estimate, self.sp_points)

    def describe_call(self, call: Call) -> str:
        arguments = f"{self.name!r}, {call.instance.name!r}, {call.config!r}"
        return f"moaac.targets.solve({arguments}, evaluations={self.evaluations}, seed={call.seed})"

    def solve(self, problem: Any, config: Mapping[str, Any] | None = None, seed: int = 1) -> Run:
        """One run, with everything checked. Parameters that `config` leaves out take their defaults."""
        if not isinstance(config, Mapping | None):
            raise InputError(f"config must map parameter names to values, not be {config!r:.200}.")
        if not isinstance(seed, Integral):
            raise InputError(f"The seed must be a whole number, not {seed!r}.")
        complete = self.space.complete(config or {})
        for name in (self.space[given].name for given in config or {}):
            if name not in complete:
                condition = self.space.conditions[name]
                raise InputError(f"Parameter {name!r} has no effect here: it is used only if {condition}.")
        problem = self.problem_of(problem)
        self._check(problem, complete)
        return self._run(problem, complete, seed)

    def score(self, run: Run, objectives: Sequence[str]) -> dict[str, float]:
        """What a trial would report. For `evaluations_to_target`, the run is made once more."""
        check_objectives(run.problem, objectives, self.evaluations)
        estimate = self._estimate(run.problem, objectives)
        if progress := self._progress(run.problem, objectives, estimate):
            run = self._run(run.problem, run.config, run.seed, progress)
        return measure(run, objectives, estimate, self.sp_points)

    def _progress(
        self, problem: Problem, objectives: Sequence[str], estimate: Mapping[str, Any]
    ) -> Progress | None:
        if TO_TARGET not in objectives:
            return None
        from moaac.targets.progress import Progress  # here, so that no optimiser's cache depends on it

        stops = OF_THE_END.isdisjoint(objectives)
        return Progress(problem, scale_of(problem, estimate), self.target_gap, self.evaluations, stops)

    def _estimate(self, problem: Problem, objectives: Sequence[str]) -> dict[str, Any]:
        return estimate_scale(problem, self.pilot) if {"hv", TO_TARGET} & set(objectives) else {}

    def _check(self, problem: Problem, config: Config) -> None:
        if self.two_objectives_only and problem.n_obj != 2:
            raise InputError(
                f"{self.name} works on two objectives only, and {problem.name} has {problem.n_obj}. "
                "nsga2, moead and omni take any number."
            )
        if problem.n_obj > self.most_objectives:
            raise InputError(
                f"{self.name} takes at most {self.most_objectives} objectives, and {problem.name} has "
                f"{problem.n_obj}. nsga2, moead and omni take any number."
            )
        least = self.least_evaluations(problem, config)
        if self.evaluations < least:
            raise InputError(
                f"{self.name} needs at least {least} evaluations on {problem.name}, not {self.evaluations}."
            )

    def _run(self, problem: Problem, config: Config, seed: int, progress: Progress | None = None) -> Run:
        start, cpu_start = time.perf_counter(), time.process_time()
        if progress is None:
            X, F, spent = self.runner(problem, config, self.evaluations, seed)
        else:
            X, F, spent = progress.follow(self.runner, config, seed)
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        to_target = math.nan if progress is None else progress.evaluations_to_target
        kept = np.flatnonzero(indicators.non_dominated(F))
        X, F = X.take(kept, axis=0), F.take(kept, axis=0)
        return Run(X, F, spent, seconds, config, problem, self, seed, cpu_seconds, to_target)
