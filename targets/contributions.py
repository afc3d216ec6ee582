"""The member of a front that adds the least hypervolume.

Objective values are columns: V is (n_obj, rows). A front lists rows in lexicographic order. Its reference
point lies `offset` times its extent beyond its worst values.

With three or more objectives, what is known of each row's contribution is kept in a `ledger`
(rows, 2 + 2 × n_obj): the volume, whether that is exact or a lower bound, the far corner of the row's
exclusive region, and the reference point used. A point that comes or goes changes few entries.
"""

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import bare, kernel
from moaac.targets.randomness import Random, below

VOLUME, _EXACT, _CORNER = range(3)
UNKNOWN = -1.0
MOST_OBJECTIVES = 10  # the cost of an exact contribution grows exponentially


@bare
def least_area(
    rng: Random, V: Floats, front: Ints, size: int, offset: float, ties: Ints
) -> tuple[int, float]:
    """For two objectives: its place in `front[:size]`, and its area. Ties are broken at random, in `ties`."""
    first, last = front[0], front[size - 1]
    right_edge = V[0, last] + offset * (V[0, last] - V[0, first])
    top = V[1, first] + offset * (V[1, first] - V[1, last])
    least, tied = np.inf, 1
    ties[0] = 0
    left, bottom = V[0, first], V[1, first]
    for i in range(size):
        following = np.uint64(front[np.uint64(min(i + 1, size - 1))])
        right = V[0, following] if i + 1 < size else right_edge
        area = (right - left) * (top - bottom)
        if area <= least:
            tied *= area == least < np.inf
            least, ties[tied] = area, i
            tied += 1
        left, top, bottom = right, bottom, V[1, following]
    return ties[below(rng, tied)], least


@bare
def beyond(best: float, worst: float, offset: float) -> float:
    """The reference value for a front that runs from `best` to `worst` in one objective."""
    return worst + offset * (worst - best if worst > best else max(abs(worst), 1.0))


@kernel
def least_volume(rng: Random, V: Floats, front: Ints, offset: float, ledger: Floats, ties: Ints) -> int:
    """For any number of objectives: its place in `front`. Updates `ledger` and overwrites `ties`."""
    n_obj, size = V.shape[0], front.size
    points, reference = np.empty((size, n_obj)), np.empty(n_obj)
    for k in range(n_obj):
        best, worst = np.inf, -np.inf
        for i in range(size):
            value = points[i, k] = V[k, np.uint64(front[i])]
            best, worst = min(best, value), max(worst, value)
        reference[k] = beyond(best, worst, offset)

    tied = 0  # only duplicates add nothing
    for i in range(1, size):
        k = 0
        while k < n_obj and points[i, k] == points[i - 1, k]:
            k += 1
        if k == n_obj:
            tied += tied == 0 or ties[tied - 1] != i - 1
            ties[tied - 1], ties[tied] = i - 1, i
            tied += 1
    if tied:
        return ties[below(rng, tied)]

    least = np.inf
    for i in range(size):
        row = np.uint64(front[i])
        for k in range(n_obj):
            used = ledger[row, _CORNER + n_obj + k]
            if used != reference[k] and ledger[row, _CORNER + k] >= min(used, reference[k]):
                ledger[row, VOLUME] = UNKNOWN
        if ledger[row, VOLUME] != UNKNOWN and ledger[row, _EXACT]:
            least = min(least, ledger[row, VOLUME])
    for i in range(size):
        row = np.uint64(front[i])
        if ledger[row, VOLUME] == UNKNOWN or (ledger[row, VOLUME] <= least and not ledger[row, _EXACT]):
            _measure(points, i, reference, 2.0 * least, ledger[row])
        volume = ledger[row, VOLUME]
        if volume <= least:
            tied *= volume == least
            least, ties[tied] = volume, i
            tied += 1
    return ties[below(rng, tied)] if tied else below(rng, size)  # none only if the volumes overflow


