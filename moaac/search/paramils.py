"""MO-ParamILS, the focused variant (Blot, Hoos, Jourdan, Kessaci-Marmion and Trautmann).

An iterated local search over a grid, on archives of configurations. All take the pairs in one order, so any
two share the leading ones. Its steps are generators that yield the trials they need to go on.
"""

from collections.abc import Generator, Iterable

import numpy as np

from moaac.arrays import Floats
from moaac.search.comparison import beats, best_incumbents, dominates, mean_costs
from moaac.search.history import History, Pair
from moaac.search.neighbours import moved
from moaac.search.rival import Rival
from moaac.search.untried import PairOrder
from moaac.space import Integer, Parameter, Real, Space

_GRID = 7  # values of a number, besides its default
_RANDOM_STARTS = 10
_RESTART_PROBABILITY = 0.01
_PERTURBATION_MOVES = 3
_MOST_PAIRS = 2000
_IDLE_ITERATIONS = 20  # so many in a row without a trial mean that the grid is used up
_DRAWS = 100

type Steps[Value] = Generator[list[tuple[int, Pair]], None, Value]


def mo_paramils(history: History) -> Rival:
    return Rival(history, ParamIls(history))


def grid_codes(space: Space, parameter: Parameter) -> Floats:
    """All choices; for a number, evenly spaced codes from bound to bound, and the default's."""
    if parameter.name in space.fixed:
        values = [space.fixed[parameter.name]]
    elif isinstance(parameter, Real | Integer) and parameter.size > _GRID + 1:
        values = [parameter.default, *map(parameter.decode, np.linspace(0, 1, _GRID))]
    else:
        values = list(parameter.values())
    return np.unique([parameter.encode(value) for value in values])


