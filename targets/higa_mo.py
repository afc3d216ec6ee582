"""HIGA-MO (Wang, Deutz, Emmerich and Bäck 2017): a population climbs the gradient of its hypervolume."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from moaac.arrays import Floats
from moaac.jit import kernel
from moaac.space import Categorical, Config, Real, Space
from moaac.targets.counter import Counter, evaluate, remaining
from moaac.targets.extents import column_range
from moaac.targets.gradients import Probes, jacobian, new_probes
from moaac.targets.higa_hypervolume import hypervolume_slopes
from moaac.targets.higa_steering import MODES, NDS, draw_preferences, steer
from moaac.targets.higa_steps import adopt_median, cap_steps, separate
from moaac.targets.optimiser import Compiled, Optimiser, population_size
from moaac.targets.randomness import Random, below, fill_latin_hypercube, fill_uniform, shuffle
from moaac.targets.sorting import front_ranks, group_by_front, lexsort

if TYPE_CHECKING:
    from moaac.problem import Problem

_SAMPLINGS = ("uniform", "LHS", "Grid")
_UNIFORM, _LHS, _GRID = range(len(_SAMPLINGS))

SPACE = Space(
    [
        population_size(least=10),
        Real("step_size", 1e-4, 1.0, 0.1, log=True),
        Categorical("sampling", _SAMPLINGS),
        Categorical("dominated_steer", MODES, "NDS"),
    ]
)

_DIFFERENCE = 1e-8
_STALLED, _CONVERGED = 1e-8, 1e-5  # lengths of a gradient, as shares of the summed lengths of its terms
_MEMORY, _GAIN = 0.8, 0.7  # of the trend in a point's directions, and of the trend on its step
_INSET = 0.05  # of the grid, as a share of each range
_COUNTED = 10  # so many variables give a grid more nodes than any population has points


class Settings(NamedTuple):
    mu: int
    sampling: int
    steering: int
    first_step: float
    final_step: float  # the search ends once all steps are shorter


def _search(problem: Problem, config: Config, counter: Counter, rng: Random) -> tuple[Floats, Floats]:
    lower, upper, first_step = problem.lower, problem.upper, float(config["step_size"])
    reference = np.full(problem.n_obj, -np.inf) if problem.reference is None else problem.reference
    final_step = min(1e-5 * float(np.max(upper - lower)), 0.1 * first_step)
    sampling, steering = _SAMPLINGS.index(config["sampling"]), MODES.index(config["dominated_steer"])
    how = Settings(config["mu"], sampling, steering, first_step, final_step)
    return _ascend(counter, rng, lower, upper, reference, how, new_probes(problem.n_var, problem.n_obj))


@kernel
def _ascend(
    counter: Counter,
    rng: Random,
    lower: Floats,
    upper: Floats,
    reference: Floats,
    how: Settings,
    probes: Probes,
) -> tuple[Floats, Floats]:
    """The last population. The last iteration moves as many points as the budget pays for."""
    mu, n_var, n_obj = min(how.mu, remaining(counter)), lower.size, reference.size
    X, F = np.empty((mu, n_var)), np.empty((mu, n_obj))
    J, lengths = np.empty((mu, n_obj, n_var)), np.empty((mu, n_obj))
    weights, preferences = np.empty((mu, n_obj)), np.empty((mu, n_obj))
    directions, last_directions = np.empty((mu, n_var)), np.empty((mu, n_var))
    steps, trends, strengths = np.empty(mu), np.empty(mu), np.empty(mu)
    rows, last_ranks = np.empty(mu, np.int64), np.empty(mu, np.int64)
    stalled, newcomer = np.empty(mu, np.bool_), np.empty(mu, np.bool_)
    if how.sampling == _UNIFORM:
        fill_uniform(rng, X, lower, upper)
    elif how.sampling == _LHS:
        fill_latin_hypercube(rng, X, lower, upper)
    else:
        fill_grid(rng, X, lower, upper)
    evaluate(counter, X, F)
    draw_preferences(rng, preferences)
    for i in range(mu):
        rows[i], steps[i], trends[i], stalled[i] = i, how.first_step, 0.0, False

    first, converged = True, False
    while not converged and remaining(counter) > n_var:
        movers = min(mu, remaining(counter) // (n_var + 1))
        for i in range(movers):
            jacobian(counter, X[i], F[i], lower, upper, _DIFFERENCE, False, probes, J[i])
        _measure(J[:movers], lengths)
        order = lexsort(F)
        ranks = front_ranks(F, order)
        members, starts = group_by_front(order, ranks)
        corner, best = _beyond(F, reference), members[: starts[1]]
        for front in range(starts.size - 1 if how.steering == NDS else 1):
            hypervolume_slopes(rng, F, members[starts[front] : starts[front + 1]], corner, weights)
        if how.steering != NDS:
            steer(how.steering, F, lengths, ranks, best, preferences, weights)
        directions, last_directions = last_directions, directions
        descend(X, lower, upper, J[:movers], lengths, weights, directions, strengths)

        if not first:
            members, starts = group_by_front(rows, ranks)
            for i in range(mu):
                newcomer[i] = ranks[i] != last_ranks[i]
            for front in range(starts.size - 1):
                adopt_median(members[starts[front] : starts[front + 1]], newcomer, steps)
            _follow_trends(directions[:movers], last_directions, trends, steps)
            for front in range(starts.size - 1):
                fellows = members[starts[front] : starts[front + 1]]
                cap_steps(X, fellows, 4.0 * how.first_step, 0.1 * how.final_step, steps)

        strongest, longest = 0.0, 0.0
        for i in range(movers):
            stalled[i] = strengths[i] == 0.0
            if stalled[i] and ranks[i] > 0:  # it starts afresh, so the search has not converged
                fill_uniform(rng, X[i : i + 1], lower, upper)
                steps[i], strongest = how.first_step, 1.0
            for j in range(n_var):
                X[i, j] = min(max(X[i, j] + steps[i] * directions[i, j], lower[j]), upper[j])
            strongest, longest = max(strongest, strengths[i]), max(longest, steps[i])
        separate(X, F, best, stalled, movers, how.first_step / 5.0, steps)
        evaluate(counter, X[:movers], F[:movers])
        first, last_ranks, converged = False, ranks, strongest < _CONVERGED or longest < how.final_step
    return X, F


@kernel
def fill_grid(rng: Random, X: Floats, lower: Floats, upper: Floats) -> None:
    """Overwrite X (count, n_var) with distinct random nodes of the coarsest grid that has enough."""
    count, n_var = X.shape
    side, counted = 2, min(n_var, _COUNTED)
    while side**counted < count:
        side += 1
    nodes = np.empty(side**counted, np.int64)
    for node in range(nodes.size):
        nodes[node] = node
    shuffle(rng, nodes)
    for i in range(count):
        for j in range(n_var):
            level = nodes[i] // side**j % side if j < counted else below(rng, side)
            X[i, j] = lower[j] + (_INSET + (1.0 - 2.0 * _INSET) * level / (side - 1)) * (upper[j] - lower[j])


@kernel
def _measure(J: Floats, lengths: Floats) -> None:
    """Write the length of each gradient in the Jacobians J (count, n_obj, n_var)."""
    for i in range(J.shape[0]):
        for k in range(J.shape[1]):
            square = 0.0
            for j in range(J.shape[2]):
                square += J[i, k, j] ** 2
            lengths[i, k] = math.sqrt(square)


@kernel
def _beyond(F: Floats, reference: Floats) -> Floats:
    """The reference point, raised to at least the population's extent beyond its worst values.

    A narrow margin would draw the ends of the front inwards, and follow them until the front collapsed.
    """
    corner = np.empty(F.shape[1])
    for k in range(F.shape[1]):
        best, worst = column_range(F, k)
        corner[k] = max(reference[k], worst + (worst - best if worst > best else max(abs(worst), 1.0)))
    return corner


@kernel
def descend(
    X: Floats,
    lower: Floats,
    upper: Floats,
    J: Floats,
    lengths: Floats,
    weights: Floats,
    directions: Floats,
    strengths: Floats,
) -> None:
    """For each Jacobian, write the unit direction in the box in which the weighted objectives fall fastest.

    Its strength is the share of the gradients that did not cancel. Both are 0 for a point that has stalled.
    """
    count, n_obj, n_var = J.shape
    for i in range(count):
        terms, square = 0.0, 0.0
        for k in range(n_obj):
            terms += abs(weights[i, k]) * lengths[i, k]
        for j in range(n_var):
            slope = 0.0
            for k in range(n_obj):
                slope -= weights[i, k] * J[i, k, j]
            leaves = ((slope < 0.0) & (X[i, j] <= lower[j])) | ((slope > 0.0) & (X[i, j] >= upper[j]))
            directions[i, j] = 0.0 if leaves else slope / terms
            square += directions[i, j] ** 2
        # Gradients that overflow, or whose lengths underflow, give no direction either.
        strengths[i] = math.sqrt(square) if _STALLED**2 < square < np.inf else 0.0
        for j in range(n_var):
            directions[i, j] = directions[i, j] / strengths[i] if strengths[i] > 0.0 else 0.0


@kernel
def _follow_trends(directions: Floats, last_directions: Floats, trends: Floats, steps: Floats) -> None:
    """Lengthen the steps of points that keep their direction, and shorten those of points that turn back."""
    for i in range(directions.shape[0]):
        cosine = 0.0
        for j in range(directions.shape[1]):
            cosine += directions[i, j] * last_directions[i, j]
        trends[i] = _MEMORY * trends[i] + (1.0 - _MEMORY) * cosine
        steps[i] *= math.exp(_GAIN * trends[i])


TARGET = Optimiser("higa-mo", "HIGA-MO: gradient ascent of the hypervolume", SPACE, Compiled(_search))
