"""What a person likes among incumbents, judged by their objectives.

Answers are about values, not about configurations. So they still count when the front has changed.
"""

import math
from collections.abc import Sequence

import numpy as np

from moaac.arrays import Floats
from moaac.preference.answers import Answer
from moaac.preference.committee import MEMBERS, Pairs, best_question, standardised, utilities, verdict

_TASTES = 512
_OWN = 0.05  # the variance of a liking that the objectives do not explain
_SLIP = 0.1  # how often a person is taken to err
_NOTICED = 0.5  # a taste with a larger lead, in its spreads, fails to explain "no preference"
_PENALTY = 0.15  # low, since the guesses already fit the answers


class FrontModel:
    """`values` has a row for each incumbent. `earlier` answers may be about others."""

    def __init__(self, values: Floats, signs: Floats, earlier: Sequence[Answer]) -> None:
        self._front = slice(len(values))
        self.pairs = math.comb(len(values), 2)  # how many questions there are
        self._positions = {row: at for at, row in enumerate(map(tuple, values.tolist()))}
        rows = values.tolist()
        for option in (tuple(each.values()) for answer in earlier for each in answer[:2]):
            if self._positions.setdefault(option, len(rows)) == len(rows):
                rows.append(option)
        self._tastes = standardised(plausible_utilities(np.array(rows) * signs, len(values)), self._front)
        self._covariance = self._tastes.T @ self._tastes / _TASTES + _OWN * np.eye(len(rows))

    def count(self, answers: Sequence[Answer]) -> int:
        """How many of the answers are about this front."""
        pairs = self._pairs(answers)
        return int((np.maximum(pairs.better, pairs.worse) < self._front.stop).sum())

    def question(self, answers: Sequence[Answer]) -> tuple[int, int] | None:
        pairs = self._pairs(answers)
        return best_question(self._utilities(pairs), pairs)

    def scores(self, answers: Sequence[Answer]) -> Floats:
        """How much each incumbent is liked."""
        pairs = self._pairs(answers)
        return verdict(self._utilities(pairs), pairs)

    def _pairs(self, answers: Sequence[Answer]) -> Pairs:
        found = [[self._positions[tuple(each.values())] for each in answer[:2]] for answer in answers]
        better, worse = np.array(found, dtype=np.int64).reshape(-1, 2).T
        return Pairs(better, worse, np.array([answer.tied for answer in answers], dtype=bool))

    def _utilities(self, pairs: Pairs) -> Floats:
        # The members' guesses are the tastes, each as often as it explains the answers.
        leads = self._tastes[:, pairs.better] - self._tastes[:, pairs.worse]
        wrong = np.where(pairs.tied, np.abs(leads) > _NOTICED, leads < 0).sum(axis=1)
        weights = np.cumsum((_SLIP / (1 - _SLIP)) ** (wrong - wrong.min()))
        drawn = np.searchsorted(weights, (np.arange(MEMBERS) + 0.5) / MEMBERS * weights[-1])
        found = utilities(self._tastes[drawn], self._covariance, pairs, _PENALTY, np.random.default_rng(0))
        return standardised(found[:, self._front])


def plausible_utilities(costs: Floats, front: int) -> Floats:
    """Tastes, (tastes, rows), in each of which a lower cost in any objective is better.

    They differ in each objective's weight and curve, and in how far a gain in one makes up for a loss in
    another. The first `front` rows set the scale, so units do not matter.
    """
    rng, shape = np.random.default_rng(0), (_TASTES, 1, costs.shape[1])
    known = np.sort(costs[:front], axis=0)
    span = known[-1] - known[0]
    shares = (costs - known[0]) / np.where(span > 0, span, 1.0)
    inside = shares.clip(0, 1)
    shares = inside + np.tanh(shares - inside)
    # Ranks serve an objective that spans orders of magnitude.
    ranks = np.column_stack([np.searchsorted(*each) for each in zip(known.T, costs.T, strict=True)]) / front
    blend, bend = rng.random(shape) ** 2, rng.normal(0, 1.5, shape)
    losses = np.expm1(bend * (blend * ranks + (1 - blend) * shares)) / np.expm1(bend)
    weights = rng.exponential(size=shape)
    losses *= weights / weights.max(axis=2, keepdims=True)
    worst = rng.random((_TASTES, 1))
    return -(worst * losses.max(axis=2) + (1 - worst) * losses.mean(axis=2))
