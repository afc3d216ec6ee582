"""The end of a search: the best configurations and the default run on the same, mostly new pairs."""

import math
from collections.abc import Sequence

import numpy as np

from moaac.arrays import Floats, Ints, Mask
from moaac.search.history import History, Pair
from moaac.search.mosmac.model import Model
from moaac.search.mosmac.population import Population

SHARE = 0.2  # of the budget
_MOST_SHARE = 0.4  # small budgets go up to this, to afford the least number of pairs
_MOST_PAIRS = 50
_SPARES = 3  # finalists beyond the population's capacity, as far as the budget reaches
_CANDIDATES = 60
_MOST_RESTARTS = 12
HOPE = 0.7  # the share of their uncertainty that counts in finalists' favour


def plan_confirmation(history: History, model: Model, population: Population) -> tuple[int, int]:
    """On how many pairs to confirm, and how many trials to keep back for it."""
    budget, instances = history.budget, max(history.n_instances - len(history.failures.broken), 1)
    if history.deterministic and instances == 1:
        return 1, 0
    # Even a front that looks short gets its finalists, since its order is in doubt.
    places = max(len(model.front(population.capacity)), min(population.capacity, 10), _SPARES)
    finalists = 1.1 * places + 1  # some are exchanged on the way, and the default runs too
    least = 3 + (budget >= 100) + (budget >= 160)
    pairs = min(max(int(SHARE * budget / finalists), least), max(budget // 20, least), _MOST_PAIRS)
    if instances <= max(1.3 * pairs, 5):  # whole passes, so that all instances weigh alike
        pairs = instances * max(round(pairs / instances), math.ceil(least / instances))
    if history.deterministic:
        pairs = min(pairs, instances)
    shared = len(population.pairs)
    pairs = max(min(pairs, shared + (budget - history.asked) // (len(population.members) + 1)), shared, 1)
    done = 0.6 * len(population.members) * min(shared, pairs)
    return pairs, int(min(finalists * pairs - done, _MOST_SHARE * budget))


class Confirmation:
    """Adds the pairs in a few steps, and chooses the finalists anew before each."""

    def __init__(
        self, history: History, model: Model, population: Population, pairs: list[Pair], reserve: int
    ) -> None:
        self._history, self._model, self._population = history, model, population
        self._pairs, self.reserve = pairs, reserve
        self._step = len(population.pairs)

    def next_trials(self) -> list[tuple[int, Pair]]:
        """Empty if all finalists are confirmed and the budget affords no other."""
        history, model, population = self._history, self._model, self._population
        pairs = [pair for pair in self._pairs if pair.instance not in history.failures.broken] or self._pairs

        def missing(config: int) -> int:
            return sum(not history.has(config, pair) for pair in pairs)

        counts = np.array([len(history.results[each]) for each in model.ids.tolist()])
        nearest = np.argsort(model.distances_behind(), kind="stable")[:_CANDIDATES]
        candidates = np.union1d(
            nearest, np.argsort(-counts, kind="stable")[: 2 * population.capacity + _SPARES]
        )
        candidates = candidates[model.sound[candidates]]
        configs = model.ids[candidates].tolist()
        prices = np.array([0 if each == history.default else missing(each) for each in configs])
        funds = history.budget - history.asked
        funds -= 0 if history.failures.blamed(history.default) else missing(history.default)
        choice = _Choice(model, candidates, prices, max(funds, 0), thrift=0.5 / len(pairs))
        finalists = [configs[at] for at in choice.best(population.capacity, _SPARES)]

        trials: list[tuple[int, Pair]] = []
        while not trials:
            self._step = min(len(pairs), max(self._step + 1, int(self._step * 1.7)))
            step = pairs[: self._step]
            trials = population.change_to(finalists[: population.capacity], step)
            others = [history.default, *finalists[population.capacity :]]
            trials += [(each, pair) for each in others for pair in step if not history.has(each, pair)]
            trials = [trial for trial in trials if not history.failures.blamed(trial[0])]
            if self._step == len(pairs):
                break
        return trials


def settle(history: History, model: Model, population: Population) -> None:
    """Choose the incumbents for good: the best by the model, of which none dominates another as measured."""
    if population.is_exact:
        population.choose_by_measurement(range(len(history.configs)))
        return
    ready = np.array([population.has_finished(each, population.pairs) for each in model.ids.tolist()])
    candidates = np.flatnonzero(ready & model.sound)
    if not len(candidates) or not population.pairs:
        return
    measured = population.measured(model.ids[candidates].tolist())
    covers = np.asarray((measured[:, None] <= measured).all(axis=2))
    is_default = model.ids[candidates] == history.default
    # One that measured worse than the default stays only if the model is confident that it is better.
    clearly = model.means[candidates] + 2 * model.sds(candidates)
    doubted = covers[is_default] & (model.means[candidates][is_default, None] <= clearly).all(axis=2)
    kept = is_default | ~doubted.any(axis=0)
    candidates, conflicts = candidates[kept], (covers | covers.T)[kept][:, kept]
    choice = _Choice(model, candidates, np.zeros(len(candidates), np.int64), 0, conflicts=conflicts)
    population.members = model.ids[candidates[choice.best(population.capacity)]].tolist()


class _Choice:
    """The candidates that together have the most hypervolume, within the funds for their missing trials."""

    def __init__(
        self,
        model: Model,
        candidates: Ints,
        prices: Ints,
        funds: int,
        thrift: float = 0.0,
        conflicts: Mask | None = None,
    ) -> None:
        self._model, self._prices, self._funds = model, prices, funds
        self._means: Floats = model.means[candidates]
        self._sds = HOPE * model.sds(candidates)
        self._known_gains: dict[frozenset[int], Floats] = {}
        self._worth = model.safety(candidates) / (1 + thrift * prices)
        self._conflicts = np.eye(len(candidates), dtype=bool) if conflicts is None else conflicts

    def best(self, size: int, spares: int = 0) -> list[int]:
        """Greedily, then with each member in turn exchanged for the best beside the others."""
        chosen = self._filled([], size)[0]
        # The greedy first choice may conflict with all that would go well with it.
        if size > 1 and self._conflicts.sum() > len(self._conflicts):
            alone = self._gains([])
            firsts = np.argsort(-alone, kind="stable")[:_MOST_RESTARTS].tolist()
            tries = [self._filled([first], size) for first in firsts]
            chosen = max(tries, key=lambda each: alone[each[0][0]] + each[1])[0]
        for _ in range(len(chosen) if len(chosen) > 1 else 0):
            chosen = self._filled(chosen[1:], len(chosen))[0]
        return self._filled(chosen, size + spares)[0]

    def _filled(self, chosen: Sequence[int], size: int) -> tuple[list[int], float]:
        """`chosen` and the best additions, with what those add."""
        chosen, added = list(chosen), 0.0
        while len(chosen) < size:
            too_dear = self._prices > self._funds - self._prices[chosen].sum()
            barred = self._conflicts[chosen].any(axis=0) | too_dear
            if barred.all():
                break
            gains = np.where(barred, -1.0, self._gains(chosen))
            chosen.append(int(np.argmax(gains)))
            added += gains[chosen[-1]]
        return chosen, added

    def _gains(self, chosen: list[int]) -> Floats:
        model, key = self._model, frozenset(chosen)
        if key not in self._known_gains:
            gains = model.gain(self._means, self._sds, self._means[chosen], model.reference())
            self._known_gains[key] = gains * self._worth
        return self._known_gains[key]