class ParamIls:
    def __init__(self, history: History) -> None:
        self._history = history
        self._order = PairOrder(history)
        self._grid = [grid_codes(history.space, each) for each in history.space.parameters]
        self._archive: list[int] = []  # the global one
        self._incumbents: list[int] = []
        self._needed: list[tuple[int, Pair]] = []
        self._spent_at_last_win = 0
        self._rng = history.rng()
        self._steps = self._search()

    def ask(self) -> tuple[int, Pair] | None:
        history = self._history
        self._rng = history.rng()
        while all(pair in history.results[config] for config, pair in self._needed):
            needed = next(self._steps, None)
            if needed is None:
                return None
            self._needed = needed
        return next((trial for trial in self._needed if not history.has(*trial)), None)

    def tell(self, config: int, pair: Pair) -> None:
        if not self._order.finished(config):
            return
        before, self._archive = self._archive, self._merged(self._archive, config)
        if config in before or config in self._archive:
            behind = self._behind()
            settled = [each for each in self._archive if each not in behind]
            pairs = self._order.first(min(map(self._order.finished, settled)))
            self._incumbents = best_incumbents(self._history, settled, pairs)

    def incumbents(self) -> list[int]:
        return self._incumbents

    def _search(self) -> Steps[None]:
        history = self._history
        for config in history.starts:
            if not self._order.finished(config):
                yield from self._add_trials(config)
        current = list(self._archive)
        if len(set(history.trial_configs.tolist())) < len(history.starts) + _RANDOM_STARTS:
            current = yield from self._offer(current, (self._random() for _ in range(_RANDOM_STARTS)))
        current = yield from self._local_search(current)
        idle = 0
        while idle < _IDLE_ITERATIONS:
            spent = history.spent
            restart = self._rng.random() < _RESTART_PROBABILITY
            start = self._random() if restart else self._perturbed(current)
            if not self._order.finished(start):
                yield from self._add_trials(start)
            found = yield from self._local_search([start])
            current = found if restart else (yield from self._offer(current, found))
            idle = idle + 1 if history.spent == spent else 0

    def _local_search(self, working: list[int]) -> Steps[list[int]]:
        visited = set(working)
        while True:
            collected = []
            for member in working:
                for row in self._neighbours(member):
                    config = self._history.register_row(row)
                    if config in visited:
                        continue
                    visited.add(config)
                    yield from self._update(config, member)
                    if not self._beats(member, config, on_tie=False):
                        collected.append(config)
                    if self._beats(config, member, on_tie=False):
                        break
            before = working
            for config in collected:
                working = self._merged(working, config)
            if working == before:
                return working

    def _offer(self, archive: list[int], configs: Iterable[int]) -> Steps[list[int]]:
        """The archive after each configuration has been updated against its members and merged into it."""
        for config in configs:
            for member in archive:
                if member != config:
                    yield from self._update(config, member)
                    if self._beats(member, config, on_tie=False):
                        break
            archive = self._merged(archive, config)
        return archive

    def _update(self, config: int, member: int) -> Steps[None]:
        """Add trials to the one with fewer, or to both, until one beats the other or they are level."""
        finished = self._order.finished
        while True:
            fewest = min(finished(config), finished(member))
            yield from self._add_trials(*(each for each in (config, member) if finished(each) == fewest))
            if self._beats(config, member, on_tie=False):
                yield from self._reward(config)
                break
            if self._beats(member, config, on_tie=False) or finished(config) == finished(member):
                break
            if min(finished(config), finished(member)) == fewest:
                break
        while (behind := self._behind()) and (yield from self._add_trials(behind[0])):
            pass

    def _reward(self, winner: int) -> Steps[None]:
        """More trials until its mean dominates the one it won with, up to those spent since the last win."""
        winning_mean = self._mean(winner)
        for _ in range(self._history.spent - self._spent_at_last_win):
            if not (yield from self._add_trials(winner)) or dominates(self._mean(winner), winning_mean):
                break
        self._spent_at_last_win = self._history.spent

    def _add_trials(self, *configs: int) -> Steps[bool]:
        """One more for each, and whether there was any pair left."""
        order = self._order
        pairs = {each: order.next_pair(each) for each in configs if order.finished(each) < _MOST_PAIRS}
        needed = [(config, pair) for config, pair in pairs.items() if pair is not None]
        if needed:
            yield needed
        return bool(needed)

    def _behind(self) -> list[int]:
        """Members of the global archive with under half the most trials, too few to return them on."""
        most = max(map(self._order.finished, self._archive))
        return [each for each in self._archive if 2 * self._order.finished(each) < most]

    def _beats(self, config: int, other: int, *, on_tie: bool) -> bool:
        """Whether it has at least the other's trials, and dominates on those."""
        count = self._order.finished(other)
        if not 0 < count <= self._order.finished(config):
            return False
        return beats(self._history, config, other, self._order.first(count), on_tie=on_tie)

    def _merged(self, archive: list[int], config: int) -> list[int]:
        others = [each for each in archive if each != config]
        if any(self._beats(each, config, on_tie=True) for each in others):
            return others
        return [each for each in others if not self._beats(config, each, on_tie=False)] + [config]

    def _mean(self, config: int) -> Floats:
        return mean_costs(self._history, [config], self._order.first(self._order.finished(config)))[0]

    def _neighbours(self, config: int) -> Floats:
        """In random order, the allowed rows that have another grid value in one active parameter."""
        row = self._history.rows[config]
        columns = np.repeat(np.arange(len(row)), [len(codes) for codes in self._grid])
        codes = np.concatenate(self._grid)
        moves = self._rng.permutation(np.flatnonzero(~np.isnan(row[columns]) & (codes != row[columns])))
        rows, allowed = moved(
            self._history.space, np.tile(row, (len(moves), 1)), columns[moves], codes[moves]
        )
        return rows[allowed]

    def _perturbed(self, archive: list[int]) -> int:
        config = archive[self._rng.integers(len(archive))]
        for _ in range(_PERTURBATION_MOVES):
            if len(rows := self._neighbours(config)):
                config = self._history.register_row(rows[0])
        return config

    def _random(self) -> int:
        """A random allowed point of the grid; the default if nearly all are forbidden."""
        space = self._history.space
        codes = np.column_stack([self._rng.choice(each, _DRAWS) for each in self._grid])
        rows, allowed = space.rows(space.positions(codes))
        return self._history.register_row(rows[allowed][0]) if allowed.any() else self._history.default
