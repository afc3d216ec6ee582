"""The study's three pairs of BBOB functions: rotated Rastrigin (f15) and Schaffer's F7 (f17).

The definitions are those of Hansen, Finck, Ros and Auger, and the instances are those of COCO.
"""

import math
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.functions import CompiledFunction
from moaac.instances.definition import Definition, Formula
from moaac.jit import kernel

_RASTRIGIN, _SCHAFFER = 15, 17
_MODULUS = 2**31 - 1
_STRIDE = 12  # per objective: the function's number, f_opt, x_opt, then two 2 x 2 matrices
_SINE_SERIES = tuple(
    (-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(10, -1, -1)
)


@kernel
def _sin_pi(t: float) -> float:
    """sin(πt) to rounding error. Sines are most of these functions' cost, and this one has no branch."""
    whole = np.rint(t)
    rest, total = t - whole, 0.0
    for coefficient in _SINE_SERIES:
        total = total * (rest * rest) + coefficient
    return total * rest * (1.0 - 2.0 * abs(whole - 2.0 * np.rint(0.5 * whole)))


@kernel
def _oscillation(v: float) -> float:
    """The logarithm of |T_osz(v)|, which spares T_asy a logarithm of its own."""
    h = math.log(abs(v) + 1e-300)
    fast, slow = (10.0 / math.pi, 7.9 / math.pi) if v > 0.0 else (5.5 / math.pi, 3.1 / math.pi)
    return h + 0.049 * (_sin_pi(fast * h) + _sin_pi(slow * h))


def _evaluate(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    """With two variables, T_asy leaves the first as it is."""
    for i in range(count):
        x1, x2 = X[2 * i], X[2 * i + 1]
        for k in range(2):
            at = k * _STRIDE
            d1, d2 = x1 - data[at + 2], x2 - data[at + 3]
            v1, v2 = data[at + 4] * d1 + data[at + 5] * d2, data[at + 6] * d1 + data[at + 7] * d2
            if data[at] == _RASTRIGIN:
                h1, h2 = _oscillation(v1), _oscillation(v2)
                if v2 > 0.0:
                    h2 *= 1.0 + 0.2 * math.exp(0.5 * h2)
                v1, v2 = math.copysign(math.exp(h1), v1), math.copysign(math.exp(h2), v2)
            elif v2 > 0.0:
                v2 **= 1.0 + 0.5 * math.sqrt(v2)
            z1, z2 = data[at + 8] * v1 + data[at + 9] * v2, data[at + 10] * v1 + data[at + 11] * v2
            square = z1 * z1 + z2 * z2
            if data[at] == _RASTRIGIN:
                value = 20.0 * (_sin_pi(z1) ** 2 + _sin_pi(z2) ** 2) + square  # 1 - cos 2a = 2 sin² a
            else:
                value = math.sqrt(square) * (1.0 + _sin_pi(50.0 / math.pi * square**0.1) ** 2) ** 2
                value += 10.0 * (max(0.0, abs(x1) - 5.0) ** 2 + max(0.0, abs(x2) - 5.0) ** 2)
            F[2 * i + k] = value + data[at + 1]
    return 0


def _uniform(count: int, seed: int) -> Floats:
    """COCO's generator: Park and Miller's, shuffled through a table of 32."""
    states = (seed * pow(16807, step, _MODULUS) % _MODULUS for step in range(9, 41 + count))
    table = list(islice(states, 32))[::-1]
    drawn = [table[0]]
    for state in states:
        slot = drawn[-1] // 67108865
        drawn.append(table[slot])
        table[slot] = state
    return np.array(drawn[1:]) / _MODULUS


def _normal(count: int, seed: int) -> Floats:
    u = _uniform(2 * count, seed)
    return np.sqrt(-2 * np.log(u[:count])) * np.cos(2 * np.pi * u[count:])


def _rotation(seed: int) -> Floats:
    first, second = _normal(4, seed).reshape(2, 2)
    first = first / math.hypot(*first)
    second = second - (first @ second) * first
    return np.column_stack([first, second / math.hypot(*second)])


@cache
def _constants(number: int, instance: int) -> Floats:
    seed = number + 10_000 * instance
    x_opt = 8 * np.floor(1e4 * _uniform(2, seed)) / 1e4 - 4
    f_opt = math.floor(1e4 * _normal(1, seed)[0] / _normal(1, seed + 1)[0] + 0.5) / 100
    inner = _rotation(seed + 1_000_000)
    outer = np.diag([1.0, math.sqrt(10.0)]) @ _rotation(seed)
    if number == _RASTRIGIN:
        outer = inner @ outer
    return np.concatenate([[number, f_opt], x_opt, inner.ravel(), outer.ravel()])


def _formula(first: int, second: int, n_var: int, n_obj: int) -> Formula:
    # The study pairs the BBOB instances 3 and 4, where COCO's bbob-biobj pairs 2 and 4.
    data = np.concatenate([_constants(first, 3), _constants(second, 4)])
    return Formula(CompiledFunction(_evaluate, data), [-5, -5], [5, 5])


DEFINITIONS = (
    Definition("BiObjBBOB1", "BBOB", partial(_formula, _RASTRIGIN, _RASTRIGIN)),
    Definition("BiObjBBOB2", "BBOB", partial(_formula, _RASTRIGIN, _SCHAFFER)),
    Definition("BiObjBBOB3", "BBOB", partial(_formula, _SCHAFFER, _SCHAFFER)),
)
