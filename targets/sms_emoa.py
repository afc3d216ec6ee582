"""SMS-EMOA (Beume, Naujoks and Emmerich 2007), with the operators of Bossek's ecr.

Each step adds one child, and drops the member of the worst front that adds the least hypervolume.
ecr measures that from (11, 11) on every problem. Here the reference point follows the front.
"""

from typing import TYPE_CHECKING

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import bare, kernel
from moaac.space import Config, Real, Space
from moaac.targets.contributions import (
    MOST_OBJECTIVES,
    UNKNOWN,
    VOLUME,
    forget_around,
    least_area,
    least_volume,
)
from moaac.targets.counter import Counter, evaluate, remaining
from moaac.targets.optimiser import Compiled, Optimiser, population_size
from moaac.targets.randomness import Random, below, fill_uniform
from moaac.targets.sorting import front_ranks, lexsort
from moaac.targets.variation import CONDITIONS, PARAMETERS, Variation, breed, variation_of

if TYPE_CHECKING:
    from moaac.problem import Problem

SPACE = Space(
    [population_size(), Real("reference_offset", 0.01, 100.0, 10.0, log=True), *PARAMETERS], CONDITIONS
)

_VACANT = -1  # the rank of the one row that waits for the next child


def _search(problem: Problem, config: Config, counter: Counter, rng: Random) -> tuple[Floats, Floats]:
    mu = min(config["mu"], remaining(counter))
    X, F = np.zeros((mu + 1, problem.n_var)), np.zeros((mu + 1, problem.n_obj))
    fill_uniform(rng, X[:mu], problem.lower, problem.upper)
    evaluate(counter, X[:mu], F[:mu])
    order = lexsort(F[:mu])
    ranks = np.append(front_ranks(F[:mu], order), _VACANT)
    order, V = np.append(order, mu), F.T.copy()
    # Numba compiles no code for an argument that is None, which spares most users the general case.
    ledger = None if problem.n_obj == 2 else np.full((mu + 1, 2 + 2 * problem.n_obj), UNKNOWN)
    offset, vary = float(config["reference_offset"]), variation_of(config)
    _evolve(counter, rng, X, V, order, ranks, ledger, problem.lower, problem.upper, offset, vary)
    return X[order[:mu]], V.T[order[:mu]]


@kernel
def _evolve(
    counter: Counter,
    rng: Random,
    X: Floats,
    V: Floats,
    order: Ints,
    ranks: Ints,
    ledger: Floats | None,
    lower: Floats,
    upper: Floats,
    offset: float,
    vary: Variation,
) -> None:
    """Spend the budget. X is (mu + 1, n_var), and its objective values V are (n_obj, mu + 1).

    `order` lists the living rows lexicographically, then the vacant one; `ranks` gives each row's front.
    """
    mu, n_obj = order.size - 1, V.shape[0]
    child, values, mates = np.empty((1, X.shape[1])), np.empty((1, n_obj)), np.empty(2, np.int64)
    front, moved, scratch = np.empty(mu + 1, np.int64), np.empty(mu + 1, np.int64), np.empty(mu + 1, np.int64)
    if ledger is not None:
        forgotten, copies = np.empty(mu + 1, np.int64), np.empty(ledger.shape)
    worst, least = 0, UNKNOWN  # the last front, and the least area while there is just one
    for row in range(mu):
        worst = max(worst, ranks[row])

    while remaining(counter):
        mates[0], mates[1] = order[below(rng, mu)], order[below(rng, mu)]
        breed(rng, X, mates, child, lower, upper, vary)
        evaluate(counter, child, values)
        new = order[mu]
        for k in range(n_obj):
            V[k, new] = values[0, k]
        if ledger is None and worst == 0:
            if least == UNKNOWN:
                least = least_area(rng, V, order, mu, offset, scratch)[1]
            if _settle_at_once(rng, X, V, order, child, least):
                continue
        rank, dominates = _standing(V, ranks, new, scratch)
        if rank > worst:
            continue

        for j in range(X.shape[1]):
            X[new, j] = child[0, j]
        ranks[new], moved[0] = rank, new
        place = _insert(V, order)
        count = _push_back(V, order, place, ranks, moved) if dominates else 1
        for i in range(count):
            worst = max(worst, ranks[moved[i]])
        size = _gather(order, ranks, worst, front)

        if ledger is None:
            loser = front[least_area(rng, V, front, size, offset, scratch)[0]]
            least = least if loser == new else UNKNOWN
        else:
            for i in range(count - 1, -1, -1):
                saved = forget_around(V, moved[i], ledger, forgotten, copies)
            loser = front[least_volume(rng, V, front[:size], offset, ledger, scratch) if size > 1 else 0]
            if loser == new:  # nothing has changed, so what was forgotten holds again
                for i in range(saved):
                    for column in range(ledger.shape[1]):
                        ledger[forgotten[i], column] = copies[i, column]
            else:
                forget_around(V, loser, ledger, forgotten, copies)
            ledger[loser, VOLUME] = UNKNOWN
        _vacate(order, loser)
        ranks[loser] = _VACANT
        worst -= size == 1


