"""MOEA/D (Zhang and Li 2007), with the components of MOEADr (Campelo, Batista and Aranha 2020).

It works in the unit cube, and makes a child for every subproblem before it replaces any incumbent.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import kernel
from moaac.space import Apply, Categorical, Config, Integer, Name, OneOf, Parameter, Real, Space
from moaac.targets.counter import Counter, evaluate, remaining
from moaac.targets.moead_aggregation import Subproblems, rank_neighbours, subproblems_of
from moaac.targets.moead_local import dvls, into_box, tpqa
from moaac.targets.moead_neighbours import draw_mates, find_neighbours
from moaac.targets.moead_update import Update, choose_children
from moaac.targets.moead_variation import base_shares, binrec, diffmut, polymut, sbx
from moaac.targets.moead_weights import simplex_lattice, uniform_design
from moaac.targets.optimiser import Compiled, Optimiser, population_size
from moaac.targets.randomness import Random, shuffle, uniform

if TYPE_CHECKING:
    from moaac.problem import Problem

# The steps of variation; `diffmut` goes by the name of its base vector.
_STEPS = ("none", "sbx", "polymut", "binrec", "rand", "mean", "wgi", "tpqa", "dvls")
_NONE, _SBX, _POLYMUT, _BINREC, _RAND, _MEAN, _WGI, _TPQA, _DVLS = range(len(_STEPS))
_SLOTS = {
    "varop1": (("diffmut", "polymut", "sbx"), "sbx"),  # `binrec` would mix the incumbents with themselves
    "varop2": (("binrec", "diffmut", "polymut", "sbx"), "polymut"),
    "varop3": (("binrec", "diffmut", "polymut", "sbx", "none"), "none"),
}


def _operator_parameters(slot: str) -> dict[str, list[Parameter]]:
    return {
        "binrec": [Real(f"{slot}binrec", 0.0, 1.0, 0.5)],
        "diffmut": [Categorical(f"{slot}diffmut", ("rand", "mean", "wgi"))],
        "polymut": [
            Real(f"{slot}polymuteta", 1.0, 100.0, 20.0, log=True),
            Real(f"{slot}polymutpm", 0.0, 1.0, 0.5),
        ],
        "sbx": [Real(f"{slot}sbxeta", 1.0, 100.0, 20.0, log=True), Real(f"{slot}sbxpc", 0.0, 1.0, 1.0)],
        "none": [],
    }


def _space() -> Space:
    parameters: list[Parameter] = [
        population_size(),
        Categorical("decomp", ("SLD", "Uniform")),
        Categorical("neighbor", ("lambda", "x")),
        Integer("T", 10, 40, 20),
        Real("deltap", 0.1, 1.0, 1.0),
        Categorical("aggfunction", ("wt", "awt", "pbi")),
        Real("theta", 2.0, 20.0, 10.0, log=True),
        Categorical("update", ("standard", "best", "restricted")),
        Integer("nr", 1, 10, 1),
        Integer("Tr", 4, 20, 8),
    ]
    conditions = {
        "theta": OneOf("aggfunction", ("pbi",)),
        "nr": OneOf("update", ("best", "restricted")),
        "Tr": OneOf("update", ("best",)),
        "lstype": OneOf("varop4", ("localsearch",)),
        "gammals": OneOf("varop4", ("localsearch",)),
    }
    for slot, (operators, default) in _SLOTS.items():
        parameters.append(Categorical(slot, operators, default))
        for operator in operators:
            for parameter in _operator_parameters(slot)[operator]:
                parameters.append(parameter)
                conditions[parameter.name] = OneOf(slot, (operator,))
    parameters += [
        Categorical("varop4", ("localsearch", "none"), "none"),
        Categorical("lstype", ("tpqa", "dvls")),
        Real("gammals", 0.0, 0.5, 0.2),
    ]
    return Space(parameters, conditions, [Apply(">", (Name("Tr"), Name("T")))])


SPACE = _space()


class Settings(NamedTuple):
    size: int  # of a neighbourhood
    by_incumbents: bool  # whether neighbourhoods follow the incumbents, not the weights
    delta: float
    steps: Ints  # the three slots of variation, each with a rate and an eta
    rates: Floats
    etas: Floats
    local_search: int
    local_rate: float


def _step(config: Config, slot: str) -> tuple[int, float, float]:
    """The code, rate and eta of the operator in a slot."""
    prefix = slot + config[slot]
    if config[slot] == "diffmut":
        return _STEPS.index(config[prefix]), 0.0, 0.0
    rate = config.get(prefix + {"sbx": "pc", "polymut": "pm"}.get(config[slot], ""), 0.0)
    return _STEPS.index(config[slot]), float(rate), float(config.get(prefix + "eta", 0.0))


def _search(problem: Problem, config: Config, counter: Counter, rng: Random) -> tuple[Floats, Floats]:
    design = simplex_lattice if config["decomp"] == "SLD" else uniform_design
    weights = design(config["mu"], problem.n_obj)
    size = min(config["T"], len(weights))
    steps, rates, etas = map(np.array, zip(*(_step(config, slot) for slot in _SLOTS), strict=True))
    local_search, local_rate = _STEPS.index(config.get("lstype", "none")), float(config.get("gammals", 0.0))
    by_incumbents, delta = config["neighbor"] == "x", float(config["deltap"])
    how = Settings(size, by_incumbents, delta, steps, rates, etas, local_search, local_rate)
    update = Update(config.get("nr", len(weights)), min(config.get("Tr", 0), size))
    subproblems = subproblems_of(weights, config["aggfunction"], config.get("theta", 0.0))
    return _evolve(counter, rng, problem.lower, problem.upper, weights, subproblems, how, update)


@kernel
def _evolve(
    counter: Counter,
    rng: Random,
    lower: Floats,
    upper: Floats,
    weights: Floats,
    subproblems: Subproblems,
    how: Settings,
    update: Update,
) -> tuple[Floats, Floats]:
    """The last incumbents. U holds them in the unit cube, and V their children."""
    (count, n_obj), n_var, size = weights.shape, lower.size, how.size
    U, V, spare = np.empty((count, n_var)), np.empty((count, n_var)), np.empty((count, n_var))
    X, F, pooled = np.empty((count, n_var)), np.empty((count, n_obj)), np.empty((2 * count, n_obj))
    neighbours, ranked = np.empty((count, size), np.uint16), np.empty((count, size), np.uint16)
    pairs, triples = np.empty((count, 2), np.uint16), np.empty((count, 3), np.uint16)
    visits, rows = np.empty(count, np.int64), np.empty(count, np.int64)
    needs_ranks = how.local_search == _TPQA
    for step in how.steps:
        needs_ranks |= step == _WGI
    for i in range(count):
        visits[i] = i
        for j in range(n_var):
            U[i, j] = uniform(rng)
    into_box(U, lower, upper, X)
    alive, first = evaluate(counter, X, F), True

    while remaining(counter) > 0:
        if first or how.by_incumbents:
            find_neighbours(U if how.by_incumbents else weights, update.offers or size, neighbours)
        if needs_ranks:
            rank_neighbours(subproblems, F, neighbours, ranked)

        parents = U
        for slot in range(how.steps.size):
            step, rate, eta = how.steps[slot], how.rates[slot], how.etas[slot]
            if step == _NONE:
                break
            V, spare = spare, V
            if step == _SBX:
                draw_mates(rng, neighbours, how.delta, pairs)
                sbx(rng, parents, pairs, rate, eta, V)
            elif step == _POLYMUT:
                polymut(rng, parents, rate, eta, V)
            elif step == _BINREC:
                binrec(rng, parents, U, rate, V)
            else:
                draw_mates(rng, neighbours, how.delta, triples)
                base = triples if step == _RAND else neighbours if step == _MEAN else ranked
                diffmut(
                    rng, parents, triples, base, base_shares(1 if step == _RAND else size, step == _WGI), V
                )
            parents = V

        searched = 0
        for i in range(0 if first or how.local_search == _NONE else count):
            rows[searched] = i
            searched += uniform(rng) < how.local_rate
        if how.local_search == _TPQA:
            tpqa(rows[:searched], U, ranked, V)
        elif how.local_search == _DVLS:
            dvls(counter, rng, lower, upper, subproblems, neighbours, rows[:searched], U, F, V)

        into_box(V, lower, upper, X)
        born = evaluate(counter, X, pooled[:count])
        for i in range(count):
            for k in range(n_obj):
                pooled[born + i, k] = F[i, k]
        if update.copies < count:
            shuffle(rng, visits)
        choose_children(subproblems, pooled[: born + count], neighbours, update, visits, rows)
        for i in range(count):
            source, row = (V, rows[i]) if rows[i] < born else (U, i)
            for j in range(n_var):
                U[i, j] = source[row, j]
            for k in range(n_obj):
                F[i, k] = pooled[rows[i], k]
        first = False

    into_box(U, lower, upper, X)
    return X[:alive], F[:alive]


TARGET = Optimiser("moead", "MOEA/D: one weighted subproblem for each point", SPACE, Compiled(_search))
