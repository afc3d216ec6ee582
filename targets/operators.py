"""Polynomial mutation and bounded simulated binary crossover (SBX) of one coordinate, after Deb et al."""

import numpy as np

from moaac.jit import kernel
from moaac.targets.randomness import Random, uniform


@kernel
def polynomial_mutation(x: float, lower: float, upper: float, eta: float, r: float) -> float:
    """x after mutation with the uniform draw r. It moves down if r is at most 1/2."""
    width = upper - lower
    if width <= 0.0:
        return x
    down = r <= 0.5
    room = (x - lower if down else upper - x) / width
    share = 2.0 * min(r, 1.0 - r)
    step = 1.0 - (share + (1.0 - share) * (1.0 - room) ** (eta + 1.0)) ** (1.0 / (eta + 1.0))
    return min(max(x + (-step if down else step) * width, lower), upper)


@kernel
def sbx_child(rng: Random, near: float, far: float, lower: float, upper: float, eta: float) -> float:
    """The child on the side of the parent `near`, with a draw of its own. Both parents lie in the bounds.

    Bounded SBX is plain SBX cut off at the bound. So drawing again, which happens less than half of the
    time, gives the same distribution as the usual formula, with one power in place of two.
    """
    half_gap = 0.5 * (near - far)
    while True:
        child = near + half_gap * (_spread(2.0 * uniform(rng), eta) - 1.0)
        # Written so that even a parent outside the bounds, or a NaN, ends the loop.
        if not ((child < min(lower, near, far)) | (child > max(upper, near, far))):
            return min(max(child, lower), upper)


@kernel
def sbx_twins(
    low: float, high: float, lower: float, upper: float, eta: float, r: float
) -> tuple[float, float]:
    """The low and the high child of the parents low < high, both from the one uniform draw r."""
    middle, half_gap = 0.5 * (low + high), 0.5 * (high - low)
    below = r * _mass_inside((middle - lower) / half_gap, eta)
    above = r * _mass_inside((upper - middle) / half_gap, eta)
    down = _spread(below, eta)
    up = down if above == below else _spread(above, eta)
    return max(middle - half_gap * down, lower), min(middle + half_gap * up, upper)


@kernel
def _spread(mass: float, eta: float) -> float:
    """The children's distance over the parents', at the quantile mass / 2."""
    exponent = 1.0 / (eta + 1.0)
    return _rough_power(min(mass, 2.0 - mass), np.copysign(exponent, 1.0 - mass))


@kernel
def _mass_inside(limit: float, eta: float) -> float:
    """Twice the probability of a spread below `limit`."""
    return 2.0 - _rough_power(limit, -(eta + 1.0))


@kernel
def _rough_power(base: float, exponent: float) -> float:
    """To seven digits, which is plenty for a random factor and takes half the time."""
    return np.float64(np.float32(base) ** np.float32(exponent))
