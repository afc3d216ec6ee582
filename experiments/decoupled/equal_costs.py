"""Experiment A (the report's Algorithm 1 and Figure 4): coupled against decoupled designs at equal costs.

python -m experiments.decoupled.equal_costs [--truths 80] [--redraws 2]
"""

import argparse

import moocore
import numpy as np
import pandas as pd

from experiments.decoupled.testbed import NO_POINTS, interval, kernel, posterior, publish, sobol
from moaac.analysis.attainment import attainment
from moaac.decoupled.hypercubes import maximin
from moaac.search.objective_model import simulate

SIZE, PATHS = 10, 100
GRID = sobol(128)
DIRECTIONS, REFERENCE = {"f1": "min", "f2": "min"}, {"f1": 3.0, "f2": 3.0}
CONTRASTS = [
    ("maximin/coupled", "uniform/coupled"),
    ("maximin/augmenting", "uniform/uniform"),
    ("uniform/augmenting", "uniform/uniform"),
    ("uniform/uniform", "uniform/coupled"),
    ("uniform/augmenting", "uniform/coupled"),
    ("maximin/augmenting", "maximin/coupled"),
]


def measures(points, truth, designs, rng):
    """`designs` has each objective's positions in `points`, which begin with the grid."""
    simulated = points[np.union1d(np.arange(len(GRID)), np.concatenate(designs))]
    paths, product = [], 1.0
    for objective, design in enumerate(designs):
        weights, covariance = posterior(simulated, points[design], objective)
        paths.append(simulate(weights @ truth[design, objective], covariance, PATHS, rng))
        product = product * np.sqrt(np.abs(covariance.diagonal()[: len(GRID)]))
    fronts = [moocore.filter_dominated(each) for each in np.stack(paths, axis=2)]
    owners = np.repeat(np.arange(PATHS), [len(each) for each in fronts])
    true_front = moocore.filter_dominated(truth)
    return {
        "VD": attainment(fronts, DIRECTIONS, levels=(), reference=REFERENCE).deviation,
        "VD to the true front": moocore.vorob_dev(np.vstack(fronts), owners, ref=[3, 3], ve=true_front),
        "sd product": product.mean(),
    }


def one_truth(seed, redraws):
    rng, blocks = np.random.default_rng(seed), [GRID]

    def placed(design):
        blocks.append(design)
        return sum(map(len, blocks)) - SIZE + np.arange(SIZE)

    setups = []
    for name, first in (("uniform", rng.random((SIZE, 2))), ("maximin", maximin(NO_POINTS, SIZE, rng))):
        own = placed(first)
        setups.append((f"{name}/coupled", [own, own]))
        for _ in range(redraws):
            setups.append((f"{name}/augmenting", [own, placed(maximin(first, SIZE, rng))]))
            if name == "uniform":
                setups.append(("uniform/uniform", [own, placed(rng.random((SIZE, 2)))]))
    points = np.vstack(blocks)
    truth = np.column_stack([simulate(0.0, kernel(points, points, at), 1, rng)[0] for at in range(2)])
    return [{"truth": seed, "X1/X2": name, **measures(points, truth, each, rng)} for name, each in setups]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--truths", type=int, default=80)
    parser.add_argument("--redraws", type=int, default=2)
    options = parser.parse_args()
    rows = [row for seed in range(options.truths) for row in one_truth(seed, options.redraws)]
    means = pd.DataFrame(rows).groupby(["X1/X2", "truth"]).mean()
    differences = {f"{a} less {b}": (means.loc[a] - means.loc[b]).apply(interval) for a, b in CONTRASTS}
    publish(pd.concat([means.groupby("X1/X2").agg(interval), pd.DataFrame(differences).T]), "equal_costs")


if __name__ == "__main__":
    main()