@bare
def _settle_at_once(rng: Random, X: Floats, V: Floats, order: Ints, child: Floats, least: float) -> bool:
    """On one front of two objectives, the child's neighbours mostly show that the front stays as it is."""
    mu = order.size - 1
    x, y = V[0, order[mu]], V[1, order[mu]]
    place, span = 0, mu
    while span > 1:
        half = span // 2
        place += half * (V[0, np.uint64(order[np.uint64(place + half)])] < x)
        span -= half
    if not 1 <= place < mu - 2:
        return False
    left, right = order[place], order[place + 1]
    width, height = V[0, right] - x, V[1, left] - y
    if height <= 0.0:  # dominated
        return True
    if width == 0.0 and V[1, right] == y and least > 0.0:  # the only duplicates: either one goes
        for j in range(X.shape[1] * below(rng, 2)):
            X[right, j] = child[0, j]
        return True
    left_area = (x - V[0, left]) * (V[1, order[place - 1]] - V[1, left])
    right_area = (V[0, order[place + 2]] - V[0, right]) * (y - V[1, right])
    return width * height < min(least, left_area, right_area)


@bare
def _standing(V: Floats, ranks: Ints, new: int, relation: Ints) -> tuple[int, bool]:
    """The front of the vacant row `new`, and whether it dominates any row. Overwrites `relation`."""
    better, worse = 1, 2  # bits: whether a row is so in any objective
    first, second = V[0, new], V[1, new]
    for row in range(ranks.size):
        a, b = V[0, row], V[1, row]
        relation[row] = better * ((a < first) | (b < second)) + worse * ((a > first) | (b > second))
    for k in range(2, V.shape[0]):
        value = V[k, new]
        for row in range(ranks.size):
            relation[row] |= better * (V[k, row] < value) + worse * (V[k, row] > value)
    rank, dominated = 0, 0
    for row in range(ranks.size):
        rank = max(rank, (ranks[row] + 1) * (relation[row] == better))
        dominated += relation[row] == worse
    return rank, dominated > 0


@bare
def _insert(V: Floats, order: Ints) -> int:
    """Move the last row of `order` to its lexicographic place, after its equals, and return that."""
    mu = order.size - 1
    new, place = order[mu], 0
    value = V[0, new]
    for row in range(order.size):
        place += V[0, row] < value
    while place < mu:
        k = 0
        while k < V.shape[0] - 1 and V[k, order[place]] == V[k, new]:
            k += 1
        if V[k, new] < V[k, order[place]]:
            break
        place += 1
    for i in range(mu - place):
        order[np.uint64(mu - i)] = order[np.uint64(mu - i - 1)]
    order[place] = new
    return place


@bare
def _push_back(V: Floats, order: Ints, place: int, ranks: Ints, moved: Ints) -> int:
    """A row that joins a front pushes those that it dominates into the next, and so do they.

    `moved` starts with the row at `place`, and receives the others. Returns how many it then holds.
    """
    count = 1
    for i in range(place + 1, order.size):
        row = np.uint64(order[np.uint64(i)])
        for j in range(count):
            other = np.uint64(moved[np.uint64(count - 1 - j)])
            pushed = ranks[other] == ranks[row]
            k = 1
            while pushed and k < V.shape[0]:
                pushed = V[k, other] <= V[k, row]
                k += 1
            if pushed:
                ranks[row] += 1
                moved[count] = row
                count += 1
                break
    return count


@bare
def _gather(order: Ints, ranks: Ints, worst: int, front: Ints) -> int:
    """Write the rows of the worst front to `front`, and return their number."""
    if worst == 0:
        for i in range(order.size):
            front[i] = order[i]
        return order.size
    size = 0
    for i in range(order.size):
        front[np.uint64(size)] = order[i]
        size += ranks[np.uint64(order[i])] == worst
    return size


@bare
def _vacate(order: Ints, row: int) -> None:
    """Move `row` to the end of `order`."""
    place = 0
    for i in range(order.size):
        place += i * (order[i] == row)
    for i in range(order.size - 1 - place):
        order[np.uint64(place + i)] = order[np.uint64(place + i + 1)]
    order[order.size - 1] = row


TARGET = Optimiser(
    "sms-emoa",
    "SMS-EMOA: steady-state selection by hypervolume",
    SPACE,
    Compiled(_search),
    most_objectives=MOST_OBJECTIVES,
)
