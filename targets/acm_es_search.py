"""The restarts of acm-es, and its view of a problem. Values are only ever compared with each other."""

import math
from collections.abc import Iterator
from contextlib import suppress
from statistics import median_low
from typing import TYPE_CHECKING

import numpy as np

from moaac.arrays import Floats
from moaac.space import Config
from moaac.targets import acm_es_generations as generations
from moaac.targets.acm_es_strategy import Strategy, into_cube
from moaac.targets.counter import SPENT, Counter, evaluate, remaining
from moaac.targets.randomness import Random

if TYPE_CHECKING:
    from moaac.problem import Problem

_METHODS = {
    "lifelength": generations.lifelength,
    "preselection": generations.preselection,
    "none": generations.plain,
}
_MOST_DOUBLINGS = 9
_LARGEST_POPULATION = 5000


class _Finished(Exception):
    """The budget is spent, the target reached, or the problem has failed."""


class _Objective:
    """The problem with its box scaled to the unit cube. It keeps the best point."""

    def __init__(self, problem: Problem, counter: Counter, target_gap: float) -> None:
        self._problem, self._counter, self._target_gap = problem, counter, target_gap
        self.best_x, self.best_value = problem.lower, math.inf

    def __call__(self, points: Floats) -> Floats:
        problem, counter = self._problem, self._counter
        X = np.clip(
            problem.lower + into_cube(points) * (problem.upper - problem.lower), problem.lower, problem.upper
        )
        F = np.empty((len(X), 1))
        # The very first point goes alone. That exposes a function written for one point, which would
        # otherwise return the right shape whenever a generation has as many points as variables.
        alone = int(counter[SPENT] == 0)
        evaluate(counter, X[:alone], F[:alone])
        evaluate(counter, X[alone:], F[alone:])
        best = F.argmin()
        if F[best, 0] < self.best_value:
            self.best_x, self.best_value = X[best], F[best, 0]
        reached = problem.optimum is not None and self.best_value - problem.optimum <= self._target_gap
        if reached or not remaining(counter):
            raise _Finished
        return F[:, 0]


def search(
    problem: Problem, config: Config, counter: Counter, random: Random, *, target_gap: float
) -> tuple[Floats, Floats]:
    """The best point and its value, as matrices of one row."""
    rng, objective = np.random.default_rng(random), _Objective(problem, counter, target_gap)
    with suppress(_Finished):
        for size, sigma, deadline in _restarts(config, problem.n_var, counter, rng):
            strategy = Strategy(rng.uniform(0.1, 0.9, problem.n_var), sigma, size, rng)
            archive, bests = generations.Archive(objective, problem.n_var), []
            for best in _METHODS[config["surrogate"]](strategy, archive, config, rng):
                bests.append(best)
                if (
                    strategy.converged()
                    or _stagnates(bests, problem.n_var / size)
                    or counter[SPENT] >= deadline
                ):
                    break
    return np.array([objective.best_x]), np.array([[objective.best_value]])


def _restarts(
    config: Config, n_var: int, counter: Counter, rng: np.random.Generator
) -> Iterator[tuple[int, float, float]]:
    """For each run of CMA-ES: its population, its first step size, and the evaluation by which it must end.

    IPOP (Auger and Hansen 2005) doubles the population. BIPOP (Hansen 2009) puts runs with small
    populations and steps in between, whenever those have used fewer evaluations.
    """
    first = max(round(config["population_factor"] * (4 + int(3 * math.log(n_var)))), 4)
    sigma, large, spent_small = config["sigma"], first, 0
    yield first, sigma, math.inf
    while config["restarts"] != "none":
        before = int(counter[SPENT])
        spent_large = before - spent_small
        doubled = min(2 * large, first * 2**_MOST_DOUBLINGS, _LARGEST_POPULATION)
        if config["restarts"] == "bipop" and spent_small < spent_large:
            size = int(first * (doubled / (2 * first)) ** rng.random() ** 2)
            yield size, sigma * 0.01 ** rng.random(), before + spent_large / 2
            spent_small += int(counter[SPENT]) - before
        else:
            large = doubled
            yield large, sigma, math.inf


def _stagnates(bests: list[float], variables_per_point: float) -> bool:
    """Whether the generations' least values keep repeating, as in rounding noise, or have stopped falling."""
    short, long = int(10 + 30 * variables_per_point), int(120 + 30 * variables_per_point + len(bests) / 5)
    if len(bests) >= short and len(set(bests[-short:])) <= short / 5:
        return True
    return len(bests) >= long and median_low(bests[-20:]) >= median_low(bests[-long : 20 - long])
