"""Omni-Optimizer (Deb and Tiwari 2008): NSGA-II with loose dominance, and crowding in decision space too.

Where the paper and its authors' code differ, this follows the code, as Bossek's omnioptr wraps it.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import bare, kernel
from moaac.space import Categorical, Config, Real, Space
from moaac.targets.counter import Counter, evaluate, remaining
from moaac.targets.operators import polynomial_mutation, sbx_twins
from moaac.targets.optimiser import Compiled, Optimiser, population_size
from moaac.targets.randomness import Random, fill_latin_hypercube, fill_uniform, shuffle, uniform
from moaac.targets.sorting import argsort, group_by_front, lexsort, order_by

if TYPE_CHECKING:
    from moaac.problem import Problem

SPACE = Space(
    [
        population_size(),
        Real("p_cross", 0.6, 1.0, 0.6),
        Real("p_mut", 0.0, 1.0, 0.1),
        Real("eta_cross", 1.0, 100.0, 20.0, log=True),
        Real("eta_mut", 1.0, 100.0, 20.0, log=True),
        Categorical("mate", ("normal", "restricted")),
        Real("delta", 1e-6, 1.0, 0.001, log=True),
        Categorical("space_niching", ("var", "obj", "both"), "obj"),
        Categorical("init", ("random", "lhs")),
    ]
)

_ALONE = 10.0  # the crowding that stands for infinity
_LEAST_GAP = 1e-10  # closer parent values are not crossed


class Settings(NamedTuple):
    p_cross: float
    p_mut: float
    eta_cross: float
    eta_mut: float
    delta: float
    restricted: bool
    by_objectives: bool
    by_variables: bool


def _search(problem: Problem, config: Config, counter: Counter, rng: Random) -> tuple[Floats, Floats]:
    how = Settings(
        float(config["p_cross"]),
        float(config["p_mut"]),
        float(config["eta_cross"]),
        float(config["eta_mut"]),
        float(config["delta"]),
        restricted=config["mate"] == "restricted",
        by_objectives=config["space_niching"] != "var",
        by_variables=config["space_niching"] != "obj",
    )
    mu = min(config["mu"], remaining(counter))
    X, F = np.zeros((2 * mu, problem.n_var)), np.zeros((2 * mu, problem.n_obj))
    return _evolve(counter, rng, X, F, problem.lower, problem.upper, config["init"] == "lhs", how)


@kernel
def _evolve(
    counter: Counter,
    rng: Random,
    X: Floats,
    F: Floats,
    lower: Floats,
    upper: Floats,
    lhs: bool,
    how: Settings,
) -> tuple[Floats, Floats]:
    """The last population. Parents are the first half of the rows of X and F, and children follow."""
    mu = total = X.shape[0] // 2
    if lhs:
        fill_latin_hypercube(rng, X[:mu], lower, upper)
    else:
        fill_uniform(rng, X[:mu], lower, upper)
    evaluate(counter, X[:mu], F[:mu])
    while remaining(counter) or total > mu:
        crowding = _select(rng, X[:total], F[:total], mu, how)
        total = mu + min(mu, remaining(counter))
        if total > mu:
            mates = _hold_tournaments(rng, X[:mu], F[:mu], crowding, how.restricted)
            _breed(rng, X, mates, X[mu:total], lower, upper, how)
            evaluate(counter, X[mu:total], F[mu:total])
    return X[:mu], F[:mu]


@kernel
def _select(rng: Random, X: Floats, F: Floats, mu: int, how: Settings) -> Floats:
    """Move the survivors to the first `mu` rows, and return the crowding that they had in their fronts."""
    order = lexsort(F)
    ranks = loose_ranks(F, order, how.delta)
    members, starts = group_by_front(order, ranks)
    last = ranks[members[mu - 1]]
    crowding = _crowding(rng, X, F, members[: starts[last + 1]], starts[: last + 2], ranks, how)

    split = members[starts[last] : starts[last + 1]]
    shuffle(rng, split)
    keys = np.empty(split.size)
    for i in range(split.size):
        keys[i] = -crowding[split[i]]
    loneliest = argsort(keys)
    for i in range(mu - starts[last], split.size):
        ranks[split[loneliest[i]]] = last + 1

    size = 0
    for row in range(F.shape[0]):
        if size == mu:
            break
        for j in range(X.shape[1]):
            X[size, j] = X[row, j]
        for k in range(F.shape[1]):
            F[size, k] = F[row, k]
        crowding[size] = crowding[row]
        size += ranks[row] <= last
    return crowding


@kernel
def loose_ranks(F: Floats, order: Ints, delta: float) -> Ints:
    """Each row's front, counted from 0, where `order` is `lexsort(F)`.

    A point beats one that it dominates if it leads by more than delta × range in some objective.
    """
    count, n_obj = F.shape
    columns, margins = np.empty((n_obj, count)), np.empty(n_obj)
    for k in range(n_obj):
        low, high = np.inf, -np.inf
        for i in range(count):
            value = columns[k, i] = F[np.uint64(order[i]), k]
            low, high = min(low, value), max(high, value)
        margins[k] = delta * (high - low)

    leads, trails = 1, 2  # bits: whether an earlier point does so in any objective
    ranks, behind, relation = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
    for i in range(count):
        behind[i] = relation[i] = 0
    clear = 0  # so many points lead by the margin in the first objective
    for i in range(count):
        while clear < i and columns[0, i] - columns[0, clear] > margins[0]:
            clear += 1
        reach = min((i + 31) // 32 * 32, count)  # whole vectors; later points are not yet behind any
        for k in range(2, n_obj):
            value, margin = columns[k, i], margins[k]
            for j in range(reach):
                gap = value - columns[k, j]
                relation[j] = relation[j] * (k > 2) | leads * (gap > margin) | trails * (gap < 0.0)
        rank, value, margin = 0, columns[1, i], margins[1]
        for j in range(reach):
            gap = value - columns[1, j]
            ahead = (j < clear) | (gap > margin) | (relation[j] == leads)
            rank = max(rank, behind[j] if ahead & (gap >= 0.0) & (relation[j] < trails) else 0)
        ranks[order[i]], behind[i] = rank, rank + 1
    return ranks


@kernel
def _crowding(
    rng: Random, X: Floats, F: Floats, members: Ints, starts: Ints, ranks: Ints, how: Settings
) -> Floats:
    """By row, the crowding of the fronts `members[starts[r] : starts[r + 1]]`."""
    n_var, n_obj = X.shape[1], F.shape[1]
    in_objectives = _gaps(rng, F, members, starts, ranks, n_obj * how.by_objectives, variables=False)
    in_variables = _gaps(rng, X, members, starts, ranks, n_var * how.by_variables, variables=True)
    crowding = in_objectives if how.by_objectives else in_variables
    for front in range(starts.size - 1):
        start, end = starts[front], starts[front + 1]
        if end - start <= 2:
            crowding[members[start]] = crowding[members[end - 1]] = _ALONE
        elif how.by_objectives and how.by_variables:
            objective_bar = variable_bar = 0.0
            for i in range(start, end):
                objective_bar += in_objectives[members[i]] * (in_objectives[members[i]] < _ALONE)
                variable_bar += in_variables[members[i]]
            # The authors' code divides these means by the dimension a second time.
            objective_bar /= (end - start) * n_obj
            variable_bar /= (end - start) * n_var
            for i in range(start, end):
                a, b = in_objectives[members[i]], in_variables[members[i]]
                crowding[members[i]] = max(a, b) if (a > objective_bar) | (b > variable_bar) else min(a, b)
    return crowding


@kernel
def _gaps(
    rng: Random, A: Floats, members: Ints, starts: Ints, ranks: Ints, columns: int, variables: bool
) -> Floats:
    """By row, the mean over the first `columns` of the gap between its neighbours in its front.

    At an end, a variable counts its one gap twice. An objective's minimiser is alone.
    """
    gaps = np.empty(A.shape[0])
    for row in range(gaps.size):
        gaps[row] = 0.0
    mixed = members.copy()
    for column in range(columns):
        shuffle(rng, mixed)  # duplicates, which are common, fall in another order in each column
        line = order_by(A, mixed, column)
        if starts.size > 2:
            line = group_by_front(line, ranks)[0]
        for front in range(starts.size - 1):
            start, end = starts[front], starts[front + 1] - 1
            first, last = line[start], line[end]
            extent = A[last, column] - A[first, column]
            if extent > 0.0:
                scale = 1.0 / columns / max(extent, 1e-300)
                before, here = A[first, column], A[line[start + 1], column]
                gaps[first] += variables * 2.0 * scale * (here - before)
                for i in range(start + 1, end):
                    after = A[np.uint64(line[np.uint64(i + 1)]), column]
                    gaps[np.uint64(line[np.uint64(i)])] += scale * (after - before)
                    before, here = here, after
                gaps[last] += variables * 2.0 * scale * (here - before)
            if not variables:
                gaps[first] = _ALONE
    for row in range(gaps.size):
        gaps[row] = min(gaps[row], _ALONE)
    return gaps


@kernel
def _hold_tournaments(rng: Random, X: Floats, F: Floats, crowding: Floats, restricted: bool) -> Ints:
    """An even number of winners, at least one per row. In each round, every row meets one rival."""
    mu = F.shape[0]
    winners, entrants = np.empty(mu + mu % 2, np.int64), np.empty(mu, np.int64)
    for row in range(mu):
        entrants[row] = row
    at = mu
    for i in range(winners.size):
        if at + 1 >= mu:
            shuffle(rng, entrants)
            if restricted:
                pair_with_nearest(X, entrants)
            at = 0
        a, b = entrants[at], entrants[min(at + 1, mu - 1)]
        at += 2
        a_better = b_better = False
        for k in range(F.shape[1]):
            a_better |= F[a, k] < F[b, k]
            b_better |= F[b, k] < F[a, k]
        # The order is random, so a tie that goes to `a` is a toss of a coin.
        b_wins = (b_better & ~a_better) | ((a_better == b_better) & (crowding[b] > crowding[a]))
        winners[i] = a + (b - a) * b_wins
    return winners


@kernel
def pair_with_nearest(X: Floats, entrants: Ints) -> None:
    """Reorder the rows `entrants`, so that each at an even place is followed by the nearest later one.

    Each variable is measured by its range.
    """
    count, n_var = entrants.size, X.shape[1]
    # Single precision lets a distance and its place share a word, whose minimum is found with vectors.
    scaled, distances = np.empty((n_var, count), np.float32), np.empty(count, np.float32)
    for j in range(n_var):
        low, high = np.inf, -np.inf
        for i in range(count):
            low, high = min(low, X[i, j]), max(high, X[i, j])
        scale = 1.0 / max(high - low, 1e-300)
        for i in range(count):
            scaled[j, i] = (X[np.uint64(entrants[i]), j] - low) * scale
    for at in range(0, count - 2, 2):
        for j in range(n_var):
            own = scaled[j, at]
            for i in range(count):
                gap = scaled[j, i] - own
                distances[i] = gap * gap + (distances[i] if j else np.float32(0.0))
        best = none = 2**62
        for i in range(count):
            bits = int(np.int64(np.float32(distances[i]).view(np.int32)))
            best = min(best, bits << 31 | i if i > at else none)
        nearest = best & (2**31 - 1)
        entrants[at + 1], entrants[nearest] = entrants[nearest], entrants[at + 1]
        for j in range(n_var):
            scaled[j, nearest] = scaled[j, at + 1]


@bare
def _breed(
    rng: Random, X: Floats, mates: Ints, children: Floats, lower: Floats, upper: Floats, how: Settings
) -> None:
    """Overwrite `children` (count, n_var). Successive `mates` pair up and have two."""
    count, n_var = children.shape
    for i in range(0, count, 2):
        a, b, twin = mates[i], mates[i + 1], min(i + 1, count - 1)
        cross = uniform(rng) < how.p_cross
        for j in range(n_var):
            first, second = X[a, j], X[b, j]
            children[twin, j], children[i, j] = second, first
            if cross and abs(first - second) > _LEAST_GAP and uniform(rng) < 0.5:
                low, high = min(first, second), max(first, second)
                low, high = sbx_twins(low, high, lower[j], upper[j], how.eta_cross, uniform(rng))
                swap = (twin - i) * (uniform(rng) < 0.5)
                children[twin - swap, j] = high
                if twin != i or uniform(rng) < 0.5:
                    children[i + swap, j] = low
    for i in range(count):
        for j in range(n_var):
            if uniform(rng) < how.p_mut:
                x, r = children[i, j], uniform(rng)
                children[i, j] = polynomial_mutation(x, lower[j], upper[j], how.eta_mut, r)


TARGET = Optimiser(
    "omni", "Omni-Optimizer: niching in objective and decision space", SPACE, Compiled(_search)
)
