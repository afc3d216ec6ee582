"""MOGSA's path: the points visited, how it moves on, and the slopes that it steers by.

A slope is an objective's negative gradient, scaled to length 1, or 0 where the objective is flat.
"""

import math
from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import bare
from moaac.targets.counter import evaluate_point, remaining
from moaac.targets.paths import (
    Landscape,
    clipped_step,
    copy,
    differentiate,
    distance,
    keep_inside,
    most_points,
    norm,
)
from moaac.targets.randomness import Random, fill_uniform

LENGTH, _LATEST, _HELD = range(3)  # entries of `Path.tally`; the last two are the rows of known slopes


class Path(NamedTuple):
    X: Floats
    F: Floats
    tally: Ints
    slopes: Floats  # (2, n_var), at the row last given to `find_slopes`
    held_slopes: Floats
    prec_norm: float
    slide: bool


def new_path(land: Landscape, prec_norm: float, slide: bool) -> Path:
    count, n_var = most_points(land), land.lower.size
    X, F, slopes = np.empty((count, n_var)), np.empty((count, 2)), np.empty((2, 2, n_var))
    return Path(X, F, np.array([0, -1, -1]), slopes[0], slopes[1], prec_norm, slide)


@bare
def can_go_on(land: Landscape, path: Path) -> bool:
    """Whether another point can be evaluated and stored."""
    return remaining(land.counter) > 0 and path.tally[LENGTH] < path.X.shape[0]


@bare
def last(path: Path) -> int:
    return path.tally[LENGTH] - 1


@bare
def visit(land: Landscape, path: Path) -> int:
    """Evaluate the point that has been written after the path's end, and return its row."""
    row = path.tally[LENGTH]
    evaluate_point(land.counter, path.X[row], path.F[row])
    path.tally[LENGTH] += 1
    return row


@bare
def start_anywhere(land: Landscape, rng: Random, path: Path) -> int:
    row = path.tally[LENGTH]
    fill_uniform(rng, path.X[row : row + 1], land.lower, land.upper)
    return visit(land, path)


@bare
def advance(land: Landscape, path: Path, row: int, factor: float, direction: Floats, least: float) -> bool:
    """Visit the point `factor * direction` from a row, or the first bound on the way there.

    False, and no visit, if that is no farther than `least` or the run is over.
    """
    if not can_go_on(land, path):
        return False
    x, moved = path.X[row], path.X[path.tally[LENGTH]]
    blocked, wall = -1, 0.0
    for j in range(x.size):
        bound = land.lower[j] if direction[j] < 0.0 else land.upper[j]
        if abs(bound - x[j]) < factor * abs(direction[j]):
            factor, blocked, wall = (bound - x[j]) / direction[j], j, bound
    clipped_step(land, x, factor, direction, moved)
    if blocked >= 0:
        moved[blocked] = wall  # exactly, so that the next step sees the bound
    if distance(x, moved) <= least:
        return False
    visit(land, path)
    return True


@bare
def find_slopes(land: Landscape, path: Path, row: int) -> None:
    """Put the slopes at a row into `path.slopes`. The latest and the held ones cost no evaluation."""
    if row == path.tally[_LATEST]:
        return
    path.tally[_LATEST] = row
    if row == path.tally[_HELD]:
        for k in range(2):
            copy(path.held_slopes[k], path.slopes[k])
        return
    differentiate(land, path.X[row], path.F[row], path.slopes)
    for k in range(2):
        slope = path.slopes[k]
        for j in range(slope.size):
            slope[j] = -slope[j] if abs(slope[j]) >= path.prec_norm else 0.0
        if path.slide:
            keep_inside(land, path.X[row], slope)
        length = norm(slope)
        for j in range(slope.size):
            slope[j] = slope[j] / length if 0.0 < length < math.inf else 0.0


@bare
def hold_slopes(path: Path) -> None:
    """Keep the latest slopes for when the path returns to their row."""
    path.tally[_HELD] = path.tally[_LATEST]
    for k in range(2):
        copy(path.slopes[k], path.held_slopes[k])


@bare
def is_flat(slopes: Floats) -> bool:
    return norm(slopes[0]) == 0.0 or norm(slopes[1]) == 0.0
