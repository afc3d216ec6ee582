"""A simulated heuristic on three families of instances, each of which favours other settings.

Every family has its own tilted valley, strategy and return on effort. Two of the four features hint at
the family.
"""

import numpy as np

from experiments.quality.scenario import Scenario, simulated
from moaac.arrays import Floats, Ints
from moaac.space import Categorical, Config, Integer, Real, Space

_SHARES = (0.5, 0.3, 0.2)
_TRAINING, _UNSEEN, _KNOBS = 48, 300, 6

SPACE = Space(
    [
        *(Real(f"knob{at}", 0, 1) for at in range(_KNOBS)),
        Integer("rounds", 5, 200, 30, log=True),
        Real("unused", 0, 1),
        Categorical("strategy", ["plain", "greedy", "broad", "deep"]),
        Categorical("cache", [False, True]),
    ]
)
# By strategy and family.
_MISFIT = np.array([[0.5, 0.5, 0.5], [0.0, 1.1, 0.6], [0.7, 0.0, 0.4], [0.2, 0.5, -0.2]])
_WORK = np.array([[1.0, 1.0, 1.0], [0.6, 1.2, 0.7], [1.3, 0.9, 1.2], [1.6, 1.8, 1.1]])
_CACHED_WORK = np.array([0.7, 1.35, 0.9])
_RETURN_ON_ROUNDS = np.array([0.35, 0.6, 0.2])


def build() -> Scenario:
    rng = np.random.default_rng(202)
    count = _TRAINING + _UNSEEN
    family = np.concatenate(
        [
            np.repeat(range(3), np.rint(np.multiply(_SHARES, size)).astype(int))
            for size in (_TRAINING, _UNSEEN)
        ]
    )
    best = rng.uniform(0.05, 0.95, (3, _KNOBS))[family] + rng.normal(0, 0.07, (count, _KNOBS))
    axes = np.linalg.qr(rng.normal(size=(3, _KNOBS, _KNOBS)))[0] * np.geomspace(3.5, 0.6, _KNOBS)
    drift = rng.normal(0, 0.12, _KNOBS)  # longer runs want other settings
    knob_work = rng.normal(0, 0.5, (3, _KNOBS))
    size = rng.normal(0, 0.4, count) + np.array([0.0, 0.5, -0.4])[family]
    features = np.column_stack(
        [rng.normal(size=(3, 2))[family] + rng.normal(0, 0.4, (count, 2)), size, rng.normal(size=count)]
    )

    def responses(config: Config, instances: Ints, rng: np.random.Generator) -> Floats:
        knobs = np.array([config[f"knob{at}"] for at in range(_KNOBS)])
        kind, strategy = family[instances], int(SPACE["strategy"].encode(config["strategy"]))
        effort = np.log(config["rounds"] / 30)
        offset = np.einsum("ik,ikj->ij", knobs - best[instances] - drift * effort, axes[kind])
        misfit = 1.3 * np.log(0.15 + (offset**2).sum(axis=1)) + _MISFIT[strategy, kind]
        luck = rng.normal(size=(len(instances), 2))
        level = misfit - _RETURN_ON_ROUNDS[kind] * effort + 0.5 * size[instances] + 0.45 * luck[:, 0]
        work = _WORK[strategy, kind] * (_CACHED_WORK[kind] if config["cache"] else 1.0)
        work *= np.exp(size[instances] + knob_work[kind] @ (knobs - 0.5) + 0.15 * luck[:, 1])
        return np.column_stack([1 / (1 + np.exp(level - 0.8)), 2 + 0.1 * config["rounds"] * work])

    trial, score = simulated(responses, range(_TRAINING, count), repeats=3)
    described = {str(at): features[at].tolist() for at in range(_TRAINING)}
    return Scenario(SPACE, {"quality": "max", "seconds": "min"}, trial, score, range(_TRAINING), described)
