"""The multimodal problems (MMF) of Yue, Qu, Yu, Liang and Li, with the constants of the R package smoof."""

import math
from collections.abc import Callable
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
    sphere,
    sphere_volume,
)
from moaac.jit import kernel

# A problem's code is its number. These are the variants.
_1E, _1Z, _6_SMOOF, _14A, _15A = range(21, 26)
_DECAY = 2.0 * math.log10(2.0)
# The least value of each factor that multiplies a front, and where MMF15's radius takes it.
_MMF10_LEAST, _MMF11_LEAST, _MMF13_LEAST = 0.705687785312291, 1.0207804256336026, 1.325863150140529
_MMF15_LEAST, _MMF15_BEST = 2.0204613531692113, 0.246509


@kernel
def _envelope(t: float) -> float:
    """Makes each later Pareto set worse than the one before."""
    return math.exp(-_DECAY * ((t - 0.1) / 0.8) ** 2)


def _equivalent_sets(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    """MMF1 to MMF8. The Pareto sets are where y = 0."""
    code = data[0]
    for i in range(count):
        x1, x2 = X[2 * i], X[2 * i + 1]
        if code == 2 or code == 3:
            f1, root = x1, math.sqrt(x1)
            y = x2 - root
            if code == 2 and x2 > 1.0:
                y -= 1.0
            elif code == 3 and (x2 >= 1.0 or (x1 < 0.25 and x2 > 0.5)):
                y -= 0.5
            f2 = 1.0 - root + 2.0 * (4.0 * y * y - 2.0 * math.cos(20.0 * math.pi * y / math.sqrt(2.0)) + 2.0)
        elif code == 4:
            f1 = abs(x1)
            y = (x2 - 1.0 if x2 >= 1.0 else x2) - math.sin(math.pi * f1)
            f2 = 1.0 - x1 * x1 + 2.0 * y * y
        elif code == 8:
            f1 = math.sin(abs(x1))
            y = (x2 - 4.0 if x2 > 4.0 else x2) - f1 - abs(x1)
            f2 = math.sqrt(1.0 - f1 * f1) + 2.0 * y * y
        else:
            f1 = abs(x1 - 2.0)
            wave = math.sin((2.0 if code == _1Z and x1 >= 2.0 else 6.0) * math.pi * f1 + math.pi)
            if code == _1E and x1 >= 2.0:
                wave *= math.exp(x1)
            elif code == 5 and x2 > 1.0:
                x2 -= 2.0
            elif code == 6:
                x2 -= (x2 > 1.0 and wave > 0.0) or (0.0 < x2 <= 1.0 and wave < 0.0)
            elif code == _6_SMOOF:
                x2 -= x2 > 1.0
            elif code == 7:
                wave *= 0.3 * f1 * f1 * math.cos(24.0 * math.pi * f1 + 4.0 * math.pi) + 0.6 * f1
            f2 = 1.0 - math.sqrt(f1) + (1.0 if code == 7 else 2.0) * (x2 - wave) ** 2
        F[2 * i], F[2 * i + 1] = f1, f2
    return 0


def _layered_sets(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    """MMF9 to MMF13. Each minimum of g is a Pareto set, global or local."""
    code = data[0]
    for i in range(count):
        x1, t = X[i * n_var], X[i * n_var + 1]
        if code == 13:
            t += math.sqrt(X[i * n_var + 2])
        if code == 10:
            g = 2.0 - math.exp(-(((t - 0.2) / 0.004) ** 2)) - 0.8 * math.exp(-(((t - 0.6) / 0.4) ** 2))
        else:
            g = 2.0 - (1.0 if code == 9 else _envelope(t)) * math.sin(2.0 * math.pi * t) ** 6
        F[2 * i] = x1
        F[2 * i + 1] = g - x1 * x1 / g - x1 * math.sin(8.0 * math.pi * x1) if code == 12 else g / x1
    return 0


def _spheres(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    """MMF14 and MMF15. The last variable sets the radius."""
    code = data[0]
    for i in range(count):
        t = X[(i + 1) * n_var - 1]
        if code in (_14A, _15A):
            t += 0.25 - 0.5 * math.sin(math.pi * X[(i + 1) * n_var - 2])
        rest = 3.0 - (_envelope(t) if code in (15, _15A) else 1.0) * math.sin(2.0 * math.pi * t) ** 2
        for j in range(n_obj - 1):
            angle = 0.5 * math.pi * X[i * n_var + j]
            F[(i + 1) * n_obj - 1 - j] = rest * math.sin(angle)
            rest *= math.cos(angle)
        F[i * n_obj] = rest
    return 0


def _convex(count: int) -> Floats:
    return curve(count, lambda f1: 1 - np.sqrt(f1))


def _concave(count: int) -> Floats:
    return curve(count, lambda f1: 1 - f1**2)


def _hyperbola(g: float, count: int) -> Floats:
    return curve(count, lambda f1: g / f1, 0.1, 1.1)


def _pieces(count: int) -> Floats:
    return curve(count, lambda f1: _MMF11_LEAST - f1**2 / _MMF11_LEAST - f1 * np.sin(8 * np.pi * f1))


def _bulging_sphere(n_obj: int, count: int) -> Floats:
    """MMF15a when a position variable also shifts t: near the front's rim the best t is out of reach."""
    directions = sphere(count, n_obj)
    t = np.maximum(_MMF15_BEST, 0.25 - 0.5 * np.sin(2 * np.arctan2(directions[:, 1], directions[:, 0])))
    radius = 3 - np.exp(-_DECAY * ((t - 0.1) / 0.8) ** 2) * np.sin(2 * np.pi * t) ** 2
    return directions * radius[:, None]


def _fixed(
    name: str, code: int, box: list[tuple[float, float]], front: Callable[[int], Floats]
) -> Definition:
    def formula(n_var: int, n_obj: int) -> Formula:
        source = _layered_sets if 9 <= code <= 13 else _equivalent_sets
        lower, upper = zip(*box, strict=True)
        return Formula(CompiledFunction(source, np.array([float(code)])), lower, upper, front)

    return Definition(name, "MMF", formula, range(len(box), len(box) + 1))


def _scalable(name: str, code: int, radius: float) -> Definition:
    def formula(n_var: int, n_obj: int) -> Formula:
        bulges = code == _15A and n_var == n_obj
        return Formula(
            CompiledFunction(_spheres, np.array([float(code)])),
            np.zeros(n_var),
            np.ones(n_var),
            partial(_bulging_sphere, n_obj) if bulges else partial(sphere, n_obj=n_obj, radius=radius),
            partial(sphere_volume, radius=radius),
        )

    return Definition(name, "MMF", formula, ANY_N_VAR, ANY_N_OBJ)


DEFINITIONS = (
    _fixed("MMF1", 1, [(1, 3), (-1, 1)], _convex),
    _fixed("MMF1e", _1E, [(1, 3), (-(math.e**3), math.e**3)], _convex),
    _fixed("MMF1z", _1Z, [(1, 3), (-1, 1)], _convex),
    _fixed("MMF2", 2, [(0, 1), (0, 2)], _convex),
    _fixed("MMF3", 3, [(0, 1), (0, 1.5)], _convex),
    _fixed("MMF4", 4, [(-1, 1), (0, 2)], _concave),
    _fixed("MMF5", 5, [(1, 3), (-1, 3)], _convex),
    _fixed("MMF6", 6, [(1, 3), (-1, 2)], _convex),
    _fixed("MMF6-smoof", _6_SMOOF, [(1, 3), (-1, 2)], _convex),
    _fixed("MMF7", 7, [(1, 3), (-1, 1)], _convex),
    _fixed("MMF8", 8, [(-math.pi, math.pi), (0, 9)], partial(sphere, n_obj=2)),
    _fixed("MMF9", 9, [(0.1, 1.1)] * 2, partial(_hyperbola, 1.0)),
    _fixed("MMF10", 10, [(0.1, 1.1)] * 2, partial(_hyperbola, _MMF10_LEAST)),
    _fixed("MMF11", 11, [(0.1, 1.1)] * 2, partial(_hyperbola, _MMF11_LEAST)),
    _fixed("MMF12", 12, [(0, 1)] * 2, _pieces),
    _fixed("MMF13", 13, [(0.1, 1.1)] * 3, partial(_hyperbola, _MMF13_LEAST)),
    _scalable("MMF14", 14, 2.0),
    _scalable("MMF14a", _14A, 2.0),
    _scalable("MMF15", 15, _MMF15_LEAST),
    _scalable("MMF15a", _15A, _MMF15_LEAST),
)
