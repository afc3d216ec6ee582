"""MOLE's exploration: trace a local set by predictor and corrector steps, up to its ends or a ridge."""

import math
from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats
from moaac.jit import bare, inlined
from moaac.space import Config
from moaac.targets.counter import evaluate_point
from moaac.targets.mole_descent import Descent, descend
from moaac.targets.mole_sets import FREE_ROW, Points, can_go_on, keep
from moaac.targets.paths import (
    NONE,
    Landscape,
    clipped_step,
    copy,
    distance,
    dominates,
    keep_inside,
    norm,
    turn_cosine,
)
from moaac.targets.staircases import NEXT, PREVIOUS, add, neighbour


class Exploration(NamedTuple):
    """The `explore_` parameters, and scratch space."""

    step_min: float
    step_max: float
    angle_max: float  # radians
    scale_factor: float
    direction: Floats
    prediction: Floats


def exploration_of(config: Config, n_var: int) -> Exploration:
    return Exploration(
        config["explore_step_min"],
        config["explore_step_max"],
        math.radians(config["explore_angle_max"]),
        config["explore_scale_factor"],
        direction=np.empty(n_var),
        prediction=np.empty(n_var),
    )


@inlined
def trace(
    land: Landscape, descent: Descent, how: Exploration, points: Points, head: int, k: int, gradient: Floats
) -> int:
    """Extend a local set at its end that is best in objective k. Returns a row across a ridge, or NONE.

    A step goes on in the line of the last two points. Where even the shortest such step fails, a
    forced one goes against `gradient`, that of objective k at the point where the set was found.
    """
    X, F, direction = points.X, points.F, how.direction
    inwards = NEXT if k == 0 else PREVIOUS
    step, forced = how.step_min, False
    while can_go_on(land.counter, points):
        end = neighbour(points.sets, head, inwards)
        inner = neighbour(points.sets, end, inwards)
        forced |= inner == head
        for j in range(direction.size):
            direction[j] = -gradient[j] if forced else X[end, j] - X[inner, j]
        keep_inside(land, X[end], direction)
        length = norm(direction)
        if not 0.0 < length < math.inf:
            break

        x, f = X[points.tally[FREE_ROW]], F[points.tally[FREE_ROW]]
        clipped_step(land, X[end], step / length, direction, x)
        evaluate_point(land.counter, x, f)
        if forced and f[k] >= F[end, k]:
            break
        angle, failed = 0.0, f[k] >= F[end, k] or (step > how.step_min and dominates(f, F[end]))
        if not failed:
            copy(x, how.prediction)
            descend(land, descent, x, f, math.inf if forced else step)
            if not forced:
                angle = math.acos(turn_cosine(X[inner], X[end], x))
                failed = distance(x, how.prediction) > step or angle > how.angle_max

        if failed:
            forced = step <= how.step_min
            step = max(step / how.scale_factor, how.step_min)
        elif dominates(f, F[end]) or (forced and distance(x, X[end]) > how.step_max):
            return keep(points)
        else:
            add(points.sets, head if k == 0 else end, keep(points))
            step, forced = step if forced else _adapted(how, step, angle), False
    return NONE


@bare
def _adapted(how: Exploration, step: float, angle: float) -> float:
    """The next step, aimed at turning by half of the largest angle allowed."""
    factor = 0.5 * how.angle_max / angle if angle > 0.0 else math.inf
    factor = min(max(factor, 1.0 / how.scale_factor), how.scale_factor)
    return min(max(step * factor, how.step_min), how.step_max)
