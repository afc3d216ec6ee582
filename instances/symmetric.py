"""Problems with many copies of one Pareto set.

SYM-PART is by Rudolph, Naujoks and Preuss, and Omni-test by Deb and Tiwari.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.functions import CompiledFunction
from moaac.instances.definition import ANY_N_VAR, Definition, Formula, curve


def _sym_part(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    """Nine tiles, 10 apart, each with a Pareto set of length 2 (a = 1, b = 10, c = 8)."""
    cosine, sine = data[0], data[1]
    for i in range(count):
        x1, x2 = cosine * X[2 * i] - sine * X[2 * i + 1], sine * X[2 * i] + cosine * X[2 * i + 1]
        p1 = x1 - math.copysign(10.0, x1) if abs(x1) > 5.0 else x1
        p2 = x2 - math.copysign(10.0, x2) if abs(x2) > 5.0 else x2
        F[2 * i], F[2 * i + 1] = (p1 + 1.0) ** 2 + p2 * p2, (p1 - 1.0) ** 2 + p2 * p2
    return 0


def _omni_test(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    for i in range(count):
        f1 = f2 = 0.0
        for j in range(i * n_var, (i + 1) * n_var):
            angle = math.pi * X[j]
            f1 += math.sin(angle)
            f2 += math.cos(angle)
        F[2 * i], F[2 * i + 1] = f1, f2
    return 0


def _sym_part_front(count: int) -> Floats:
    return curve(count, lambda f1: (2 - np.sqrt(f1)) ** 2, 0.0, 4.0)


def _omni_test_front(n_var: int, count: int) -> Floats:
    return n_var * curve(count, lambda f1: -np.sqrt(1 - f1**2), -1.0, 0.0)


def _sym_part_formula(angle: float, n_var: int, n_obj: int) -> Formula:
    function = CompiledFunction(_sym_part, np.array([math.cos(angle), math.sin(angle)]))
    return Formula(function, [-20, -20], [20, 20], _sym_part_front)


def _omni_test_formula(n_var: int, n_obj: int) -> Formula:
    function = CompiledFunction(_omni_test, np.zeros(1))
    return Formula(function, np.zeros(n_var), np.full(n_var, 6.0), partial(_omni_test_front, n_var))


DEFINITIONS = (
    Definition("SYM-PART-simple", "SYM-PART", partial(_sym_part_formula, 0.0)),
    Definition("SYM-PART-rotated", "SYM-PART", partial(_sym_part_formula, math.pi / 4)),
    Definition("Omni-test", "Omni-test", _omni_test_formula, ANY_N_VAR),
)
