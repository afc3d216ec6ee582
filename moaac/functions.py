"""Turns an objective function into a C evaluator (see moaac.evaluator), and brings its failures back.

A user's function sits behind `_relay`, which hands it copies of the points and checks what it returns.
The two meet in the evaluator's `data`: a few slots, then room for one batch of points and their values.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numba
import numpy as np
from numba import carray, types
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from moaac.arrays import Floats
from moaac.errors import InputError, MoaacError
from moaac.evaluator import CALLBACK, SIGNATURE, call_evaluator
from moaac.jit import c_function

_BATCH = 2048  # the most points that a user's function gets at once during a run
_CALLEE, _COUNT, _ANSWERED, _FAILED, _SLOTS = range(5)


class EvaluationError(MoaacError, ValueError):
    """A problem's function returned something other than one finite number per point and objective."""


@dataclass(frozen=True, eq=False)
class CompiledFunction:
    """A module-level function with the C evaluator's signature, which never fails inside its box."""

    source: Callable[..., int]
    data: Floats

    def evaluate(self, X: Floats, n_obj: int, name: str) -> Floats:
        F = np.empty((len(X), n_obj))
        function = CALLBACK(_compile(self.source).address)
        function(X.ctypes.data, F.ctypes.data, len(X), X.shape[1], n_obj, self.data.ctypes.data)
        require_finite(X, F, name)
        return F

    @contextmanager
    def compiled(self, n_var: int, n_obj: int, name: str) -> Iterator[tuple[int, Floats]]:
        yield _compile(self.source).address, self.data


@dataclass(frozen=True)
class UserFunction:
    """A vectorised Python function, or a Numba function of one point or of a matrix of points."""

    function: Callable[[Floats], Any]

    def evaluate(self, X: Floats, n_obj: int, name: str) -> Floats:
        points = X.copy()
        if self._is_numba() and _takes_one_point(self.function):
            returned = [self.function(x) for x in points]
        else:
            returned = self.function(points)
        F = _as_values(returned, X, n_obj, name).copy()
        require_finite(X, F, name)
        return F

    @contextmanager
    def compiled(self, n_var: int, n_obj: int, name: str) -> Iterator[tuple[int, Floats]]:
        data = np.empty(_SLOTS + _BATCH * (n_var + n_obj))
        data[:_SLOTS] = 0.0
        X = data[_SLOTS : _SLOTS + _BATCH * n_var].reshape(_BATCH, n_var)
        F = data[_SLOTS + _BATCH * n_var :].reshape(_BATCH, n_obj)
        raised: list[BaseException] = []
        if self._is_numba():
            callee = _numba_adapter(self.function).ctypes
        else:
            server = self._serve(data, X, F, name, raised)
            next(server)
            callee = ctypes.CFUNCTYPE(None)(server.__next__)
        data.view(np.int64)[_CALLEE] = ctypes.cast(callee, ctypes.c_void_p).value or 0
        try:
            yield _compile(_relay).address, data
        finally:  # a failure also outranks whatever the stopped kernel's caller made of it
            if data[_FAILED]:
                count = int(data[_COUNT])
                try:
                    if raised:
                        raise raised[0]
                    if data[_ANSWERED]:
                        require_finite(X[:count], F[:count], name)
                    self.evaluate(X[:count], n_obj, name)  # compiled code cannot hand over its exception
                    raise EvaluationError(f"{name} failed, but not when it was given the same points again.")
                except EvaluationError:
                    raise
                except Exception as error:
                    error.add_note(f"Raised while evaluating {name} at {_show(X[:count])}.")
                    raise

    def _is_numba(self) -> bool:
        return is_jitted(self.function) and not self.function.targetoptions.get("forceobj")

    def _serve(
        self, data: Floats, X: Floats, F: Floats, name: str, raised: list[BaseException]
    ) -> Iterator[None]:
        """Evaluate one batch each time it is resumed.

        Python raises a pending Ctrl-C as soon as a callback starts, and ctypes drops what escapes one.
        A generator resumes inside its `try`, where a function would start outside it.
        """
        function, n_obj = self.function, F.shape[1]
        try:
            while True:
                yield
                points = X[: int(data[_COUNT])]
                F[: len(points)] = _as_values(function(points.copy()), points, n_obj, name)
                data[_ANSWERED] = 1.0
        except GeneratorExit:
            return
        except BaseException as error:
            raised.append(error)
        yield


@cache
def _compile(source: Callable[..., int]) -> Any:
    return c_function(source, SIGNATURE)


