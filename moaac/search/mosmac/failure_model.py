"""Where in the space trials fail."""

import numpy as np
from scipy.special import ndtr

from moaac.arrays import Floats, Ints, Mask
from moaac.gaussian_process import Embedding, Kernel, Noise, Process, fit_kernel
from moaac.search.history import History

_MOST_FAILING = 150  # the latest ones
_HAZARDOUS = 4.0  # times the other instances' rate of failure
_TOLERATED = -0.4  # on the scale from -1, never fails, to 1


class FailureModel:
    """A Gaussian process on whether a configuration has failed. The objectives' models never see that."""

    def __init__(self, history: History, embed: Embedding) -> None:
        self._history, self._embed = history, embed
        self._kernel = self._prior = Kernel.prior(embed)
        self._fit: tuple[Process, Floats] | None = None
        self._learned_from = 0
        self.hazards: list[int] = []  # instances that fail far more often than the others, the worst first

    def update(self, modelled: Ints, learn: bool) -> Floats:
        """Fit to the modelled configurations and those that failed. Returns the former's rates of failure."""
        history = self._history
        failed = np.isnan(history.costs[:, 0])
        if not failed.any():
            return np.zeros(len(modelled))
        counted = ~np.isin(history.trial_instances, list(history.failures.broken))
        configs, size = history.trial_configs[counted], len(history.configs)
        trials = np.maximum(np.bincount(configs, minlength=size), 1)
        rates = np.bincount(configs, failed[counted], size) / trials
        proof = np.bincount(
            configs, self._find_hazards(history.trial_instances[counted], failed[counted]), size
        )
        failing = np.flatnonzero(rates)[-_MOST_FAILING:]
        self._fit = None
        if len(failing):
            ids = np.union1d(modelled, failing)
            # One failure rules a configuration out, so it counts in full; success needs repeats.
            values = np.where(rates[ids] > 0, 1.0, -1.0)
            noise = Noise(np.where(rates[ids] > 0, 0.3, 1.0 / np.maximum(proof[ids], 0.02)))
            points = self._embed(history.rows[ids])
            if learn or len(failing) > 2 * self._learned_from:
                self._kernel = fit_kernel(self._kernel, self._prior, points, values, noise, steps=8)
                self._learned_from = len(failing)
            process = Process(self._kernel, points, noise)
            self._fit = process, process.solve(values)
        return rates[modelled]

    def safety(self, points: Floats) -> Floats:
        """From 0 to 1. It falls steeply, since the objectives' models see promise where they lack data."""
        if self._fit is None:
            return np.ones(len(points))
        process, weights = self._fit
        mean, sd = process.predict(weights, points)
        return ndtr((_TOLERATED - mean) / sd) ** 2 + 1e-12

    def _find_hazards(self, instances: Ints, failed: Mask) -> Floats:
        """Returns how much each trial's success proves: little, if failures mostly strike elsewhere."""
        trials, failures = np.bincount(instances), np.bincount(instances, failed)
        rates = failures / (trials + 1)
        elsewhere = (failed.sum() - failures + 1) / (len(failed) - trials + 1)
        hazardous = (failures > 2) & (rates > _HAZARDOUS * elsewhere)
        self.hazards = sorted(np.flatnonzero(hazardous).tolist(), key=lambda each: -rates[each])
        if not self.hazards:
            return np.ones(len(failed))
        safe = ~hazardous[instances]
        return np.where(safe, (failed[safe].sum() + 1) / (safe.sum() + 1) / rates[hazardous].mean(), 1.0)
