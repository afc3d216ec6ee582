"""Selection for a whole generation: non-dominated fronts first, then hypervolume contributions."""

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel
from moaac.targets.contributions import (
    UNKNOWN,
    VOLUME,
    beyond,
    exclusive_volume,
    forget_around,
    least_area,
    least_volume,
)
from moaac.targets.extents import column_range
from moaac.targets.randomness import Random
from moaac.targets.sorting import front_ranks, group_by_front, lexsort

# With two objectives a front's ends always stay. With more, the reference point lies so many extents
# beyond the front, as it does for SMS-EMOA by default.
_OFFSET = 10.0


def select(rng: Random, F: Floats, mu: int) -> tuple[Ints, Ints]:
    """The `mu` surviving rows, front by front and lexicographically within one, and where the fronts start.

    Whole fronts are taken while they fit. The next loses its least contributor until it fits too.
    """
    members, starts = _fronts_to_fill(F, mu)
    thin = _thin_by_area if F.shape[1] == 2 else _thin_by_volume
    thin(rng, F, members[starts[-2] :], mu - starts[-2])
    starts[-1] = mu
    return members[:mu], starts


def contributions(F: Floats, starts: Ints) -> Floats:
    """What each row adds to the hypervolume of its front. The rows are in the order that `select` gives."""
    return _areas(F, starts) if F.shape[1] == 2 else _volumes(F, starts)


@kernel
def _fronts_to_fill(F: Floats, mu: int) -> tuple[Ints, Ints]:
    order = lexsort(F)
    ranks = front_ranks(F, order)
    members, starts = group_by_front(order, ranks)
    fronts = ranks[members[mu - 1]] + 1
    return members[: starts[fronts]], starts[: fronts + 1]


@kernel
def _thin_by_area(rng: Random, F: Floats, front: Ints, keep: int) -> None:
    """Leave the `keep` survivors at the start of `front`."""
    ties = np.empty(front.size, np.int64)
    for size in range(front.size, keep, -1):
        _drop(front, least_area(rng, F.T, front, size, np.inf, ties)[0], size)


@kernel
def _thin_by_volume(rng: Random, F: Floats, front: Ints, keep: int) -> None:
    count, n_obj = F.shape
    V, scratch = np.empty((n_obj, count)), np.empty(count, np.int64)
    ledger, copies = np.empty((count, 2 + 2 * n_obj)), np.empty((count, 2 + 2 * n_obj))
    for row in range(count):
        ledger[row, VOLUME] = UNKNOWN
        for k in range(n_obj):
            V[k, row] = F[row, k]
    for size in range(front.size, keep, -1):
        place = least_volume(rng, V, front[:size], _OFFSET, ledger, scratch)
        forget_around(V, front[place], ledger, scratch, copies)
        _drop(front, place, size)


@kernel
def _drop(front: Ints, place: int, size: int) -> None:
    for i in range(size - 1 - place):
        front[np.uint64(place + i)] = front[np.uint64(place + i + 1)]


@kernel
def _areas(F: Floats, starts: Ints) -> Floats:
    areas = np.empty(F.shape[0])
    for rank in range(starts.size - 1):
        first, last = starts[rank], starts[rank + 1] - 1
        areas[first] = areas[last] = np.inf
        for i in range(first + 1, last):
            areas[i] = (F[i + 1, 0] - F[i, 0]) * (F[i - 1, 1] - F[i, 1])
    return areas


@kernel
def _volumes(F: Floats, starts: Ints) -> Floats:
    volumes, reference = np.empty(F.shape[0]), np.empty(F.shape[1])
    for rank in range(starts.size - 1):
        front = F[starts[rank] : starts[rank + 1]]
        for k in range(F.shape[1]):
            best, worst = column_range(front, k)
            reference[k] = beyond(best, worst, _OFFSET)
        for i in range(front.shape[0]):
            volumes[starts[rank] + i] = exclusive_volume(front, i, reference)
    return volumes
