"""How the rival configurators compare configurations on pairs that all of them have finished.

Their sources give a failed trial a huge cost. Here the one with fewer failures wins, which has that effect
whatever the objectives' scale.
"""

from collections.abc import Sequence

import numpy as np

from moaac.arrays import Floats
from moaac.pareto import best_subset, front_of
from moaac.search.history import History, Pair


def dominates(one: Floats, other: Floats) -> bool:
    return bool((one <= other).all() and (one < other).any())


def shared_pairs(history: History, configs: Sequence[int]) -> list[Pair]:
    """The pairs that all have finished, in the first one's order."""
    pairs = list(history.results[configs[0]])
    for config in configs[1:]:
        pairs = list(filter(history.results[config].__contains__, pairs))
    return pairs


def covers(history: History, config: int, pairs: Sequence[Pair]) -> bool:
    results = history.results[config]
    return len(results) >= len(pairs) and all(map(results.__contains__, pairs))


def n_trials(history: History, config: int) -> int:
    """Finished and running."""
    return len(history.results[config]) + len(history.pending[config])


def mean_costs(history: History, configs: Sequence[int], pairs: Sequence[Pair]) -> Floats:
    """(configs, objectives); all zero until some trial has succeeded."""
    if np.isinf(history.worst[0]):
        return np.zeros((len(configs), len(history.objectives)))
    return np.array([history.mean(config, pairs) for config in configs])


def beats(history: History, config: int, other: int, pairs: Sequence[Pair], *, on_tie: bool) -> bool:
    """Whether `config` dominates `other`; `on_tie` is the answer for equal means."""
    soundest = _soundest(history, [config, other], pairs)
    if len(soundest) == 1:
        return soundest[0] == config
    own, others = mean_costs(history, soundest, pairs)
    return bool((own <= others).all() and (on_tie or (own < others).any()))


def undominated(history: History, configs: Sequence[int], pairs: Sequence[Pair]) -> list[int]:
    """In the order given. Of equals, the first stays."""
    configs = _soundest(history, configs, pairs)
    return [configs[at] for at in front_of(mean_costs(history, configs, pairs))]


def best_incumbents(history: History, configs: Sequence[int], pairs: Sequence[Pair]) -> list[int]:
    """The undominated ones, cut by hypervolume to the number that a search may return."""
    configs = _soundest(history, configs, pairs)
    return [configs[at] for at in best_subset(mean_costs(history, configs, pairs), history.max_incumbents)]


def _soundest(history: History, configs: Sequence[int], pairs: Sequence[Pair]) -> list[int]:
    failures = [sum(history.results[config][pair] is None for pair in pairs) for config in configs]
    fewest = min(failures)
    return [config for config, count in zip(configs, failures, strict=True) if count == fewest]
