"""What has been measured, and what it has cost."""

import math

import numpy as np

from moaac.arrays import Floats
from moaac.results.calls import LEAST_SECONDS
from moaac.search.history import History, Pair
from moaac.search.objective_model import Observations

Place = tuple[int, Pair]  # of a trial: a configuration and a pair
_MOST_PARTIAL = 300


class Ledger:
    """A trial enters the `history` when it is whole or has failed. Until it is whole, its values are here.

    With no `stated` costs, a call costs its seconds.
    """

    def __init__(self, history: History, stated: Floats | None) -> None:
        self.history, self._stated = history, stated
        self.partial: dict[Place, Floats] = {}  # costs to minimise, and NaN for what is not measured
        self.calls = np.zeros(len(history.objectives), np.int64)
        self._seconds = np.zeros(len(history.objectives))

    @property
    def prices(self) -> Floats:
        """The cost of each objective's next call. One that has never run is taken to be as dear as any."""
        if self._stated is not None:
            return self._stated
        means = self._seconds / np.maximum(self.calls, 1)
        return np.where(self.calls > 0, means, max(means.max(), LEAST_SECONDS))

    @property
    def spent(self) -> float:
        return math.fsum(self._seconds if self._stated is None else self._stated * self.calls)

    def missing(self, place: Place) -> list[int]:
        """The objectives that a trial lacks. The cheapest comes first, as its failure saves the others."""
        if place[1] in self.history.results[place[0]]:
            return []
        order = np.argsort(self.prices, kind="stable").tolist()
        return [at for at in order if place not in self.partial or np.isnan(self.partial[place][at])]

    def add(self, place: Place, objective: int, cost: float | None, seconds: float) -> None:
        """Record a call; its `cost` is None if it failed."""
        self.calls[objective] += 1
        self._seconds[objective] += max(seconds, LEAST_SECONDS)
        if cost is not None:
            self.partial.setdefault(place, np.full(len(self.calls), np.nan))[objective] = cost

    def partial_observations(self, objective: int) -> Observations:
        """The latest ones, as trials in which a later function failed pile up."""
        places = [place for place, costs in self.partial.items() if not np.isnan(costs[objective])]
        places = places[-_MOST_PARTIAL:]
        keys = np.array([(config, *pair) for config, pair in places], np.int64).reshape(-1, 3)
        return Observations.of(keys, np.array([self.partial[place][objective] for place in places]))

    def whole_observations(self, objective: int, used: slice | np.ndarray = slice(None)) -> Observations:
        history = self.history
        keys = np.column_stack([history.trial_configs, history.trial_instances, history.trial_seeds])
        return Observations.of(keys[used], history.costs[used, objective])