def _relay(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    """Pass the points to the callee in batches. After a failure, `data` keeps the batch that failed."""
    if data[_FAILED]:
        return 1
    shared = carray(data, _SLOTS + _BATCH * (n_var + n_obj))
    points, values = shared[_SLOTS:], shared[_SLOTS + _BATCH * n_var :]
    callee = carray(data, _SLOTS, np.float64).view(np.int64)[_CALLEE]
    for start in range(0, count, _BATCH):
        size = min(_BATCH, count - start)
        for i in range(size * n_var):
            points[i] = X[start * n_var + i]
        data[_COUNT], data[_ANSWERED] = size, 0.0
        call_evaluator(callee, points, values, size, n_var, n_obj, shared)  # type: ignore[call-arg]
        good = data[_ANSWERED] == 1.0
        for i in range(size * n_obj):
            F[start * n_obj + i] = values[i]
            good &= np.isfinite(values[i])
        if not good:
            for i in range(size * n_var):  # a Numba function may have written to its argument
                points[i] = X[start * n_var + i]
            data[_FAILED] = 1.0
            return 1
    return 0


@lru_cache(maxsize=256)
def _takes_one_point(function: Any) -> bool:
    """Whether a Numba function turns a vector into a vector or tuple. If not, it must map matrices."""
    complaints = []
    for dimensions in (1, 2):
        argument = types.Array(types.float64, dimensions, "C")
        try:
            signature = function.typingctx.resolve_function_type(numba.typeof(function), (argument,), {})
        except NumbaError as error:
            complaints.append(str(error))
            continue
        result = signature and signature.return_type
        if getattr(result, "ndim", isinstance(result, types.BaseTuple | types.List)) == dimensions:
            return dimensions == 1
        complaints.append(f"It returns {result}." if signature else "Its signature does not allow that.")
    raise InputError(
        f"The Numba function {function.__name__} must map a point to its objective values, or a matrix of "
        f"points to a matrix of values.\nGiven a point: {complaints[0]}\nGiven a matrix: {complaints[1]}"
    )


@cache
def _numba_adapter(function: Any) -> Any:
    """`function` as the callee of `_relay`."""

    def point_by_point(X: Floats, F: Floats) -> bool:
        for i in range(len(X)):
            values = np.asarray(function(X[i]))
            if len(values) != F.shape[1]:
                return False
            for j in range(len(values)):
                F[i, j] = values[j]
        return True

    def all_at_once(X: Floats, F: Floats) -> bool:
        values = function(X)
        if values.shape != F.shape:
            return False
        for i in range(len(X)):
            for j in range(F.shape[1]):
                F[i, j] = values[i, j]
        return True

    fill = numba.njit(point_by_point if _takes_one_point(function) else all_at_once)

    def adapter(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
        try:
            data[_ANSWERED] = fill(carray(X, (count, n_var)), carray(F, (count, n_obj)))
        except Exception:
            return 1
        return 0

    try:
        return numba.cfunc(SIGNATURE)(adapter)
    except NumbaError as error:
        raise InputError(f"The Numba function {function.__name__} must return real numbers.") from error


def _as_values(returned: Any, X: Floats, n_obj: int, name: str) -> Floats:
    try:
        F = np.asarray(returned)
    except ValueError:  # ragged
        F = np.asarray(None)
    numbers = F.ndim > 0 and F.dtype.kind in "fiub"
    if numbers and n_obj == 1 and F.shape == (len(X),):
        F = F[:, None]
    if numbers and F.shape == (len(X), n_obj):
        return F.astype(np.float64, copy=False)
    got = f"shape {F.shape}" if numbers else f"{returned!r:.100}"
    raise EvaluationError(
        f"{name} must return real numbers of shape {(len(X), n_obj)}, one row per point and one column per "
        f"objective, but returned {got} at {_show(X)}."
    )


def require_finite(X: Floats, F: Floats, name: str) -> None:
    finite = np.isfinite(F)
    if not finite.all():
        row = int(np.argmin(finite.all(axis=1)))
        values = str(F[row].tolist()).replace("nan", "NaN")
        raise EvaluationError(
            f"{name} returned {values} at {_show(X[row : row + 1])}. Values must be finite."
        )


def _show(X: Floats) -> str:
    first = np.array2string(X[0], separator=", ", threshold=30, max_line_width=10**6, formatter={"all": str})
    return f"x = {first}" + (f" and {len(X) - 1} more points" if len(X) > 1 else "")
