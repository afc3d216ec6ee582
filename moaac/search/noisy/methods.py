"""The three methods that Morales-Hernández, Van Nieuwenhuyse and Nápoles compare, by their proposals."""

import math
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.configurator_settings import Settings
from moaac.search.history import History
from moaac.search.noisy.acquisition import Acquisition, Score
from moaac.search.noisy.observations import Observations
from moaac.search.noisy.parzen import Bins, fading
from moaac.search.noisy.replication import Replication
from moaac.search.noisy.selection import good_set
from moaac.search.rival import Rival
from moaac.space import Space

_INERTIA, _COGNITIVE, _SOCIAL = 0.9, 0.5, 0.3
_PARTICLES_PER_STEP = 3  # so 30,000 candidates are the talk's 300 particles and 100 steps
_ATTEMPTS = 24  # of `motpe`, at a row that is allowed and untried
_OZAKI: dict[str, Any] = {"candidates": 24, "gamma": 0.1}


def gp_mei(history: History, **given: Any) -> Rival:
    """The best that a particle swarm finds under the acquisition."""
    settings = Settings(**given)
    acquisition = Acquisition(history, settings.acquisition)

    def propose(seen: Observations, rng: np.random.Generator) -> Floats:
        return swarm(history.space, acquisition(seen, rng), settings.candidates, rng)

    return Rival(history, Replication(history, settings, propose))


def motpe(history: History, **given: Any) -> Rival:
    """For each parameter, the candidate from the good density that is likeliest to be good."""
    settings, bins = Settings(**_OZAKI | given), Bins(history.space)
    # Later attempts choose among fewer candidates, lest all be the same row.
    counts = np.geomspace(settings.candidates, 1, _ATTEMPTS)[:, None]

    def propose(seen: Observations, rng: np.random.Generator) -> Floats:
        good, merits = _densities(bins, seen, math.ceil(settings.gamma * len(seen.rows)))
        # The best of k draws lies at the quantile u^(1/k), so one draw does for all.
        quantiles = rng.random((_ATTEMPTS, len(history.space))) ** (1 / counts)
        rows, allowed = history.space.rows(bins.positions(bins.draw(good, merits, quantiles), rng))
        return rows[allowed]

    # Densities need fewer points to start from than a Gaussian process does.
    return Rival(history, Replication(history, settings, propose, design_share=0.5))


def gp_motpe(history: History, **given: Any) -> Rival:
    """Of the candidates from the good density that are likelier good than poor, the best by acquisition."""
    settings, bins = Settings(**given), Bins(history.space)
    acquisition = Acquisition(history, settings.acquisition)

    def propose(seen: Observations, rng: np.random.Generator) -> Floats:
        good, merits = _densities(bins, seen, max(int(settings.gamma * len(seen.rows)), 1))
        drawn = bins.draw(good, merits, rng.random((settings.candidates, len(history.space))))
        rows, allowed = history.space.rows(bins.positions(drawn, rng))
        if not allowed.any():
            return rows[allowed]
        likely = allowed & (merits[drawn].sum(axis=1, where=~np.isnan(rows)) > 0)
        rows = rows[likely if likely.any() else allowed]
        return rows[np.argsort(-acquisition(seen, rng)(rows), kind="stable")]

    return Rival(history, Replication(history, settings, propose))


def _densities(bins: Bins, seen: Observations, n_good: int) -> tuple[Floats, Floats]:
    """The good set's masses, and their log ratio to the poor set's, which holds failed and running rows."""
    is_good = good_set(seen.costs.mean(axis=1), n_good)
    good = bins.masses(seen.rows[is_good], np.ones(is_good.sum()))
    others = np.concatenate([seen.failed, seen.running])
    weights = np.concatenate([fading(int((~is_good).sum())), np.ones(len(others))])
    poor = bins.masses(np.concatenate([seen.rows[~is_good], others]), weights)
    return good, np.log(good / poor)


def swarm(space: Space, score: Score, candidates: int, rng: np.random.Generator) -> Floats:
    """Global-best particle swarm optimisation. Gives the allowed rows that it has met, the best first."""
    size = min(round(math.sqrt(_PARTICLES_PER_STEP * candidates)), candidates)
    positions = space.positions(space.sample(size, rng))
    velocities = rng.uniform(-0.5, 0.5, positions.shape)
    bests, best_scores = positions.copy(), np.full(size, -np.inf)
    met, met_scores = [], []
    for _ in range(candidates // size):
        rows, allowed = space.rows(positions)
        scores = np.where(allowed, score(rows), -np.inf)
        met.append(rows[allowed])
        met_scores.append(scores[allowed])
        better = scores > best_scores
        bests[better], best_scores[better] = positions[better], scores[better]
        own, shared = rng.random((2, *positions.shape))
        velocities *= _INERTIA
        velocities += _COGNITIVE * own * (bests - positions)
        velocities += _SOCIAL * shared * (bests[best_scores.argmax()] - positions)
        moved = np.clip(positions + velocities, 0.0, 1.0)
        velocities, positions = moved - positions, moved
    return np.concatenate(met)[np.argsort(-np.concatenate(met_scores), kind="stable")]
