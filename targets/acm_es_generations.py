"""The three ways in which acm-es spends evaluations: without a surrogate, or with one of two kinds of help.

Each is a generator that advances a strategy by one evaluated generation, and yields its least value.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.space import Config
from moaac.targets.acm_es_model import MOST_POINTS, Metric, Settings, learn
from moaac.targets.acm_es_strategy import Strategy, into_cube

Evaluate = Callable[[Floats], Floats]

_FIRST_GENERATIONS = 9  # on the true function, before the first model of the lifelength method
_MEMORY = 0.8  # of the smoothed rank error
_CANDIDATES = 20  # hyper-parameter settings tried after each evaluated generation
_CANDIDATES_SIGMA = 0.3


class Archive:
    """The latest evaluations of one run of CMA-ES."""

    def __init__(self, evaluate: Evaluate, n_var: int) -> None:
        self._evaluate, self.points, self.values = evaluate, np.empty((0, n_var)), np.empty(0)

    def evaluate(self, points: Floats) -> Floats:
        values = self._evaluate(points)
        self.points = np.concatenate([self.points, points])[-MOST_POINTS:]
        self.values = np.concatenate([self.values, values])[-MOST_POINTS:]
        return values


def plain(strategy: Strategy, archive: Archive, config: Config, rng: np.random.Generator) -> Iterator[float]:
    while True:
        yield _generation(strategy, archive.evaluate)[1].min()


def preselection(
    strategy: Strategy, archive: Archive, config: Config, rng: np.random.Generator
) -> Iterator[float]:
    """ACM-ES (2010): the model picks a generation from many samples, and only a part of it is evaluated."""
    how = _settings(config, 30 * math.sqrt(strategy.mean.size))
    while len(archive.values) < how.points:
        yield _generation(strategy, archive.evaluate)[1].min()
    size, variance = strategy.size, config["selection_variance"]
    model = learn(archive.points, archive.values, strategy.metric(), how, rng)
    while True:
        samples = strategy.sample(max(config["prechildren"], size))
        ranked = np.argsort(model.predict(samples), kind="stable")
        points = samples[ranked[_draw_ranks(len(samples), size, variance, rng)]]
        others = _draw_ranks(size - 1, max(round(config["evaluated_share"] * size) - 1, 0), variance / 2, rng)
        chosen = np.append(0, 1 + others)
        values = archive.evaluate(points[chosen])
        model = learn(archive.points, archive.values, strategy.metric(), how, rng)
        # The evaluated points share out their predicted values in their true order.
        predicted = model.predict(points)
        predicted[chosen[np.argsort(values, kind="stable")]] = np.sort(predicted[chosen])
        strategy.update(points, predicted)
        yield values.min()


def lifelength(
    strategy: Strategy, archive: Archive, config: Config, rng: np.random.Generator
) -> Iterator[float]:
    """s*ACM-ES (2012): the better the last models ranked, the more generations run on the next one alone."""
    n_var = strategy.mean.size
    usual_points = 40 + int(4 * n_var**1.7)
    how = _settings(config, usual_points)
    adaptation = _Adaptation(how, n_var, usual_points, rng) if config["adapt"] else None
    for _ in range(_FIRST_GENERATIONS):
        yield _generation(strategy, archive.evaluate)[1].min()
    error, threshold = 0.5, config["error_threshold"]
    while True:
        known = archive.points, archive.values, strategy.metric()
        model = learn(*known, how, rng)
        for _ in range(int(config["max_lifelength"] * (threshold - error) / threshold) - 1):
            _generation(strategy, model.predict)
        points, values = _generation(strategy, archive.evaluate)
        yield values.min()
        error = _MEMORY * error + (1 - _MEMORY) * model.error(points, values)
        if adaptation:
            how = adaptation.step(known, points, values)


class _Adaptation:
    """A second CMA-ES, over the hyper-parameters scaled to [0, 1]. It spends no evaluations."""

    def __init__(self, start: Settings, n_var: int, usual_points: int, rng: np.random.Generator) -> None:
        self._start, self._rng = start, rng
        most_points = min(2 * usual_points, MOST_POINTS)
        self._lower = np.array([min(4 * n_var, most_points / 2), 0, 0, 0.5])
        self._extent = np.array([most_points, 10, 6, 2]) - self._lower
        mean = np.clip((start[:-1] - self._lower) / self._extent, 0.0, 1.0)
        self._strategy = Strategy(mean, _CANDIDATES_SIGMA, _CANDIDATES, rng)

    def step(self, known: tuple[Floats, Floats, Metric], points: Floats, values: Floats) -> Settings:
        """Judge candidates by how a model of the `known` evaluations ranks the new ones."""

        def error_of(candidate: Floats) -> float:
            return learn(*known, self._settings(candidate), self._rng).error(points, values)

        _generation(self._strategy, lambda candidates: np.array([error_of(each) for each in candidates]))
        if self._strategy.converged():  # the best settings move as the search does, so it must go on
            self._strategy = Strategy(self._strategy.mean, _CANDIDATES_SIGMA, _CANDIDATES, self._rng)
        return self._settings(self._strategy.mean)

    def _settings(self, position: Floats) -> Settings:
        return Settings._make([*(self._lower + self._extent * into_cube(position)), self._start.iterations])


def _generation(strategy: Strategy, evaluate: Evaluate) -> tuple[Floats, Floats]:
    points = strategy.sample()
    values = evaluate(points)
    strategy.update(points, values)
    return points, values


def _settings(config: Config, usual_points: float) -> Settings:
    points = min(config["training_factor"] * usual_points, MOST_POINTS)
    return Settings(points, *(config[name] for name in Settings._fields[1:]))


def _draw_ranks(ranks: int, count: int, variance: float, rng: np.random.Generator) -> Ints:
    """Distinct ranks in rising order. As shares of all ranks, they follow a half-normal distribution."""
    chances = np.exp(-((np.arange(ranks) / ranks) ** 2) / (2 * variance))
    return np.sort(rng.choice(ranks, count, replace=False, p=chances / chances.sum()))
