"""The working group's test bed: two independent Gaussian processes on two inputs.

Their report does not give the kernel's form. Here it is a product of Matérn 5/2 kernels, one per input.
"""

from pathlib import Path

import numpy as np
from scipy.stats import qmc

from moaac.analysis.statistics import estimate

LENGTHSCALES = np.array([[0.3, 0.4], [0.4, 0.2]])
RESULTS = Path(__file__).parent / "results"
NO_POINTS = np.empty((0, 2))


def sobol(count, seed=0):
    return qmc.Sobol(2, seed=seed).random(count)


def kernel(left, right, objective):
    t = np.sqrt(5) * np.abs(left[:, None] - right) / LENGTHSCALES[objective]
    return np.prod((1 + t + t**2 / 3) * np.exp(-t), axis=2)


def posterior(points, design, objective):
    """The matrix that maps the design's values to the mean at the points, and the covariance there."""
    cross = kernel(design, points, objective)
    weights = np.linalg.solve(kernel(design, design, objective) + 1e-8 * np.eye(len(design)), cross)
    return weights.T, kernel(points, points, objective) - cross.T @ weights


def path(lengthscales, rng, waves=400):
    """A draw from such a process as a function, by random Fourier features."""
    frequencies = rng.standard_t(5, (len(lengthscales), waves)) / np.asarray(lengthscales)[:, None]
    phases, heights = rng.uniform(0, 2 * np.pi, waves), rng.normal(0, np.sqrt(2 / waves), waves)
    return lambda points: np.cos(points @ frequencies + phases) @ heights


def interval(values, back=float):
    return "{:.3f} ({:.3f} to {:.3f})".format(*map(back, estimate(values)))


def publish(table, name):
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{name}.csv")
    print(table.to_string(), end="\n\n")
