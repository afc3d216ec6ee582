"""The race: a challenger gets trials until it is dominated, or joins the incumbents.

Domination is judged on the model's estimates, which allow for the instances that each ran on and borrow
from their neighbours. MO-SMAC consults only the closest incumbent; here any configuration can end the
race, which is never later. No verdict is final: a challenger returns when the estimates change.
"""

import numpy as np

from moaac.arrays import Ints
from moaac.pareto import best_subset
from moaac.search.history import History, Pair
from moaac.search.mosmac.model import Model
from moaac.search.mosmac.pairs import PairChooser
from moaac.search.mosmac.population import Population

RACE_SHARE = 0.35  # of a round's trials, at most
RENEWAL = 1.8  # the incumbents run a new pair each time that the search has grown by this factor
_TRIALS_PER_SHARED_PAIR = 400
_SHARED_RANGE = (2, 8)


class Race:
    def __init__(self, history: History, model: Model, population: Population, pairs: PairChooser) -> None:
        self._history, self._model, self._population, self._pairs = history, model, population, pairs
        self._credit = 0.0
        self._renewed_at: int | None = None

    def next_trials(self, round_size: int) -> tuple[list[tuple[int, Pair]], list[tuple[int, Pair]]]:
        """Trials for the incumbents, and trials for the challengers that are still in the race."""
        model, population = self._model, self._population
        costs = model.costs(model.means)
        ready = np.array([population.has_finished(each, population.pairs) for each in model.ids.tolist()])
        members = np.flatnonzero(ready & model.sound)
        if len(members):
            members = members[best_subset(costs[members], population.capacity)]
        if population.is_exact and population.members:
            members = np.flatnonzero(np.isin(model.ids, population.members))
        elif not population.is_changing:
            population.members = model.ids[members].tolist()
        intensifying = self._intensify()

        self._credit = min(self._credit + RACE_SHARE * round_size, round_size)
        racing = []
        for config in self._challengers(members):
            missing = [pair for pair in population.coming_pairs if not self._history.has(config, pair)]
            if missing and self._credit >= 1:
                self._credit -= 1
                racing.append((config, max(missing, key=lambda pair: pair.instance in model.hazards)))
        return intensifying, racing

    def repeats(self, count: int) -> list[tuple[int, Pair]]:
        """Further trials for known configurations: for those near the front, and those in doubt."""
        if count <= 0:
            return []
        model = self._model
        sds = model.sds(np.arange(len(model.ids))).mean(axis=1)
        order = np.argsort(model.distances_behind() - 3 * sds, kind="stable")
        configs = model.ids[order[model.sound[order]]].tolist()
        return self._pairs.for_repeats(configs, count)

    def _challengers(self, members: Ints) -> list[int]:
        """Those that nothing dominates and that would earn a place, the most promising first."""
        model = self._model
        alive = np.setdiff1d(model.front(self._population.capacity), members)
        means = model.means[alive]
        gains = model.gain(means, np.zeros_like(means), model.means[members], model.reference())
        return model.ids[alive][np.argsort(-gains, kind="stable")].tolist()

    def _intensify(self) -> list[tuple[int, Pair]]:
        """Move the shared pairs on by one, so that no instance sways the choice of incumbents for long."""
        asked, population = self._history.asked, self._population
        if self._renewed_at is None:
            self._renewed_at = asked
        wanted = int(np.clip(_SHARED_RANGE[0] + asked // _TRIALS_PER_SHARED_PAIR, *_SHARED_RANGE))
        due = asked > self._renewed_at * RENEWAL + 4 * len(population.members)
        hazards = self._model.hazards
        due |= bool(hazards) and not any(pair.instance in hazards for pair in population.pairs)
        if population.is_changing or population.is_exact or not (due or len(population.pairs) < wanted):
            return []
        self._renewed_at = asked
        count = max(wanted, len(population.pairs))
        pairs = self._pairs.shared(count, kept=population.pairs[1 - count :])
        if not population.members:
            population.pairs = pairs
        return population.change_to(population.members, pairs)
