"""MiniSat, through a surrogate of recorded runs, with heavy tails and timeouts.

An instance is two formulas, one satisfiable and one not. Each objective is the thousands of
propagations on one of them, and a run past the cutoff counts as ten times the cutoff (PAR10).
Small networks give the centre and the spread of the logarithm, and the luck is a recorded residual.
"""

import numpy as np

from experiments.quality.scenario import DATA, Scenario, simulated
from moaac.arrays import Floats, Ints
from moaac.space import Categorical, Config, Integer, Real, Space

SURROGATE = DATA / "minisat-surrogate.npz"
FORMULAS = ("satisfiable", "unsatisfiable")
INSTANCES, _TRAINING = 40, 20
_CUTOFF, _PENALTY = 300.0, 10

SPACE = Space(
    [
        Real("slack", 0.002, 0.5, 0.05, log=True),  # 1 - var-decay
        Real("cla-decay", 0.5, 0.9999, 0.999),
        Real("rnd-freq", 0, 0.3, 0),
        Real("rinc", 1.1, 4, 2, log=True),
        Integer("rfirst", 2, 2000, 100, log=True),
        Categorical("luby", [True, False]),
        Categorical("rnd-init", [False, True]),
        Categorical("elim", [True, False]),
        Categorical("phase-saving", [2, 1, 0]),
        Categorical("ccmin-mode", [2, 1, 0]),
    ]
)


def inputs_of(config: Config, instances: Ints) -> Floats:
    codes = SPACE.encode(config)
    choices = codes[SPACE.categorical]
    own = np.concatenate([4 * codes[~SPACE.categorical] - 2, choices == 1, choices == 2])
    return np.hstack([np.tile(own, (len(instances), 1)), instances[:, None] == np.arange(INSTANCES)])


def build() -> Scenario:
    arrays = {name: each.astype(float) for name, each in np.load(SURROGATE).items()}

    def predict(name: str, inputs: Floats) -> Floats:
        first, second = arrays[f"{name}0"], arrays[f"{name}1"]
        return np.tanh(inputs @ first[:-1] + first[-1]) @ second[:-1, 0] + second[-1]

    def responses(config: Config, instances: Ints, rng: np.random.Generator) -> Floats:
        distinct, back = np.unique(instances, return_inverse=True)
        inputs, logs = inputs_of(config, distinct), []
        for formula in FORMULAS:
            centre, spread = (
                predict(f"{formula}_centre", inputs),
                np.exp(predict(f"{formula}_spread", inputs)),
            )
            logs.append(centre[back] + spread[back] * rng.choice(arrays[f"{formula}_luck"], len(instances)))
        effort = np.exp(logs).T / 1000
        return np.where(effort < _CUTOFF, effort, _PENALTY * _CUTOFF)

    trial, score = simulated(responses, range(_TRAINING, INSTANCES), repeats=1000)
    return Scenario(SPACE, dict.fromkeys(FORMULAS, "min"), trial, score, range(_TRAINING))
