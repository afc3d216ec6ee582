"""The DTLZ problems of Deb, Thiele, Laumanns and Zitzler: any number of objectives and variables.

The first n_obj - 1 variables set the position along the front, and the rest the distance g from it.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.functions import CompiledFunction
from moaac.instances.definition import (
    ANY_N_OBJ,
    ANY_N_VAR,
    Definition,
    Formula,
    curve,
    simplex,
    sphere,
    sphere_volume,
)


def _evaluate(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    number = data[0]
    for i in range(count):
        x, f, last = i * n_var, i * n_obj, (i + 1) * n_obj - 1
        g = 0.0
        for j in range(x + n_obj - 1, x + n_var):
            offset = X[j] - 0.5
            if number == 1 or number == 3:
                g += 100.0 * (1.0 + offset * offset - math.cos(20.0 * math.pi * offset))
            elif number == 6:
                g += X[j] ** 0.1
            elif number == 7:
                g += 9.0 * X[j] / (n_var - n_obj + 1)
            else:
                g += offset * offset
        if number == 7:
            F[last] = n_obj * (2.0 + g)
            for j in range(n_obj - 1):
                F[f + j] = X[x + j]
                F[last] -= X[x + j] * (1.0 + math.sin(3.0 * math.pi * X[x + j]))
            continue
        rest = 0.5 * (1.0 + g) if number == 1 else 1.0 + g
        for j in range(n_obj - 1):
            position = X[x + j]
            if number == 1:
                F[last - j] = rest * (1.0 - position)
                rest *= position
                continue
            if number == 4:
                position = position**100
            elif number >= 5 and j > 0:
                position = (1.0 + 2.0 * g * position) / (2.0 * (1.0 + g))
            angle = 0.5 * math.pi * position
            F[last - j] = rest * math.sin(angle)
            rest *= math.cos(angle)
        F[f] = rest
    return 0


def _plane(n_obj: int, count: int) -> Floats:
    return 0.5 * simplex(count, n_obj)


def _plane_volume(reference: Floats) -> float:
    return float(np.prod(reference) - 0.5 ** len(reference) / math.factorial(len(reference)))


def _arc(count: int) -> Floats:
    """The front of DTLZ5 and DTLZ6 with three objectives."""
    return sphere(count, 2)[:, [0, 0, 1]] * [math.sqrt(0.5), math.sqrt(0.5), 1.0]


def _share(position: Floats) -> Floats:
    """What one position variable of DTLZ7 adds to the last objective."""
    return -position * (1 + np.sin(3 * np.pi * position))


def _patches(n_obj: int, count: int) -> Floats:
    """The front of DTLZ7, where each position is efficient on its own."""
    efficient = curve(count, _share)[:, 0]
    shuffle = np.random.RandomState(0).permutation  # a Latin hypercube between the two extremes
    positions = np.column_stack(
        [np.r_[efficient[0], shuffle(efficient[1:-1]), efficient[-1]] for _ in range(n_obj - 1)]
    )
    return np.column_stack([positions, 2 * n_obj + _share(positions).sum(axis=1)])


def _patches_volume(reference: Floats) -> float:
    """Above each point of the other objectives, the best last objective is a sum of running minima."""
    n_obj = len(reference)
    mean_share = np.minimum.accumulate(_share(np.linspace(0.0, reference[0], 100_001))).mean()
    return float(reference[0] ** (n_obj - 1) * (reference[-1] - 2 * n_obj - (n_obj - 1) * mean_share))


def _formula(number: int, n_var: int, n_obj: int) -> Formula:
    function = CompiledFunction(_evaluate, np.array([float(number)]))
    formula = partial(Formula, function, np.zeros(n_var), np.ones(n_var))
    if number == 1:
        return formula(partial(_plane, n_obj), _plane_volume)
    if number == 7:
        return formula(partial(_patches, n_obj), _patches_volume)
    if number <= 4 or n_obj == 2:
        return formula(partial(sphere, n_obj=n_obj), sphere_volume, same_as="DTLZ2" if number == 5 else None)
    # With more than three objectives, points off the arc are efficient too, and the front is unknown.
    return formula(_arc if n_obj == 3 else None)


DEFINITIONS = tuple(
    Definition(f"DTLZ{number}", "DTLZ", partial(_formula, number), ANY_N_VAR, ANY_N_OBJ)
    for number in range(1, 8)
)
