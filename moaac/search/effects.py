"""One objective's model: value = configuration's effect + instance's effect + seed's effect + noise.

The configurations' effects follow a Gaussian process. The other two are integrated out exactly, so
configurations that ran on different pairs can be compared, and the process sees one row for each.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from moaac.arrays import Floats, Ints
from moaac.search.gaussian_process import Kernel, Noise, Process, fit_kernel
from moaac.search.scales import Scale, Shape, shapes_for
from moaac.search.settings import SETTINGS

_INSTANCE_VARIANCE = 2.0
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
    instance_ids: Ints
    unseen: Floats  # per configuration, 1 less the share of a deterministic target's instances that it ran

    @classmethod
    def of(cls, points: Floats, configs: Ints, instances: Ints, seeds: Ints, population: float) -> "Layout":
        instance_ids, instances = np.unique(instances, return_inverse=True)
        seeds = np.unique(seeds, return_inverse=True)[1]
        _, pairs, counts = np.unique(instances * len(seeds) + seeds, return_inverse=True, return_counts=True)
        telling = (
            (counts[pairs] > 1) & (counts[pairs] < np.bincount(instances)[instances]) & SETTINGS.pair_effects
        )
        pairs = np.unique(np.append(np.where(telling, pairs, -1), -1), return_inverse=True)[1][:-1]
        return cls(points, configs, instances, pairs, instance_ids, 1.0 - np.bincount(configs) / population)


class _Smoother:
    """The linear map from trials' values to the effects, for given hyper-parameters and weights."""

    def __init__(self, layout: Layout, weights: Floats, kernel: Kernel, seed_variance: float) -> None:
        self.layout, self.weights, self.kernel = layout, weights, kernel
        n_configs, self._n_instances = len(layout.points), len(layout.instance_ids)
        size = self._n_instances + int(layout.pairs.max()) + 1
        self._blocks = np.stack([layout.instances, self._n_instances + layout.pairs])
        twice = np.tile(weights, 2)
        self._totals = np.bincount(layout.configs, weights)
        shared = np.bincount((layout.configs * size + self._blocks).ravel(), twice, n_configs * size)
        self._mix = shared.reshape(n_configs, size) / self._totals[:, None]

        # What trials of one and the same configuration say about instances and seeds.
        cells = (self._blocks[:, None] * size + self._blocks).ravel()
        within = np.bincount(cells, np.tile(twice, 2), size * size).reshape(size, size)
        usage = within.diagonal() / weights.sum()
        within -= self._mix.T @ shared.reshape(n_configs, size)
        self._within = within / kernel.noise
        self._prior = np.full(size, seed_variance)
        self._prior[: self._n_instances] = _INSTANCE_VARIANCE
        self._prior[self._n_instances] = _PINNED
        # Their mean is pinned at 0, or doubt about it would count as doubt about every configuration.
        precision = self._within + np.diag(1 / self._prior) + np.outer(usage, usage) / 1e-4
        self._root = dtrtri(dpotrf(precision, lower=True)[0], lower=True)[0]
        self._carried = self._mix @ self._root.T
        self.noise = Noise(layout.unseen / self._totals, self._carried @ self._carried.T)
        self.process = Process(kernel, layout.points, self.noise)

    def reduce(self, values: Floats) -> tuple[Floats, Floats, float]:
        """Each configuration's adjusted mean, the first estimate of the other effects, and the squared error."""
        layout = self.layout
        means = np.bincount(layout.configs, self.weights * values) / self._totals
        contrasts = values - means[layout.configs]
        pull = np.bincount(self._blocks.ravel(), np.tile(self.weights * contrasts, 2), len(self._prior))
        effects = self._root.T @ (self._root @ pull) / self.kernel.noise
        adjustment = self._mix @ effects
        errors = contrasts - effects[self._blocks].sum(axis=0) + adjustment[layout.configs]
        return means - adjustment, effects, float(self.weights @ errors**2)

    def fitted(self, values: Floats) -> Floats:
        weights = self.process.solve(self.reduce(values)[0])
        return self.process.smooth_part(weights)[self.layout.configs]

    def log_likelihood(self, scale: Scale) -> float:
        """Of the raw costs, up to a constant and with the overall variance profiled out."""
        means, effects, squares = self.reduce(scale.values)
        misfit = (
            squares / self.kernel.noise
            + effects @ (effects / self._prior)
            + means @ self.process.solve(means)
        )
        return scale.log_jacobian() - 0.5 * len(scale.values) * math.log(misfit + 1e-12)

    def freedom(self) -> float:
        """The degrees of freedom of the squared error."""
        used = np.vdot(self._root @ self._within, self._root)
        return max(len(self.weights) - len(self._totals) - used, 0.0)

    def seed_variance(self, values: Floats) -> float:
        """MacKay's update of the variance of the seeds' effects."""
        seeds = slice(self._n_instances + 1, None)
        means, effects, _ = self.reduce(values)
        reach = self._carried @ self._root[:, seeds]
        effects = effects[seeds] + self.process.solve(means) @ reach
        doubt = np.square(self._root[:, seeds]).sum(axis=0) - np.square(self.process.whiten(reach)).sum(
            axis=0
        )
        known = np.sum(1 - doubt / self._prior[seeds])
        return float(np.clip((effects @ effects + 0.01) / (known + 0.5), 0.002, 4.0))


