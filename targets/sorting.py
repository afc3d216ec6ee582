"""Sorting inside kernels: by one key, lexicographically, and into non-dominated fronts.

The loops avoid branches that depend on the data, since mispredicting them is what small sorts cost.
"""

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel

_BLOCK = 128  # up to here, comparing all pairs with vector instructions beats merging


@kernel
def argsort(keys: Floats) -> Ints:
    """The indices that put the contiguous `keys` in rising order. Equal keys keep their order."""
    count = keys.size
    order, codes = np.empty(count, np.int64), np.empty(count, np.int64)
    spare_order, spare_codes = np.empty(count, np.int64), np.empty(count, np.int64)
    for i in range(count):
        # Integers in the order of the floats. Unlike those, they are in order even with a NaN among them.
        bits = np.float64(keys[i] + 0.0).view(np.int64)
        spare_codes[i] = bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)
        spare_order[i] = 0

    width = count
    while width > _BLOCK:
        width = (width + 1) // 2
    for start in range(0, count, max(width, 1)):
        block = spare_codes[start : start + width]
        descents = 0
        for i in range(block.size - 1):
            descents += block[i + 1] < block[i]
        for i in range(block.size):
            code, place = block[i], start if descents else start + i
            for j in range(block.size if descents else 0):
                place += block[j] < code
            ties = spare_order[place]
            spare_order[place] = ties + 1
            order[place + ties], codes[place + ties] = start + i, code

    while width < count:
        for start in range(0, count, 2 * width):
            middle, end = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for place in range(start, end):
                take_right = left == middle or (right < end and codes[right] < codes[left])
                source = right if take_right else left
                spare_order[place], spare_codes[place] = order[source], codes[source]
                right += take_right
                left += not take_right
        order, spare_order, codes, spare_codes = spare_order, order, spare_codes, codes
        width *= 2
    return order


@kernel
def order_by(A: Floats, rows: Ints, column: int) -> Ints:
    """The `rows` of A, by rising value in one column. Equal values keep their order."""
    keys = np.empty(rows.size)
    for i in range(rows.size):
        keys[i] = A[rows[i], column]
    order = argsort(keys)
    for i in range(rows.size):
        order[i] = rows[order[i]]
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
    order = np.empty(count, np.int64)
    for i in range(count):
        order[i] = i
    order = order_by(F, order, np.int64(0))
    # Ties in the first column are usually few, and insertion settles them.
    moves = 0
    for i in range(1, count):
        row, place = order[i], i
        while place > 0 and moves < 8 * count and precedes(F, row, order[place - 1]):
            order[place] = order[place - 1]
            place -= 1
            moves += 1
        order[place] = row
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
    lowest = np.empty(order.size)  # each front's least second objective so far; rising
    fronts, rank, last_first, last_second = 0, 0, np.nan, np.nan
    for i in range(order.size):
        row = order[i]
        first, second = F[row, 0], F[row, 1]
        place, span = 0, fronts
        while span > 8:
            half = span // 2
            place += half * (lowest[place + half - 1] <= second)
            span -= half
        for front in range(place, place + span):
            place += lowest[front] <= second
        rank = rank if (first == last_first) & (second == last_second) else place
        ranks[row], lowest[rank] = rank, second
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
