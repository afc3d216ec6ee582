"""The hypervolume of all points that a run has evaluated so far, and when it first reaches a goal.

A `Progress` takes the problem's place, so an optimiser need not know of it, and other runs pay nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import carray
from numpy.typing import ArrayLike

from moaac.arrays import Floats
from moaac.evaluator import SIGNATURE, call_evaluator
from moaac.jit import bare, c_function, kernel
from moaac.problem import Problem
from moaac.space import Config
from moaac.targets.contributions import exclusive_volume
from moaac.targets.scoring import evaluations_to_target

if TYPE_CHECKING:
    from moaac.targets.optimiser import Runner

# The state is these slots, then the reference point, then the non-dominated points that lie before it.
_EVALUATOR, _DATA, _LENGTH, _STOPS, _GOAL, _SEEN, _HIT, _VOLUME, _OUTSIDE, _KEPT, _SLOTS = range(11)


class _Reached(BaseException):
    """Ends a run in Python. It is no error, so that an optimiser which catches those lets it pass."""


class Progress(Problem):
    """`problem`, for one run of at most `evaluations`. With `stops`, the run ends at the target."""

    def __init__(
        self, problem: Problem, scale: tuple[Floats, float], target_gap: float, evaluations: int, stops: bool
    ) -> None:
        vars(self).update(vars(problem))
        self.followed, self._target_gap, self._budget = problem, target_gap, evaluations
        reference, self._best = scale
        state = self._state = np.empty(_SLOTS + problem.n_obj * (1 + evaluations))
        state[:_SLOTS], state[_SLOTS : _SLOTS + problem.n_obj] = 0.0, reference
        state[_LENGTH], state[_STOPS], state[_OUTSIDE] = state.size, stops, np.inf
        state[_GOAL] = (1.0 - target_gap) * self._best

    @property
    def gap(self) -> float:
        """The share of the best hypervolume that is missing; above 1 while no point passes the reference."""
        outside = self._state[_OUTSIDE] / self._best ** (1 / self.n_obj)
        return float(1.0 - self._state[_VOLUME] / self._best + outside)

    @property
    def evaluations_to_target(self) -> float:
        return evaluations_to_target(int(self._state[_HIT]) or None, self.gap, self._target_gap, self._budget)

    def follow(self, runner: Runner, config: Config, seed: int) -> tuple[Floats, Floats, int]:
        """What the runner returns, but no points if it was stopped in the middle of a step."""
        with suppress(_Reached):
            returned = runner(self, config, self._budget, seed)
            self._stop_if_reached()
            return returned
        return np.empty((0, self.n_var)), np.empty((0, self.n_obj)), int(self._state[_HIT])

    def evaluate(self, X: ArrayLike) -> Floats:
        F = self.followed.evaluate(X)
        self.record(F)
        return F

    def record(self, F: ArrayLike) -> None:
        """Take in the values of the latest evaluations, which are infinite where a point is infeasible."""
        _record(self._state, np.array(F, dtype=float, order="C", ndmin=2))
        self._stop_if_reached()

    @contextmanager
    def compiled(self) -> Iterator[tuple[int, Floats]]:
        """To the counter, a stopped run looks like one whose problem has failed."""
        with self.followed.compiled() as (address, data):
            self._state.view(np.int64)[[_EVALUATOR, _DATA]] = address, data.ctypes.data
            yield _evaluator().address, self._state

    def _stop_if_reached(self) -> None:
        if self._state[_STOPS] and self._state[_HIT]:
            raise _Reached


@cache
def _evaluator() -> Any:
    return c_function(_evaluate, SIGNATURE)


def _evaluate(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    if data[_STOPS] and data[_HIT]:
        return 1
    addresses = carray(data, _SLOTS).view(np.int64)
    if call_evaluator(addresses[_EVALUATOR], X, F, count, n_var, n_obj, addresses[_DATA]) != 0:  # type: ignore[call-arg]
        return 1
    _record(carray(data, int(data[_LENGTH])), carray(F, (count, n_obj)))
    return 0


@kernel
def _record(state: Floats, F: Floats) -> None:
    n_obj = F.shape[1]
    table = state[_SLOTS:].reshape(-1, n_obj)
    reference, points = table[0], table[1:]
    for i in range(F.shape[0]):
        if state[_HIT] or state[_SEEN] == len(points):  # a user's optimiser may overspend
            return
        state[_SEEN] += 1
        kept, inside, outside = int(state[_KEPT]), True, 0.0
        for k in range(n_obj):
            points[kept, k] = F[i, k]
            inside &= F[i, k] < reference[k]
            outside += max(F[i, k] - reference[k], 0.0)
        state[_OUTSIDE] = min(state[_OUTSIDE], outside)
        if inside:
            if n_obj == 2:
                gain, kept = _join_staircase(points, kept, reference)
            else:
                gain, kept = _join_front(points, kept, reference)
            state[_VOLUME] += gain
            state[_KEPT] = kept
            state[_HIT] = state[_SEEN] * (state[_VOLUME] >= state[_GOAL])


@bare
def _join_staircase(points: Floats, kept: int, reference: Floats) -> tuple[float, int]:
    """Merge row `kept` into the rows before it, which rise in the first objective.

    Returns the area gained, and how many rows there are then.
    """
    x, y = points[kept, 0], points[kept, 1]
    place, end = 0, kept
    while place < end:
        middle = (place + end) // 2
        place, end = (middle + 1, end) if points[middle, 0] < x else (place, middle)
    top = points[place - 1, 1] if place else reference[1]
    if top <= y or (place < kept and points[place, 0] == x and points[place, 1] <= y):
        return 0.0, kept
    gain, left = 0.0, x
    while end < kept and points[end, 1] >= y:
        gain += (points[end, 0] - left) * (top - y)
        left, top = points[end, 0], points[end, 1]
        end += 1
    gain += ((points[end, 0] if end < kept else reference[0]) - left) * (top - y)
    growth = place + 1 - end
    for i in range((kept - end) * (growth != 0)):
        source = kept - 1 - i if growth > 0 else end + i
        origin, goal = np.uint64(source), np.uint64(source + growth)
        points[goal, 0], points[goal, 1] = points[origin, 0], points[origin, 1]
    points[place, 0], points[place, 1] = x, y
    return gain, kept + growth


@kernel
def _join_front(points: Floats, kept: int, reference: Floats) -> tuple[float, int]:
    """The same for any number of objectives, with the rows in the order of their arrival."""
    n_obj = reference.size
    for i in range(kept - 1, -1, -1):
        covered = True
        for k in range(n_obj):
            covered &= points[np.uint64(i), k] <= points[kept, k]
        if covered:
            return 0.0, kept
    gain, count = exclusive_volume(points[: kept + 1], kept, reference), 0
    for i in range(kept + 1):
        stays = i == kept
        for k in range(n_obj):
            stays |= points[i, k] < points[kept, k]
            points[np.uint64(count), k] = points[i, k]
        count += stays
    return gain, count
