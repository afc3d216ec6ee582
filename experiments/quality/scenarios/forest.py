"""scikit-learn's forests on the digits, from a recorded table: precision, recall and size.

An instance is the task of telling one digit from the rest, on one split of the data. Between the
table's grid points, a trial takes a neighbouring point at random, the nearer the likelier.
"""

import numpy as np

from experiments.quality.scenario import DATA, Scenario, simulated
from moaac.arrays import Floats, Ints
from moaac.space import Categorical, Config, Integer, Real, Space

TABLE = DATA / "forest-table.npz"
INSTANCES, _TRAINING = 30, 15
KINDS = ("random-forest", "extra-trees")
GRID = {
    "max_depth": (2, 4, 7, 12),
    "min_samples_leaf": (1, 4, 16),
    "max_features": (0.04, 0.15, 0.6),
    "positive_weight": (1, 4, 16),
    "n_estimators": (1, 2, 4, 8, 16),
    "threshold": (0.15, 0.3, 0.45, 0.6, 0.8),
}

SPACE = Space(
    [
        Categorical("kind", KINDS),
        Integer("max_depth", 2, 12, 12, log=True),
        Integer("min_samples_leaf", 1, 16, 1, log=True),
        Real("max_features", 0.04, 0.6, 0.125, log=True),
        Real("positive_weight", 1, 16, 1, log=True),
        Integer("n_estimators", 1, 16, 16, log=True),
        Real("threshold", 0.15, 0.8, 0.5),
    ]
)


def build() -> Scenario:
    table = dict(np.load(TABLE))
    knots = {name: np.log(values) for name, values in GRID.items()}

    def responses(config: Config, instances: Ints, rng: np.random.Generator) -> Floats:
        places = [np.interp(np.log(config[name]), at, range(len(at))) for name, at in knots.items()]
        points = (places + rng.random((len(instances), len(GRID)))).astype(int)
        index = (instances, KINDS.index(config["kind"]), *points.T)
        hits, false_alarms = table["hits"][index].astype(float), table["false_alarms"][index]
        precision = hits / np.maximum(hits + false_alarms, 1)
        return np.column_stack([precision, hits / table["positives"][instances], table["nodes"][index[:-1]]])

    trial, score = simulated(responses, range(_TRAINING, INSTANCES), repeats=200)
    objectives = {"precision": "max", "recall": "max", "nodes": "min"}
    return Scenario(SPACE, objectives, trial, score, range(_TRAINING))
