"""One model for all objectives, fitted to the latest evaluations, that tells which pre-children are best."""

from typing import TYPE_CHECKING

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel
from moaac.ranking import gram_matrix, refresh_gram, score, squared_distances
from moaac.space import Categorical, Config, Integer, OneOf, Real
from moaac.targets.asm import Asm
from moaac.targets.rasm import Rasm

if TYPE_CHECKING:
    from moaac.problem import Problem

MODELS: dict[str, type[Asm | Rasm]] = {"asm": Asm, "rasm": Rasm}

_SHARED = (
    Integer("prechildren", 2, 100, 2, log=True),
    Integer("training_points", 50, 2000, 1000, log=True),
    Real("kernel_width", 0.25, 4.0, 1.0, log=True),
)
PARAMETERS = (Categorical("surrogate", ("none", *MODELS)), *_SHARED, *Asm.PARAMETERS, *Rasm.PARAMETERS)
CONDITIONS = {each.name: OneOf("surrogate", tuple(MODELS)) for each in _SHARED} | {
    each.name: OneOf("surrogate", (name,)) for name, model in MODELS.items() for each in model.PARAMETERS
}

# The kernel keeps its width, and so most of its matrix, until the points' spread has moved so far.
_DRIFT = 0.05


class Surrogate:
    """It sees points as they are evaluated, inside the box, and scales that to the unit cube."""

    def __init__(self, problem: Problem, config: Config) -> None:
        self.lower, self.sides = problem.lower, problem.upper - problem.lower
        self.width_factor, capacity = float(config["kernel_width"]), config["training_points"]
        self.model = MODELS[config["surrogate"]](config)
        # Rings: a new point takes the row of the oldest.
        self.points, self.F = np.empty((capacity, problem.n_var)), np.empty((capacity, problem.n_obj))
        self.seen, self.spread, self.width, self.gram = 0, 0.0, 1.0, np.empty((0, 0))

    def remember(self, X: Floats, F: Floats) -> None:
        capacity = len(self.points)
        rows = (self.seen + np.arange(min(len(X), capacity))) % capacity
        self.points[rows], self.F[rows] = self._scaled(X[:capacity]), F[:capacity]
        self.seen += len(rows)
        points = self.points[: self.seen]
        spread = np.linalg.norm(points - points.mean(axis=0))
        if len(self.gram) == capacity and abs(spread - self.spread) <= _DRIFT * self.spread:
            refresh_gram(self.gram, points, rows, self.width)
        else:
            (self.gram, self.width), self.spread = gram_matrix(points, self.width_factor), float(spread)

    def gains(self, prechildren: Floats, parents: Floats) -> Floats:
        """How far each pre-child scores above the nearest parent. That cancels any drift along the front."""
        weights = self.model.fit(self.gram, self.F[: self.seen])
        both, mu = self._scaled(np.concatenate([parents, prechildren])), len(parents)
        scores = score(both, self.points[: self.seen], weights, self.width)
        return scores[mu:] - scores[_nearest(both[mu:], both[:mu].T.copy())]

    def _scaled(self, X: Floats) -> Floats:
        return np.clip((X - self.lower) / self.sides, 0.0, 1.0)


@kernel
def _nearest(points: Floats, columns: Floats) -> Ints:
    """For each row of `points`, the nearest of the points that are the `columns`."""
    nearest, distances = np.empty(len(points), np.int64), np.empty(columns.shape[1])
    for i in range(len(points)):
        squared_distances(points[i], columns, distances)
        nearest[i], least = 0, distances[0]
        for j in range(distances.size):
            if distances[j] < least:
                nearest[i], least = j, distances[j]
    return nearest
