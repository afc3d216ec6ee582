"""Costs on a common scale, and the incumbent that lies closest to a challenger on it."""

import numpy as np

from moaac.arrays import Floats

_LEAST_SPAN = 1e-10


def normalise(costs: Floats, lowest: Floats, highest: Floats) -> Floats:
    """Costs (..., objectives) scaled and clipped to [0, 1]. An objective that does not vary is 1."""
    span = highest - lowest
    varies = span >= _LEAST_SPAN
    return np.where(varies, np.clip((costs - lowest) / np.where(varies, span, 1.0), 0.0, 1.0), 1.0)


def closest(challenger: Floats, incumbents: Floats, lowest: Floats, highest: Floats) -> int:
    """The position of the row of `incumbents` at the least Euclidean distance, in normalised costs."""
    gaps = normalise(incumbents, lowest, highest) - normalise(challenger, lowest, highest)
    return int(np.argmin((gaps**2).sum(axis=1)))
