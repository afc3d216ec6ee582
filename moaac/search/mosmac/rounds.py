"""MO-SMAC's population, race and model, with domination judged on model-adjusted evidence.

The search goes in rounds: update the model, race the challengers, propose new ones. The last share of
the budget confirms the best configurations on shared pairs.
"""

from collections import deque
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from moaac.search.history import History, Pair
from moaac.search.mosmac.confirmation import Confirmation, plan_confirmation, settle
from moaac.search.mosmac.model import Model
from moaac.search.mosmac.pairs import PairChooser
from moaac.search.mosmac.population import Population
from moaac.search.mosmac.proposals import initial_rows, propose
from moaac.search.mosmac.race import Race
from moaac.search.untried import PairOrder, untried_config

INITIAL_SHARE = 0.18
_INITIAL_RANGE = (6, 60)
ROUND_SHARE = 0.045  # of the trials so far: late rounds are long, so the model's cost per trial stays level
_ROUND_RANGE = (2, 64)
BOLD_SHARE = 0.3  # of the rounds explore more, by a factor that grows with the noise
EXPLORATION = (1.0, 1.3)  # factors on the model's uncertainty, at the start and at the end of the search


@cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController()


class MoSmac:
    """With `objective`, it tunes for that one alone, as SMAC does."""

    def __init__(self, history: History, objective: int | None = None) -> None:
        objectives = list(range(len(history.objectives))) if objective is None else [objective]
        self._history = history
        self._model = Model(history, objectives)
        self._pairs = PairChooser(history, self._model)
        self._population = Population(history, objectives)
        self._race = Race(history, self._model, self._population, self._pairs)
        self._confirmation: Confirmation | None = None
        self._order = PairOrder(history)
        self._queue: deque[tuple[int, Pair]] = deque()
        self._successes = 0

    def ask(self) -> tuple[int, Pair] | None:
        self._population.begin()
        if (trial := self._next_queued()) is None:
            # One thread is faster at these sizes, and makes results independent of the machine's cores.
            with _threads().limit(limits=1):
                self._queue.extend(self._next_round())
            trial = self._next_queued() or self._any_trial()
        return trial

    def tell(self, config: int, pair: Pair) -> None:
        history = self._history
        self._successes += history.results[config][pair] is not None
        self._population.hear(config, by_measurement=not self._model.is_fitted)
        if history.spent >= history.budget and not history.n_pending and self._model.is_fitted:
            with _threads().limit(limits=1):
                self._model.update(keep=self._population.members)
                settle(history, self._model, self._population)

    def incumbents(self) -> list[int]:
        self._population.begin()
        return self._population.members

    def _next_queued(self) -> tuple[int, Pair] | None:
        while self._queue:
            config, pair = self._queue.popleft()
            if not self._history.has(config, pair) and not self._history.failures.blamed(config):
                return config, pair
        return None

    def _next_round(self) -> list[tuple[int, Pair]]:
        history, rng = self._history, self._history.rng()
        starts = [each for each in history.starts if not history.results[each] and not history.pending[each]]
        initial = int(min(np.clip(INITIAL_SHARE * history.budget, *_INITIAL_RANGE), history.budget / 2 + 1))
        lacking = initial - len(history.costs) - history.n_pending
        if starts or lacking > 0 or self._successes < max(initial // 3, 2):
            count = lacking - len(starts) if starts or lacking > 0 else 4
            rows = initial_rows(history.space, count, rng, first=not history.asked)
            configs = dict.fromkeys([*starts, *map(history.register_row, rows)])
            return self._pairs.for_initial([each for each in configs if not history.is_tried(each)])

        self._model.update(keep=self._population.members)
        remaining = history.budget - history.asked
        # A time limit may turn out to leave room for more search.
        if self._confirmation is None or remaining > 1.5 * self._confirmation.reserve + 2:
            self._confirmation = None
            n_pairs, reserve = plan_confirmation(history, self._model, self._population)
            if remaining > reserve:
                size = int(np.clip(ROUND_SHARE * history.asked, *_ROUND_RANGE))
                return self._search(
                    min(size, remaining - reserve), history.asked / (history.budget - reserve), rng
                )
            pairs = self._pairs.shared(n_pairs, kept=self._population.pairs)
            self._confirmation = Confirmation(history, self._model, self._population, pairs, reserve)
        return self._confirmation.next_trials() or self._challenge(min(remaining, _ROUND_RANGE[1]), 1.0, rng)

    def _search(self, size: int, progress: float, rng: np.random.Generator) -> list[tuple[int, Pair]]:
        intensifying, racing = self._race.next_trials(size)
        return (
            self._pairs.probes()
            + intensifying
            + racing
            + self._challenge(max(size - len(racing), 1), progress, rng)
        )

    def _challenge(self, count: int, progress: float, rng: np.random.Generator) -> list[tuple[int, Pair]]:
        """First trials of new configurations. Where a small space has none left, the known ones run again."""
        exploration = float(np.interp(progress, [0.4, 1.0], EXPLORATION))
        # Noise shrinks the effects that the model believes in, which would keep it from ever looking again.
        if rng.random() < BOLD_SHARE and progress < 0.85:
            exploration *= 1 + 2 * min(self._model.noise, 1.0)
        configs = propose(self._history, self._model, count, exploration, rng)
        if not configs and (config := untried_config(self._history, rng)) is not None:
            configs = [config]
        return self._pairs.for_challengers(configs, rng) + self._race.repeats(count - len(configs))

    def _any_trial(self) -> tuple[int, Pair] | None:
        """Whatever has not been run, so that the budget is spent unless the space runs out."""
        history = self._history
        untried_config(history, history.rng())
        for config in sorted(range(len(history.configs)), key=lambda each: len(history.results[each])):
            if (pair := self._order.next_pair(config)) is not None:
                return config, pair
        return None
