"""What moaac promises of every search and the rivals' sources do not: a spent budget and sound incumbents."""

from moaac.search.comparison import best_incumbents, covers, n_trials, shared_pairs
from moaac.search.configurators import Configurator
from moaac.search.history import History, Pair
from moaac.search.untried import PairOrder, untried_config


class Rival:
    """Follows `method` until that has nothing left to try, then runs whatever the space still holds."""

    def __init__(self, history: History, method: Configurator) -> None:
        self._history = history
        self._method = method

    def ask(self) -> tuple[int, Pair] | None:
        proposal = self._method.ask()
        if proposal is None and not self._history.n_pending and not isinstance(self._method, _Leftovers):
            self._method = _Leftovers(self._history, self.incumbents())
            return self._method.ask()
        return proposal

    def tell(self, config: int, pair: Pair) -> None:
        self._method.tell(config, pair)

    def incumbents(self) -> list[int]:
        """The method's, less those that have failed. If all have, the most tried sound configuration."""
        history = self._history
        nominees = self._method.incumbents()
        if sound := list(filter(self._is_sound, nominees)):
            return sound
        sound = list(filter(self._is_sound, range(len(history.configs))))
        return [max(sound, key=lambda each: len(history.results[each]))] if sound else nominees

    def _is_sound(self, config: int) -> bool:
        succeeded = any(costs is not None for costs in self._history.results[config].values())
        return succeeded and not self._history.failures.blamed(config)


class _Leftovers:
    """Brings all configurations level with the incumbents, adds untried ones, and then adds pairs to all."""

    def __init__(self, history: History, incumbents: list[int]) -> None:
        self._history = history
        self._order = PairOrder(history)
        self._incumbents = incumbents
        self._judged_on = 0
        self._any_untried = True

    def ask(self) -> tuple[int, Pair] | None:
        history = self._history
        config = min(range(len(history.configs)), key=lambda each: n_trials(history, each))
        if self._any_untried and n_trials(history, config) >= max(self._judged_on, 1):
            untried = untried_config(history, history.rng())
            self._any_untried = untried is not None
            config = config if untried is None else untried
        pair = self._order.next_pair(config)
        return None if pair is None else (config, pair)

    def tell(self, config: int, pair: Pair) -> None:
        self._judge([config])
        # Pairs become shared when the last incumbent runs them, and when the last without them leaves.
        while len(shared_pairs(self._history, self._incumbents)) > self._judged_on:
            self._judged_on = len(shared_pairs(self._history, self._incumbents))
            self._judge(list(range(len(self._history.configs))))

    def incumbents(self) -> list[int]:
        return self._incumbents

    def _judge(self, challengers: list[int]) -> None:
        history = self._history
        pairs = shared_pairs(history, self._incumbents or challengers)
        level = [each for each in challengers if covers(history, each, pairs)]
        if level:
            self._incumbents = best_incumbents(history, list(dict.fromkeys(self._incumbents + level)), pairs)
