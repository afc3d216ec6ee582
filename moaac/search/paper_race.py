"""MO-SMAC's race as published by Rook, Benjamins, Bossek, Trautmann, Hoos and Lindauer.

Incumbents gain one trial per challenger. A challenger runs on the pairs that they share until its closest
incumbent dominates it, or until it has run them all. docs/configurators.md lists the departures.
"""

from collections.abc import Callable, Sequence

import numpy as np

from moaac.arrays import Floats
from moaac.pareto import front_of
from moaac.search.closest import closest, normalise
from moaac.search.comparison import beats, covers, dominates, mean_costs, n_trials, shared_pairs, undominated
from moaac.search.history import History, Pair
from moaac.search.untried import PairOrder

_MOST_PAIRS = 2000

# Given the incumbents, an untried configuration, or None if there is none.
Propose = Callable[[Sequence[int], np.random.Generator], int | None]


def cost_bounds(history: History) -> tuple[Floats, Floats]:
    """The extremes of all single trials that succeeded; zero before any has."""
    if np.isinf(history.worst[0]):
        return np.zeros_like(history.worst), np.zeros_like(history.worst)
    return np.fmin.reduce(history.costs), history.worst


def crowding_distances(points: Floats) -> Floats:
    """NSGA-II's: the sum over objectives of the gap between a point's neighbours, infinite at the ends."""
    distances = np.zeros(len(points))
    for values in points.T:
        order = np.argsort(values, kind="stable")
        if span := np.ptp(values):
            distances[order[1:-1]] += (values[order[2:]] - values[order[:-2]]) / span
            distances[order[[0, -1]]] = np.inf
    return distances


class PaperRace:
    def __init__(self, history: History, propose: Propose) -> None:
        self._history = history
        self._propose = propose
        self._order = PairOrder(history)
        self._incumbents: list[int] = []  # oldest first
        self._shared = self._order.first(1)  # until there is an incumbent, all start on one pair
        self._rejected: set[int] = set()
        self._queue = {history.default: 1}  # challengers, each with the trials that end its next batch
        self._in_batch: int | None = None
        self._last_compared: dict[int, Floats] = {}
        self._unqueued: dict[int, None] = {}  # undecided, with results that the race did not ask for
        self._challenger_due = False
        self._exhausted = False

    def ask(self) -> tuple[int, Pair] | None:
        rng = self._history.rng()
        while not (trial := self._challenger_trial(rng)) and not self._exhausted:
            self._challenger_due = not self._challenger_due
            if not self._challenger_due:
                self._queue_challenger(rng)
            elif trial := self._incumbent_trial():
                break
        return trial

    def tell(self, config: int, pair: Pair) -> None:
        history = self._history
        if not self._incumbents:
            self._set_incumbents([config])
        elif config in self._incumbents:
            if all(pair in history.results[each] for each in self._incumbents):
                self._shared.append(pair)
                self._update(self._incumbents)
        elif covers(history, config, self._shared):
            self._update([*self._incumbents, config])
        elif config not in self._rejected:
            self._compare(config, failed=history.results[config][pair] is None)
            if config not in self._queue:
                self._unqueued[config] = None

    def incumbents(self) -> list[int]:
        return self._incumbents

    def _incumbent_trial(self) -> tuple[int, Pair] | None:
        """For the one with the fewest trials: a pair that another incumbent has, or else a fresh one."""
        history = self._history
        idle = [each for each in self._incumbents if not history.pending[each]]
        if not idle:
            return None
        config = min(idle, key=lambda each: n_trials(history, each))
        for other in self._incumbents:
            for pair in history.results[other]:
                if pair not in history.results[config]:
                    return config, pair
        fresh = self._order.next_pair(config)
        return (config, fresh) if fresh and n_trials(history, config) < _MOST_PAIRS else None

    def _challenger_trial(self, rng: np.random.Generator) -> tuple[int, Pair] | None:
        history = self._history
        for config, batch_end in list(self._queue.items()):
            if history.pending[config] and config != self._in_batch:
                continue
            missing = [pair for pair in self._shared if not history.has(config, pair)]
            if not missing or self._is_decided(config):
                if not history.pending[config]:
                    del self._queue[config]
                continue
            self._in_batch = config
            if len(self._shared) - len(missing) + 1 >= min(batch_end, len(self._shared)):
                self._queue[config] = 2 * self._queue.pop(config)
                self._in_batch = None
            return config, missing[rng.integers(len(missing))]
        return None

    def _queue_challenger(self, rng: np.random.Generator) -> None:
        history = self._history
        config = next((each for each in history.starts if not history.is_tried(each)), None)
        if config is None:
            config = self._promising_unqueued()
        if config is None:
            config = self._propose(self._incumbents, rng)
        if config is None:
            self._exhausted = True
        else:
            self._queue[config] = 1

    def _promising_unqueued(self) -> int | None:
        """One whose race was cut off or never began. Those that others of the kind dominate are let go."""
        history = self._history
        waiting = [each for each in self._unqueued if not self._is_decided(each)]
        if not waiting:
            self._unqueued = {}
            return None
        means = np.concatenate([mean_costs(history, [each], list(history.results[each])) for each in waiting])
        first, *others = (waiting[at] for at in front_of(means))
        self._unqueued = dict.fromkeys(others)
        return first

    def _is_decided(self, config: int) -> bool:
        return config in self._rejected or config in self._incumbents

    def _compare(self, config: int, failed: bool) -> None:
        """Reject the challenger if a comparison is due and its closest incumbent is no worse on its pairs."""
        history = self._history
        results, broken = history.results[config], history.failures.broken
        pairs = [pair for pair in self._shared if pair in results and pair.instance not in broken]
        if not pairs:
            return
        (own,) = mean_costs(history, [config], pairs)
        last = self._last_compared.get(config)
        if last is None or dominates(own, last) or failed or len(own) == 1:
            self._last_compared[config] = own
            at = closest(own, mean_costs(history, self._incumbents, pairs), *cost_bounds(history))
            if beats(history, self._incumbents[at], config, pairs, on_tie=True):
                self._rejected.add(config)

    def _update(self, contenders: list[int]) -> None:
        """Keep those that are undominated on the shared pairs, and of too many the least crowded."""
        history = self._history
        kept = undominated(history, contenders, self._shared)
        if len(kept) > history.max_incumbents:
            points = normalise(mean_costs(history, kept, self._shared), *cost_bounds(history))
            roomiest = np.argsort(-crowding_distances(points), kind="stable")[: history.max_incumbents]
            kept = [kept[at] for at in sorted(roomiest)]
        self._rejected.update(contenders)
        self._rejected.difference_update(kept)
        self._set_incumbents(kept)

    def _set_incumbents(self, configs: list[int]) -> None:
        self._incumbents = configs
        self._shared = shared_pairs(self._history, configs)
