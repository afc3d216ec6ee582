"""`mosmac`: MO-SMAC's population, race and model, with domination judged on model-adjusted evidence."""

import math
from collections import Counter, deque
from itertools import islice

import numpy as np

from moaac.pareto import best_subset, front_of
from moaac.search.history import History, Pair
from moaac.search.model import Model
from moaac.search.proposals import initial_rows, propose
from moaac.search.settings import SETTINGS
from moaac.search.untried import untried_config


class MoSmac:
    def __init__(self, history: History, objective: int | None = None) -> None:
        self._history = history
        self._objectives = list(range(len(history.objectives))) if objective is None else [objective]
        self._cap = history.max_incumbents if len(self._objectives) > 1 else 1
        self._model = Model(history, self._objectives)
        self._queue: deque[tuple[int, Pair]] = deque()
        self._population: list[int] = []
        self._shared: list[Pair] = []
        self._stages: deque[tuple[list[int], list[Pair]]] = deque()
        self._rotated_at = 0
        self._race_credit = 0.0
        self._final: list[Pair] = []
        self._level = 0
        self._reserve = 0
        self._used_instances: Counter[int] = Counter()
        self._successes = 0

    def ask(self) -> tuple[int, Pair] | None:
        history = self._history
        if not self._queue:
            self._plan()
        while self._queue:
            config, pair = self._queue.popleft()
            if not history.has(config, pair) and (
                not history.failures.blamed(config) or config == history.default
            ):
                return config, pair
            if not self._queue:
                self._plan()
        return self._any_trial()

    def tell(self, config: int, pair: Pair) -> None:
        history = self._history
        self._successes += history.results[config][pair] is not None
        while self._stages:
            members, pairs = self._stages[0]
            members = [each for each in members if not history.failures.blamed(each)]
            if not all(self._finished(each, pairs) for each in members):
                break
            self._stages.popleft()
            if members:
                self._population, self._shared = members, pairs
        if history.spent >= history.budget and not history.n_pending and self._successes and self._shared:
            self._conclude()

    def incumbents(self) -> list[int]:
        return self._population

    def _finished(self, config, pairs):
        return all(pair in self._history.results[config] for pair in pairs)

    def _missing(self, config, pairs):
        return [pair for pair in pairs if not self._history.has(config, pair)]

    def _plan(self) -> None:
        history = self._history
        rng = history.rng()
        remaining = history.budget - history.asked
        initial = min(max(int(SETTINGS.initial_share * history.budget), 6), SETTINGS.initial_most)
        if len(history.costs) + history.n_pending < initial or self._successes < 2:
            untried = [each for each in history.starts if not history.is_tried(each)]
            count = max(initial - history.asked - len(untried), 2)
            configs = untried + [history.register_row(row) for row in initial_rows(history.space, count, rng)]
            configs = [each for each in dict.fromkeys(configs) if not history.is_tried(each)]
            self._enter(configs, rng)
            return
        model = self._model
        model.update([*self._population, history.default])
        if self._final and remaining > 1.5 * self._reserve:
            self._final = []
        size = max(2, min(int(history.asked / SETTINGS.round_rate), 64))
        if not self._final:
            pairs, reserve = self._final_plan()
            if remaining <= reserve:
                self._final, self._reserve, self._level = (
                    self._choose_pairs(pairs, self._shared[-1:]),
                    reserve,
                    0,
                )
            else:
                self._search_round(min(size, remaining - reserve), rng)
                return
        self._final_round(remaining, rng)

    def _final_plan(self):
        history = self._history
        n = history.n_instances
        finalists = max(len(self._model.front(self._cap)), 3) * 1.1 + 1
        least = 3 if history.budget < 120 else 5
        pairs = min(max(int(SETTINGS.final_share * history.budget / finalists), least), 50)
        if n <= 1.7 * pairs and (n <= 5 or n <= 1.3 * pairs):
            pairs = n if history.deterministic else n * max(round(pairs / n), math.ceil(least / n))
        elif history.deterministic:
            pairs = min(pairs, n)
        if pairs == 1 and history.deterministic:
            return 1, 0
        return pairs, int(min(finalists * (pairs - 0.7), 0.4 * history.budget))

    def _pool(self):
        history = self._history
        size = min(3 + int(history.asked / SETTINGS.pool_rate), 80)
        instances = [
            each
            for each in history.instance_order[: size + len(history.failures.broken)].tolist()
            if each not in history.failures.broken
        ][:size]
        instances = instances or history.instance_order[:size].tolist()
        return instances, max(1, size // (2 * len(instances)))

    def _enter(self, configs, rng):
        instances, repeats = self._pool()
        interest = self._model.interest(instances)
        # Systematic sampling spreads a round evenly over the pool.
        marks = (rng.random() + np.arange(len(configs))) / max(len(configs), 1) * interest.sum()
        order = rng.permutation(len(instances))
        drawn = rng.permutation(
            order[np.minimum(np.searchsorted(np.cumsum(interest[order]), marks), len(order) - 1)]
        )
        for config, at in zip(configs, drawn, strict=True):
            self._queue.append((config, self._history.pair(instances[at], int(rng.integers(repeats)))))

    def _choose_pairs(self, count, kept):
        history = self._history
        pairs = list(kept)[:count]
        instances, _ = self._pool()
        if len(instances) < count:
            instances = [
                each
                for each in history.instance_order[: count + len(history.failures.broken)].tolist()
                if each not in history.failures.broken
            ] or instances
        used = Counter(pair.instance for pair in pairs)
        while len(pairs) < count:
            instance = min(instances, key=lambda each: (used[each], self._used_instances[each]))
            pair = history.pair(instance, self._used_instances[instance])
            if pair in pairs:
                if history.deterministic:
                    break
            else:
                pairs.append(pair)
                used[instance] += 1
            self._used_instances[instance] += 1
        return pairs

    def _search_round(self, size, rng):
        history, model = self._history, self._model
        if not self._shared:
            self._shared = self._choose_pairs(SETTINGS.core, [])
            self._rotated_at = history.asked
        elif not self._stages and history.asked > self._rotated_at * SETTINGS.rotation + 6 * len(
            self._population
        ):
            self._rotated_at = history.asked
            count = SETTINGS.core + min(history.asked // 400, 6)
            self._stage(self._population, self._choose_pairs(count, self._shared[1 - count :]))
        self._race_credit = min(self._race_credit + SETTINGS.race_share * size, size)
        shared = self._stages[-1][1] if self._stages else self._shared
        sound = np.flatnonzero(model.sound)
        costs = model.costs(model.means)
        qualified = np.array(
            [
                at
                for at in sound
                if len(history.results[model.ids[at]]) >= len(self._shared)
                and self._finished(model.ids[at], self._shared)
            ],
            int,
        )
        members = qualified[best_subset(costs[qualified], self._cap)] if len(qualified) else qualified
        if not self._stages:
            self._population = model.ids[members].tolist()
        front = model.front(self._cap)
        challengers = np.setdiff1d(front, members)
        racing = 0
        if len(challengers):
            reference = model.reference(model.means[front], SETTINGS.final_margin)
            gains = model.gain(
                model.means[challengers],
                np.zeros_like(model.means[challengers]),
                model.means[members],
                reference,
            )
            for at in challengers[np.argsort(-gains)]:
                missing = self._missing(model.ids[at], shared)
                if missing and self._race_credit >= 1:
                    self._race_credit -= 1
                    racing += 1
                    self._queue.append((int(model.ids[at]), missing[0]))
        count = max(size - racing, 1)
        configs = [each for each in history.starts if not history.is_tried(each)] or propose(
            history, model, count, rng
        )
        self._enter(configs, rng)

    def _stage(self, members, pairs):
        self._stages.append((list(members), list(pairs)))
        self._queue.extend(
            (config, pair) for pair in pairs for config in members if not self._history.has(config, pair)
        )

    def _final_round(self, remaining, rng):
        history, model = self._history, self._model
        final = self._final = [
            pair for pair in self._final if pair.instance not in history.failures.broken
        ] or self._final
        self._stages.clear() if not history.n_pending else None
        budget = remaining - len(self._missing(history.default, final))
        front = model.front(SETTINGS.front_size)
        reference = model.reference(model.means[front], SETTINGS.final_margin)
        behind = (model.means[:, None] - model.means[front]).min(axis=2).max(axis=1)
        counts = np.array([len(history.results[each]) for each in model.ids])
        pool = np.union1d(np.argsort(behind)[:60], np.argsort(-counts)[:20])
        pool = pool[model.sound[pool]]
        missing = np.array(
            [0 if each == history.default else len(self._missing(each, final)) for each in model.ids[pool]]
        )
        means, sds = model.means[pool], model.sds(pool)
        chosen = self._select(means, sds * 0.3, reference, missing, budget, len(final), self._cap + 3)
        members = model.ids[pool[chosen]].tolist()
        while self._level < len(final) or not self._queue:
            self._level = min(len(final), max(self._level + 2, int(self._level * 1.6)))
            pairs = final[: self._level]
            self._stage(members[: self._cap], pairs)
            self._queue.extend(
                (config, pair)
                for pair in pairs
                for config in [*members[self._cap :], history.default]
                if not history.has(config, pair)
            )
            if self._queue or self._level == len(final):
                break
        if not self._queue:
            extra = self._choose_pairs(len(final) + remaining, final)[len(final) :]
            members = members or [history.default]
            self._queue.extend(
                (members[at % len(members)], pair)
                for at, pair in enumerate(extra)
                if len(members) > 1 and not history.has(members[at % len(members)], pair)
            )

    def _select(self, means, sds, reference, missing, budget, full, size):
        model = self._model
        chosen: list[int] = []

        def best_beside(others):
            left = budget - missing[others].sum()
            gains = (model.gain(means, sds, means[others], reference) + 1e-300) / (1 + 0.5 * missing / full)
            gains[missing > max(left, 0)] = -1
            gains[others] = -1
            best = int(np.argmax(gains))
            return [best] if gains[best] > 0 else []

        while len(chosen) < min(size, self._cap) and (more := best_beside(chosen)):
            chosen += more
        for _ in range(2 * len(chosen) if len(chosen) > 1 else 0):
            chosen = chosen[1:] + best_beside(chosen[1:])
        while len(chosen) < size and (more := best_beside(chosen)):
            chosen += more
        return chosen

    def _conclude(self):
        history, model = self._history, self._model
        model.update([*self._population, history.default])
        pool = np.array(
            [at for at in np.flatnonzero(model.sound) if self._finished(model.ids[at], self._shared)], int
        )
        if not len(pool):
            return
        measured = np.array([history.mean(each, self._shared) for each in model.ids[pool]])[
            :, self._objectives
        ]
        if history.deterministic and len(self._shared) == history.n_instances:
            self._population = model.ids[pool[best_subset(measured, self._cap)]].tolist()
            return
        means = model.means[pool]
        reference = model.reference(model.means[model.front(SETTINGS.front_size)], SETTINGS.final_margin)
        order = self._select(
            means, model.sds(pool) * 0.3, reference, np.zeros(len(pool)), 0, 1, self._cap + 5
        )
        chosen: list[int] = []
        for at in order:
            if len(chosen) < self._cap and len(front_of(measured[[*chosen, at]])) == len(chosen) + 1:
                chosen.append(at)
        self._population = model.ids[pool[chosen]].tolist()

    def _any_trial(self):
        history = self._history
        config = untried_config(history, history.rng())
        if config is not None:
            return config, next(history.pairs())
        for config in sorted(range(len(history.configs)), key=lambda each: len(history.results[each])):
            for pair in history.pairs():
                if not history.has(config, pair):
                    return config, pair
        return None
