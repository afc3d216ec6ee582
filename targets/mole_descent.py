"""MOLE's descent to a locally efficient point: Barzilai-Borwein steps with a non-monotone Armijo test."""

import math
from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats
from moaac.jit import bare
from moaac.space import Config
from moaac.targets.counter import evaluate_point
from moaac.targets.paths import (
    Landscape,
    clipped_step,
    copy,
    differentiate,
    distance,
    dominates,
    dot,
    keep_inside,
    norm,
)

_ORIGIN, _PREVIOUS, _TRIAL, _DIRECTION, _LAST_DIRECTION = range(5)  # rows of `Descent.vectors`
_TRIAL_VALUE, _RELAXED, _WORST, _HISTORY = range(4)  # rows of `Descent.values`; the history is a ring


class Descent(NamedTuple):
    """The `descent_` parameters, and scratch space."""

    direction_min: float
    step_min: float
    step_max: float
    scale_factor: float
    armijo_factor: float
    max_iter: int
    J: Floats
    vectors: Floats
    values: Floats


def descent_of(config: Config, n_var: int) -> Descent:
    return Descent(
        config["descent_direction_min"],
        config["descent_step_min"],
        config["descent_step_max"],
        config["descent_scale_factor"],
        config["descent_armijo_factor"],
        config["descent_max_iter"],
        J=np.empty((2, n_var)),
        vectors=np.empty((_LAST_DIRECTION + 1, n_var)),
        values=np.empty((_HISTORY + config["descent_history_size"], 2)),
    )


@bare
def descend(land: Landscape, how: Descent, x: Floats, f: Floats, reach: float) -> None:
    """Move x and its value f downhill, until it is efficient or at least `reach` from where it was."""
    origin, previous, direction = how.vectors[_ORIGIN], how.vectors[_PREVIOUS], how.vectors[_DIRECTION]
    copy(x, origin)
    copy(x, previous)
    copy(f, how.values[_HISTORY])
    copy(f, how.values[_WORST])
    length = find_direction(land, x, f, how.J, direction)
    if length == 0.0 or not _first_step(land, how, x, f, length, reach):
        return
    for iteration in range(how.max_iter):
        if distance(x, origin) >= reach:
            return
        copy(direction, how.vectors[_LAST_DIRECTION])
        length = find_direction(land, x, f, how.J, direction)
        factor = _barzilai_borwein(x, previous, direction, how.vectors[_LAST_DIRECTION])
        if length <= how.direction_min or not 0.0 < factor < math.inf:
            return
        copy(x, previous)
        if not _backtrack(land, how, x, f, length, factor * length):
            return
        _remember(how.values, f, iteration + 1)


@bare
def find_direction(land: Landscape, x: Floats, f: Floats, J: Floats, direction: Floats) -> float:
    """Write the Jacobian and the descent direction at x, and return the direction's length.

    The direction bisects the two negative gradients. It is 0 where they are opposed or one vanishes.
    """
    differentiate(land, x, f, J)
    first, second = norm(J[0]), norm(J[1])
    scale = -0.5 * math.sqrt(first) * math.sqrt(second)
    for j in range(x.size):
        direction[j] = scale * (J[0, j] / first + J[1, j] / second) if -math.inf < scale < 0.0 else 0.0
    keep_inside(land, x, direction)
    return norm(direction)


@bare
def _first_step(land: Landscape, how: Descent, x: Floats, f: Floats, length: float, reach: float) -> bool:
    """Take ever longer steps from the origin while each dominates the last. Whether any did."""
    origin, trial, value = how.vectors[_ORIGIN], how.vectors[_TRIAL], how.values[_TRIAL_VALUE]
    step, moved = how.step_min, False
    while step <= how.step_max and distance(x, origin) < reach:
        clipped_step(land, origin, step / length, how.vectors[_DIRECTION], trial)
        evaluate_point(land.counter, trial, value)
        if not dominates(value, f):
            break
        copy(trial, x)
        copy(value, f)
        step, moved = step * how.scale_factor, True
    return moved


@bare
def _barzilai_borwein(x: Floats, previous: Floats, direction: Floats, last_direction: Floats) -> float:
    ss = sy = yy = 0.0
    for j in range(x.size):
        s, y = x[j] - previous[j], direction[j] - last_direction[j]
        ss, sy, yy = ss + s * s, sy + s * y, yy + y * y
    # By Cauchy-Schwarz, the first is the larger wherever it is positive.
    return ss / -sy if sy < 0.0 else math.sqrt(ss / yy)


@bare
def _backtrack(land: Landscape, how: Descent, x: Floats, f: Floats, length: float, step: float) -> bool:
    """Shorten `step` until it beats the worst recent values by a margin, and take it. Whether it did."""
    direction, trial = how.vectors[_DIRECTION], how.vectors[_TRIAL]
    value, relaxed = how.values[_TRIAL_VALUE], how.values[_RELAXED]
    step = min(step, how.step_max)
    while True:
        shortest = step <= how.step_min
        factor = max(step, how.step_min) / length
        clipped_step(land, x, factor, direction, trial)
        evaluate_point(land.counter, trial, value)
        for k in range(2):
            relaxed[k] = value[k] - how.armijo_factor * factor * dot(direction, how.J[k])
        if dominates(relaxed, how.values[_WORST]) and (not shortest or dominates(value, f)):
            copy(trial, x)
            copy(value, f)
            return True
        if shortest:
            return False
        step /= how.scale_factor


@bare
def _remember(values: Floats, f: Floats, moves: int) -> None:
    """Put f into the history, and update the worst value of each objective in it."""
    size = values.shape[0] - _HISTORY
    slot = _HISTORY + moves % size
    for k in range(2):
        worst_leaves = moves >= size and values[slot, k] >= values[_WORST, k]
        values[slot, k] = f[k]
        worst = f[k] if worst_leaves else max(f[k], values[_WORST, k])
        for i in range(size if worst_leaves else 0):
            worst = max(worst, values[_HISTORY + i, k])
        values[_WORST, k] = worst
