"""pycma's CMA-ES, made silent, given its own random numbers, and told nothing but ranks."""

from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.targets.acm_es_model import Metric

_OPTIONS: dict[str, Any] = {
    "verbose": -10,  # prints nothing, writes no log and reads no file of signals
    "seed": np.nan,  # leaves NumPy's global generator alone
    "CMA_mirrors": 0,
    "maxstd": 1 / 3,
    "tolx": 1e-12,
    "conditioncov_alleviate": False,  # it would change the coordinates under the surrogate
    # Ranks say nothing about these stopping rules. `maxiter` would count the surrogate's generations.
    "tolfun": 0,
    "tolfunhist": 0,
    "tolstagnation": 0,
    "tolxstagnation": False,
    "maxiter": np.inf,
}
_MARGIN = 0.01  # a wider one distorts more of the function, and a narrower one is slow to settle in
_PENALTY = 8.0  # for a sample's squared distance beyond the margin, in standard deviations after the first


def into_cube(points: Floats) -> Floats:
    """The identity, but levelling off smoothly at the faces, so that an optimum on one is no kink."""
    points = points.clip(-_MARGIN, 1 + _MARGIN)
    low, high = np.maximum(_MARGIN - points, 0.0), np.maximum(points - (1 - _MARGIN), 0.0)
    return points + (low**2 - high**2) / (4 * _MARGIN)


class Strategy:
    """One run of CMA-ES, with the active covariance update, in the unit cube.

    Its samples may lie outside. The caller evaluates them where `into_cube` puts them.
    """

    def __init__(self, mean: Floats, sigma: float, size: int, rng: np.random.Generator) -> None:
        import cma

        self.size = size
        options = {
            "popsize": size,
            "randn": lambda *shape: rng.standard_normal(shape),
            "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,  # its choice in large sizes draws globally
        }
        self._cma = cma.CMAEvolutionStrategy(mean, sigma, _OPTIONS | options)
        # `ask` would start this timer. It also files each point in an archive, which takes most of its time.
        self._cma.timer = cma.utilities.utils.ElapsedWCTime()

    @property
    def mean(self) -> Floats:
        return self._cma.mean

    def sample(self, count: int | None = None) -> Floats:
        return np.ascontiguousarray(self._cma.ask_geno(count))  # as the counter needs its points

    def update(self, points: Floats, values: Floats) -> None:
        """Go by the points' ranks, plus a penalty for leaving the cube.

        pycma's own ways with bounds do not serve: its penalty depends on the size of the values, and its
        folding makes mirror images of the function, which mislead the surrogate.
        """
        ranks = np.searchsorted(np.sort(values), values) / len(values)
        outside = (np.abs(points - 0.5) - 0.5 - _MARGIN) / self._cma.stds
        penalties = _PENALTY * (np.maximum(outside - 1.0, 0.0) ** 2).mean(axis=1)
        self._cma.tell(list(points), (ranks + penalties).tolist(), check_points=False)

    def converged(self) -> bool:
        """Whether the steps are too small, the covariance degenerate or the last values mostly equal."""
        return bool(self._cma.stop())

    def metric(self) -> Metric:
        sampler, scaling = self._cma.sm, np.reshape(self._cma.sigma_vec.scaling, (-1, 1))
        sampler.update_now()
        return Metric(self.mean.copy(), sampler.B / (self._cma.sigma * scaling * sampler.D))
