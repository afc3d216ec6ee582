"""What a benchmark scenario is: a target to tune on, and a separate way to score its configurations."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.space import Config, Space

DATA = Path(__file__).parent / "data"
_SCORING_SEED = 2**31  # above every seed that a search hands out

# (config, instances, rng) -> one row of objectives per instance, NaN for a failure
Responses = Callable[[Config, Ints, np.random.Generator], Floats]
Trial = Callable[[Config, Any, int], Floats]


@dataclass(frozen=True)
class Scenario:
    """`trial` and `score` give the objectives in their order and the user's signs; NaN is a failure."""

    space: Space
    objectives: Mapping[str, str]
    trial: Trial
    score: Callable[[Config], Floats]  # the mean on unseen instances and fresh seeds
    instances: Sequence[Any] | None = None
    features: Mapping[str, Sequence[float]] | None = None
    deterministic: bool = False


def simulated(responses: Responses, unseen: Sequence[int], repeats: int) -> tuple[Trial, Callable]:
    """The `trial` and `score` of a target whose noise is drawn, not run.

    As with a real solver, one seed gives two configurations unrelated luck. Scores share their draws.
    """
    scored = np.repeat(unseen, repeats)

    def trial(config: Config, instance: int | None, seed: int) -> Floats:
        key = [seed, instance or 0, zlib.crc32(repr(sorted(config.items())).encode())]
        return responses(config, np.array([instance or 0]), np.random.default_rng(key))[0]

    def score(config: Config) -> Floats:
        return responses(config, scored, np.random.default_rng(_SCORING_SEED)).mean(axis=0)

    return trial, score


def live(trial: Trial, unseen: Sequence[Any], repeats: int) -> tuple[Trial, Callable]:
    """The `trial` and `score` of a target that really runs."""
    pairs = list(enumerate([*unseen] * repeats, _SCORING_SEED))

    def score(config: Config) -> Floats:
        return np.mean([trial(config, instance, seed) for seed, instance in pairs], axis=0)

    return trial, score
