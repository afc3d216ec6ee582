"""How HIGA-MO steers dominated points (Wang, Ren, Deutz and Emmerich 2015).

Every mode descends a weighted sum of the objectives, so steering a point means choosing its weights.
"""

import math

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel
from moaac.targets.randomness import Random, uniform

MODES = ("M1", "M2", "M3", "M4", "M5", "NDS")
M1, M2, M3, M4, M5, NDS = range(len(MODES))


@kernel
def draw_preferences(rng: Random, preferences: Floats) -> None:
    """Overwrite each row with weights for M2, whose shares are uniform on the simplex."""
    for i in range(preferences.shape[0]):
        for k in range(preferences.shape[1]):
            preferences[i, k] = -math.log(uniform(rng))


@kernel
def steer(
    mode: int, F: Floats, lengths: Floats, ranks: Ints, front: Ints, preferences: Floats, weights: Floats
) -> None:
    """Write the weights of the dominated points, for the modes M1 to M5.

    `front` is the first front in lexicographic order, and `lengths` those of the objectives' gradients.
    """
    count, n_obj = F.shape
    gaps = find_gaps(F, front if mode in (M4, M5) else front[:1])
    n_gaps, unclaimed = gaps.shape[0], 0
    middles, claims = np.empty((n_gaps, n_obj)), np.empty(n_gaps, np.int64)
    for gap in range(n_gaps):
        claims[gap] = gap
        for k in range(n_obj):
            middles[gap, k] = 0.5 * (F[gaps[gap, 0], k] + F[gaps[gap, 1], k])

    for i in range(count):
        if ranks[i] == 0:
            continue
        if n_gaps == 0:  # M4 and M5 then act as M3
            for k in range(n_obj):
                unit = 1.0 / lengths[i, k] if lengths[i, k] > 0.0 else 0.0
                weights[i, k] = 1.0 if mode == M1 else preferences[i, k] if mode == M2 else unit
            continue

        unclaimed = unclaimed or n_gaps
        nearest, least = 0, np.inf
        for at in range(unclaimed):
            square = square_distance(F, i, middles, claims[at])
            if square < least:
                nearest, least = at, square
        unclaimed -= 1
        gap = claims[nearest]
        claims[nearest], claims[unclaimed] = claims[unclaimed], gap
        if mode == M4:
            _normal_to_chord(F, gaps[gap, 0], gaps[gap, 1], weights[i])
        else:
            for k in range(n_obj):
                weights[i, k] = F[i, k] - middles[gap, k]


@kernel
def square_distance(A: Floats, a: int, B: Floats, b: int) -> float:
    square = 0.0
    for k in range(A.shape[1]):
        square += (A[a, k] - B[b, k]) ** 2
    return square


@kernel
def find_gaps(F: Floats, front: Ints) -> Ints:
    """The pairs of distinct rows (gaps, 2) that a minimum spanning tree of the front joins, by Prim's method.

    With two objectives that tree is the chain of neighbours, which needs no search.
    """
    size, found = front.size, 0
    gaps, outside, links = np.empty((size, 2), np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    squares = np.empty(size)
    for at in range(size):
        outside[at], links[at], squares[at] = front[at], front[max(at - 1, 0)], np.inf
    for joined in range(1, size):
        nearest = joined
        for at in range(joined, size if F.shape[1] > 2 else joined + 1):
            square = square_distance(F, outside[joined - 1], F, outside[at])
            if square < squares[at]:
                squares[at], links[at] = square, outside[joined - 1]
            nearest = at if squares[at] < squares[nearest] else nearest
        row = outside[nearest]
        gaps[found, 0], gaps[found, 1] = links[nearest], row
        found += squares[nearest] > 0.0
        outside[nearest], links[nearest], squares[nearest] = outside[joined], links[joined], squares[joined]
        outside[joined] = row
    return gaps[:found]


@kernel
def _normal_to_chord(F: Floats, a: int, b: int, weights: Floats) -> None:
    """Positive weights that value the rows a and b alike: rising objectives share one, and falling ones."""
    rise, fall = 0.0, 0.0
    for k in range(weights.size):
        rise, fall = rise + max(F[b, k] - F[a, k], 0.0), fall + max(F[a, k] - F[b, k], 0.0)
    for k in range(weights.size):
        weights[k] = fall if F[b, k] > F[a, k] else rise if F[b, k] < F[a, k] else 0.5 * (rise + fall)
