"""The loop that the three methods share: every configuration runs on the same pairs, its replicates."""

from collections import deque
from collections.abc import Callable

import numpy as np

from moaac.arrays import Floats
from moaac.configurator_settings import Settings
from moaac.pareto import best_subset
from moaac.search.history import History, Pair
from moaac.search.mosmac.proposals import initial_rows
from moaac.search.noisy.observations import Observations, Results
from moaac.search.untried import PairOrder, untried_config

Proposer = Callable[[Observations, np.random.Generator], Floats]  # gives allowed rows, the best first

# The talk has 11d - 1 initial configurations, then 100 proposals, and up to 50 replicates.
_PROPOSALS, _MOST_REPLICATES, _INITIAL_SHARE = 100, 50, 0.35
_FEWEST_REPLICATES = 3
_MOST_REPEATS = 100  # proposals in a row that were tried before, after which a random one is taken


def replicates_for(budget: int, n_parameters: int) -> int:
    """As many as leave room for the talk's numbers of configurations, and enough to give a variance."""
    room = budget // (min(_talks_design(n_parameters), _PROPOSALS) + _PROPOSALS)
    return min(max(room, _FEWEST_REPLICATES), _MOST_REPLICATES)


def initial_for(configurations: int, n_parameters: int) -> int:
    return min(_talks_design(n_parameters), round(_INITIAL_SHARE * configurations))


def _talks_design(n_parameters: int) -> int:
    return max(11 * n_parameters - 1, 0)


class Replication:
    """Runs the starts, an initial design, and then one proposal after another."""

    def __init__(
        self, history: History, settings: Settings, propose: Proposer, design_share: float = 1.0
    ) -> None:
        self._design_share = design_share
        self._history, self._settings, self._propose = history, settings, propose
        self._n_parameters = int((history.space.sizes > 1).sum())
        self._order = PairOrder(history)
        self._results: Results | None = None
        self._open = deque(history.starts)
        self._design: deque[Floats] = deque()

    def ask(self) -> tuple[int, Pair] | None:
        history = self._history
        if self._results is None:
            # Under a time limit, the default's trials show what the budget is.
            replicates, pair = self._replicates(), self._order.next_pair(history.default)
            if pair is not None and pair in self._order.first(replicates):
                return history.default, pair
            self._results = self._begin(replicates)
        while self._open:
            if (pair := self._results.next_pair(self._open[0])) is not None:
                return self._open[0], pair
            self._open.popleft()
        config = self._untried(self._results)
        if config is None:
            return None
        self._open.append(config)
        return config, self._results.pairs[0]

    def tell(self, config: int, pair: Pair) -> None:
        if self._results is not None:
            self._results.update(config, pair)

    def incumbents(self) -> list[int]:
        return [] if self._results is None else self._results.incumbents()

    def _replicates(self) -> int:
        history = self._history
        if self._settings.replicates:
            return self._settings.replicates
        fitting = replicates_for(history.budget, self._n_parameters)
        # An extended search keeps its number, or all its configurations would have to run again.
        earlier = sorted(
            self._order.finished(config)
            for config, results in enumerate(history.results)
            if results and not history.failures.blamed(config)
        )
        if len(earlier) > 2 and earlier[-2] >= _FEWEST_REPLICATES:
            return min(fitting, earlier[-2])
        return fitting

    def _begin(self, replicates: int) -> Results:
        """Take stock of earlier trials, and draw as much of the initial design as they leave to do."""
        history, results = self._history, Results(self._history, self._order, replicates)
        tried = [config for config, known in enumerate(history.results) if known]
        for config in tried:
            for pair in history.results[config]:
                results.update(config, pair)
        unfinished = [
            config
            for config in tried
            if results.next_pair(config)
            and all(each is not None for each in history.results[config].values())
        ]
        if unfinished:  # imported or interrupted: the promising ones get their replicates
            means = np.array([history.mean(config, history.results[config]) for config in unfinished])
            best = best_subset(means, history.max_incumbents, most_exact=2)
            self._open.extend(unfinished[at] for at in best)
        usual = initial_for(history.budget // len(results.pairs), self._n_parameters)
        size = self._settings.initial or round(self._design_share * usual)
        missing = min(size, history.budget) - len({*self._open, *results.ended})
        self._design.extend(initial_rows(history.space, missing, history.rng(1), first=False))
        return results

    def _untried(self, results: Results) -> int | None:
        history = self._history
        while self._design:
            if not history.is_tried(config := history.register_row(self._design.popleft())):
                return config
        rng, observations = history.rng(), results.observations()
        if len(observations.rows) > 1:
            for row in self._propose(observations, rng)[:_MOST_REPEATS]:
                if not history.is_tried(config := history.register_row(row)):
                    return config
        return untried_config(history, rng)
