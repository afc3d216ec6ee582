"""A Gaussian process over configurations.

Its kernel is a Matérn 5/2 plus a sum of one quadratic per parameter, which carries main effects far
in large spaces. Both share one lengthscale per parameter.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.blas import dtrsm, get_blas_funcs
from scipy.linalg.lapack import dpotrf, dpotri, dpotrs

from moaac.arrays import Floats, Ints
from moaac.space import Space

_LENGTHSCALE_WIDTH = 0.85
_MEAN_VARIANCE = 4.0  # the prior of the constant mean, for values of unit spread
_JITTER = 1e-8
_SINGLE_PRECISION = 1e-4  # the least error variance, relative to the prior's, at which it is used
# After the lengthscales come these variances. Each has a log-normal prior: centre, width and bounds.
_AMPLITUDE, _ADDITIVE, _NUGGET, _NOISE, _OWN, _ALIKE = range(-6, 0)
_PRIORS = np.array(
    [
        [0.0, 1.5, -6.0, 6.0],
        [-1.5, 1.5, -8.0, 4.0],
        [-4.0, 2.0, -12.0, 1.0],
        [-2.0, 3.0, -11.0, 2.0],
        [-2.5, 1.5, -9.0, 3.0],
        [-2.5, 1.5, -9.0, 3.0],
    ]
)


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
        self._usual = space.encode(space.default)[self._columns] == self._choices
        self._even = 1.0 / np.repeat(sizes, widths)
        self.n_parameters, self.n_numeric = int(free.sum()), len(self._numeric)
        self.owners: Ints = np.concatenate(
            [np.arange(self.n_numeric), self.n_numeric + np.repeat(np.arange(len(sizes)), widths)]
        )

    def __call__(self, rows: Floats) -> Floats:
        """The numbers and the choices; then, for the quadratics alone, the numbers' squares and two trends.

        The trends, distance from the middle and from the default, let all parameters share evidence.
        """
        numbers, codes = rows[:, self._numeric], rows[:, self._columns]
        numbers = np.where(np.isnan(numbers), self._defaults, numbers) - 0.5
        choices = np.where(np.isnan(codes), 0.0, (codes == self._choices) - self._even) * self._heights
        squares = 3 * (numbers**2 - 1 / 12)
        usual = choices @ (self._usual - self._even) - np.abs(numbers + 0.5 - self._defaults).sum(axis=1)
        trends = np.column_stack([squares.sum(axis=1), usual + 0.3 * self.n_numeric])
        return np.concatenate([numbers, choices, squares, 0.5 * trends], axis=1)


@dataclass(frozen=True)
class Kernel:
    """Hyper-parameters as logarithms. The nugget is peculiar to one configuration, the noise to one trial."""

    logs: Floats
    owners: Ints  # the parameter behind each column of a point
    width: int  # how many columns count towards distances

    @classmethod
    def prior(cls, embedding: Embedding, lengthscale: float = 0.6) -> Kernel:
        # Lengthscales grow with the root of the dimension, so that typical points stay correlated.
        typical = math.log(lengthscale * math.sqrt(max(embedding.n_parameters, 1)))
        logs = np.concatenate([np.full(embedding.n_parameters + 2, typical), _PRIORS[:, 0]])
        owners = np.concatenate(
            [embedding.owners, np.arange(embedding.n_numeric), embedding.n_parameters + np.arange(2)]
        )
        return cls(logs, owners, len(embedding.owners))

    @property
    def amplitude(self) -> float:
        return math.exp(self.logs[_AMPLITUDE])

    @property
    def additive(self) -> float:
        return math.exp(self.logs[_ADDITIVE])

    @property
    def nugget(self) -> float:
        return math.exp(self.logs[_NUGGET]) + _JITTER * (self.amplitude + 100 * self.additive)

    @property
    def noise(self) -> float:
        return math.exp(self.logs[_NOISE])

    def without_nugget(self) -> Kernel:
        """With the least nugget that a fit allows, which keeps the covariance positive definite."""
        logs = self.logs.copy()
        logs[_NUGGET] = _PRIORS[_NUGGET, 2]
        return Kernel(logs, self.owners, self.width)

    def scaled(self, points: Floats) -> Floats:
        return points * (math.sqrt(5.0) * np.exp(-self.logs[self.owners]))


@dataclass(frozen=True)
class Noise:
    """How the values err.

    `kernel.noise * shares` is on the diagonal, and `known` is a further covariance. `overlaps` says how
    far two values come from the same instances, and from alike ones: each instance responds to the
    parameters in a way of its own, so those errors are alike for alike configurations.
    """

    shares: Floats
    known: Floats | float = 0.0
    overlaps: Floats | None = None  # (2, n, n)


def _distances(left: Any, right: Any) -> Any:
    squares = left @ (-2 * right.T)
    squares += np.einsum("ij,ij->i", left, left)[:, None]
    squares += np.einsum("ij,ij->i", right, right)
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def _matern(distances: Any, amplitude: float) -> tuple[Any, Any]:
    """The covariance, and -6 times its derivative by the squared distance. Overwrites `distances`."""
    decay = math.log(amplitude) - distances
    np.exp(decay, out=decay)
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
        near = self._points[:, : kernel.width]
        self._local, self._slope = _matern(_distances(near, near), kernel.amplitude)
        self._signal = self._points @ (kernel.additive * self._points.T)
        self._signal += self._local
        self._spread: Any = 1.0
        if noise.overlaps is not None:
            self._spread = np.einsum("k,kij->ij", np.exp(kernel.logs[_OWN:]), noise.overlaps)
            self._spread += 1.0
        covariance = self._signal * self._spread
        covariance += noise.known
        covariance += _MEAN_VARIANCE
        covariance.flat[:: len(points) + 1] += kernel.nugget + kernel.noise * noise.shares
        self._factor, failed = dpotrf(covariance.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The covariance of the configurations is not positive definite.")

    @cached_property
    def _for_prediction(self) -> tuple[Any, Any]:
        """Points and factor. Single precision halves the time, and its error drowns in any real noise."""
        kernel = self.kernel
        error = kernel.nugget + kernel.noise * self.noise.shares.min()
        precision = (
            np.float32 if error > _SINGLE_PRECISION * (kernel.amplitude + _MEAN_VARIANCE) else np.float64
        )
        return self._points.astype(precision), self._factor.astype(precision)

    def solve(self, values: Floats) -> Floats:
        return dpotrs(self._factor, values, lower=True)[0]

    def whiten(self, columns: Floats) -> Floats:
        return dtrsm(1.0, self._factor, columns, lower=True)

    def smooth_part(self, weights: Floats) -> Floats:
        """The mean at the observed points without their nuggets, where `weights = solve(values)`."""
        return self._signal @ weights + _MEAN_VARIANCE * weights.sum()

    def observed(self, which: Ints) -> Floats:
        """The standard deviation at some of the observed points."""
        columns = self._signal[:, which] + _MEAN_VARIANCE
        own = (which, np.arange(len(which)))
        columns[own] += self.kernel.nugget
        return np.sqrt(np.maximum(columns[own] - np.square(self.whiten(columns)).sum(axis=0), 0.0))

    def predict(self, weights: Floats, points: Floats) -> tuple[Floats, Floats]:
        """Mean and standard deviation at new points."""
        kernel, (observed, factor) = self.kernel, self._for_prediction
        new = kernel.scaled(points).astype(observed.dtype)
        cross = _matern(_distances(new[:, : kernel.width], observed[:, : kernel.width]), kernel.amplitude)[0]
        cross += (kernel.additive * new) @ observed.T
        means = cross @ weights.astype(cross.dtype) + _MEAN_VARIANCE * weights.sum()
        cross += _MEAN_VARIANCE
        white = get_blas_funcs("trsm", [factor])(1.0, factor, cross.T, lower=True, overwrite_b=True)
        prior = kernel.amplitude + _MEAN_VARIANCE + kernel.additive * np.einsum("ij,ij->i", new, new)
        return means, np.sqrt(np.maximum(prior - np.einsum("ij,ij->j", white, white), 0.0) + kernel.nugget)

    def joint(self, weights: Floats, points: Floats) -> tuple[Floats, Floats]:
        """Mean and covariance at distinct points. An observed one keeps the nugget that it was seen with."""
        kernel, new = self.kernel, self.kernel.scaled(points)

        def prior(left: Floats, right: Floats) -> Floats:
            local = _matern(_distances(left[:, : kernel.width], right[:, : kernel.width]), kernel.amplitude)
            return local[0] + (kernel.additive * left) @ right.T + _MEAN_VARIANCE

        cross = prior(self._points, new)
        observed = {point[: kernel.width].tobytes(): at for at, point in enumerate(self._points)}
        for at, point in enumerate(new):
            if (same := observed.pop(point[: kernel.width].tobytes(), None)) is not None:
                cross[same, at] += kernel.nugget
        white = self.whiten(cross)
        return weights @ cross, prior(new, new) + kernel.nugget * np.eye(len(new)) - white.T @ white

    def evidence(self, values: Floats) -> tuple[float, Floats]:
        """The negative log marginal likelihood, and its gradient by `kernel.logs`."""
        kernel, points, weights = self.kernel, self._points, self.solve(values)
        lower = dpotri(self._factor, lower=True)[0]
        surprise = lower + lower.T
        surprise.flat[:: len(values) + 1] /= 2
        surprise -= np.outer(weights, weights)

        gradient = np.zeros(len(kernel.logs))
        gradient[_NUGGET] = math.exp(kernel.logs[_NUGGET]) * surprise.trace()
        gradient[_NOISE] = kernel.noise * surprise.diagonal() @ self.noise.shares
        if self.noise.overlaps is not None:
            by_overlap = self.noise.overlaps.reshape(2, -1) @ (surprise * self._signal).ravel()
            gradient[_OWN:] = np.exp(kernel.logs[_OWN:]) * by_overlap
            surprise *= self._spread
        gradient[_AMPLITUDE] = np.vdot(surprise, self._local)
        by_column = kernel.additive * np.einsum("ij,ij->j", points, surprise @ points)
        gradient[_ADDITIVE] = by_column.sum()
        by_column *= -2
        surprise *= self._slope
        near = points[:, : kernel.width]
        by_distance = surprise.sum(axis=1) @ near**2 - np.einsum("ij,ij->j", near, surprise @ near)
        by_column[: kernel.width] += by_distance * (2 / 3)
        gradient += np.bincount(kernel.owners, by_column, len(gradient))
        return 0.5 * values @ weights + np.log(self._factor.diagonal()).sum(), 0.5 * gradient


def fit_kernel(
    start: Kernel,
    prior: Kernel,
    points: Floats,
    values: Floats,
    noise: Noise,
    replicates: tuple[float, float] = (0.0, 0.0),
    steps: int = 9,
) -> Kernel:
    """The most probable hyper-parameters.

    `replicates` is further evidence on the noise: an estimate of its variance, and the degrees of freedom.
    """
    from scipy.optimize import minimize

    variance, freedom = replicates
    lengths = len(start.logs) - len(_PRIORS)
    widths = np.concatenate([np.full(lengths, _LENGTHSCALE_WIDTH), _PRIORS[:, 1]])

    def loss_and_gradient(logs: Floats) -> tuple[float, Floats]:
        kernel = Kernel(logs, start.owners, start.width)
        loss, gradient = Process(kernel, points, noise).evidence(values)
        strain = (logs - prior.logs) / widths
        gradient += strain / widths
        gradient[_NOISE] += 0.5 * freedom * (1 - variance / kernel.noise)
        loss += 0.5 * (strain @ strain + freedom * (logs[_NOISE] + variance / kernel.noise))
        # Per point, so that the optimiser's first step is of a sensible length.
        return loss / len(values), gradient / len(values)

    found = minimize(
        loss_and_gradient,
        start.logs,
        jac=True,
        method="L-BFGS-B",
        bounds=[(-3.5, 6.0)] * lengths + _PRIORS[:, 2:].tolist(),
        options={"maxfun": steps, "maxiter": steps, "maxls": 4, "ftol": 1e-4},
    )
    return Kernel(found.x, start.owners, start.width)


def plausible_nuggets(
    kernel: Kernel, points: Floats, values: Floats, noise: Noise, count: int
) -> list[Kernel]:
    """The kernel with its nugget at `count` evenly spread quantiles of the nugget's posterior."""
    centre, width, least, most = _PRIORS[_NUGGET]

    def with_nugget(log: float) -> Kernel:
        logs = kernel.logs.copy()
        logs[_NUGGET] = log
        return Kernel(logs, kernel.owners, kernel.width)

    grid = np.arange(least, most + 1)
    losses = np.array([Process(with_nugget(each), points, noise).evidence(values)[0] for each in grid])
    losses += 0.5 * ((grid - centre) / width) ** 2
    chances = np.exp(losses.min() - losses)
    below = (np.cumsum(chances) - chances / 2) / chances.sum()
    return [with_nugget(each) for each in np.interp((np.arange(count) + 0.5) / count, below, grid)]
