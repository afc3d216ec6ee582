"""One objective's model: value = configuration's effect + instance's effect + seed's effect + noise.

The configurations' effects follow a Gaussian process. The other two are integrated out, so that
configurations that ran on different pairs can be compared, and the process sees one row for each.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from moaac.arrays import Floats, Ints
from moaac.gaussian_process import Kernel, Noise, Process, fit_kernel
from moaac.search.mosmac.scales import Scale, Shape, shapes_for

INSTANCE_VARIANCE = 2.0  # wide, for values of unit spread
_MOST_SEED_EFFECTS = 100
_PINNED = 1e-6


@dataclass(frozen=True)
class Layout:
    """Which configuration, instance and pair each trial belongs to, all numbered without gaps.

    Pair 0 gathers the trials whose seed's effect cannot be told from their instance's or from noise.
    """

    points: Floats
    configs: Ints
    instances: Ints
    pairs: Ints
    instance_ids: list[int]
    overlaps: Floats | None  # (2, instances, instances), as in `Noise`
    unseen: Floats  # per configuration, the share of the `population` of pairs that it has not run

    @classmethod
    def of(
        cls,
        points: Floats,
        configs: Ints,
        instances: Ints,
        seeds: Ints,
        overlaps: Floats | None,
        population: float,
    ) -> Layout:
        instance_ids, instances = np.unique(instances, return_inverse=True)
        seeds = np.unique(seeds, return_inverse=True)[1]
        _, pairs, counts = np.unique(instances * len(seeds) + seeds, return_inverse=True, return_counts=True)
        least = np.sort(counts)[-_MOST_SEED_EFFECTS] if len(counts) > _MOST_SEED_EFFECTS else 1
        telling = (counts[pairs] > least) & (counts[pairs] < np.bincount(instances)[instances])
        pairs = np.unique(np.append(np.where(telling, pairs, -1), -1), return_inverse=True)[1][:-1]
        unseen = 1.0 - np.bincount(configs) / population
        return cls(points, configs, instances, pairs, instance_ids.tolist(), overlaps, unseen)


class _Smoother:
    """The linear map from trials' values to the effects. "Blocks" are the instances, then the pairs."""

    def __init__(
        self, layout: Layout, weights: Floats, kernel: Kernel, seed_variance: float, error_variance: float
    ) -> None:
        self.layout, self._weights, self._error_variance = layout, weights, error_variance
        n_configs, self._n_instances = len(layout.points), len(layout.instance_ids)
        size = self._n_instances + int(layout.pairs.max()) + 1
        self._blocks = np.stack([layout.instances, self._n_instances + layout.pairs])
        twice = np.concatenate([weights, weights])
        self._totals = np.bincount(layout.configs, weights)
        counts = np.bincount((layout.configs * size + self._blocks).ravel(), twice, n_configs * size)
        usage = counts.reshape(n_configs, size)
        self._mix = usage / self._totals[:, None]

        # What the trials of one and the same configuration say about the blocks.
        cells = (self._blocks[:, None] * size + self._blocks).ravel()
        together = np.bincount(cells, np.concatenate([twice, twice]), size * size).reshape(size, size)
        self._within = (together - self._mix.T @ usage) / error_variance
        self._prior = np.full(size, seed_variance)
        self._prior[: self._n_instances] = INSTANCE_VARIANCE
        self._prior[self._n_instances] = _PINNED
        # The blocks' mean is pinned at 0, or doubt about it would count as doubt about every configuration.
        shares = together.diagonal() / weights.sum()
        precision = self._within + np.diag(1 / self._prior) + 1e4 * np.outer(shares, shares)
        self._root = dtrtri(dpotrf(precision, lower=True)[0], lower=True)[0]
        self._carried = self._mix @ self._root.T

        on_instances = np.ascontiguousarray(self._mix[:, : self._n_instances])
        overlaps = None if layout.overlaps is None else on_instances @ layout.overlaps @ on_instances.T
        self.noise = Noise(layout.unseen / self._totals, self._carried @ self._carried.T, overlaps)
        self.process = Process(kernel, layout.points, self.noise)

    def reduce(self, values: Floats) -> tuple[Floats, Floats, float]:
        """The configurations' adjusted means, a first estimate of the blocks, and the squared error."""
        configs = self.layout.configs
        means = np.bincount(configs, self._weights * values) / self._totals
        contrasts = values - means[configs]
        weighted = self._weights * contrasts
        pull = np.bincount(self._blocks.ravel(), np.concatenate([weighted, weighted]), len(self._prior))
        effects = self._root.T @ (self._root @ pull) / self._error_variance
        adjustment = self._mix @ effects
        errors = contrasts - effects[self._blocks].sum(axis=0) + adjustment[configs]
        return means - adjustment, effects, float(self._weights @ errors**2)

    def fitted(self, values: Floats) -> Floats:
        """For each trial, the smooth part of its configuration's effect."""
        return self.process.smooth_part(self.process.solve(self.reduce(values)[0]))[self.layout.configs]

    def refined(self, scale: Scale) -> Scale:
        return scale.refined(self.fitted(scale.values))

    def targets(self, scale: Scale) -> Floats:
        return scale.for_the_mean(self.fitted(scale.values))

    def log_likelihood(self, scale: Scale) -> float:
        """Of the raw costs, up to a constant and with the overall variance profiled out."""
        means, effects, squares = self.reduce(scale.values)
        misfit = (
            squares / self._error_variance
            + effects @ (effects / self._prior)
            + means @ self.process.solve(means)
        )
        return scale.log_jacobian() - 0.5 * len(scale.values) * math.log(misfit + 1e-12)

    def freedom(self) -> float:
        """The degrees of freedom of the squared error."""
        used = np.vdot(self._root @ self._within, self._root)
        return max(len(self._weights) - len(self._totals) - float(used), 0.0)

    def seed_variance(self, means: Floats, effects: Floats) -> float:
        """MacKay's update of the variance of the seeds' effects, from what `reduce` gave."""
        seeds = slice(self._n_instances + 1, None)
        reach = self._carried @ self._root[:, seeds]
        effects = effects[seeds] + self.process.solve(means) @ reach
        doubt = np.square(self._root[:, seeds]).sum(axis=0) - np.square(self.process.whiten(reach)).sum(
            axis=0
        )
        known = np.sum(1 - doubt / self._prior[seeds])
        return float(np.clip((effects @ effects + 0.01) / (known + 0.5), 0.002, 4.0))


