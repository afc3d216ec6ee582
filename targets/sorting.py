"""Sorting inside kernels: by one key, lexicographically, and into non-dominated fronts.

The loops avoid branches that depend on the data, since mispredicting them is what small sorts cost.
Unsigned indices spare Numba's test for negative ones.
"""

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel

_FEW = 12  # so many keys in one bucket are left to insertion
_HUGE = 1e300


@kernel
def argsort(keys: Floats) -> Ints:
    """The indices that put the contiguous `keys` in rising order. Equal keys keep their order.

    Keys are dealt into buckets of equal width, and those of a crowded bucket again. Insertion does the rest.
    """
    count = keys.size
    order, work = np.empty(count, np.int64), np.empty((4, 2 * count + 2), np.int64)
    dealt, bucket, ends, pending = 0, 1, 2, 3  # the rows of `work`
    for i in range(count):
        order[i] = i
    work[pending, 0], work[pending, 1] = 0, count
    depth = 2 if count > _FEW else 0
    while depth:
        depth -= 2
        start, size = work[pending, depth], work[pending, depth + 1]
        low, high = _HUGE, -_HUGE
        for i in range(size):
            index = work[dealt, i] = order[np.uint64(start + i)]
            low, high = min(low, keys[np.uint64(index)]), max(high, keys[np.uint64(index)])
        low, high = max(low, -_HUGE), min(high, _HUGE)
        last = 2.0 * size - 1.0
        scale = last / (high - low)
        if not 0.0 < scale < np.inf:
            continue
        for b in range(2 * size):
            work[ends, b] = 0
        for i in range(size):
            position = (keys[np.uint64(work[dealt, i])] - low) * scale
            b = work[bucket, i] = int(max(position, 0.0) if position < last else last)
            work[ends, np.uint64(b)] += 1
        place = start
        for b in range(2 * size):
            held, work[ends, b] = work[ends, b], place
            if _FEW < held < size:
                work[pending, depth], work[pending, depth + 1] = place, held
                depth += 2
            place += held
        for i in range(size):
            at = np.uint64(work[bucket, i])
            order[np.uint64(work[ends, at])] = work[dealt, i]
            work[ends, at] += 1

    largest = -np.inf
    for i in range(count):
        index = order[i]
        key = keys[np.uint64(index)]
        if key < largest:
            place = i
            while place > 0 and key < keys[np.uint64(order[place - 1])]:
                order[place] = order[place - 1]
                place -= 1
            order[place] = index
        largest = max(largest, key)
    return order


@kernel
def order_by(A: Floats, rows: Ints, column: int) -> Ints:
    """The `rows` of A, by rising value in one column. Equal values keep their order."""
    keys = np.empty(rows.size)
    for i in range(rows.size):
        keys[i] = A[np.uint64(rows[i]), column]
    order = argsort(keys)
    for i in range(rows.size):
        order[i] = rows[np.uint64(order[i])]
    return order


@kernel
def precedes(F: Floats, a: int, b: int) -> bool:
    """Whether row a comes before row b lexicographically."""
    k = 0
    while k < F.shape[1] - 1 and F[a, k] == F[b, k]:
        k += 1
    return F[a, k] < F[b, k]


@kernel
def lexsort(F: Floats) -> Ints:
    """The rows of F (count, n_obj) by the first column, then the second, and so on. Stable."""
    count = F.shape[0]
    keys = np.empty(count)
    for i in range(count):
        keys[i] = F[i, 0]
    order = argsort(keys)
    # Insertion settles ties in the first column, unless there are many that are out of order.
    moves = 0
    for i in range(1, count):
        row, before, place = np.uint64(order[i]), np.uint64(order[i - 1]), i
        differs = False
        for k in range(1, F.shape[1]):
            differs |= F[row, k] < F[before, k]
        if differs & (keys[row] == keys[before]):
            moving = order[i]
            while place > 0 and moves < 8 * count and precedes(F, moving, order[place - 1]):
                order[place] = order[place - 1]
                place -= 1
                moves += 1
            order[place] = moving
    if moves >= 8 * count:
        for column in range(F.shape[1] - 1, -1, -1):
            order = order_by(F, order, column)
    return order


@kernel
def front_ranks(F: Floats, order: Ints) -> Ints:
    """For each row of F, its non-dominated front, counted from 0. Equal rows share a front.

    `order` is `lexsort(F)`, or a part of it; rows that it lacks get no meaningful rank.
    O(N log N) for two objectives, and O(N²) vectorised comparisons for more.
    """
    ranks = np.empty(F.shape[0], np.int64)
    if F.shape[1] == 2:
        _rank_two_objectives(F, order, ranks)
    else:
        _rank_any_objectives(F, order, ranks)
    return ranks


@kernel
def _rank_two_objectives(F: Floats, order: Ints, ranks: Ints) -> None:
    lowest = np.empty(order.size + 4)  # each front's least second objective so far; rising
    lowest[0] = lowest[1] = lowest[2] = lowest[3] = np.nan
    fronts, rank, last_first, last_second = 4, 0, np.nan, np.nan
    for i in range(order.size):
        row = np.uint64(order[i])
        first, second = F[row, 0], F[row, 1]
        place = (lowest[0] <= second) + (lowest[1] <= second) + (lowest[2] <= second)
        if lowest[3] <= second:
            place, span = 3, fronts - 3
            while span > 1:
                half = span // 2
                place += half * (lowest[np.uint64(place + half)] <= second)
                span -= half
            place += 1
        rank += (place - rank) * ((first != last_first) | (second != last_second))
        ranks[row], lowest[np.uint64(rank)] = rank, second
        fronts = max(fronts, rank + 1)
        last_first, last_second = first, second


@kernel
def _rank_any_objectives(F: Floats, order: Ints, ranks: Ints) -> None:
    count, n_obj = order.size, F.shape[1]
    columns = np.empty((n_obj, count))
    behind, left = np.empty(count, np.int64), np.empty(count, np.int64)  # 1 + rank, by place in `order`
    one, other = min(1, n_obj - 1), min(2, n_obj - 1)
    rank = 0
    for i in range(count):
        for k in range(n_obj):
            columns[k, i] = F[order[i], k]
        if i == 0 or precedes(F, order[i - 1], order[i]):
            # An earlier point dominates this one if it is no worse in any objective after the first.
            rivals = behind
            for k in range(3, n_obj):
                value = columns[k, i]
                for j in range(i):
                    left[j] = rivals[j] * (columns[k, j] <= value)
                rivals = left
            rank, a, b = 0, columns[one, i], columns[other, i]
            for j in range(i):
                rank = max(rank, rivals[j] * ((columns[one, j] <= a) & (columns[other, j] <= b)))
        ranks[order[i]], behind[i] = rank, rank + 1


@kernel
def group_by_front(order: Ints, ranks: Ints) -> tuple[Ints, Ints]:
    """`members, starts`: front r is `members[starts[r] : starts[r + 1]]`, in the sequence of `order`."""
    fronts = 0
    for i in range(order.size):
        fronts = max(fronts, ranks[order[i]] + 1)
    members, starts = np.empty(order.size, np.int64), np.empty(fronts + 1, np.int64)
    for front in range(fronts + 1):
        starts[front] = 0
    for i in range(order.size):
        starts[ranks[order[i]]] += 1
    for front in range(fronts):
        starts[front + 1] += starts[front]
    for i in range(order.size - 1, -1, -1):
        starts[ranks[order[i]]] -= 1
        members[starts[ranks[order[i]]]] = order[i]
    return members, starts
