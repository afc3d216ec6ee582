"""Random numbers for kernels, from SplitMix64 (Steele, Lea and Flood 2014), and starting populations."""

import math

import numpy as np
from numpy.typing import NDArray

from moaac.arrays import Floats, Ints
from moaac.jit import kernel

Random = NDArray[np.uint64]  # the generator's state, one word

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX, _SECOND_MIX = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def seeded(seed: int) -> Random:
    return np.array([int(seed) % 2**64], dtype=np.uint64)


@kernel
def uniform(rng: Random) -> float:
    """A draw from the open interval (0, 1)."""
    bits = rng[0] + _STEP
    rng[0] = bits
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    bits ^= bits >> np.uint64(31)
    return (np.int64(bits >> np.uint64(12)) + 0.5) * 2.0**-52


@kernel
def below(rng: Random, count: int) -> int:
    """A whole number from 0 to count - 1."""
    return int(uniform(rng) * count)


@kernel
def normal(rng: Random) -> float:
    """A standard normal draw, by Marsaglia's polar method."""
    u, square = 0.0, 1.0
    while square >= 1.0:
        u, v = 2.0 * uniform(rng) - 1.0, 2.0 * uniform(rng) - 1.0
        square = u * u + v * v
    return u * math.sqrt(-2.0 * math.log(square) / square)


@kernel
def shuffle(rng: Random, values: Ints) -> None:
    for i in range(values.size - 1, 0, -1):
        j = below(rng, i + 1)
        values[i], values[j] = values[j], values[i]


@kernel
def fill_uniform(rng: Random, X: Floats, lower: Floats, upper: Floats) -> None:
    """Overwrite X (count, n_var) with uniform points of the box."""
    for i in range(X.shape[0]):
        for j in range(X.shape[1]):
            X[i, j] = min(lower[j] + uniform(rng) * (upper[j] - lower[j]), upper[j])


@kernel
def fill_latin_hypercube(rng: Random, X: Floats, lower: Floats, upper: Floats) -> None:
    """Overwrite X (count, n_var) so that each variable has one random value in each of `count` strata."""
    count = X.shape[0]
    for j in range(X.shape[1]):
        for i in range(count):
            other = below(rng, i + 1)
            X[i, j] = X[other, j]
            X[other, j] = min(lower[j] + (i + uniform(rng)) / count * (upper[j] - lower[j]), upper[j])
