"""`configure_decoupled` itself, with costs 1 and 10, on functions whose lengthscales it has to learn.

python -m experiments.decoupled.searches [--seeds 16]
"""

import argparse

import moocore
import numpy as np
import pandas as pd

import moaac
from experiments.decoupled.testbed import LENGTHSCALES, interval, path, publish
from moaac.decoupled.design import DESIGNS
from moaac.gaussian_process import Embedding
from moaac.search.objective_model import ObjectiveModel, Observations
from moaac.space import Real, Space

OBJECTIVES, COSTS = {"f1": "min", "f2": "min"}, {"f1": 1, "f2": 10}
DESIGN_COST = 132  # experiment B's: 4 whole trials and 88
PROBLEMS = {  # lengthscales and total cost
    "2 parameters": (LENGTHSCALES, 330),
    "6 parameters": (np.tile(LENGTHSCALES, 3) * np.repeat([1.5, 3, 6], 2), 660),
}


class Problem:
    def __init__(self, lengthscales, seed):
        rng = np.random.default_rng(seed)
        self.seed, self.paths = (
            seed,
            {name: path(each, rng) for name, each in zip(COSTS, lengthscales, strict=True)},
        )
        self.space = Space([Real(f"x{at}", 0, 1, 0.5) for at in range(lengthscales.shape[1])])
        self.functions = {name: self._function(each) for name, each in self.paths.items()}

    def _function(self, truth):
        return lambda config, instance, seed: truth(self.space.encode(config))

    def decoupled(self, design, total_cost, **options):
        options |= {"costs": COSTS, "design": design, "seed": self.seed, "deterministic": True}
        return moaac.configure_decoupled(
            self.functions, self.space, OBJECTIVES, total_cost=total_cost, **options
        )

    def plain(self, total_cost):
        options = {"trials": total_cost // sum(COSTS.values()), "seed": self.seed, "deterministic": True}
        return moaac.configure(moaac.Functions(self.functions), self.space, OBJECTIVES, **options)

    def model_errors(self, design):
        """The mean squared error of each objective's model after the design alone."""
        result, errors = self.decoupled(design, DESIGN_COST, design_cost=DESIGN_COST), {}
        rows = np.array([self.space.encode(each) for each in result.configs])
        embed, points = Embedding(self.space), self.space.sample(512, np.random.default_rng(0))
        for name, calls in result.calls.groupby("objective"):
            configs = calls["config_id"].to_numpy()
            seen = Observations(configs, 0 * configs, 0 * configs, calls["value"].to_numpy())
            model = ObjectiveModel(embed, rows, seen, 1, deterministic=True)
            errors[name] = np.mean(
                (model.mean_costs(model.predict(embed(points))[0]) - self.paths[name](points)) ** 2
            )
        return errors


def hypervolume(result):
    return moocore.hypervolume(result.front[list(OBJECTIVES)].to_numpy(), ref=[3, 3])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=16)
    errors, volumes = {}, {}
    for seed in range(parser.parse_args().seeds):
        for name, (lengthscales, total_cost) in PROBLEMS.items():
            problem = Problem(lengthscales, seed)
            plain = hypervolume(problem.plain(total_cost))
            for design in DESIGNS:
                errors[name, design, seed] = problem.model_errors(design)
                volumes[name, design, seed] = hypervolume(problem.decoupled(design, total_cost)) / plain
    table = pd.DataFrame(errors).T.rename_axis(["problem", "design", "seed"])
    # Ratios are averaged as logarithms.
    logs = np.log(table.div(table.xs("coupled", level="design"))).add_suffix(" error over coupled's")
    logs["hypervolume over configure's"] = np.log(pd.Series(volumes).rename_axis(table.index.names))
    groups = ["problem", "design"]
    ratios = logs.groupby(groups).agg(lambda each: interval(each, np.exp))
    publish(table.add_suffix(" error").groupby(groups).agg(interval).join(ratios), "searches")


if __name__ == "__main__":
    main()
