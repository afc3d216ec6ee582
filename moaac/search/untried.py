"""A random configuration that has no trial yet, or the knowledge that none is left."""

import numpy as np

from moaac.search.history import History

_DRAWS = 8


def untried_config(history: History, rng: np.random.Generator) -> int | None:
    for row in history.space.sample(_DRAWS, rng):
        config = history.register_row(row)
        if not history.is_tried(config):
            return config
    # So many repeats mean a small space, most of which is known: look through all of it.
    rows = history.space.enumerate(limit=1000 * len(history.configs) + 100_000)
    if rows is None:
        rows = history.space.sample(1000, rng)
    for row in rng.permutation(rows):
        config = history.register_row(row)
        if not history.is_tried(config):
            return config
    return None