class Effects:
    """Fitted again for each round, starting from the last fit's scale and hyper-parameters."""

    def __init__(self, prior: Kernel) -> None:
        self._prior = self._kernel = prior
        self._seed_variance, self._error_variance = 0.05, 0.2
        self._scale: Scale | None = None
        self._places: dict[int, int] = {}
        self.influence: dict[int, float] = {}

    def fit(self, layout: Layout, costs: Floats, weights: Floats, lessons: int) -> None:
        """In each of the `lessons`, the scale's shape and then the hyper-parameters are improved."""
        smoother = self._smoother(layout, weights)
        scale = smoother.refined(self._carried_scale(layout, costs))
        for _ in range(lessons):
            scale = _best_scale(smoother, costs, scale)
            self._learn(smoother, scale)
            smoother = self._smoother(layout, weights)
            scale = smoother.refined(scale)
        self.process = smoother.process
        self._weights = self.process.solve(smoother.reduce(smoother.targets(scale))[0])
        self.means = self.process.smooth_part(self._weights) + self._kernel.nugget * self._weights
        self._scale, self.link = scale, scale.link()
        self._places = {instance: at for at, instance in enumerate(layout.instance_ids)}
        self.influence = dict(zip(layout.instance_ids, scale.influence().tolist(), strict=True))

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        return self.process.predict(self._weights, points)

    def difficulty(self, instances: Sequence[int]) -> Floats:
        """Each instance's typical cost on the model's scale; NaN if it has not been seen."""
        locations = np.append([] if self._scale is None else self._scale.locations, np.nan)
        return locations[[self._places.get(each, -1) for each in instances]]

    def _smoother(self, layout: Layout, weights: Floats) -> _Smoother:
        return _Smoother(layout, weights, self._kernel, self._seed_variance, self._error_variance)

    def _learn(self, smoother: _Smoother, scale: Scale) -> None:
        means, effects, squares = smoother.reduce(smoother.targets(scale))
        freedom = smoother.freedom()
        self._seed_variance = smoother.seed_variance(means, effects)
        self._error_variance = (squares + 2 * self._kernel.noise) / (freedom + 2) + 1e-5
        # Repeats on other instances also differ by how those respond, so they only hint at the noise.
        replicates = (
            self._error_variance,
            freedom if smoother.layout.overlaps is None else min(freedom, 10.0),
        )
        self._kernel = fit_kernel(
            self._kernel, self._prior, smoother.layout.points, means, smoother.noise, replicates
        )

    def _carried_scale(self, layout: Layout, costs: Floats) -> Scale:
        last = self._scale
        if last is None or not last.shape.fits(costs):
            return Scale.first_guess(Shape(), costs, layout.instances)
        places = np.array([self._places.get(each, -1) for each in layout.instance_ids])
        return last.carried_to(costs, layout.instances, places)


def _best_scale(smoother: _Smoother, costs: Floats, current: Scale) -> Scale:
    guesses = (Scale.first_guess(shape, costs, smoother.layout.instances) for shape in shapes_for(costs))
    best = max((smoother.refined(smoother.refined(each)) for each in guesses), key=smoother.log_likelihood)
    return current if best.shape == current.shape else best
