"""MOEA/D's variation operators. Each rewrites all the children V (count, n_var), in the unit cube."""

import math

import numpy as np

from moaac.arrays import Floats
from moaac.jit import kernel
from moaac.targets.extents import column_range
from moaac.targets.moead_neighbours import Rows
from moaac.targets.operators import polynomial_mutation, sbx_child
from moaac.targets.randomness import Random, below, uniform

_LEAST_GAP = 1e-6  # closer parent values are not crossed


@kernel
def bounds_of(V: Floats) -> tuple[Floats, Floats]:
    """The bounds for `sbx` and `polymut`: the unit cube, or the box around V if V has left the cube."""
    n_var = V.shape[1]
    lower, upper, outside = np.empty(n_var), np.empty(n_var), False
    for j in range(n_var):
        low, high = column_range(V, j)
        lower[j], upper[j] = low, high + _LEAST_GAP
        outside |= (low < 0.0) | (high > 1.0)
    for j in range(0 if outside else n_var):
        lower[j], upper[j] = 0.0, 1.0
    return lower, upper


@kernel
def sbx(rng: Random, V: Floats, mates: Rows, rate: float, eta: float, varied: Floats) -> None:
    """Write a child of each pair of mates. It is the low one in all crossed coordinates, or the high."""
    lower, upper = bounds_of(V)
    for i in range(V.shape[0]):
        side = int(uniform(rng) < 0.5)
        for j in range(V.shape[1]):
            a, b = V[mates[i, side], j], V[mates[i, 1 - side], j]
            varied[i, j] = a
            if abs(a - b) > _LEAST_GAP * (upper[j] - lower[j]) and (rate == 1.0 or uniform(rng) < rate):
                near = side ^ ((a < b) == side)  # the mate with the lower value on side 0, else the higher
                a, b = V[mates[i, near], j], V[mates[i, 1 - near], j]
                varied[i, j] = sbx_child(rng, a, b, lower[j], upper[j], eta)


@kernel
def polymut(rng: Random, V: Floats, rate: float, eta: float, varied: Floats) -> None:
    lower, upper = bounds_of(V)
    count, n_var = V.shape
    rows = np.empty(count, np.int64)
    for j in range(n_var):
        # Listing the rows first keeps unpredictable branches from stalling the powers.
        listed = 0
        for i in range(count):
            varied[i, j], rows[listed] = V[i, j], i
            listed += uniform(rng) < rate
        for at in range(listed):
            varied[rows[at], j] = polynomial_mutation(V[rows[at], j], lower[j], upper[j], eta, uniform(rng))


@kernel
def base_shares(size: int, by_rank: bool) -> Floats:
    """The shares of `size` rows in the base of `diffmut`: equal, or falling with the rank as in `wgi`."""
    shares, total = np.empty(size), 0.0
    for rank in range(size):
        shares[rank] = math.log((size + 0.5) / (rank + 1.0)) if by_rank else 1.0
        total += shares[rank]
    for rank in range(size):
        shares[rank] /= total
    return shares


@kernel
def diffmut(rng: Random, V: Floats, mates: Rows, base: Rows, shares: Floats, varied: Floats) -> None:
    """Add a random part of the difference of mates 1 and 2 to a weighted mean of the first rows in `base`."""
    for i in range(V.shape[0]):
        phi = uniform(rng)
        for j in range(V.shape[1]):
            total = phi * (V[mates[i, 1], j] - V[mates[i, 2], j])
            for t in range(shares.size):
                total += shares[t] * V[base[i, t], j]
            varied[i, j] = total


@kernel
def binrec(rng: Random, V: Floats, X: Floats, rate: float, varied: Floats) -> None:
    """Keep each entry of V with probability `rate`, and at least one a row. The rest come from X."""
    count, n_var = V.shape
    for i in range(count):
        kept = False
        for j in range(n_var):
            keep = uniform(rng) < rate
            varied[i, j] = keep * V[i, j] + (not keep) * X[i, j]
            kept |= keep
        if not kept:
            j = below(rng, n_var)
            varied[i, j] = V[i, j]
