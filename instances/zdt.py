"""The ZDT problems of Zitzler, Deb and Thiele: two objectives, any number of variables."""

import math
from functools import partial
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.functions import CompiledFunction
from moaac.instances.definition import ANY_N_VAR, Definition, Formula, curve

_ZDT6_LEAST_F1 = 0.2807753188153697


def _evaluate(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    number = data[0]
    for i in range(count):
        first = i * n_var
        f1, total = X[first], 0.0
        if number == 4:
            for j in range(first + 1, first + n_var):
                total += X[j] * X[j] - 10.0 * math.cos(4.0 * math.pi * X[j])
            g = 1.0 + 10.0 * (n_var - 1) + total
        else:
            for j in range(first + 1, first + n_var):
                total += X[j]
            mean = total / (n_var - 1)
            g = 1.0 + 9.0 * (math.sqrt(math.sqrt(mean)) if number == 6 else mean)
        if number == 6:
            f1 = 1.0 - math.exp(-4.0 * f1) * math.sin(6.0 * math.pi * f1) ** 6
        ratio = f1 / g
        h = 1.0 - (ratio * ratio if number == 2 or number == 6 else math.sqrt(ratio))
        if number == 3:
            h -= ratio * math.sin(10.0 * math.pi * f1)
        F[2 * i], F[2 * i + 1] = f1, g * h
    return 0


def front(number: int, count: int) -> Floats:
    if number in (2, 6):
        return curve(count, lambda f1: 1 - f1**2, start=_ZDT6_LEAST_F1 if number == 6 else 0.0)
    if number == 3:
        return curve(count, lambda f1: 1 - np.sqrt(f1) - f1 * np.sin(10 * np.pi * f1))
    return curve(count, lambda f1: 1 - np.sqrt(f1))


def _formula(number: int, others: tuple[float, float], n_var: int, n_obj: int) -> Formula:
    lower, upper = np.full(n_var, others[0]), np.full(n_var, others[1])
    lower[0], upper[0] = 0.0, 1.0
    function = CompiledFunction(_evaluate, np.array([float(number)]))
    return Formula(function, lower, upper, partial(front, number))


def _define(name: str, number: int, others: tuple[float, float] = (0.0, 1.0)) -> Definition:
    """`others` bounds every variable but the first."""
    return Definition(name, "ZDT", partial(_formula, number, others), ANY_N_VAR)


DEFINITIONS = (
    _define("ZDT1", 1),
    _define("ZDT2", 2),
    _define("ZDT3", 3),
    _define("ZDT4", 4, others=(-5.0, 5.0)),
    _define("ZDT4-smoof", 4),
    _define("ZDT6", 6),
)
