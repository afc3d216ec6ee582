"""A continuous problem whose objectives are all minimised: what the optimisers take as an instance."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from moaac.arrays import Floats
from moaac.checks import MOST_OBJECTIVES, MOST_VARIABLES, as_points, as_vector
from moaac.errors import InputError
from moaac.functions import CompiledFunction, UserFunction


class Problem:
    """Minimise `n_obj` objectives over the box from `lower` to `upper`.

    `function` maps points of shape (n, n_var) to values of shape (n, n_obj). A Numba function may instead
    map one point to its values; either kind of Numba function is called with no Python in between.

    Hypervolume is measured from `reference` and divided by `best_hv`. `front` is a sample of the true
    Pareto front, or a function that returns one. Problems of a `family` are built alike; those with the
    same `same_as` are one function under several names.

    With one objective, a Python function may return shape (n,), and `optimum` is its least value, if known.
    """

    name: str
    lower: Floats
    upper: Floats
    n_var: int
    n_obj: int
    reference: Floats | None
    best_hv: float | None
    optimum: float | None
    _function: CompiledFunction | UserFunction
    _front: Floats | Callable[[], ArrayLike | None] | None

    def __init__(
        self,
        function: Callable[[Floats], Any] | CompiledFunction,
        lower: ArrayLike,
        upper: ArrayLike,
        n_obj: int = 2,
        name: str | None = None,
        reference: ArrayLike | None = None,
        best_hv: float | None = None,
        front: ArrayLike | Callable[[], ArrayLike | None] | None = None,
        *,
        family: str | None = None,
        same_as: str | None = None,
        optimum: float | None = None,
    ) -> None:
        if not isinstance(function, CompiledFunction) and not callable(function):
            raise InputError(f"A problem needs a function, not {function!r:.100}.")
        if not isinstance(n_obj, Integral) or not 1 <= n_obj <= MOST_OBJECTIVES:
            raise InputError(f"n_obj must be a whole number from 1 to {MOST_OBJECTIVES}, not {n_obj!r}.")
        if best_hv is not None and not (isinstance(best_hv, Real) and 0 < best_hv < math.inf):
            raise InputError(f"best_hv must be a positive number, not {best_hv!r}.")
        if best_hv is not None and reference is None:
            raise InputError("best_hv needs the reference point that it was measured from.")
        if optimum is not None and not (n_obj == 1 and isinstance(optimum, Real) and math.isfinite(optimum)):
            raise InputError(f"optimum must be a finite number, and needs n_obj=1; it is {optimum!r}.")
        self._function = function if isinstance(function, CompiledFunction) else UserFunction(function)
        self.name = str(name or getattr(function, "__name__", type(function).__name__))
        self.lower, self.upper = _box(lower, upper)
        self.n_var, self.n_obj = len(self.lower), int(n_obj)
        self.reference = None if reference is None else as_vector(reference, "reference", self.n_obj)
        self.best_hv = None if best_hv is None else float(best_hv)
        self.optimum = None if optimum is None else float(optimum)
        self.family = family or self.name
        self.same_as = same_as or self.name
        self._front = front if front is None or callable(front) else self._checked_front(front)

    def evaluate(self, X: ArrayLike) -> Floats:
        """The objective values (n, n_obj) of the points `X` (n, n_var), or the values of a single point."""
        points = as_points(X, "X", self.n_var)
        if not len(points):
            return np.empty((0, self.n_obj))
        F = self._function.evaluate(points, self.n_obj, self.name)
        return F[0] if np.ndim(X) == 1 else F

    def compiled(self) -> AbstractContextManager[tuple[int, Floats]]:
        """For a `with` block: the address of a C evaluator (see moaac.evaluator) and its `data`.

        A failed evaluation returns a status other than 0, and leaving the block raises the cause.
        Threads may share a problem, but each opens its own block.
        """
        return self._function.compiled(self.n_var, self.n_obj, self.name)

    def front(self) -> Floats | None:
        """A sample of the true Pareto front, or None if that is unknown."""
        if callable(self._front):
            sample = self._front()
            self._front = None if sample is None else self._checked_front(sample)
        return None if self._front is None else self._front.copy()

    def identity(self) -> dict[str, Any]:
        """JSON that must stay the same for a search to be resumed."""
        return {
            "name": self.name,
            "n_var": self.n_var,
            "n_obj": self.n_obj,
            "lower": self.lower.tolist(),
            "upper": self.upper.tolist(),
            "reference": None if self.reference is None else self.reference.tolist(),
            "best_hv": self.best_hv,
        } | ({"optimum": self.optimum} if self.n_obj == 1 else {})

    def __repr__(self) -> str:
        return f"Problem({self.name!r}, n_var={self.n_var}, n_obj={self.n_obj})"

    def _checked_front(self, front: ArrayLike) -> Floats:
        points = as_points(front, "front", self.n_obj).copy()
        if not len(points):
            raise InputError("front must hold at least one point.")
        return points


class PymooProblem(Problem):
    """A pymoo problem with real variables in a box. Its constraints, if any, are left to `original`."""

    def __init__(self, original: Any, name: str | None = None) -> None:
        kind = type(original).__name__
        if original.xl is None or original.xu is None or isinstance(original.xl, dict):
            raise InputError(f"The pymoo problem {kind} needs real variables with bounds xl and xu.")
        self.original = original
        name = name or f"pymoo:{kind}-n{original.n_var}-m{original.n_obj}"
        super().__init__(self._objectives, original.xl, original.xu, original.n_obj, name, front=self._sample)

    def restriction(self) -> str | None:
        """What rules out some points of the box, if anything does."""
        if self.original.has_constraints():
            return "constraints"
        return "discrete variables" if self.original.vtype in (int, bool) else None

    def _sample(self) -> Any:
        return self.original.pareto_front()  # that method cannot be pickled

    def _objectives(self, X: Floats) -> Any:
        return self.original.evaluate(X, return_values_of=["F"])


def as_problem(value: Any, *, constraints: bool = False, single: bool = False) -> Problem:
    """`value`, a Problem or a pymoo problem, as a Problem.

    `constraints`: the caller handles them. `single`: it takes one objective, and not several.
    """
    if any(kind.__module__ == "pymoo.core.problem" for kind in type(value).__mro__):
        value = PymooProblem(value)
    if not isinstance(value, Problem):
        raise InputError(f"An optimiser needs a moaac.Problem or a pymoo problem, not {value!r:.100}.")
    if isinstance(value, PymooProblem) and not constraints and value.restriction():
        raise InputError(f"{value.name} has {value.restriction()}, which this optimiser cannot handle.")
    if single and value.n_obj > 1:
        raise InputError(f"This optimiser needs n_obj=1, and {value.name} has {value.n_obj} objectives.")
    if not single and value.n_obj == 1:
        raise InputError(f"This optimiser needs several objectives, and {value.name} has one. Try acm-es.")
    return value


def _box(lower: ArrayLike, upper: ArrayLike) -> tuple[Floats, Floats]:
    """The bounds as two vectors. One of them may be a single number."""
    low, high = as_vector(lower, "lower"), as_vector(upper, "upper")
    n_var = max(len(low), len(high))
    if not 1 <= n_var <= MOST_VARIABLES:
        raise InputError(f"A problem has from 1 to {MOST_VARIABLES:,} variables, not {n_var:,}.")
    low, high = as_vector(lower, "lower", n_var), as_vector(upper, "upper", n_var)
    if not (low < high).all():
        i = int(np.argmin(low < high))
        raise InputError(f"lower must be below upper, but variable {i} runs from {low[i]} to {high[i]}.")
    return low, high
