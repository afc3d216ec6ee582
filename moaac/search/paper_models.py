"""`mosmac-paper` and `parego`: one race, with proposals from a forest per objective or for a weighted sum."""

from functools import partial

import moocore
import numpy as np

from moaac.arrays import Floats
from moaac.search.closest import normalise
from moaac.search.forest import Forest, forest_inputs, reduced_features
from moaac.search.history import History
from moaac.search.hypervolume import improvement, psi
from moaac.search.paper_proposals import Acquisition, Proposals
from moaac.search.paper_race import PaperRace, cost_bounds
from moaac.search.rival import Rival

_REFERENCE = 1.1
_AUGMENTATION = 0.05
_LEAST_SD = 1e-5  # as in SMAC3


def mosmac_paper(history: History) -> Rival:
    models = Models(history)
    train = models.hypervolume_improvement if len(history.objectives) > 1 else models.expected_improvement
    return Rival(history, PaperRace(history, Proposals(history, train)))


def parego(history: History) -> Rival:
    return Rival(history, PaperRace(history, Proposals(history, Models(history).expected_improvement)))


def scalarise(normalised: Floats, weights: Floats) -> Floats:
    """Knowles's augmented Tchebycheff function of each row."""
    weighted = normalised * weights
    return weighted.max(axis=1) + _AUGMENTATION * weighted.sum(axis=1)


class Models:
    """Trains forests on all finished trials, one row each."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._inputs = partial(forest_inputs, history.space)
        self._features = None if history.features is None else reduced_features(history.features)

    def hypervolume_improvement(
        self, tried: Floats, incumbents: Floats, rng: np.random.Generator
    ) -> Acquisition:
        """What a row's predicted costs add to the hypervolume of the incumbents' predicted costs."""
        forests = [self._forest(costs, rng) for costs in self._costs().T]
        bounds = cost_bounds(self._history)

        def predict(rows: Floats) -> Floats:
            inputs = self._inputs(rows)
            means = [forest.per_tree(inputs).mean(axis=0) for forest in forests]
            return normalise(np.column_stack(means), *bounds)

        front, reference = predict(incumbents), np.full(len(forests), _REFERENCE)
        ranks = moocore.pareto_rank(predict(tried))
        return Acquisition(lambda rows: improvement(predict(rows), front, reference), ranks)

    def expected_improvement(self, tried: Floats, _: Floats, rng: np.random.Generator) -> Acquisition:
        """Over the best predicted of the tried rows. Several objectives become one by random weights."""
        costs = self._costs()
        if costs.shape[1] == 1:
            targets = costs[:, 0]
        else:
            weights = rng.random(len(self._history.objectives))
            targets = scalarise(normalise(costs, *cost_bounds(self._history)), weights / weights.sum())
        forest = self._forest(targets, rng)
        predicted = forest.predict(self._inputs(tried))[0]
        best = predicted.min()

        def score(rows: Floats) -> Floats:
            means, sds = forest.predict(self._inputs(rows))
            return psi(best, means, np.maximum(sds, _LEAST_SD))

        return Acquisition(score, predicted)

    def _costs(self) -> Floats:
        costs = self._history.costs
        return np.where(np.isnan(costs), self._history.worst, costs)

    def _forest(self, targets: Floats, rng: np.random.Generator) -> Forest:
        history = self._history
        inputs = self._inputs(history.rows[history.trial_configs])
        if self._features is not None:
            inputs = np.hstack([inputs, self._features[history.trial_instances]])
        return Forest(inputs, targets, rng, self._features)
