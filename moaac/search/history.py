"""What a configurator knows: the task, and the trials so far. Every cost here is minimised."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.results.failures import Failures
from moaac.space import Config
from moaac.target import Instance, signs_of

if TYPE_CHECKING:
    from moaac.scenario import Scenario

_SEED_RANGE = 2**31 - 1  # what programs and NumPy's legacy generator accept
_ORDER_STREAM = 2**32


class Pair(NamedTuple):
    """An instance, by position, and the seed of a trial on it."""

    instance: int
    seed: int


def trial_seed(search_seed: int, instance: Instance, repeat: int) -> int:
    """The seed of an instance's first, second, ... trial, which all configurations share."""
    if repeat < len(instance.seeds):
        return instance.seeds[repeat]
    digest = hashlib.blake2b(f"{search_seed} {instance.name!a}".encode(), digest_size=8).digest()
    # The range is prime, so these steps never give an instance the same seed twice.
    return (int.from_bytes(digest) + repeat * 1_103_515_245) % _SEED_RANGE


class _Table:
    """An array that grows by rows in amortised constant time."""

    def __init__(self, width: int, dtype: Any) -> None:
        self._data = np.empty((64, width), dtype)
        self._size = 0

    def append(self, row: Any) -> None:
        if self._size == len(self._data):
            self._data = np.concatenate([self._data, np.empty_like(self._data)])
        self._data[self._size] = row
        self._size += 1

    def view(self) -> Any:
        return self._data[: self._size]


class History:
    """The session writes trials here. A configurator reads them, and registers its configurations."""

    def __init__(self, scenario: Scenario, budget: int) -> None:
        self.space = scenario.space
        self.objectives = list(scenario.objectives)
        self.n_instances = len(scenario.instances)
        self.features = scenario.features
        self.seed = scenario.seed
        self.deterministic = scenario.deterministic
        self.max_incumbents = scenario.max_incumbents
        self.budget = budget  # the trials to plan for; under a time limit it is an estimate that moves
        self.spent = 0  # finished trials that count towards the budget
        self.n_pending = 0

        self.configs: list[Config] = []
        self.results: list[dict[Pair, Floats | None]] = []  # per configuration; None for a failure
        self.pending: list[set[Pair]] = []
        self.failures = Failures()
        self.worst = np.full(len(self.objectives), -np.inf)

        self._instances = scenario.instances
        self._signs = signs_of(scenario.objectives)
        self._ids: dict[bytes, int] = {}
        self._rows = _Table(len(self.space), float)
        self._trials = _Table(3, np.int64)
        self._costs = _Table(len(self.objectives), float)

        self.instance_order = np.random.default_rng([self.seed, _ORDER_STREAM]).permutation(self.n_instances)
        self.default = self.register(self.space.default)
        self.starts = list(dict.fromkeys([self.default, *map(self.register, scenario.starts)]))

    @property
    def rows(self) -> Floats:
        """The codes of all registered configurations, by id."""
        return self._rows.view()

    @property
    def trial_configs(self) -> Ints:
        """The configuration of each finished trial, imported ones included, in the order told."""
        return self._trials.view()[:, 0]

    @property
    def trial_instances(self) -> Ints:
        return self._trials.view()[:, 1]

    @property
    def trial_seeds(self) -> Ints:
        return self._trials.view()[:, 2]

    @property
    def costs(self) -> Floats:
        """(finished trials, objectives), with a row of NaN for each failure."""
        return self._costs.view()

    @property
    def asked(self) -> int:
        """The number of the next trial."""
        return self.spent + self.n_pending

    def rng(self, stream: int = 0) -> np.random.Generator:
        """Randomness keyed by the search's seed and the next trial's number."""
        return np.random.default_rng([self.seed, stream, self.asked])

    def register(self, config: Config) -> int:
        """The id of a valid configuration, new or known."""
        row = self.space.encode(config)
        if row.tobytes() not in self._ids:
            self._ids[row.tobytes()] = len(self.configs)
            self.configs.append(config)
            self.results.append({})
            self.pending.append(set())
            self._rows.append(row)
        return self._ids[row.tobytes()]

    def register_row(self, row: Floats) -> int:
        return self.register(self.space.decode(row))

    def running(self) -> list[int]:
        """The configurations that have a trial running."""
        return [config for config, pairs in enumerate(self.pending) if pairs] if self.n_pending else []

    def is_tried(self, config: int) -> bool:
        return bool(self.results[config] or self.pending[config])

    def has(self, config: int, pair: Pair) -> bool:
        """Whether this trial is finished or running."""
        return pair in self.results[config] or pair in self.pending[config]

    def pair(self, instance: int, repeat: int) -> Pair:
        """The instance with its seed for the given repeat. A deterministic target has one seed."""
        return Pair(
            instance, trial_seed(self.seed, self._instances[instance], 0 if self.deterministic else repeat)
        )

    def pairs(self) -> Iterator[Pair]:
        """All pairs in one fixed order: every instance once, shuffled, then again with new seeds."""
        for repeat in (0,) if self.deterministic else count():
            for instance in self.instance_order:
                yield self.pair(int(instance), repeat)

    def mean(self, config: int, pairs: Iterable[Pair]) -> Floats:
        """The mean cost on finished pairs. A failure counts as the worst cost seen."""
        results = self.results[config]
        return np.mean([self.worst if (each := results[pair]) is None else each for pair in pairs], axis=0)

    def start(self, config: int, pair: Pair) -> None:
        self.pending[config].add(pair)
        self.n_pending += 1

    def finish(self, config: int, pair: Pair, values: Iterable[float] | None, charged: bool = True) -> None:
        """Record a result, whose `values` are in the user's signs."""
        if pair in self.pending[config]:
            self.pending[config].remove(pair)
            self.n_pending -= 1
        costs = None if values is None else self._signs * np.array(values)
        self.results[config][pair] = costs
        self.failures.add(config, pair.instance, failed=costs is None)
        self._trials.append((config, *pair))
        self._costs.append(np.nan if costs is None else costs)
        if costs is not None:
            self.worst = np.maximum(self.worst, costs)
        self.spent += charged
