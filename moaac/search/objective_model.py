"""A model of one objective on its own, for designs and for simulating fronts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpstrf

from moaac.arrays import Floats, Ints
from moaac.gaussian_process import Embedding, Kernel, Process, plausible_nuggets
from moaac.search.mosmac.effects import Effects, Layout

_NUGGETS = 4


class Observations(NamedTuple):
    """The successful measurements of one objective, as costs to minimise."""

    configs: Ints
    instances: Ints
    seeds: Ints
    costs: Floats

    @classmethod
    def of(cls, keys: Ints, costs: Floats) -> Observations:
        """From rows of configuration, instance and seed, less repeats and those whose cost is NaN."""
        known = np.flatnonzero(~np.isnan(costs))
        known = known[np.sort(np.unique(keys[known], axis=0, return_index=True)[1])]
        return cls(keys[known, 0], keys[known, 1], keys[known, 2], costs[known])

    @classmethod
    def joined(cls, parts: Sequence[Observations]) -> Observations:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


class ObjectiveModel(Effects):
    """`mosmac`'s model of an objective, fitted once. `rows` holds the codes of each configuration."""

    def __init__(
        self, embed: Embedding, rows: Floats, seen: Observations, n_instances: int, deterministic: bool
    ) -> None:
        super().__init__(Kernel.prior(embed))
        self._embed = embed
        ids, configs = np.unique(seen.configs, return_inverse=True)
        same = np.eye(len(np.unique(seen.instances))) - 1 / n_instances
        overlaps = np.stack([same, 0 * same]) if n_instances > 1 else None
        population = n_instances if deterministic else np.inf
        layout = Layout.of(embed(rows[ids]), configs, seen.instances, seen.seeds, overlaps, population)
        self.fit(layout, seen.costs, np.ones(len(configs)), lessons=3)
        self._layout = layout
        self.trial_noise = self.process.kernel.noise * (1 - 1 / population)
        self._least = seen.costs[seen.costs > 0].min(initial=np.inf) if seen.costs.min() == 0 else 0.0

    def joint(self, rows: Floats) -> tuple[Floats, Floats]:
        """Mean and covariance for distinct configurations, on a scale on which the data have unit spread."""
        return self.process.joint(self._weights, self._embed(rows))

    def draws(self, rows: Floats, count: int, rng: np.random.Generator) -> Floats:
        """(count, rows) mean costs, drawn jointly.

        Few trials cannot tell a nugget from noise, and a front picks the luckiest of many nuggets. So
        the draws share out several plausible sizes, where the most probable one alone would promise too much.
        """
        assert self._scale
        known, points = self._layout.points, self._embed(rows)
        smoother = self._smoother(self._layout, np.ones(len(self._layout.configs)))
        values, parts = smoother.reduce(smoother.targets(self._scale))[0], []
        for kernel in plausible_nuggets(self._kernel, known, values, smoother.noise, _NUGGETS):
            process = Process(kernel, known, smoother.noise)
            parts.append(simulate(*process.joint(process.solve(values), points), -(-count // _NUGGETS), rng))
        return self.mean_costs(rng.permutation(np.concatenate(parts))[:count])

    def mean_costs(self, values: Floats) -> Floats:
        """From that scale to the mean cost over the instances that were seen."""
        scale = self._scale
        assert scale
        standard = scale.shape.expand(scale.centre + scale.unit * values)
        if not scale.shape.logarithm:
            return scale.divisor * (scale.locations.mean() + scale.spreads.mean() * standard)
        logs = (at + spread * standard for at, spread in zip(scale.locations, scale.spreads, strict=True))
        total = sum((np.exp(np.minimum(each, 700.0)) for each in logs), np.zeros_like(standard))
        return total / len(scale.locations) - self._least


def simulate(mean: Floats, covariance: Floats, draws: int, rng: np.random.Generator) -> Floats:
    """(draws, points) from a normal distribution. Pivoting copes with points that are known exactly."""
    factor, order, rank, _ = dpstrf(covariance, lower=True)
    root = np.tril(factor)[np.argsort(order), :rank]
    return mean + rng.standard_normal((draws, rank)) @ root.T
