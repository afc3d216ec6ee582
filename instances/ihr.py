"""The IHR problems of Igel, Hansen and Roth: ZDT problems rotated, with the Pareto set inside the box."""

import math
from functools import lru_cache, partial
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.functions import CompiledFunction
from moaac.instances.definition import Definition, Formula, curve
from moaac.instances.zdt import front as zdt_front

_N_VAR = range(2, 1001)  # the rotation is a full matrix


@lru_cache(maxsize=16)
def rotation(number: int, n_var: int) -> Floats:
    """A uniformly drawn orthogonal matrix, from the generator whose stream NumPy never changes."""
    Q, R = np.linalg.qr(np.random.RandomState(number).standard_normal((n_var, n_var)))
    return Q * np.sign(np.diag(R))


def _evaluate(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    """`data` holds the problem's number, the largest |y1| on the front, and the rotation by rows."""
    number, y_max = data[0], data[1]
    for i in range(count):
        y1 = total = 0.0
        for row in range(n_var):
            y = 0.0
            for j in range(n_var):
                y += data[2 + row * n_var + j] * X[i * n_var + j]
            if row == 0:
                y1 = y
            elif number == 4:
                total += y * y + 10.0 - 10.0 * math.cos(4.0 * math.pi * y)
            else:
                total += y * y / (abs(y) + 0.1) / (n_var - 1)
        f1, g = abs(y1), 1.0 + (total if number == 4 else 9.0 * total)
        if number == 6:
            f1 = 1.0 - math.exp(-4.0 * f1) * math.sin(6.0 * math.pi * y1) ** 6
            g = 1.0 + 9.0 * math.sqrt(math.sqrt(total))
        if abs(y1) > y_max:
            shape = abs(y1) + 1.0
        elif number == 2 or number == 6:
            shape = 1.0 - (f1 / g) ** 2
        else:
            ratio = 1.0 / (1.0 + math.exp(-y1 / math.sqrt(n_var))) / g
            shape = 1.0 - math.sqrt(ratio) - (ratio * math.sin(10.0 * math.pi * y1) if number == 3 else 0.0)
        F[2 * i], F[2 * i + 1] = f1, g * shape
    return 0


def _front(number: int, n_var: int, y_max: float, count: int) -> Floats:
    def f2(y1: Floats) -> Floats:
        h = 1 / (1 + np.exp(-y1 / math.sqrt(n_var)))
        return 1 - y1**2 if number == 2 else 1 - np.sqrt(h) - (number == 3) * h * np.sin(10 * np.pi * y1)

    if number == 6:
        return zdt_front(6, count)
    return curve(count, lambda f1: np.minimum(f2(f1), f2(-f1)), stop=y_max)


def _formula(number: int, n_var: int, n_obj: int) -> Formula:
    matrix = rotation(number, n_var)
    y_max, upper = 1 / np.abs(matrix[0]).max(), np.full(n_var, 5.0 if number == 4 else 1.0)
    function = CompiledFunction(_evaluate, np.concatenate([[number, y_max], matrix.ravel()]))
    return Formula(function, -upper, upper, partial(_front, number, n_var, y_max))


DEFINITIONS = tuple(
    Definition(f"IHR{number}", "IHR", partial(_formula, number), _N_VAR, usual_n_var=10)
    for number in (1, 2, 3, 4, 6)
)
