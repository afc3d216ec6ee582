"""`mosmac`, with models that also learn from trials that are only partly measured."""

from collections.abc import Callable
from functools import partial

import numpy as np

from moaac.arrays import Floats
from moaac.decoupled.ledger import Ledger, Place
from moaac.gaussian_process import Kernel
from moaac.search.mosmac.effects import Effects, Layout
from moaac.search.mosmac.model import Model
from moaac.search.mosmac.pairs import PairChooser
from moaac.search.mosmac.race import Race
from moaac.search.mosmac.rounds import MoSmac
from moaac.search.objective_model import Observations

_FIRST_LESSONS = 3  # a design gives the first fit much more to learn from than it usually has


class InformedMoSmac(MoSmac):
    """It asks for whole trials, and only those make a configuration a candidate."""

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger.history)
        self._ledger = ledger
        self._model = InformedModel(ledger)
        self._pairs = PairChooser(self._history, self._model)
        self._race = Race(self._history, self._model, self._population, self._pairs)

    def _next_round(self) -> list[Place]:
        """Where `mosmac` would begin with a design of its own, the design's trials are completed instead."""
        trials = super()._next_round()
        if self._model.is_fitted:
            return trials
        begun = self._most_promising()[: len(trials)]
        return begun + trials[len(begun) :]

    def _most_promising(self) -> list[Place]:
        """The cheapest to complete first, and among those, the best in what is known of them."""
        ledger = self._ledger
        places = [each for each in ledger.partial if not self._history.has(*each)]
        costs = np.array([ledger.partial[each] for each in places]).reshape(len(places), len(ledger.calls))
        ranks = (costs[:, None] > costs).sum(axis=1) / np.maximum((~np.isnan(costs)).sum(axis=0), 1)
        return [places[at] for at in np.lexsort((ranks.sum(axis=1), np.isnan(costs) @ ledger.prices))]


class InformedModel(Model):
    def __init__(self, ledger: Ledger) -> None:
        objectives = range(len(ledger.calls))
        super().__init__(ledger.history, objectives)
        self._ledger = ledger
        self._effects = [_Widened(Kernel.prior(self._embed), partial(self._widen, at)) for at in objectives]

    def _widen(self, objective: int) -> tuple[Layout, Floats]:
        """The whole trials as `Model` has them, then the partial ones, whose configurations come last."""
        history, ledger = self._history, self._ledger
        used = self._usable_trials() & np.isin(history.trial_configs, self.ids)
        more = ledger.partial_observations(objective)
        seen = Observations.joined([ledger.whole_observations(objective, used), more])
        ids = np.concatenate([self.ids, np.setdiff1d(more.configs, self.ids)])
        order = np.argsort(ids)
        layout = Layout.of(
            self._embed(history.rows[ids]),
            order[np.searchsorted(ids[order], seen.configs)],
            seen.instances,
            seen.seeds,
            self._overlaps(np.unique(seen.instances).tolist()),
            history.n_instances if history.deterministic else np.inf,
        )
        return layout, seen.costs


class _Widened(Effects):
    def __init__(self, prior: Kernel, widen: Callable[[], tuple[Layout, Floats]]) -> None:
        super().__init__(prior)
        self._widen = widen

    def fit(self, layout: Layout, costs: Floats, weights: Floats, lessons: int) -> None:
        wider, all_costs = self._widen()
        weights = np.concatenate([weights, np.ones(len(all_costs) - len(costs))])
        super().fit(wider, all_costs, weights, lessons if self._scale else _FIRST_LESSONS)
        self.means = self.means[: len(layout.points)]
