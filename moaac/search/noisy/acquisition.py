"""How much a configuration promises: modified expected improvement, or expected hypervolume improvement."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from moaac.arrays import Floats
from moaac.gaussian_process import Embedding
from moaac.pareto import best_subset, front_of, reference_for
from moaac.search.history import History
from moaac.search.hypervolume import Boxes, psi
from moaac.search.noisy.kriging import Kriging
from moaac.search.noisy.observations import Observations
from moaac.search.noisy.selection import good_set

Score = Callable[[Floats], Floats]  # of rows or points; more is better

_AUGMENTATION = 0.05
_NODES = 15
_MOST_POINTS = 200  # in a model: the best half, and an even sample of the others
_MOST_ON_FRONT = 24  # beyond two objectives, where boxes multiply
_ROWS_AT_ONCE = 1000


class Acquisition:
    """Turns observations into a score of rows. `kind` is "mei" or "ehvi"."""

    def __init__(self, history: History, kind: str) -> None:
        self._embed, self._kind = Embedding(history.space), kind
        self._models = [Kriging(self._embed) for _ in range(1 if kind == "mei" else len(history.objectives))]

    def __call__(self, seen: Observations, rng: np.random.Generator) -> Score:
        rows, costs = _training_set(seen)
        points, running = self._embed(rows), self._embed(seen.running[-_MOST_POINTS:])
        if self._kind == "mei":
            score = self._modified_improvement(points, costs, running, rng)
        else:
            score = self._hypervolume_improvement(points, costs, running)
        return lambda rows: np.concatenate(
            [score(self._embed(rows[at : at + _ROWS_AT_ONCE])) for at in range(0, len(rows), _ROWS_AT_ONCE)]
        )

    def _modified_improvement(
        self, points: Floats, costs: Floats, running: Floats, rng: np.random.Generator
    ) -> Score:
        """On an augmented Tchebycheff function of each replicate, over the model's mean at the best point."""
        weighted = costs * rng.dirichlet(np.ones(costs.shape[2]))
        values = weighted.max(axis=2) + _AUGMENTATION * weighted.sum(axis=2)
        posterior = self._models[0].posterior(points, values, running)
        best = posterior.observed_means()[values.mean(axis=1).argmin()]
        return lambda points: psi(best, *posterior.predict(points))

    def _hypervolume_improvement(self, points: Floats, costs: Floats, running: Floats) -> Score:
        """Over the front of the models' means, in which running configurations count as predicted."""
        posteriors = [
            model.posterior(points, costs[:, :, at], running) for at, model in enumerate(self._models)
        ]

        def predict(points: Floats) -> Floats:
            """Means and deviations, (2, n, objectives)."""
            return np.stack([each.predict(points) for each in posteriors], axis=2)

        front = np.column_stack([each.observed_means() for each in posteriors])
        if len(running):
            front = np.concatenate([front, predict(running)[0]])
        exact = len(posteriors) <= 2
        kept = best_subset(front, len(front) if exact else _MOST_ON_FRONT, most_exact=2)
        boxes = Boxes(front[kept], np.ones(len(posteriors)))
        reach = psi if exact else partial(gauss_hermite, nodes=_NODES)

        def score(points: Floats) -> Floats:
            means, sds = predict(points)
            return expected_gain(boxes, means, sds, reach)

        return score


def expected_gain(boxes: Boxes, means: Floats, sds: Floats, reach: Callable[..., Floats]) -> Floats:
    """The hypervolume that independent normal predictions (n, m) add. With `psi` as `reach`, it is exact."""
    return boxes.volume(reach(boxes.grid[:, :, None], means.T[:, None, :], sds.T[:, None, :]))


def gauss_hermite(level: Floats, mean: Floats, sd: Floats, nodes: int) -> Floats:
    """`psi` by quadrature.

    A box's gain is a product over the objectives, so this gives the sum over the whole grid of nodes^m
    points (Rahat, Chugh, Fieldsend, Allmendinger and Miettinen) for the price of nodes * m.
    """
    places, weights = hermegauss(nodes)
    gap = level - mean
    terms = (
        weight * np.maximum(gap - place * sd, 0.0) for place, weight in zip(places, weights, strict=True)
    )
    return sum(terms, np.zeros(())) / weights.sum()


def _training_set(seen: Observations) -> tuple[Floats, Floats]:
    """Rows, and their replicates on a scale from the best means at 0 to the reference point at 1."""
    means = seen.costs.mean(axis=1)
    # All share their pairs, so a pair's difficulty is no noise in comparing them.
    difficulty = np.median(seen.costs - means[:, None], axis=0)
    ideal = means.min(axis=0)
    span = reference_for(means[front_of(means)], means) - ideal
    span = np.where(span > 0, span, np.ptp(means, axis=0))
    costs = (seen.costs - (difficulty - difficulty.mean(axis=0)) - ideal) / np.where(span > 0, span, 1.0)
    # Means beyond the reference point are compressed, so that a few disasters do not rule the fit.
    scaled = costs.mean(axis=1, keepdims=True)
    beyond = np.maximum(scaled, 1.0)
    compressed = np.minimum(scaled, 1.0) + np.log(beyond)
    costs = compressed + (costs - scaled) / beyond
    worst = np.maximum(compressed.max(axis=0), 1.0)
    rows = np.concatenate([seen.rows, seen.failed])
    costs = np.concatenate([costs, np.broadcast_to(worst, (len(seen.failed), *costs.shape[1:]))])
    if len(rows) <= _MOST_POINTS:
        return rows, costs
    kept = good_set(costs.mean(axis=1), _MOST_POINTS // 2)
    others = np.flatnonzero(~kept)
    kept[others[np.linspace(0, len(others) - 1, _MOST_POINTS // 2).astype(int)]] = True
    return rows[kept], costs[kept]
