"""MOEA/D's neighbourhoods: the nearest weights or incumbents, and mates drawn inside or outside them."""

import math

import numpy as np
from numpy.typing import NDArray

from moaac.arrays import Floats, Ints
from moaac.jit import kernel
from moaac.targets.extents import column_range
from moaac.targets.moead_keys import key_of, row_of, value_of
from moaac.targets.randomness import Random, uniform
from moaac.targets.sorting import order_by

Rows = NDArray[np.uint16]  # unsigned, which spares kernels the test for a negative index

_FIRST_TRY, _WIDER = 1.25, 2.5  # factors on the squared radius
_TINY = 1e-300


@kernel
def find_neighbours(points: Floats, inner: int, neighbours: Rows) -> None:
    """Overwrite row i of `neighbours` (count, size) with i and the points nearest to point i.

    The `inner` nearest come first; there is no other order. The points are visited along their widest
    coordinate, each looking only at the slab that the radius of the one before suggests.
    """
    count, size = neighbours.shape
    order, columns, line = _along_widest(points)
    squares, keys = np.empty(count), np.empty(count + 1, np.int64)
    radius, low, high = 0.0, count // 2, count // 2  # the radius is squared
    for at in range(count):
        i, before = order[at], order[max(at - 1, 0)]
        is_copy = at > 0
        for j in range(points.shape[1]):
            is_copy &= points[i, j] == points[before, j]
        if is_copy:
            for t in range(size):
                neighbours[i, t] = before if neighbours[before, t] == i else neighbours[before, t]
            neighbours[i, 0] = i
            continue

        # Some `size` points in a row reach at least as far as the nearest do.
        first = min(max(at - size // 2, 0), count - size)
        _square_distances(columns, at, first, first + size, squares)
        reach = value_of(_farthest(squares, size)) + _TINY
        radius, found = max(_FIRST_TRY * radius, reach / 256.0) / _WIDER, 0
        while found < size:
            radius = min(_WIDER * radius, reach)
            low, high = _slab(line, at, math.sqrt(radius) * (1.0 + 1e-12), low, high)
            _square_distances(columns, at, low, high, squares)
            squares[at - low], found = np.inf, 1
            for other in range(high - low):
                keys[np.uint64(found)] = key_of(squares[other], low + other)
                found += squares[other] <= radius
        _partition(keys, found, size - 1)
        radius = value_of(keys[size - 1])
        if inner < size:
            _partition(keys, size - 1, inner - 1)
        neighbours[i, 0] = i
        for t in range(1, size):
            neighbours[i, t] = order[row_of(keys[t])]


@kernel
def _along_widest(points: Floats) -> tuple[Ints, Floats, Floats]:
    """The rows by their widest coordinate; in that order all coordinates (n, count), and the widest."""
    count, n = points.shape
    widest, extent = n - 1, 0.0
    for j in range(n):
        low, high = column_range(points, j)
        if high - low > extent:
            widest, extent = j, high - low
    order, columns = np.empty(count, np.int64), np.empty((n, count))
    for i in range(count):
        order[i] = i
    order = order_by(points, order, widest)
    for j in range(n):
        for at in range(count):
            columns[j, at] = points[order[at], j]
    return order, columns, columns[widest]


@kernel
def _slab(line: Floats, at: int, reach: float, low: int, high: int) -> tuple[int, int]:
    """The stretch of the sorted `line` within reach of place `at`, found by moving the last one's ends."""
    while low > 0 and line[at] - line[low - 1] <= reach:
        low -= 1
    while line[at] - line[low] > reach:
        low += 1
    while high < line.size and line[high] - line[at] <= reach:
        high += 1
    while line[high - 1] - line[at] > reach:
        high -= 1
    return low, high


@kernel
def _square_distances(columns: Floats, at: int, low: int, high: int, squares: Floats) -> None:
    for j in range(columns.shape[0]):
        centre = columns[j, at]
        for other in range(high - low):
            gap = columns[j, np.uint64(low + other)] - centre
            squares[other] = gap * gap + (squares[other] if j else 0.0)


@kernel
def _farthest(squares: Floats, count: int) -> int:
    farthest = 0
    for other in range(count):
        farthest = max(farthest, key_of(squares[other], other))
    return farthest


@kernel
def _partition(keys: Ints, end: int, place: int) -> None:
    """Quickselect in `keys[1:end]`: `place` gets its key, with the smaller ones before it."""
    start = 1
    while start < end - 1:
        pivot = keys[place]
        keys[place] = keys[end - 1]
        split = start
        for at in range(start, end - 1):
            key = keys[np.uint64(at)]
            keys[np.uint64(at)] = keys[np.uint64(split)]
            keys[np.uint64(split)] = key
            split += key < pivot
        keys[end - 1] = keys[split]
        keys[split] = pivot
        start, end = split + 1 if split <= place else start, split if split >= place else end


@kernel
def draw_mates(rng: Random, neighbours: Rows, delta: float, mates: Rows) -> None:
    """Overwrite `mates` (count, 2 or 3) with distinct rows, each a neighbour with probability `delta`."""
    count, size = neighbours.shape
    delta = delta if size < count else 1.0
    inside, outside = size / delta, (count - size) / max(1.0 - delta, _TINY)
    for i in range(count):
        # A slot below `size` stands for a neighbour, and any other for a row outside.
        previous, earlier = -1, -1
        for k in range(mates.shape[1]):
            slot = previous
            while (slot == previous) | (slot == earlier):
                r = uniform(rng)
                slot = min(int(r * inside if r < delta else size + (r - delta) * outside), count - 1)
            previous, earlier = slot, previous
            mates[i, k] = neighbours[i, slot] if slot < size else _outsider(neighbours, i, slot)


@kernel
def _outsider(neighbours: Rows, i: int, slot: int) -> int:
    """Maps the slots from `size` up one to one onto the rows that are no neighbours of i."""
    row = slot
    while slot >= 0:
        row, slot = slot, -1
        for t in range(neighbours.shape[1]):
            slot += (t + 1) * (neighbours[i, t] == row)
    return row
