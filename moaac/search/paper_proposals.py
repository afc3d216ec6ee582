"""SMAC's proposals: local searches on what a forest predicts, interleaved with random configurations."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats
from moaac.search.history import History
from moaac.search.neighbours import neighbours
from moaac.search.untried import untried_config
from moaac.space import Space

_RETRAIN_AFTER = 8
_RANDOM_SHARE = 0.5
_SAMPLES = 5000
_STARTS = 10  # from the samples, and as many again from the tried configurations
_STALLS = 10

Score = Callable[[Floats], Floats]


class Acquisition(NamedTuple):
    """What a freshly trained model says."""

    score: Score  # of rows; higher is better
    ranks: Floats  # of the tried configurations; lower is better


# Trains on the history, given the rows of the tried configurations and of the incumbents.
Train = Callable[[Floats, Floats, np.random.Generator], Acquisition]


class Proposals:
    def __init__(self, history: History, train: Train) -> None:
        self._history = history
        self._train = train
        self._offers: deque[Floats] = deque()
        self._since_training = _RETRAIN_AFTER

    def __call__(self, incumbents: Sequence[int], rng: np.random.Generator) -> int | None:
        history = self._history
        if self._since_training >= _RETRAIN_AFTER and np.isfinite(history.worst[0]):
            tried = history.rows[np.unique(history.trial_configs)]
            acquisition = self._train(tried, history.rows[list(incumbents)], rng)
            starts = starting_rows(history.space, acquisition, tried, rng)
            self._offers = deque(climb(history.space, acquisition.score, starts, rng))
            self._since_training = 0
        self._since_training += 1
        if rng.random() >= _RANDOM_SHARE:
            while self._offers:
                config = history.register_row(self._offers.popleft())
                if not history.is_tried(config):
                    return config
        return untried_config(history, rng)


def starting_rows(space: Space, acquisition: Acquisition, tried: Floats, rng: np.random.Generator) -> Floats:
    """The best of many random rows and the best tried ones, whose shortfall more random rows fill."""
    samples = space.sample(_SAMPLES, rng)
    best_samples = samples[np.argsort(-acquisition.score(samples), kind="stable")[:_STARTS]]
    best_tried = tried[np.lexsort((rng.random(len(tried)), acquisition.ranks))[:_STARTS]]
    return np.concatenate([best_samples, best_tried, space.sample(_STARTS - len(best_tried), rng)])


def climb(space: Space, score: Score, starts: Floats, rng: np.random.Generator) -> Floats:
    """The ends of local searches from all `starts`, best first. The searches step together, for speed.

    Each takes the first better neighbour in a random order. With none it stalls, and takes an equal one.
    """
    rows, scores = starts.copy(), score(starts)
    stalls = np.zeros(len(rows), dtype=np.int64)
    while len(active := np.flatnonzero(stalls < _STALLS)):
        candidates, origins = neighbours(space, rows[active], rng)
        if not len(candidates):
            break
        searches, candidate_scores = active[origins], score(candidates)
        # Better ones draw from [2, 3), equal ones from [0, 1) and worse ones below 0.
        priorities = 2 * np.sign(candidate_scores - scores[searches]) + rng.random(len(candidates))
        highest = np.zeros(len(rows))
        np.maximum.at(highest, searches, priorities)
        taken = np.flatnonzero(priorities == highest[searches])
        rows[searches[taken]], scores[searches[taken]] = candidates[taken], candidate_scores[taken]
        stalls[active] += highest[active] < 2
    return rows[np.lexsort((rng.random(len(rows)), -scores))]