@bare
def forget_around(V: Floats, row: int, ledger: Floats, forgotten: Ints, copies: Floats) -> int:
    """Forget the volumes that change as `row` joins or leaves a front, and return their number.

    `forgotten` and `copies` receive those rows and their former entries.
    """
    count = 0
    for other in range(ledger.shape[0]):
        touched = ledger[other, VOLUME] != UNKNOWN
        for k in range(V.shape[0]):
            touched &= V[k, row] <= ledger[other, _CORNER + k]
        if touched:
            for column in range(ledger.shape[1]):
                copies[count, column] = ledger[other, column]
            forgotten[count], ledger[other, VOLUME] = other, UNKNOWN
            count += 1
    return count


@kernel
def exclusive_volume(points: Floats, own: int, reference: Floats) -> float:
    """The volume that only row `own` of `points` (count, n_obj) dominates."""
    entry = np.empty(_CORNER + 2 * reference.size)
    _measure(points, own, reference, np.inf, entry)
    return entry[VOLUME]


@kernel
def _measure(points: Floats, own: int, reference: Floats, enough: float, entry: Floats) -> None:
    """Fill the ledger entry of `points[own]`. Measuring stops once its volume exceeds `enough`."""
    size, n_obj = points.shape
    for k in range(n_obj):
        entry[_CORNER + k] = entry[_CORNER + n_obj + k] = reference[k]
    for i in range(size):  # a point that is worse in just one objective walls the region in
        worse, where = 0, 0
        for k in range(n_obj):
            worse += points[i, k] > points[own, k]
            where += k * (points[i, k] > points[own, k])
        if worse == 1:
            entry[_CORNER + where] = min(entry[_CORNER + where], points[i, where])
    inside, count = np.empty(size, np.int64), 0
    for i in range(size):
        intrudes = i != own
        for k in range(n_obj):
            intrudes &= points[i, k] < entry[_CORNER + k]
        inside[count] = i
        count += intrudes
    entry[VOLUME] = _uncovered(points, inside[:count], points[own], entry[_CORNER : _CORNER + n_obj], enough)
    entry[_EXACT] = entry[VOLUME] <= enough


@kernel
def _uncovered(points: Floats, inside: Ints, lower: Floats, upper: Floats, enough: float) -> float:
    """The volume of a box that no point `inside` dominates, or a part of it that exceeds `enough`.

    The point that covers most of a box is its pivot. What that leaves is cut into one box per objective,
    and each is treated alike (as in Jaszkiewicz's improved quick hypervolume).
    """
    n_obj, levels = lower.size, inside.size + 1
    low, high = np.empty((levels, n_obj)), np.empty((levels, n_obj))
    members, state = np.empty((levels, inside.size), np.int64), np.empty((levels, 3), np.int64)
    count, pivot, cut = 0, 1, 2  # the columns of `state`; `cut` is the next objective, or -1 in a new box
    for k in range(n_obj):
        low[0, k], high[0, k] = lower[k], upper[k]
    for i in range(inside.size):
        members[0, i] = inside[i]
    state[0, count], state[0, cut] = inside.size, -1
    total, level = 0.0, 0
    while level >= 0 and total <= enough:
        at, k = np.uint64(level), state[level, cut]
        state[at, cut] += 1
        if state[at, count] == 0:
            volume = 1.0
            for j in range(n_obj):
                volume *= high[at, j] - low[at, j]
            total += volume
            level -= 1
        elif k == -1:
            most, state[at, pivot] = 0.0, members[at, 0]
            for i in range(state[at, count]):
                point, volume = np.uint64(members[at, i]), 1.0
                for j in range(n_obj):
                    volume *= high[at, j] - max(points[point, j], low[at, j])
                if volume > most:
                    most, state[at, pivot] = volume, point
        elif k == n_obj:
            level -= 1
        elif points[state[at, pivot], k] > low[at, k]:
            wall, kept = points[state[at, pivot], k], 0
            level += 1
            for j in range(n_obj):
                low[level, j], high[level, j] = low[at, j], high[at, j]
            high[level, k] = low[at, k] = wall
            for i in range(state[at, count]):
                members[level, kept] = members[at, i]
                kept += points[np.uint64(members[at, i]), k] < wall
            state[level, count], state[level, cut] = kept, -1
    return total
