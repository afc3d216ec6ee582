"""The evaluation counter. Every evaluation of every optimiser passes through it, and it stops hard.

A counter is one small integer array, so that kernels pass it around cheaply. A problem that fails
leaves no budget, so an optimiser that stops when `remaining` is 0 needs no other check.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.evaluator import call_evaluator
from moaac.jit import kernel

if TYPE_CHECKING:
    from moaac.problem import Problem

Counter = Ints
_EVALUATOR, _DATA, _REMAINING, SPENT = range(4)


@contextmanager
def counting(problem: Problem, evaluations: int) -> Iterator[Counter]:
    """A counter that is valid inside the block. Leaving it raises what the problem raised."""
    with problem.compiled() as (address, data):
        yield np.array([address, data.ctypes.data, evaluations, 0], dtype=np.int64)


@kernel
def remaining(counter: Counter) -> int:
    return counter[_REMAINING]


@kernel
def evaluate(counter: Counter, X: Floats, F: Floats) -> int:
    """Evaluate the rows of X (count, n_var) into F (count, n_obj) while the budget lasts.

    Both are C-contiguous, as `X[a:b]` is. Returns how many rows were evaluated; the others get infinity.
    """
    done = _spend(counter, X, F, X.shape[0], X.shape[1], F.shape[1])
    for i in range(done, X.shape[0]):
        for k in range(F.shape[1]):
            F[i, k] = np.inf
    return done


@kernel
def evaluate_point(counter: Counter, x: Floats, f: Floats) -> bool:
    """Evaluate x (n_var,) into f (n_obj,), both contiguous. With no budget left: False, and infinity."""
    done = _spend(counter, x, f, 1, x.size, f.size)
    for k in range(0 if done else f.size):
        f[k] = np.inf
    return done == 1


@kernel
def _spend(counter: Counter, X: Floats, F: Floats, count: int, n_var: int, n_obj: int) -> int:
    count = min(count, counter[_REMAINING])
    if count > 0 and call_evaluator(counter[_EVALUATOR], X, F, count, n_var, n_obj, counter[_DATA]) != 0:  # type: ignore[call-arg]
        counter[_REMAINING] = count = 0
    counter[_REMAINING] -= count
    counter[SPENT] += count
    return count
