"""A Gaussian process over configurations: Matérn 5/2, with one lengthscale per parameter."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.blas import strmm
from scipy.linalg.lapack import dlauum, dpotrf, dpotrs, dtrtri

from moaac.arrays import Floats, Ints
from moaac.search.settings import SETTINGS
from moaac.space import Space

_MEAN_VARIANCE = 4.0  # the prior of the constant mean, for values of unit spread
_JITTER = 1e-6
# Priors and bounds of the logarithms of amplitude, nugget and noise.
_CENTRES, _WIDTHS = np.array([0.5, -4.0, -2.0]), np.array([1.5, 2.0, 3.0])
_BOUNDS = [(-5.0, 6.0), (-12.0, 1.0), (-11.0, 2.0)]


class Embedding:
    """Rows as points in which any two choices of a categorical parameter are 1 apart.

    An inactive number sits at its default; its parent's value already tells the points apart.
    """

    def __init__(self, space: Space) -> None:
        free = space.sizes > 1
        self._numeric = np.flatnonzero(free & ~space.categorical)
        self._defaults = space.positions(np.full((1, len(space)), np.nan))[0, self._numeric]
        categorical = np.flatnonzero(free & space.categorical)
        sizes = space.sizes[categorical].astype(np.int64)
        widths = np.where(sizes == 2, 1, sizes)
        self._columns = np.repeat(categorical, widths)
        self._choices = np.arange(widths.sum()) - np.repeat(np.cumsum(widths) - widths, widths)
        self._heights = np.repeat(np.where(sizes == 2, 1.0, math.sqrt(0.5)), widths)
        self._even = 1.0 / np.repeat(sizes, widths)
        self.n_parameters = int(free.sum())
        self.owners: Ints = np.concatenate(
            [np.arange(len(self._numeric)), len(self._numeric) + np.repeat(np.arange(len(sizes)), widths)]
        )

    def __call__(self, rows: Floats) -> Floats:
        numbers, codes = rows[:, self._numeric], rows[:, self._columns]
        numbers = np.where(np.isnan(numbers), self._defaults, numbers)
        choices = np.where(np.isnan(codes), self._even, codes == self._choices) * self._heights
        return np.concatenate([numbers - 0.5, choices], axis=1)


@dataclass(frozen=True)
class Kernel:
    """Hyper-parameters as logarithms: a lengthscale per parameter, then amplitude, nugget and noise.

    The nugget is what is peculiar to one configuration; the noise is that of one trial.
    """

    logs: Floats
    owners: Ints

    @classmethod
    def prior(cls, embedding: Embedding) -> "Kernel":
        # Lengthscales grow with the root of the dimension, so that typical points stay correlated.
        typical = math.log(SETTINGS.lengthscale * math.sqrt(max(embedding.n_parameters, 1)))
        return cls(np.concatenate([np.full(embedding.n_parameters, typical), _CENTRES]), embedding.owners)

    @property
    def amplitude(self) -> float:
        return math.exp(self.logs[-3])

    @property
    def nugget(self) -> float:
        return math.exp(self.logs[-2]) + _JITTER * self.amplitude

    @property
    def noise(self) -> float:
        return math.exp(self.logs[-1])

    def scaled(self, points: Floats) -> Floats:
        return points * (math.sqrt(5.0) * np.exp(-self.logs[self.owners]))


@dataclass(frozen=True)
class Noise:
    """The errors of the values: `kernel.noise * shares` on the diagonal, plus a known covariance."""

    shares: Floats
    known: Floats | float = 0.0


def _distances(left: Any, right: Any) -> Any:
    squares = left @ (-2 * right.T)
    squares += np.einsum("ij,ij->i", left, left)[:, None]
    squares += np.einsum("ij,ij->i", right, right)
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def _matern(distances: Any) -> tuple[Any, Any]:
    """The correlation, and -6 times its derivative by the squared distance. Overwrites `distances`."""
    decay = np.exp(-distances)
    slope = distances * decay
    distances *= slope
    distances *= 1 / 3
    slope += decay
    distances += slope
    return distances, slope


class Process:
    """The process given where it was observed. Values come later, so several sets can share the work."""

    def __init__(self, kernel: Kernel, points: Floats, noise: Noise) -> None:
        self.kernel, self.noise = kernel, noise
        self._points = kernel.scaled(points)
        self._correlation, self._slope = _matern(_distances(self._points, self._points))
        covariance = kernel.amplitude * self._correlation + noise.known
        covariance += _MEAN_VARIANCE
        covariance.flat[:: len(points) + 1] += kernel.nugget + kernel.noise * noise.shares
        self._factor, failed = dpotrf(covariance.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The covariance of the configurations is not positive definite.")

    @cached_property
    def _whitener(self) -> Floats:
        return dtrtri(self._factor, lower=True)[0]

    @cached_property
    def _single(self) -> tuple[Any, Any]:
        return self._points.astype(np.float32), self._whitener.astype(np.float32)

    def solve(self, values: Floats) -> Floats:
        return dpotrs(self._factor, values, lower=True)[0]

    def whiten(self, columns: Floats) -> Floats:
        return self._whitener @ columns

    def smooth_part(self, weights: Floats) -> Floats:
        """The mean at the observed points without their nuggets, where `weights = solve(values)`."""
        return self.kernel.amplitude * (self._correlation @ weights) + _MEAN_VARIANCE * weights.sum()

    def observed(self, weights: Floats, which: Ints) -> Floats:
        """The standard deviation at some of the observed points."""
        kernel = self.kernel
        columns = kernel.amplitude * self._correlation[:, which] + _MEAN_VARIANCE
        columns[which, np.arange(len(which))] += kernel.nugget
        explained = np.square(self.whiten(columns)).sum(axis=0)
        return np.sqrt(np.maximum(kernel.amplitude + _MEAN_VARIANCE + kernel.nugget - explained, 0.0))

    def predict(self, weights: Floats, points: Floats) -> tuple[Floats, Floats]:
        """Mean and standard deviation at new points. Single precision is ample to rank candidates."""
        kernel = self.kernel
        observed, whitener = self._single
        cross = _matern(_distances(kernel.scaled(points).astype(np.float32), observed))[0]
        cross *= kernel.amplitude
        means = cross @ weights + _MEAN_VARIANCE * weights.sum()
        cross += _MEAN_VARIANCE
        white = strmm(1.0, whitener, cross.T, lower=True, overwrite_b=True)
        left = kernel.amplitude + _MEAN_VARIANCE - np.einsum("ij,ij->j", white, white, dtype=float)
        return means, np.sqrt(np.maximum(left, 0.0) + kernel.nugget)

    def evidence(self, values: Floats) -> tuple[float, Floats]:
        """The negative log marginal likelihood, and its gradient by `kernel.logs`."""
        kernel, weights = self.kernel, self.solve(values)
        lower = dlauum(self._whitener, lower=True)[0]
        surprise = lower + lower.T
        surprise.flat[:: len(values) + 1] /= 2
        surprise -= np.outer(weights, weights)
        diagonal = surprise.diagonal().copy()
        by_amplitude = kernel.amplitude * np.vdot(surprise, self._correlation)
        surprise *= self._slope
        points = self._points
        by_column = surprise.sum(axis=1) @ points**2 - np.einsum("ij,ij->j", points, surprise @ points)
        by_length = np.bincount(kernel.owners, by_column, len(kernel.logs) - 3) * (2 * kernel.amplitude / 3)
        by_nugget = math.exp(kernel.logs[-2]) * diagonal.sum()
        by_noise = kernel.noise * diagonal @ self.noise.shares
        loss = 0.5 * values @ weights + np.log(self._factor.diagonal()).sum()
        return loss, 0.5 * np.concatenate([by_length, [by_amplitude, by_nugget, by_noise]])


def fit_kernel(
    start: Kernel,
    prior: Kernel,
    points: Floats,
    values: Floats,
    noise: Noise,
    replicates: tuple[float, float] = (0.0, 0.0),
    steps: int = 15,
) -> Kernel:
    """The most probable hyper-parameters.

    `replicates` is further evidence on the noise: a sum of squared errors, and its degrees of freedom.
    """
    from scipy.optimize import minimize

    squares, freedom = replicates
    lengths = len(start.logs) - 3
    widths = np.concatenate([np.full(lengths, SETTINGS.lengthscale_width), _WIDTHS])

    def loss_and_gradient(logs: Floats) -> tuple[float, Floats]:
        kernel = Kernel(logs, start.owners)
        loss, gradient = Process(kernel, points, noise).evidence(values)
        strain = (logs - prior.logs) / widths
        gradient += strain / widths
        gradient[-1] += 0.5 * (freedom - squares / kernel.noise)
        loss += 0.5 * (strain @ strain + freedom * logs[-1] + squares / kernel.noise)
        # Per point, so that the optimiser's first step is of a sensible length.
        return loss / len(values), gradient / len(values)

    found = minimize(
        loss_and_gradient,
        start.logs,
        jac=True,
        method="L-BFGS-B",
        bounds=[(-3.5, 6.0)] * lengths + _BOUNDS,
        options={"maxfun": steps, "maxiter": steps, "maxls": 4, "ftol": 1e-4},
    )
    return Kernel(found.x, start.owners)
