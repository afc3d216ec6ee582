"""Stochastic kriging: a Gaussian process on means, each with the variance that its replicates show."""

from dataclasses import dataclass

import numpy as np

from moaac.arrays import Floats
from moaac.gaussian_process import Embedding, Kernel, Noise, Process, fit_kernel

_FIT_STEPS = 6
_POINTS_PER_SKIP = 30  # with n points, the kernel is fitted for every (1 + n // 30)-th proposal


@dataclass(frozen=True)
class Posterior:
    """The mean allows for noise. The deviation does not, so it vanishes where the search has been."""

    noisy: Process
    exact: Process
    weights: Floats
    centre: float
    unit: float

    def predict(self, points: Floats) -> tuple[Floats, Floats]:
        sds = self.exact.predict(np.zeros(len(self.exact.noise.shares)), points)[1]
        return self.centre + self.unit * self.noisy.predict(self.weights, points)[0], self.unit * sds

    def observed_means(self) -> Floats:
        return self.centre + self.unit * self.noisy.smooth_part(self.weights)


class Kriging:
    """Models one quantity from proposal to proposal. Each fit of the kernel starts from the last."""

    def __init__(self, embedding: Embedding) -> None:
        self.kernel = self._prior = Kernel.prior(embedding)
        self._skipped = np.inf

    def posterior(self, points: Floats, replicates: Floats, running: Floats) -> Posterior:
        """From (n, replicates) values at `points`. The deviation vanishes at `running` points too."""
        means, count = replicates.mean(axis=1), replicates.shape[1]
        centre, unit = means.mean(), means.std() or 1.0
        values = (means - centre) / unit
        variances = replicates.var(axis=1) / max(count - 1, 1) / unit**2
        noise = Noise(np.zeros(len(points)), np.diag(variances))
        self._skipped += 1
        if self._skipped > len(points) // _POINTS_PER_SKIP:
            self.kernel = fit_kernel(self.kernel, self._prior, points, values, noise, steps=_FIT_STEPS)
            self._skipped = 0
        noisy, visited = Process(self.kernel, points, noise), np.concatenate([points, running])
        exact = Process(self.kernel.without_nugget(), visited, Noise(np.zeros(len(visited))))
        return Posterior(noisy, exact, noisy.solve(values), centre, unit)
