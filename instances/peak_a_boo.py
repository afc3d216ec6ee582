"""The Peak-A-Boo! problems of Schäpermeier, Kerschke, Grimme and Trautmann: two multiple-peak functions."""

import math
import re
from functools import lru_cache, partial
from typing import Any

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.errors import InputError
from moaac.functions import CompiledFunction
from moaac.indicators import hypervolume, non_dominated, thin
from moaac.instances.definition import Definition, Formula
from moaac.instances.peaks import Peaks, generate

MEMBERS = tuple(
    f"Peak-A-Boo-{topology}-p{optima}-s{seed}{size}"
    for size, seed in (("", 1), ("-n5", 2))
    for topology in ("random", "funnel")
    for optima in (2, 8, 32)
)

_NAME = re.compile(r"peak-a-boo-(random|funnel)-p(\d{1,9})-s(\d{1,9})", re.IGNORECASE)
_MOST_OPTIMA = 256
_N_VAR = range(2, 21)
_SECOND_SEED = 1000  # added to the seed for the second objective
_REFERENCE = (1.0, 1.0)
_TOLERANCE = 1e-4  # of the front's hypervolume


def definition(name: str) -> Definition | None:
    """The problem that a name such as "Peak-A-Boo-funnel-p8-s1" stands for, if it has that form."""
    if not (parts := _NAME.fullmatch(name)):
        return None
    topology, optima, seed = parts[1].lower(), int(parts[2]), int(parts[3])
    if not 1 <= optima <= _MOST_OPTIMA:
        raise InputError(f"A Peak-A-Boo problem has from 1 to {_MOST_OPTIMA} peaks, not {optima}.")
    formula = partial(_formula, optima, topology == "funnel", seed)
    return Definition(f"Peak-A-Boo-{topology}-p{optima}-s{seed}", "Peak-A-Boo", formula, _N_VAR)


def _evaluate(X: Any, F: Any, count: int, n_var: int, n_obj: int, data: Any) -> int:
    """For each objective, `data` holds the number of peaks, then the fields of each, highest first."""
    start, stride = 0, 3 + n_var + n_var * n_var
    for objective in range(2):
        stop = start + 1 + int(data[start]) * stride
        for i in range(count):
            best = 0.0
            for peak in range(start + 1, stop, stride):
                height, shape, radius, centre = data[peak], data[peak + 1], data[peak + 2], peak + 3
                if height <= best:
                    break
                square = 0.0
                for j in range(n_var):
                    row = 0.0
                    for k in range(n_var):
                        row += data[centre + (j + 1) * n_var + k] * (X[i * n_var + k] - data[centre + k])
                    square += row * (X[i * n_var + j] - data[centre + j])
                # Shapes are at least 1.5, which rules out most far peaks without a power.
                distance = math.sqrt(max(square, 0.0))
                if distance < 1.0 or best * (radius + distance * math.sqrt(distance)) < height * radius:
                    best = max(best, height / (1.0 + distance**shape / radius))
            F[2 * i + objective] = 1.0 - best
        start = stop
    return 0


@lru_cache(maxsize=64)
def _formula(optima: int, funnel: bool, seed: int, n_var: int, n_obj: int) -> Formula:
    first, second = (generate(optima, n_var, funnel, each) for each in (seed, seed + _SECOND_SEED))
    function = CompiledFunction(_evaluate, np.concatenate([_packed(first), _packed(second)]))
    front = partial(_sample, _front(first, second))
    return Formula(function, np.full(n_var, -0.2), np.full(n_var, 1.2), front, reference=np.array(_REFERENCE))


def _packed(peaks: Peaks) -> Floats:
    count = len(peaks.height)
    rows = np.hstack([field.reshape(count, -1) for field in peaks.take(np.argsort(-peaks.height))])
    return np.r_[count, rows.ravel()]


def _sample(front: Floats, count: int) -> Floats:
    return front[thin(front, count)]


def _front(first: Peaks, second: Peaks) -> Floats:
    """The Pareto front, by halving the pieces of curve that could still hold a part of it.

    Each pair of peaks, one per objective, has an efficient curve between its centres. Along it the first
    objective rises and the second falls, so a piece's ends bound it from below.
    """
    pairs = np.indices((len(first.height), len(second.height))).reshape(2, -1).T
    starts, width = np.zeros(len(pairs)), 1.0
    left, right = (_on_curves(first, second, pairs, starts + t) for t in (0.0, 1.0))
    front = np.vstack([left, right])
    while True:
        front = np.unique(front[non_dominated(front)], axis=0)
        bounds = np.column_stack([left[:, 0], right[:, 1]])
        volume = hypervolume(front, _REFERENCE)
        if hypervolume(np.vstack([front, bounds]), _REFERENCE) - volume <= _TOLERANCE * volume:
            return front
        rival = np.searchsorted(front[:, 0], bounds[:, 0], side="right") - 1
        promising = bounds[:, 1] < front[rival, 1]
        pairs, starts, left, right = (each[promising] for each in (pairs, starts, left, right))
        width /= 2
        middle = _on_curves(first, second, pairs, starts + width)
        pairs, starts = np.vstack([pairs, pairs]), np.r_[starts, starts + width]
        left, right, front = np.vstack([left, middle]), np.vstack([middle, right]), np.vstack([front, middle])


def _on_curves(first: Peaks, second: Peaks, pairs: Ints, t: Floats) -> Floats:
    """The objective values, by their own two peaks alone, at the fraction `t` of each pair's curve."""
    a, b = first.take(pairs[:, 0]), second.take(pairs[:, 1])
    pull = t[:, None, None] * b.metric
    step = np.linalg.solve((1 - t[:, None, None]) * a.metric + pull, pull @ (b.centre - a.centre)[..., None])
    X = a.centre + step[..., 0]
    return 1 - np.column_stack([a.level(a.fall(X)), b.level(b.fall(X))])
