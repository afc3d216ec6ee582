"""Wessing's Multiple Peaks Model 2: f(x) = 1 - the highest of height / (1 + distance^shape / radius).

The draws keep the order of his generator, so that a seed gives the published function.
"""

import math
import random
from itertools import combinations
from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints


class Peaks(NamedTuple):
    """One row per peak. The squared distance from a centre c is (x - c)ᵀ metric (x - c)."""

    height: Floats
    shape: Floats
    radius: Floats
    centre: Floats
    metric: Floats

    def take(self, rows: Ints) -> Peaks:
        return Peaks(*(field[rows] for field in self))

    def join(self, others: Peaks) -> Peaks:
        return Peaks(*(np.concatenate(pair) for pair in zip(self, others, strict=True)))

    def fall(self, X: Floats) -> Floats:
        """distance^shape of each peak at its own row of `X`. Leading axes broadcast."""
        offsets = X - self.centre
        squares = np.einsum("...i,...ij,...j->...", offsets, self.metric, offsets)
        return np.maximum(squares, 0.0) ** (self.shape / 2)

    def level(self, fall: Floats) -> Floats:
        return self.height / (1 + fall / self.radius)


def generate(optima: int, n_var: int, funnel: bool, seed: int) -> Peaks:
    """A function with so many local optima. It can hold more peaks, whose centres others cover."""
    draws = _Draws(n_var, funnel, seed)
    peaks = draws.summit
    for _ in range(optima - 1):
        peaks = peaks.join(draws.peak())
    falls = np.array([peaks.fall(centre) for centre in peaks.centre])  # [at this centre, of this peak]

    found = _count_optima(peaks, falls, funnel)
    while found < 0.8 * optima and draws.narrowing > 0.01:
        found = _count_optima(peaks, falls, funnel)  # the test above lags one step, as in the original
        if found < optima:
            peaks = peaks._replace(radius=0.95 * peaks.radius)
        draws.narrowing *= 0.95

    for wanted in range(_count_optima(peaks, falls, funnel) + 1, optima + 1):
        draws.scalars.random()  # the original spends a draw here
        while True:
            new = draws.peak()
            more = peaks.join(new)
            more_falls = np.vstack([np.column_stack([falls, new.fall(peaks.centre)]), more.fall(new.centre)])
            if _count_optima(more, more_falls, funnel) == wanted:
                break
        peaks, falls = more, more_falls
    return _arranged(peaks, funnel)


def _arranged(peaks: Peaks, funnel: bool) -> Peaks:
    """In a funnel, heights fall with the distance from the first peak."""
    if not funnel:
        return peaks
    height = np.empty_like(peaks.height)
    height[np.argsort(np.linalg.norm(peaks.centre - peaks.centre[0], axis=1))] = np.sort(peaks.height)[::-1]
    return peaks._replace(height=height)


def _count_optima(peaks: Peaks, falls: Floats, funnel: bool) -> int:
    levels = _arranged(peaks, funnel).level(falls)
    return int((levels.diagonal() == levels.max(axis=1)).sum())


class _Draws:
    """The generator's two random streams, and the peaks that it draws from them."""

    def __init__(self, n_var: int, funnel: bool, seed: int) -> None:
        self.n_var, self.funnel = n_var, funnel
        self.scalars, self.vectors = random.Random(seed), np.random.RandomState(seed)
        self.narrowing = 1.0
        self.summit = self._around(self.vectors.rand(n_var), 1.0)

    def peak(self) -> Peaks:
        if self.funnel:
            centre = self.summit.centre[0] + math.sqrt(self.n_var) / 6 * self.vectors.randn(self.n_var)
            centre = 1 - np.abs(1 - centre % 2)  # reflected into [0, 1]
        else:
            centre = self.vectors.rand(self.n_var)
        return self._around(centre, self.scalars.uniform(0.5, 0.99))

    def _around(self, centre: Floats, height: float) -> Peaks:
        shape = self.scalars.uniform(1.5, 2.5)
        radius = self.narrowing * math.sqrt(self.n_var) * self.scalars.uniform(0.25, 0.5)
        axes = np.eye(self.n_var)  # the rotation, transposed
        for j, k in combinations(range(self.n_var), 2):
            angle = self.scalars.uniform(-math.pi / 4, math.pi / 4)
            cosine, sine = math.cos(angle), math.sin(angle)
            axes[j], axes[k] = cosine * axes[j] - sine * axes[k], sine * axes[j] + cosine * axes[k]
        variances = 0.0025 + 0.05 * self.vectors.rand(self.n_var)
        metric = np.einsum("ik,k,jk->ij", axes, 1 / variances, axes)
        return Peaks(*(np.array([field]) for field in (height, shape, radius, centre, metric)))
