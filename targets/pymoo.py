"""pymoo's algorithms as targets. pymoo itself is imported only when one of them is used."""

import copy
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from moaac import indicators, registry
from moaac.arrays import Floats
from moaac.errors import InputError, TargetError
from moaac.functions import require_finite
from moaac.problem import Problem, PymooProblem, as_problem
from moaac.space import Config, Space
from moaac.space.sources import as_space
from moaac.target import Instance
from moaac.targets import pymoo_algorithms as ready
from moaac.targets.optimiser import Optimiser
from moaac.targets.progress import Progress

__all__ = ["MOEAD", "NSGA2", "OMNI", "SMS_EMOA", "PymooTarget"]

Builder = Callable[[Config, Any], Any]  # (configuration, pymoo problem) -> pymoo algorithm


class PymooTarget(Optimiser):
    """The pymoo algorithm that `build(config, problem)` returns, tuned over `space`.

    `problem` is a pymoo problem. Say `constraints=False` if the algorithm cannot handle any.
    """

    def __init__(
        self, build: Builder, space: Any, name: str | None = None, summary: str = "", constraints: bool = True
    ) -> None:
        if not callable(build) or isinstance(build, type):
            raise InputError(f"build must be a function (config, problem) -> algorithm, not {build!r:.100}.")
        name = name or f"pymoo:{getattr(build, '__name__', type(build).__name__)}"
        super().__init__(name, summary, as_space(space), _Runner(build))
        self.build, self.constraints = build, constraints

    def problem_of(self, value: Any) -> Problem:
        if find_spec("pymoo") is None:
            raise InputError(f"{self.name} needs pymoo, which is not installed: pip install pymoo")
        value = registry.find_instance(value) if isinstance(value, str) else value
        return as_problem(value, constraints=self.constraints)

    def pilot(self, problem: Problem) -> Floats:
        if isinstance(problem, PymooProblem) and problem.restriction():
            budget = max(self.evaluations, NSGA2.space.default["mu"])
            return NSGA2.with_options({"evaluations": budget}).solve(problem, seed=0).F
        return super().pilot(problem)

    def warm_up(self, instances: Sequence[Instance], objectives: Sequence[str]) -> None:
        # No brief run, as other optimisers make: only `build` knows how large a generation is.
        self.build(dict(self.space.default), _for_pymoo(instances[0].value))
        for instance in instances:
            with instance.value.compiled():
                if "igd_plus" in objectives:
                    instance.value.front()
        if "sp" in objectives:
            indicators.solow_polasky(np.eye(2)[indicators.thin(np.eye(2), 1)])
        if progress := self._progress(self.problem_of("ZDT1"), objectives, {}):
            progress.record(np.full(2, np.inf))


class _ReadyTarget(PymooTarget):
    def __init__(self, name: str, title: str, build: Builder, space: Space, constraints: bool = True) -> None:
        super().__init__(build, space, f"pymoo:{name}", f"pymoo's {title}", constraints)

    def python_source(self, config: Config) -> str:
        """Code that needs only pymoo, and whose `algorithm(problem)` builds its module's `config`."""
        untuned = {name: value for name, value in self.space.complete(config).items() if name not in config}
        call = f"{self.build.__name__}({f'{untuned!r} | ' if untuned else ''}config, problem)"
        usage = f'minimize(problem, algorithm(problem), ("n_eval", {self.evaluations}))'
        body = f"    '''As tuned: {usage}'''\n    return {call}\n"
        parts = [
            "from typing import Any\n",
            inspect.getsource(ready.variation),
            inspect.getsource(self.build),
        ]
        return "\n\n".join([*parts, f"def algorithm(problem):\n{body}"])


@dataclass(frozen=True)
class _Runner:
    build: Builder

    def __call__(
        self, problem: Problem, config: Config, evaluations: int, seed: int
    ) -> tuple[Floats, Floats, int]:
        """pymoo's own loop, except that it stops before a generation that would pass the budget."""
        from pymoo.core.algorithm import Algorithm
        from pymoo.core.population import Population

        progress = problem if isinstance(problem, Progress) else None
        problem = progress.followed if progress else problem  # which may have constraints
        native = _for_pymoo(problem)
        algorithm = self.build(dict(config), native)
        if not isinstance(algorithm, Algorithm):
            raise TargetError(f"build(config, problem) returned {algorithm!r:.100}, not a pymoo algorithm.")
        algorithm = copy.deepcopy(algorithm)  # default operators are shared objects, and some keep state
        algorithm.setup(native, termination=("n_eval", evaluations), seed=int(seed) % 2**64)
        recorded = 0
        while algorithm.has_next():
            infills = algorithm.infill()
            if infills is not None:
                batch = infills if isinstance(infills, Population) else [infills]
                if algorithm.evaluator.n_eval + len(batch) > evaluations:
                    break
                algorithm.evaluator.eval(native, infills, algorithm=algorithm)
                if isinstance(problem, PymooProblem):  # any other problem checks its own values
                    _check(batch, problem.name)
                if progress:
                    unseen = algorithm.evaluator.n_eval - len(batch) - recorded  # made inside the algorithm
                    values = [np.where(each.FEAS, each.F, np.inf) for each in batch]
                    progress.record([np.full(problem.n_obj, np.inf)] * unseen + values)
                    recorded = algorithm.evaluator.n_eval
            algorithm.advance(infills=infills)
        if not algorithm.is_initialized:
            raise InputError(f"The algorithm's first generation needs more than {evaluations} evaluations.")
        result, spent = algorithm.result(), algorithm.evaluator.n_eval
        if result.X is None:
            return np.empty((0, problem.n_var)), np.empty((0, problem.n_obj)), spent
        feasible = result.opt.get("FEAS").ravel()
        return result.X[feasible].astype(float), result.F[feasible], spent


def _check(batch: Any, name: str) -> None:
    """Values must be finite, though an infeasible point may have infinite ones."""
    values = np.array([np.concatenate([each.F, each.G, each.H]) for each in batch])
    if not np.isfinite(values).all():
        excused = np.isinf(values) & ~np.array([each.FEAS for each in batch])
        require_finite(np.array([each.X for each in batch]), np.where(excused, 0.0, values), name)


def _for_pymoo(problem: Problem) -> Any:
    return problem.original if isinstance(problem, PymooProblem) else _adapter()(problem)


@cache
def _adapter() -> type:
    import pymoo.core.problem

    class Adapter(pymoo.core.problem.Problem):
        def __init__(self, problem: Problem) -> None:
            super().__init__(problem.n_var, problem.n_obj, xl=problem.lower, xu=problem.upper)
            self.problem = problem

        def _evaluate(self, X: Floats, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
            out["F"] = self.problem.evaluate(X)

    return Adapter


NSGA2 = _ReadyTarget("nsga2", "NSGA-II", ready.nsga2, ready.NSGA2_SPACE)
SMS_EMOA = _ReadyTarget("sms-emoa", "SMS-EMOA", ready.sms_emoa, ready.SMS_EMOA_SPACE)
MOEAD = _ReadyTarget("moead", "MOEA/D", ready.moead, ready.MOEAD_SPACE, constraints=False)
OMNI = _ReadyTarget("omni", "Omni-Optimizer", ready.omni, ready.OMNI_SPACE)
