"""What a person likes in a space, and which two configurations to show next."""

import math
import sys
from collections.abc import Sequence

import numpy as np

from moaac import ranking
from moaac.arrays import Floats
from moaac.gaussian_process import Embedding
from moaac.preference.answers import Answer
from moaac.preference.committee import MEMBERS, Pairs, best_question, utilities, verdict
from moaac.space import Config, Space

_RANDOM = 60  # candidates from anywhere
_NEARBY = 140  # candidates near the favourites
_FAVOURITES = 3
_MOVED = 10  # how many parameters a nearby candidate moves, at most and on average
_WIDTH = 0.7  # of the Gaussian kernel, in mean distances
_TRENDS = 0.5  # the share of a utility's variance that is a sum of one quadratic per parameter
_OWN = 0.002  # the variance of a liking for one configuration alone
_DOME = 0.6  # the spread of a first belief that the ends of a range are liked less than its middle
_PENALTY = 1.0


class SpaceModel:
    """Randomness is keyed by the seed and the number of answers, so a resumed search is an unbroken one."""

    def __init__(self, space: Space, seed: int) -> None:
        self._space, self._seed, self._embedding = space, seed, Embedding(space)
        self._everything = space.enumerate(_RANDOM + _NEARBY)
        self.pairs = sys.maxsize if self._everything is None else math.comb(len(self._everything), 2)
        # A fixed sample sets the kernel's scale, which would otherwise shrink as the questions close in.
        points = self._embedding(space.sample(_RANDOM, np.random.default_rng(0)))
        self._local = slice(len(self._embedding.owners))
        self._width = ranking.gram_matrix(points[:, self._local].copy(), _WIDTH)[1]
        self._trends = _TRENDS / (points.var(axis=0).sum() or 1.0)
        self._rows: dict[int, tuple[Config, Floats]] = {}

    def count(self, answers: Sequence[Answer]) -> int:
        return len(answers)

    def question(self, answers: Sequence[Answer]) -> tuple[Config, Config] | None:
        rng = np.random.default_rng([self._seed, len(answers)])
        shown, pairs = self._shown(answers)
        fresh = self._everything
        if fresh is None:
            favourites = shown[np.argsort(-self._scores(shown, pairs), kind="stable")[:_FAVOURITES]]
            fresh = np.vstack([self._space.sample(_RANDOM, rng), self._nearby(favourites, rng)])
        rows = np.array(list({_key(row): row for row in (*shown, *fresh)}.values()))
        found = best_question(self._utilities(rows, pairs, rng), pairs)
        return found and (self._space.decode(rows[found[0]]), self._space.decode(rows[found[1]]))

    def favourite(self, answers: Sequence[Answer]) -> Config:
        """The best of the configurations that were shown; with no answers, the default."""
        if not answers:
            return dict(self._space.default)
        shown, pairs = self._shown(answers)
        best = int(np.argmax(self._scores(shown, pairs)))
        options = [*(each.better for each in answers), *(each.worse for each in answers)]
        return self._space.restore(options[[*pairs.better, *pairs.worse].index(best)])

    def _shown(self, answers: Sequence[Answer]) -> tuple[Floats, Pairs]:
        """The distinct rows of the answers, or the default's if there are none."""
        rows = [self._row(each) for answer in answers for each in answer[:2]]
        distinct = {_key(row): row for row in rows or [self._row(self._space.default)]}
        positions = {key: at for at, key in enumerate(distinct)}
        better, worse = np.array([positions[_key(row)] for row in rows], dtype=np.int64).reshape(-1, 2).T
        tied = np.array([answer.tied for answer in answers], dtype=bool)
        return np.array(list(distinct.values())), Pairs(better, worse, tied)

    def _row(self, config: Config) -> Floats:
        """Encoded once. The entry holds on to its configuration, so that the id stays its own."""
        if id(config) not in self._rows:
            self._rows[id(config)] = config, self._space.encode(self._space.restore(config))
        return self._rows[id(config)][1]

    def _nearby(self, rows: Floats, rng: np.random.Generator) -> Floats:
        space = self._space
        positions = space.positions(rows)[rng.integers(len(rows), size=_NEARBY)]
        steps = rng.uniform(0.03, 0.3, (_NEARBY, 1))
        moved = np.clip(positions + steps * rng.normal(size=positions.shape), 0, 1)
        # A step seldom leaves a category, or a value that has few others.
        jumps = (space.categorical | (space.sizes < 5)) & (rng.random(positions.shape) < steps)
        moved = np.where(jumps, rng.random(positions.shape), np.where(space.categorical, positions, moved))
        found, allowed = space.rows(
            np.where(rng.random(positions.shape) < _MOVED / len(space), moved, positions)
        )
        return found[allowed]

    def _scores(self, shown: Floats, pairs: Pairs) -> Floats:
        return verdict(self._utilities(shown, pairs, np.random.default_rng(0)), pairs)

    def _utilities(self, rows: Floats, pairs: Pairs, rng: np.random.Generator) -> Floats:
        points = self._embedding(rows)
        near = points[:, self._local] / self._width
        covariance = near @ near.T
        halves = covariance.diagonal() / 2
        covariance = (1 - _TRENDS) * np.exp(covariance - halves - halves[:, None])
        covariance += self._trends * (points @ points.T) + _OWN * np.eye(len(rows))
        draws = rng.normal(size=(MEMBERS // 2, len(rows))) @ np.linalg.cholesky(covariance).T
        numbers = points[:, : self._embedding.n_numeric]
        # The square of a uniform number in [-1/2, 1/2] has the variance 1/180.
        dome = -_DOME * np.square(numbers).sum(axis=1) * np.sqrt(180 / max(numbers.shape[1], 1))
        # Each draw comes with its opposite, so that chance favours no option.
        return utilities(dome + np.vstack([draws, -draws]), covariance, pairs, _PENALTY, rng)


def _key(row: Floats) -> bytes:
    """The same for a drawn row and for its configuration, encoded again."""
    return np.where(np.isnan(row), -1.0, row).astype(np.float32).tobytes()
