"""MO-CMA-ES (Igel, Hansen and Roth 2007): each individual is an elitist (1+1)-CMA-ES.

A child counts as a success if it survives selection (Voß, Hansen and Igel 2010).
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import bare, kernel
from moaac.space import Config, Real
from moaac.targets.generations import Generational, Loop
from moaac.targets.randomness import Random, normal

if TYPE_CHECKING:
    from moaac.problem import Problem

PARAMETERS = (
    Real("initial_step", 0.01, 1.0, 0.6, log=True),
    Real("target_success", 0.05, 0.4, 1 / 5.5),
)

_MOST_VARIABLES = 300  # each individual has a covariance matrix
_STALLING_RATE = 0.44  # from this success rate on, steps are too short to tell a direction
_LEAST_STEP, _MOST_STEP = 1e-100, 1e10  # keep a run finite where selection is blind, as on a plateau

# An individual's strategy is a matrix (n_var + 2, n_var + 1): the upper triangular U with C = UᵀU,
# then the evolution path, then the step size and the smoothed success rate.
_PATH, _SCALARS = -2, -1
_STEP, _RATE = 0, 1


class _Strategies:
    def __init__(self, problem: Problem, config: Config, mu: int) -> None:
        n_var, self.target = problem.n_var, float(config["target_success"])
        self.strategies = np.zeros((mu, n_var + 2, n_var + 1))
        self.strategies[:, :n_var, :n_var] = np.diag(problem.upper - problem.lower)
        self.strategies[:, _SCALARS, [_STEP, _RATE]] = config["initial_step"], self.target
        self.spare = np.empty_like(self.strategies)

    def propose(self, rng: Random, X: Floats, F: Floats, starts: Ints, count: int, rounds: int) -> Floats:
        return _sample(rng, X, self.strategies, count, rounds)

    def learn(self, X: Floats, survivors: Ints) -> None:
        _inherit(X, survivors, self.strategies, self.spare, self.target)
        self.strategies, self.spare = self.spare, self.strategies


@kernel
def _sample(rng: Random, X: Floats, strategies: Floats, count: int, rounds: int) -> Floats:
    """Parent i makes all the pre-children of child i."""
    n_var = X.shape[1]
    children = np.empty((rounds * count, n_var))
    for i in range(count):
        for row in range(i, rounds * count, count):
            for j in range(n_var):
                children[row, j] = X[i, j]
            for k in range(n_var):
                length = strategies[i, _SCALARS, _STEP] * normal(rng)
                for j in range(n_var):
                    children[row, j] += length * strategies[i, k, j]
    return children


@kernel
def _inherit(X: Floats, survivors: Ints, old: Floats, new: Floats, target: float) -> None:
    """Write the survivors' strategies to `new`. Row mu + i of X, if there is one, is the child of row i."""
    mu, n_var = survivors.size, X.shape[1]
    smoothing, damping = target / (2.0 + target), 1.0 + n_var / 2.0
    succeeded, step = np.zeros(mu), np.empty(n_var)
    for row in survivors:
        if row >= mu:
            succeeded[row - mu] = 1.0
    for i in range(mu):
        row = survivors[i]
        parent = row - mu * (row >= mu)
        for k in range(n_var + 2):
            for j in range(n_var + 1):
                new[i, k, j] = old[parent, k, j]
        if mu + parent < len(X):
            sigma, rate = old[parent, _SCALARS, _STEP], old[parent, _SCALARS, _RATE]
            rate += smoothing * (succeeded[parent] - rate)
            change = math.exp((rate - target) / (damping * (1.0 - target)))
            new[i, _SCALARS, _STEP] = min(max(sigma * change, _LEAST_STEP), _MOST_STEP)
            new[i, _SCALARS, _RATE] = rate
            if row >= mu:
                for j in range(n_var):
                    step[j] = (X[row, j] - X[parent, j]) / sigma
                _update_covariance(new, i, step)


@bare
def _update_covariance(strategies: Floats, i: int, step: Floats) -> None:
    """Move strategy i's path towards `step`, which is overwritten, and its covariance towards the path."""
    n_var = step.size
    c_path, c_cov = 2.0 / (n_var + 2.0), 2.0 / (n_var**2 + 6.0)
    weight, stalled = c_path * (2.0 - c_path), strategies[i, _SCALARS, _RATE] >= _STALLING_RATE
    for j in range(n_var):
        path = (1.0 - c_path) * strategies[i, _PATH, j] + (not stalled) * math.sqrt(weight) * step[j]
        strategies[i, _PATH, j], step[j] = path, math.sqrt(c_cov) * path
    shrink = math.sqrt(1.0 - c_cov + stalled * c_cov * weight)
    for k in range(n_var):  # Givens rotations turn the factor of shrink² C + step stepᵀ into a triangle
        diagonal = shrink * strategies[i, k, k]
        length = math.sqrt(diagonal**2 + step[k] ** 2)
        cosine, sine = (diagonal / length, step[k] / length) if length > 0.0 else (1.0, 0.0)
        for j in range(k, n_var):
            entry = shrink * strategies[i, k, j]
            strategies[i, k, j], step[j] = cosine * entry + sine * step[j], cosine * step[j] - sine * entry


TARGET = Generational(
    "mo-cma-es",
    "MO-CMA-ES: a covariance for each individual, with an optional surrogate",
    PARAMETERS,
    Loop(_Strategies),
    _MOST_VARIABLES,
)
