"""What the optimisers that walk through the box share: their surroundings, and geometry of vectors."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from moaac.arrays import Floats
from moaac.jit import bare, inlined
from moaac.targets.counter import Counter, remaining
from moaac.targets.gradients import Probes, jacobian, new_probes

if TYPE_CHECKING:
    from moaac.problem import Problem

NONE = np.int64(-1)  # no row
_MOST_NUMBERS = 2**28  # 2 GiB for the stored points of one run
_NUMBERS_BESIDE_X = 24  # a point's values, links and place in a queue


class Landscape(NamedTuple):
    """A two-objective problem, as kernels evaluate and differentiate it."""

    counter: Counter
    lower: Floats
    upper: Floats
    difference_step: float
    probes: Probes


def landscape_of(problem: Problem, counter: Counter, difference_step: float) -> Landscape:
    return Landscape(counter, problem.lower, problem.upper, difference_step, new_probes(problem.n_var, 2))


def most_points(land: Landscape) -> int:
    """How many points a run may store: one per evaluation, unless they would take too much memory."""
    return min(remaining(land.counter), _MOST_NUMBERS // (land.lower.size + _NUMBERS_BESIDE_X))


@inlined
def differentiate(land: Landscape, x: Floats, f: Floats, J: Floats) -> None:
    """Write the Jacobian at x into J (2, n_var). It is 0 once the budget is spent."""
    jacobian(land.counter, x, f, land.lower, land.upper, land.difference_step, True, land.probes, J)


@bare
def keep_inside(land: Landscape, x: Floats, direction: Floats) -> None:
    """Zero the components of `direction` that would leave the box at a bound that x lies on."""
    for j in range(x.size):
        if x[j] <= land.lower[j] if direction[j] < 0.0 else x[j] >= land.upper[j]:
            direction[j] = 0.0


@bare
def clipped_step(land: Landscape, x: Floats, factor: float, direction: Floats, into: Floats) -> None:
    for j in range(x.size):
        into[j] = min(max(x[j] + factor * direction[j], land.lower[j]), land.upper[j])


@bare
def blend(a: Floats, b: Floats, share: float, into: Floats) -> None:
    """Write the point `share` of the way from a to b. Rounding never takes it past either."""
    for j in range(a.size):
        into[j] = min(max(a[j] + share * (b[j] - a[j]), min(a[j], b[j])), max(a[j], b[j]))


@bare
def copy(source: Floats, into: Floats) -> None:
    for j in range(source.size):
        into[j] = source[j]


@bare
def dot(u: Floats, v: Floats) -> float:
    total = 0.0
    for j in range(u.size):
        total += u[j] * v[j]
    return total


@bare
def norm(v: Floats) -> float:
    return math.sqrt(dot(v, v))


@bare
def distance(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(a.size):
        total += (a[j] - b[j]) ** 2
    return math.sqrt(total)


@bare
def turn_cosine(a: Floats, b: Floats, c: Floats) -> float:
    """The cosine of the turn at b on the way from a to c: 1 straight on, -1 back or without a move."""
    along = before = after = 0.0
    for j in range(a.size):
        u, v = b[j] - a[j], c[j] - b[j]
        along, before, after = along + u * v, before + u * u, after + v * v
    scale = math.sqrt(before * after)
    return min(max(along / scale, -1.0), 1.0) if scale > 0.0 else -1.0


@bare
def dominates(f: Floats, g: Floats) -> bool:
    return (f[0] <= g[0]) & (f[1] <= g[1]) & ((f[0] < g[0]) | (f[1] < g[1]))