class Effects:
    """Fitted again for each round. It keeps its hyper-parameters and scale until asked to `learn`."""

    def __init__(self, prior: Kernel) -> None:
        self._prior = self._kernel = prior
        self._seed_variance = 0.05
        self._shape = Shape()
        self._placements: dict[int, tuple[float, float]] = {}
        self._size = 1.0
        self.influence: dict[int, float] = {}

    def fit(self, layout: Layout, costs: Floats, weights: Floats, learn: int) -> None:
        """`learn` is how many times to improve the scale and the hyper-parameters in turn."""
        smoother = _Smoother(layout, weights, self._kernel, self._seed_variance)
        scale = self._carried_scale(layout, costs)
        scale = scale.refined(smoother.fitted(scale.values))
        for _ in range(learn):
            scale = self._best_scale(smoother, costs, scale)
            means, _, squares = smoother.reduce(scale.values)
            replicates = (squares, smoother.freedom())
            self._seed_variance = smoother.seed_variance(scale.values)
            self._kernel = fit_kernel(
                self._kernel, self._prior, layout.points, means, smoother.noise, replicates, SETTINGS.steps
            )
            smoother = _Smoother(layout, weights, self._kernel, self._seed_variance)
            scale = scale.refined(smoother.fitted(scale.values))
        self._process = smoother.process
        self._weights = self._process.solve(smoother.reduce(scale.values)[0])
        self.means = self._process.smooth_part(self._weights) + self._kernel.nugget * self._weights
        self.link = scale.link()
        self.scale = scale

        ids = layout.instance_ids.tolist()
        self._shape, self._size = scale.shape, self._size_of(scale.shape, costs)
        self._placements = dict(zip(ids, zip(scale.locations, scale.spreads, strict=True), strict=True))
        self.influence = dict(zip(ids, scale.influence().tolist(), strict=True))

    def sds(self, which: Ints) -> Floats:
        return self._process.observed(self._weights, which)

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        return self._process.predict(self._weights, points)

    @staticmethod
    def _size_of(shape: Shape, costs: Floats) -> float:
        return 1.0 if shape.logarithm else float(np.abs(costs).max()) or 1.0

    def _carried_scale(self, layout: Layout, costs: Floats) -> Scale:
        """The last fit's scale, with a guess for the instances that are new."""
        if not self._shape.fits(costs):
            self._shape, self._placements = Shape(0, self._shape.knee), {}
        guess = Scale.first_guess(self._shape, costs, layout.instances)
        placed = np.array(
            [self._placements.get(each, (np.nan,) * 2) for each in layout.instance_ids.tolist()]
        )
        new = np.isnan(placed[:, 0])
        if new.all():
            return guess
        placed *= self._size / self._size_of(self._shape, costs)
        placed[new, 0], placed[new, 1] = guess.locations[new], np.median(placed[~new, 1])
        return guess.placed(placed[:, 0], placed[:, 1])

    @staticmethod
    def _best_scale(smoother: _Smoother, costs: Floats, current: Scale) -> Scale:
        scales = []
        for shape in shapes_for(costs):
            scale = Scale.first_guess(shape, costs, smoother.layout.instances)
            for _ in range(2):
                scale = scale.refined(smoother.fitted(scale.values))
            scales.append(scale)
        best = max(scales, key=smoother.log_likelihood)
        return current if best.shape == current.shape else best
