"""MOLE, the multi-objective landscape explorer (Schäpermeier, Grimme and Kerschke 2022).

From each start it descends to a locally efficient point, traces that point's local set, and goes on
wherever the set runs over a ridge. docs/mole.md lists the departures from the authors' moleopt.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import bare, kernel
from moaac.space import Apply, Config, Integer, Name, Real, Space
from moaac.targets.counter import Counter, evaluate_point
from moaac.targets.mole_descent import Descent, descend, descent_of
from moaac.targets.mole_exploration import Exploration, exploration_of, trace
from moaac.targets.mole_refinement import Refinement, new_refinement, refine
from moaac.targets.mole_sets import (
    ARCHIVE,
    SET_COUNT,
    Points,
    can_go_on,
    find_set,
    keep,
    members,
    new_points,
)
from moaac.targets.optimiser import Compiled, Optimiser
from moaac.targets.paths import NONE, Landscape, differentiate, landscape_of, most_points
from moaac.targets.randomness import Random, fill_uniform
from moaac.targets.staircases import NEXT, add, holds, neighbour

if TYPE_CHECKING:
    from moaac.problem import Problem

SPACE = Space(
    [
        Integer("starting_points", 1, 1000, 100, log=True),
        Integer("max_local_sets", 1, 1000, 1000, log=True),
        Real("epsilon_gradient", 1e-10, 1e-3, 1e-8, log=True),
        Real("descent_direction_min", 1e-10, 1e-2, 1e-8, log=True),
        Real("descent_step_min", 1e-8, 1e-2, 1e-6, log=True),
        Real("descent_step_max", 1e-3, 10, 0.1, log=True),
        Real("descent_scale_factor", 1.1, 5, 2),
        Real("descent_armijo_factor", 1e-6, 0.1, 1e-4, log=True),
        Integer("descent_history_size", 1, 200, 100, log=True),
        Integer("descent_max_iter", 5, 1000, 1000, log=True),
        Real("explore_step_min", 1e-6, 1e-2, 1e-4, log=True),
        Real("explore_step_max", 1e-2, 10, 0.1, log=True),
        Integer("explore_angle_max", 10, 90, 45),
        Real("explore_scale_factor", 1.1, 5, 2),
        Integer("refine_after_nstarts", 1, 100, 100, log=True),
        Real("refine_hv_target", 1e-6, 0.1, 2e-5, log=True),
    ],
    # The ranges of the two exploration steps only touch, so they need no such clause.
    forbidden=[Apply(">", (Name("descent_step_min"), Name("descent_step_max")))],
)


class Starts(NamedTuple):
    """The main loop's parameters, and scratch space."""

    most_starts: int
    refine_after: int
    most_sets: int
    pending: Ints  # a stack of efficient points; each new set takes one and adds at most two
    J: Floats


def _search(problem: Problem, config: Config, counter: Counter, rng: Random) -> tuple[Floats, Floats]:
    """All points of all local sets."""
    land, n_var = landscape_of(problem, counter, config["epsilon_gradient"]), problem.n_var
    count, most_sets = most_points(land), config["max_local_sets"]
    points = new_points(count, n_var, most_sets)
    pending, J = np.empty(most_sets + 1, np.int64), np.empty((2, n_var))
    starts = Starts(config["starting_points"], config["refine_after_nstarts"], most_sets, pending, J)
    refinement = new_refinement(config["refine_hv_target"], count)
    _run(land, rng, starts, descent_of(config, n_var), exploration_of(config, n_var), refinement, points)
    return members(points, most_sets)


@kernel
def _run(
    land: Landscape,
    rng: Random,
    starts: Starts,
    descent: Descent,
    exploration: Exploration,
    refinement: Refinement,
    points: Points,
) -> None:
    for start in range(1, starts.most_starts + 1):
        if points.tally[SET_COUNT] == starts.most_sets or not can_go_on(land.counter, points):
            break
        archive_grew = _start_anew(land, rng, starts, descent, exploration, points)
        if start == starts.refine_after or (start > starts.refine_after and archive_grew):
            refine(land, descent, refinement, points)
    refine(land, descent, refinement, points)


@bare
def _start_anew(
    land: Landscape, rng: Random, starts: Starts, descent: Descent, exploration: Exploration, points: Points
) -> bool:
    """Explore the set below a random point and all beyond its ridges. Whether one enlarged the archive."""
    row = keep(points)
    fill_uniform(rng, points.X[row : row + 1], land.lower, land.upper)
    evaluate_point(land.counter, points.X[row], points.F[row])
    descend(land, descent, points.X[row], points.F[row], math.inf)
    starts.pending[0] = row
    depth, archive_grew = 1, False
    while depth > 0 and points.tally[SET_COUNT] < starts.most_sets:
        depth -= 1
        row = starts.pending[depth]
        head = find_set(points, row, exploration.step_min)
        if head != NONE:
            add(points.sets, head, row)
            if holds(points.sets, row):
                add(points.archive, ARCHIVE, row)
            continue

        head = points.tally[SET_COUNT]
        points.tally[SET_COUNT] += 1
        add(points.sets, head, row)
        differentiate(land, points.X[row], points.F[row], starts.J)
        for k in range(2):
            beyond = trace(land, descent, exploration, points, head, k, starts.J[k])
            if beyond != NONE:
                starts.pending[depth] = beyond
                depth += 1
        archive_grew |= _archive(points, head) > 0
    return archive_grew


@bare
def _archive(points: Points, head: int) -> int:
    """Offer a set's points to the archive. Returns by how many points that grew."""
    growth, row = 0, neighbour(points.sets, head, NEXT)
    while row != head:
        growth += add(points.archive, ARCHIVE, row)
        row = neighbour(points.sets, row, NEXT)
    return growth


TARGET = Optimiser(
    "mole",
    "MOLE: traces locally efficient sets by their gradients, from many starts",
    SPACE,
    Compiled(_search),
    two_objectives_only=True,
)
