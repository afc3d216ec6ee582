"""Built-in optimisers, really run with few evaluations: hypervolume against Solow-Polasky diversity.

They are tuned on every second problem of the set `study33`, and scored on the others.
"""

from functools import partial

import numpy as np

from experiments.quality.scenario import Scenario, live
from moaac.arrays import Floats
from moaac.scenario import build_scenario
from moaac.space import Config
from moaac.target import Call


def _build(name: str, evaluations: int, fixed: Config) -> Scenario:
    options = {"evaluations": evaluations, "sp_points": 50}
    whole = build_scenario(name, instances="study33", fixed=fixed, options=options).prepared()
    instances, objectives = {each.name: each for each in whole.instances}, tuple(whole.objectives)

    def trial(config: Config, instance: str, seed: int) -> Floats:
        values = whole.target.run(Call(config, instances[instance], seed, objectives))
        return np.array([values[each] for each in objectives])

    names = list(instances)
    return Scenario(whole.space, whole.objectives, *live(trial, names[1::2], repeats=6), names[::2])


omni = partial(_build, "omni", 480, {"mu": 16})
moead = partial(_build, "moead", 600, {"mu": 20})
mole = partial(_build, "mole", 1000, {})
