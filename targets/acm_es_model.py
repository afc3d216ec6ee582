"""The surrogate of acm-es: a ranking SVM whose kernel measures distance as CMA-ES's covariance does."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from moaac import ranking
from moaac.arrays import Floats

MOST_POINTS = 2500  # a fit's memory and time grow with the square of its training points
_LEAST_POINTS = 4
_TOLERANCE = 1e-3


class Settings(NamedTuple):
    """The surrogate's hyper-parameters."""

    points: float  # how many of the latest evaluations it learns from
    penalty_base: float
    penalty_power: float
    width_factor: float
    iterations: float  # per training point


class Metric(NamedTuple):
    """The coordinates in which the search distribution is a standard normal one."""

    mean: Floats
    whitening: Floats

    def apply(self, points: Floats) -> Floats:
        return (points - self.mean) @ self.whitening


@dataclass(frozen=True)
class Model:
    metric: Metric
    training: Floats  # in the metric's coordinates
    weights: Floats
    width: float

    def predict(self, points: Floats) -> Floats:
        """Values that are lower for better points. Only their order means anything."""
        return -ranking.score(self.metric.apply(points), self.training, self.weights, self.width)

    def error(self, points: Floats, values: Floats) -> float:
        """The share of pairs that it orders wrongly. A tie in the prediction or the values counts half."""
        predicted, count = self.predict(points), len(points)
        agreement = np.vdot(_signs(predicted), _signs(values)) / (count * (count - 1))
        return float(1.0 - agreement) / 2


def learn(points: Floats, values: Floats, metric: Metric, how: Settings, rng: np.random.Generator) -> Model:
    """Learn the order of the latest points from the pairs of neighbours in it, the best pairs above all."""
    count = max(int(how.points), _LEAST_POINTS)
    order = np.argsort(values[-count:], kind="stable")
    training, ordered = metric.apply(points[-count:][order]), values[-count:][order]
    better = np.flatnonzero(ordered[:-1] < ordered[1:])
    penalties = 10.0**how.penalty_base * (len(order) - 1.0 - better) ** how.penalty_power
    # The ascent is stopped long before it converges, so this start, the authors', is part of the method.
    alpha = penalties * rng.uniform(0.95, 1.0, len(better))
    gram, width = ranking.gram_matrix(training, float(how.width_factor))
    iterations = int(how.iterations * len(better))
    weights = ranking.fit(gram, better, better + 1, penalties, alpha, iterations, _TOLERANCE)
    return Model(metric, training, weights, width)


def _signs(values: Floats) -> Floats:
    """For each two values, 1 if the first is larger and -1 if it is smaller."""
    larger = values[:, None] > values
    return np.subtract(larger, larger.T, dtype=np.float64)
