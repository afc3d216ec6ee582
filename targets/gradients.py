"""Jacobians by finite differences. Every probe lies in the box and is charged to the counter."""

from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats
from moaac.jit import bare
from moaac.targets.counter import Counter, evaluate

_BATCH = 64  # variables per call of the problem, so that memory stays linear in their number
_RESOLUTION = 1e-12  # the least step, as a share of the coordinate: a smaller one drowns in rounding


class Probes(NamedTuple):
    """Scratch space for one Jacobian at a time."""

    X: Floats
    F: Floats


def new_probes(n_var: int, n_obj: int) -> Probes:
    rows = 2 * min(n_var, _BATCH)
    return Probes(np.empty((rows, n_var)), np.empty((rows, n_obj)))


@bare
def jacobian(
    counter: Counter,
    x: Floats,
    f: Floats,
    lower: Floats,
    upper: Floats,
    step: float,
    central: bool,
    probes: Probes,
    J: Floats,
) -> bool:
    """Write the Jacobian at x, whose value is f, into J (n_obj, n_var).

    `central` differences take at most 2 n_var evaluations. Forward ones take n_var, and step backwards close
    to an upper bound. A probe that equals x is free. If the budget runs out: False, and J is 0.
    """
    X, F = probes
    complete = True
    for first in range(0, x.size, _BATCH):
        last, count = min(first + _BATCH, x.size), 0
        for j in range(first, last):
            for end in _interval(x[j], lower[j], upper[j], step, central):
                for i in range(x.size):
                    X[count, i] = x[i]
                X[count, j] = end
                count += end != x[j]
        complete &= evaluate(counter, X[:count], F[:count]) == count

        row = 0
        for j in range(first, last):
            low, high = _interval(x[j], lower[j], upper[j], step, central)
            probed_low, probed_high = low != x[j], high != x[j]
            for k in range(f.size):
                rise = (F[row + probed_low, k] if probed_high else f[k]) - (F[row, k] if probed_low else f[k])
                J[k, j] = rise / (high - low)
            row += int(probed_low) + int(probed_high)
    for k in range(0 if complete else f.size):
        for j in range(x.size):
            J[k, j] = 0.0
    return complete


@bare
def _interval(x: float, lower: float, upper: float, step: float, central: bool) -> tuple[float, float]:
    """The two values of one coordinate between which the difference is taken."""
    step = max(step, _RESOLUTION * abs(x))
    low, high = max(x - step, lower), min(x + step, upper)
    if central:
        return low, high
    return (x, high) if x + step <= upper or high - x >= x - low else (low, x)
