"""A noisy simulation with no instances: 20 numeric parameters, ripples, plateaus and outliers.

Two parameters move along a concave front. Ten others set the distance from it, and their best values
shift along the front. The rest do nothing. The noise grows with the distance.
"""

import numpy as np

from experiments.quality.scenario import Scenario, simulated
from moaac.arrays import Floats, Ints
from moaac.space import Config, Integer, Real, Space

_RELEVANT = 10

SPACE = Space([Integer(f"x{at:02}", 0, 8) if at % 4 == 3 else Real(f"x{at:02}", 0, 1) for at in range(20)])


def build() -> Scenario:
    rng = np.random.default_rng(505)
    roles = rng.permutation(len(SPACE))
    best, shift = rng.uniform(0.1, 0.9, _RELEVANT), rng.normal(0, 0.2, _RELEVANT)
    weights, waves = np.geomspace(1, 0.15, _RELEVANT), rng.uniform(2, 5, _RELEVANT)
    mixing = np.eye(_RELEVANT) + rng.normal(0, 0.2, (_RELEVANT, _RELEVANT))

    def responses(config: Config, instances: Ints, rng: np.random.Generator) -> Floats:
        codes = SPACE.encode(config)[roles]
        along = (0.7 * codes[0] + 0.3 * codes[1]) ** 1.5
        offset = mixing @ (codes[2 : 2 + _RELEVANT] - best - shift * (along - 0.5))
        distance = weights @ (np.minimum(np.abs(offset), 0.45) + 0.12 * np.sin(np.pi * waves * offset) ** 2)
        costs = np.array([along, 1 - along**2]) + distance * np.array([0.6, 0.4])
        noise = rng.standard_t(3, (len(instances), 2)) * (0.03 + 0.04 * distance)
        return (costs + noise) * [1000, 0.01] + [5000, 0]

    objectives = {"cost": "min", "risk": "min"}
    return Scenario(SPACE, objectives, *simulated(responses, [0], repeats=4000))
