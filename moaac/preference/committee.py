"""A committee of ranking SVMs, whose members disagree about whatever the answers leave open.

Each member starts from its own guess at the person's utility, and moves as little as it can to agree
with the answers. Each overlooks a few of them, since people slip.
"""

from typing import NamedTuple

import numpy as np

from moaac import ranking
from moaac.arrays import Floats, Ints, Mask

MEMBERS = 64
_SPREAD = 3.0  # of a guess over the options, in the SVM's margins
_OVERLOOKED = 0.1
_SWEEPS = 30
_TOLERANCE = 0.02
_STIFFNESS = 1e-3  # small, so that a member moves away from its guess rather than inflating it
_CONTENDERS = 60  # they make more pairs than there can be answers


class Pairs(NamedTuple):
    """Answers as the positions of their options."""

    better: Ints
    worse: Ints
    tied: Mask


def utilities(
    guesses: Floats, covariance: Floats, pairs: Pairs, penalty: float, rng: np.random.Generator
) -> Floats:
    """Each member's utility of each option, (members, options) like its `guesses`.

    Guesses have a spread of about 1, and `covariance` says how such utilities vary together. `penalty` is
    the SVM's cost of falling short of a margin.
    """
    # No preference is a pair in each direction: together they pull the two options within a margin.
    better = np.append(pairs.better, pairs.worse[pairs.tied])
    worse = np.append(pairs.worse, pairs.better[pairs.tied])
    count = len(better)
    effects = _SPREAD**2 * (covariance[better] - covariance[worse])
    # The SVM's points are the pairs' differences, an anchor and the origin, which all others must beat.
    # The guess is one more coordinate of theirs, and the anchor holds its coefficient at 1.
    shared = np.pad(effects[:, better] - effects[:, worse], (0, 2))
    winners, origin = np.arange(count + 1), np.full(count + 1, count + 1)
    guesses = _SPREAD * guesses
    leads = np.column_stack([guesses[:, better] - guesses[:, worse], np.tile([1.0, 0.0], (len(guesses), 1))])
    penalties = penalty * (rng.random((count + 1, len(guesses))) > _OVERLOOKED).T.copy()
    penalties[:, count] = np.inf
    weights = np.empty_like(leads)
    for member, lead in enumerate(leads):
        gram = np.outer(_STIFFNESS * lead, lead)
        gram += shared
        start = np.append(np.zeros(count), 1 / _STIFFNESS)
        weights[member] = ranking.fit(
            gram, winners, origin, penalties[member], start, _SWEEPS * (count + 1), _TOLERANCE
        )
    return (
        guesses * (_STIFFNESS * (weights * leads).sum(axis=1, keepdims=True)) + weights[:, :count] @ effects
    )


def standardised(values: Floats, among: slice = slice(None)) -> Floats:
    """Each row with a mean of 0 and a spread of 1 over some of its columns."""
    spread = values[:, among].std(axis=1, keepdims=True)
    return (values - values[:, among].mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1.0)


def verdict(values: Floats, pairs: Pairs) -> Floats:
    """Each column's mean utility. Between the two leading ones, though, the person's own answer decides."""
    means = values.mean(axis=0)
    leading = np.argsort(-means, kind="stable")[:2]
    if ((pairs.worse == leading[0]) & (pairs.better == leading[-1]) & ~pairs.tied).any():
        means[leading] = means[leading[::-1]]
    return means


def best_question(values: Floats, pairs: Pairs) -> tuple[int, int] | None:
    """The two columns, not yet compared, whose better one has the highest expected utility.

    This is the criterion of Viappiani and Boutilier (2010). None if all have been compared.
    """
    hopes = values.mean(axis=0) + 2 * values.std(axis=0)
    contenders = np.sort(np.argsort(-hopes, kind="stable")[:_CONTENDERS])
    own = values[:, contenders]
    expected = np.maximum(own[:, :, None], own[:, None, :]).mean(axis=0)
    barred = np.tri(len(contenders), dtype=bool)
    asked = np.isin(pairs.better, contenders) & np.isin(pairs.worse, contenders)
    first, second = (np.searchsorted(contenders, each[asked]) for each in (pairs.better, pairs.worse))
    barred[first, second] = barred[second, first] = True
    if barred.all():
        return None
    row, column = divmod(int(np.argmax(np.where(barred, -np.inf, expected))), len(contenders))
    return int(contenders[row]), int(contenders[column])
