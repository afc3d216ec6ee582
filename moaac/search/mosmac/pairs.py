"""Which instance and seed each trial gets.

Trials draw on a pool of instances that grows with the search: an instance's first trial mostly tells
how hard the instance is, so a small budget cannot afford many.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import count as count_from

import numpy as np

from moaac.search.history import History, Pair
from moaac.search.mosmac.likeness import likeness, representatives, traits_of
from moaac.search.mosmac.model import Model

TRIALS_PER_INSTANCE = 7.0
_POOL_RANGE = (3, 80)
_HAZARD_SHARE = 0.3  # further challengers, for each one drawn as usual, that start on a hazardous instance
_WITNESSES = 3
_DECISIVE = 3.0  # times the mean influence
_SURVEYED = 400  # instances whose features are compared to order the pool


class PairChooser:
    def __init__(self, history: History, model: Model) -> None:
        self._history, self._model = history, model
        self._order: list[int] = history.instance_order.tolist()
        if history.features is not None:
            surveyed = self._order[:_SURVEYED]
            alike = likeness(traits_of(history.features[surveyed]))
            first = [surveyed[at] for at in representatives(alike, min(len(surveyed), _POOL_RANGE[1]))]
            self._order = list(dict.fromkeys(first + self._order))
        self._served: Counter[int] = Counter()
        self._probed: set[int] = set()

    def for_initial(self, configs: Sequence[int]) -> list[tuple[int, Pair]]:
        """In turn over the pool. A tiny budget has one pair, as nothing else could be compared."""
        history = self._history
        pool = self._pool(_POOL_RANGE[0])[: 1 + history.budget // 12]
        return [
            (each, history.pair(pool[(history.asked + at) % len(pool)], 0)) for at, each in enumerate(configs)
        ]

    def for_challengers(self, configs: Sequence[int], rng: np.random.Generator) -> list[tuple[int, Pair]]:
        """Spread evenly over the pool, but more often on instances that move the objectives more.

        Few instances get several seeds, each used by many configurations, so that its luck cancels.
        """
        pool = self._pool()
        repeats = max(self._pool_size() // (2 * len(pool)), 1)
        order = rng.permutation(len(pool))
        interest, hazardous = self._model.interest(pool), np.isin(pool, self._model.hazards)
        interest[hazardous] += _HAZARD_SHARE * len(pool) / max(int(hazardous.sum()), 1)
        ends = np.cumsum(interest[order])
        marks = (rng.random() + rng.permutation(len(configs))) / max(len(configs), 1) * ends[-1]
        drawn = order[np.searchsorted(ends[:-1], marks)]
        return [
            (config, self._history.pair(pool[at], int(rng.integers(repeats))))
            for config, at in zip(configs, drawn, strict=True)
        ]

    def for_repeats(self, configs: Sequence[int], count: int) -> list[tuple[int, Pair]]:
        """Up to `count` further trials, one for each of the configurations in turn."""
        history, pool = self._history, self._pool()
        trials: list[tuple[int, Pair]] = []
        share = -(-count // max(min(len(configs), 4), 1))
        for config in configs:
            start = len(history.results[config])
            steps = range(len(pool)) if history.deterministic else range(start, 2 * start + share + 64)
            pairs = (history.pair(pool[step % len(pool)], step // len(pool)) for step in steps)
            fresh = (pair for pair in pairs if not history.has(config, pair))
            trials += [(config, pair) for _, pair in zip(range(share), fresh, strict=False)]
            if len(trials) >= count:
                break
        return trials[:count]

    def probes(self) -> list[tuple[int, Pair]]:
        """Trials to tell if an instance with only failures is broken, or just defeats the favourites."""
        history = self._history
        failed = np.isnan(history.costs[:, 0])
        failures = np.bincount(history.trial_instances, failed)
        unsolved = (failures > 1) & (failures == np.bincount(history.trial_instances))
        suspects = [each for each in np.flatnonzero(unsolved).tolist() if each not in self._probed]
        self._probed.update(suspects)
        earliest = self._model.ids[self._model.sound][:_WITNESSES].tolist()
        return [(config, history.pair(each, 0)) for each in suspects for config in earliest]

    def shared(self, count: int, kept: Sequence[Pair]) -> list[Pair]:
        """`kept` and new pairs, which together resemble the pool in difficulty and features."""
        history = self._history
        pool = list(
            dict.fromkeys([*self._pool(count), *self._model.hazards[:1], *(pair.instance for pair in kept)])
        )
        count = min(count, len(pool)) if history.deterministic else count
        chosen = [pool.index(pair.instance) for pair in kept]
        musts = [at for at in self._indispensable(pool, count) if at not in chosen]
        chosen += musts[: min(count - len(chosen), max(count // 3, 1))]
        wear = 0.1 * np.array([self._served[each] for each in pool])
        new = [
            pool[at] for at in representatives(self._model.likeness(pool), count, chosen, wear)[len(kept) :]
        ]
        self._served.update(new)
        used = set(map(Pair, history.trial_instances.tolist(), history.trial_seeds.tolist(), strict=True))
        pairs = list(kept)
        for instance in new:
            seeds = (history.pair(instance, repeat) for repeat in count_from())
            pairs.append(next(pair for pair in seeds if history.deterministic or pair not in used))
            used.add(pairs[-1])
        return pairs

    def _indispensable(self, pool: Sequence[int], count: int) -> list[int]:
        """Positions in the pool of instances without which `count` pairs would mislead.

        One that makes configurations fail must not be missed, nor one that all but decides an objective.
        """
        hazards = [pool.index(each) for each in self._model.hazards[:1]]
        influence = self._model.influence(pool)
        least = max(_DECISIVE, len(pool) / count)
        leaders = np.argsort(-influence, axis=1, kind="stable")[:, :count]
        decisive = leaders.T[least <= np.take_along_axis(influence, leaders, axis=1).T].tolist()
        return list(dict.fromkeys(hazards + decisive))

    def _pool_size(self) -> int:
        return min(_POOL_RANGE[0] + int(self._history.asked / TRIALS_PER_INSTANCE), _POOL_RANGE[1])

    def _pool(self, least: int = 0) -> list[int]:
        size, broken = max(self._pool_size(), least), self._history.failures.broken
        working = [each for each in self._order[: size + len(broken)] if each not in broken]
        return working[:size] or self._order[:size]
