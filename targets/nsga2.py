"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002).

The defaults are those of Bossek's ecr: parents are drawn uniformly, and crowding is not normalised.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel
from moaac.space import Categorical, Config, Space
from moaac.targets.counter import Counter, evaluate, remaining
from moaac.targets.optimiser import Compiled, Optimiser, population_size
from moaac.targets.randomness import Random, below, fill_uniform
from moaac.targets.sorting import argsort, front_ranks, group_by_front, lexsort, order_by
from moaac.targets.variation import CONDITIONS, PARAMETERS, Variation, breed, variation_of

if TYPE_CHECKING:
    from moaac.problem import Problem

SPACE = Space(
    [
        population_size(),
        Categorical("mating", ("uniform", "tournament")),
        Categorical("crowding", ("raw", "normalised")),
        *PARAMETERS,
    ],
    CONDITIONS,
)


class Selection(NamedTuple):
    mu: int
    tournament: bool
    normalised: bool


def _search(problem: Problem, config: Config, counter: Counter, rng: Random) -> tuple[Floats, Floats]:
    selection = Selection(config["mu"], config["mating"] == "tournament", config["crowding"] == "normalised")
    return _evolve(counter, rng, problem.lower, problem.upper, problem.n_obj, selection, variation_of(config))


@kernel
def _evolve(
    counter: Counter, rng: Random, lower: Floats, upper: Floats, n_obj: int, how: Selection, vary: Variation
) -> tuple[Floats, Floats]:
    """The last population. Parents are the first `mu` rows of X and F, and children follow."""
    mu, n_var = min(how.mu, remaining(counter)), lower.size
    X, next_X = np.empty((2 * mu, n_var)), np.empty((2 * mu, n_var))
    F, next_F = np.empty((2 * mu, n_obj)), np.empty((2 * mu, n_obj))
    mates = np.empty(2 * mu, np.int64)
    fill_uniform(rng, X[:mu], lower, upper)
    evaluate(counter, X[:mu], F[:mu])
    total = mu
    while True:
        survivors, ranks, crowding = select(F[:total], mu, how)
        for i in range(mu):
            for j in range(n_var):
                next_X[i, j] = X[survivors[i], j]
            for k in range(n_obj):
                next_F[i, k] = F[survivors[i], k]
        X, next_X, F, next_F = next_X, X, next_F, F

        total = mu + min(mu, remaining(counter))
        if total == mu:
            return X[:mu], F[:mu]
        for i in range(mates.size):
            mates[i] = below(rng, mu)
            if how.tournament:
                rival = below(rng, mu)
                a, b = survivors[mates[i]], survivors[rival]
                loses = (ranks[b] < ranks[a]) | ((ranks[b] == ranks[a]) & (crowding[b] > crowding[a]))
                mates[i] += loses * (rival - mates[i])
        breed(rng, X, mates, X[mu:total], lower, upper, vary)
        evaluate(counter, X[mu:total], F[mu:total])


@kernel
def select(F: Floats, mu: int, how: Selection) -> tuple[Ints, Ints, Floats]:
    """The `mu` surviving rows in lexicographic order, and by row the rank and crowding for tournaments."""
    count = F.shape[0]
    order = lexsort(F)
    ranks = front_ranks(F, order)
    members, starts = group_by_front(order, ranks)
    crowding = np.empty(count)
    last = ranks[members[mu - 1]]
    for front in range(0 if how.tournament else last, last + 1):
        assign_crowding(F, members[starts[front] : starts[front + 1]], how.normalised, crowding)

    # The last front is listed by row, so that ties favour parents.
    rows, keys, alive = np.empty(count, np.int64), np.empty(count), np.empty(count, np.int64)
    size = 0
    for row in range(count):
        rows[size], keys[size], alive[row] = row, -crowding[row], ranks[row] < last
        size += ranks[row] == last
    loneliest = argsort(keys[:size])
    for i in range(mu - starts[last]):
        alive[rows[loneliest[i]]] = 1

    size = 0
    for i in range(count):
        rows[size] = order[i]
        size += alive[order[i]]
    return rows[:mu], ranks, crowding


@kernel
def assign_crowding(F: Floats, front: Ints, normalised: bool, crowding: Floats) -> None:
    """Write the crowding distance of the rows `front`, which are in lexicographic order."""
    for i in range(front.size):
        crowding[front[i]] = 0.0
    for k in range(F.shape[1]):
        # With two objectives, a front that rises in the first falls in the second.
        line = front if k == 0 or F.shape[1] == 2 else order_by(F, front, k)
        first, last = line[0], line[line.size - 1]
        extent = abs(F[last, k] - F[first, k])
        scale = 1.0 / extent if normalised and extent > 0.0 else 1.0
        for i in range(1, line.size - 1):
            crowding[line[i]] += scale * abs(F[line[i + 1], k] - F[line[i - 1], k])
        crowding[first] = crowding[last] = np.inf


def paper_settings(n_var: int) -> Config:
    """NSGA-II as its authors ran it."""
    return {
        "mating": "tournament",
        "crowding": "normalised",
        "p_recombination": 0.9,
        "recSBX_eta": 20,
        "recSBX_p": 0.5,
        "p_mutation": 1,
        "mutPolynomial_p": 1 / n_var,
        "mutPolynomial_eta": 20,
    }


def pilot_front(problem: Problem, evaluations: int) -> Floats:
    """The front that the paper's settings reach. They do not depend on the objectives' units."""
    config, budget = paper_settings(problem.n_var), max(evaluations, SPACE.default["mu"])
    return TARGET.with_options({"evaluations": budget}).solve(problem, config, seed=0).F


TARGET = Optimiser("nsga2", "NSGA-II: non-dominated sorting and crowding distance", SPACE, Compiled(_search))
