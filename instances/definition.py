"""What each family of problems declares, and the geometry of fronts that several share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from moaac.arrays import Floats
from moaac.checks import MOST_OBJECTIVES, MOST_VARIABLES
from moaac.functions import CompiledFunction

ANY_N_VAR = range(2, MOST_VARIABLES + 1)
ANY_N_OBJ = range(2, MOST_OBJECTIVES + 1)
TWO = range(2, 3)


@dataclass(frozen=True)
class Formula:
    """A problem at one size."""

    function: CompiledFunction | Callable[[Floats], Floats]
    lower: ArrayLike
    upper: ArrayLike
    front: Callable[[int], Floats] | None = None  # about so many points of the front, its extremes included
    volume: Callable[[Floats], float] | None = None  # the front's exact hypervolume from a reference point
    reference: Floats | None = None  # a published one
    same_as: str | None = None  # another definition that gives the same function at this size
    optimum: float | None = None  # the least value of a single objective


@dataclass(frozen=True)
class Definition:
    """A problem at every size that it allows. Its plain name stands for the usual or least size."""

    name: str
    family: str
    formula: Callable[[int, int], Formula]  # of n_var and n_obj
    n_var: range = TWO
    n_obj: range = TWO
    usual_n_var: int | None = None


def curve(count: int, f2: Callable[[Floats], Floats], start: float = 0.0, stop: float = 1.0) -> Floats:
    """`count` points, evenly spaced in length, on the non-dominated parts of the graph of `f2`."""
    f1 = np.linspace(start, stop, 100_001)
    values = f2(f1)
    efficient = np.flatnonzero(values == np.minimum.accumulate(values))
    points = np.column_stack([f1[efficient], values[efficient]])
    steps = np.hypot(*(np.diff(points, axis=0) / np.ptp(points, axis=0)).T) * (np.diff(efficient) == 1)
    length = np.concatenate([[0.0], np.cumsum(steps)])
    return points[np.unique(np.searchsorted(length, np.linspace(0.0, length[-1], count)))]


def simplex(count: int, n_obj: int) -> Floats:
    """The finest even lattice of at most `count` non-negative points whose coordinates sum to 1."""
    parts = 1
    while math.comb(parts + n_obj, n_obj - 1) <= count:
        parts += 1
    bars = np.array(list(combinations(range(parts + n_obj - 1), n_obj - 1)))
    return (np.diff(bars, axis=1, prepend=-1, append=parts + n_obj - 1) - 1) / parts


def sphere(count: int, n_obj: int, radius: float = 1.0) -> Floats:
    """At most `count` points on the non-negative part of a sphere."""
    points = simplex(count, n_obj)
    return radius * points / np.linalg.norm(points, axis=1, keepdims=True)


def sphere_volume(reference: Floats, radius: float = 1.0) -> float:
    """The hypervolume of that part of the sphere."""
    n_obj = len(reference)
    return float(np.prod(reference) - (radius * math.sqrt(math.pi) / 2) ** n_obj / math.gamma(n_obj / 2 + 1))
