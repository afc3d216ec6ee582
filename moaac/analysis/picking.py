"""Choosing one configuration from a front."""

from collections.abc import Mapping, Sequence

import numpy as np

from moaac.arrays import Floats
from moaac.errors import InputError, match_name

TRADEOFF = "tradeoff"


def pick_position(
    values: Floats,
    signs: Floats,
    objectives: Sequence[str],
    rule: str,
    at_least: Mapping[str, float],
    at_most: Mapping[str, float],
) -> int:
    """The row of `values` that the rule chooses among those within the bounds.

    The rule is an objective's name, or "tradeoff": the row closest to the ideal point, with each
    objective scaled to its range over the whole front.
    """
    rule = match_name("rule", rule, [*objectives, TRADEOFF])
    within = np.ones(len(values), dtype=bool)
    missed = []
    for bounds, sign, words in ((at_least, -1.0, "at least"), (at_most, 1.0, "at most")):
        for written, bound in bounds.items():
            name = match_name("objective", written, objectives)
            column = values[:, objectives.index(name)]
            within &= sign * column <= sign * bound
            missed.append(
                f"{name} {words} {bound:g} (the front has {column.min():.6g} to {column.max():.6g})"
            )
    if not within.any():
        raise InputError(f"No incumbent has {' and '.join(missed)}.")
    costs = values * signs
    span = np.ptp(costs, axis=0)
    distances = np.linalg.norm((costs - costs.min(axis=0)) / np.where(span > 0, span, 1.0), axis=1)
    scores = costs[:, objectives.index(rule)] if rule in objectives else distances
    return int(min(np.flatnonzero(within), key=lambda at: (scores[at], distances[at])))
