"""HIGA-MO's control of step sizes, and what it does with points that coincide."""

import math

import numpy as np

from moaac.arrays import Floats, Ints, Mask
from moaac.jit import kernel
from moaac.targets.higa_hypervolume import coincide
from moaac.targets.higa_steering import square_distance
from moaac.targets.sorting import argsort

_NEAREST_SHARE = 0.7  # of the distance to the nearest member of a front, which caps a step
_INFINITY_BITS = 0x7FF0000000000000


@kernel
def adopt_median(front: Ints, newcomer: Mask, steps: Floats) -> None:
    """In the order of the rows `front`, give each newcomer the median step that its front then has."""
    size, newcomers = front.size, 0
    for at in range(size):
        newcomers += newcomer[front[at]]
    if newcomers == 0 or size == 1:
        return
    values, line = np.empty(size), np.empty(size)
    for at in range(size):
        values[at] = steps[front[at]]
    order = argsort(values)
    for at in range(size):
        line[at] = values[order[at]]

    lower_middle, upper_middle = (size - 1) // 2, size // 2
    for at in range(size):
        if newcomer[front[at]]:
            # The line stays sorted: the values between the old step and the middle move out by one place.
            median, place = 0.5 * (line[lower_middle] + line[upper_middle]), 0
            for other in range(size):
                place += line[other] < values[at]
            middle = min(max(place, lower_middle), upper_middle)
            for other in range(place, middle):
                line[other] = line[other + 1]
            for other in range(place, middle, -1):
                line[other] = line[other - 1]
            steps[front[at]] = line[middle] = median


@kernel
def cap_steps(X: Floats, front: Ints, lone_cap: float, least: float, steps: Floats) -> None:
    """Keep the steps of the rows `front` short of their nearest fellow, and no shorter than `least`."""
    size, n_var = front.size, X.shape[1]
    columns, squares = np.empty((n_var, size)), np.empty(size)
    for at in range(size):
        for j in range(n_var):
            columns[j, at] = X[front[at], j]
    for at in range(size):
        for j in range(n_var):
            centre = columns[j, at]
            for other in range(size):
                squares[other] = (columns[j, other] - centre) ** 2 + (squares[other] if j else 0.0)
        nearest = _INFINITY_BITS  # the bits of squares sort as they do, and an integer minimum vectorises
        for other in range(size):
            bits = np.float64(squares[other]).view(np.int64)
            nearest = min(nearest, _INFINITY_BITS if other == at else bits)  # type: ignore[assignment]
        cap = _NEAREST_SHARE * math.sqrt(np.int64(nearest).view(np.float64)) if size > 1 else lone_cap
        steps[front[at]] = max(min(steps[front[at]], cap), least)


@kernel
def separate(
    X: Floats, F: Floats, front: Ints, stalled: Mask, movers: int, step: float, steps: Floats
) -> None:
    """Where two of the rows `front` coincide in F and one has stalled, move the later one and reset its step.

    It goes halfway to the nearest distinct member. Only the first `movers` rows may move.
    """
    for at in range(1, front.size):
        earlier, i = front[at - 1], front[at]
        if i < movers and (stalled[earlier] or stalled[i]) and coincide(F, earlier, i):
            nearest, least = i, np.inf
            for other in range(front.size):
                square = square_distance(X, i, X, front[other])
                if square < least and not coincide(F, i, front[other]):
                    nearest, least = front[other], square
            for j in range(X.shape[1]):
                X[i, j] = 0.5 * (X[i, j] + X[nearest, j])
            steps[i] = step
