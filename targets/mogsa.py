"""MOGSA, the multi-objective gradient sliding algorithm (Grimme, Kerschke and Trautmann 2019).

It follows one path: down to a locally efficient point, along that point's set, and over a ridge into
the next basin. docs/mogsa.md lists the departures from the authors' R package.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from moaac.arrays import Floats
from moaac.jit import bare, kernel
from moaac.space import Categorical, Config, Integer, Real, Space
from moaac.targets.counter import Counter
from moaac.targets.mogsa_path import (
    LENGTH,
    Path,
    advance,
    can_go_on,
    find_slopes,
    hold_slopes,
    is_flat,
    last,
    new_path,
    start_anywhere,
)
from moaac.targets.mogsa_search import LocalSearch, local_search, local_search_of
from moaac.targets.optimiser import Compiled, Optimiser
from moaac.targets.paths import NONE, Landscape, copy, dot, landscape_of
from moaac.targets.randomness import Random

if TYPE_CHECKING:
    from moaac.problem import Problem

SPACE = Space(
    [
        Integer("max_no_basins", 1, 2000, 50, log=True),
        Integer("max_no_steps_ls", 10, 1000, 500, log=True),
        Integer("max_no_steps_exploration", 10, 1000, 400, log=True),
        Real("scale_step", 1e-3, 1, 0.5, log=True),
        Real("exploration_step", 1e-3, 1, 0.2, log=True),
        Real("prec_grad", 1e-9, 1e-2, 1e-6, log=True),
        Real("prec_norm", 1e-10, 1e-2, 1e-6, log=True),
        Real("prec_angle", 1e-6, 1, 1e-4, log=True),
        Categorical("ls_method", ("bisection", "mo-ls", "both"), "both"),
        Categorical("at_bounds", ("stop", "slide")),
        Categorical("starts", ("one", "until_spent")),
    ]
)


class Exploration(NamedTuple):
    step: float
    most_steps: int
    most_basins: int
    until_spent: bool
    headings: Floats  # scratch space: the last direction towards each objective's optimum


def _search(problem: Problem, config: Config, counter: Counter, rng: Random) -> tuple[Floats, Floats]:
    """Every point visited."""
    land = landscape_of(problem, counter, config["prec_grad"])
    path = new_path(land, config["prec_norm"], config["at_bounds"] == "slide")
    exploration = Exploration(
        config["exploration_step"],
        config["max_no_steps_exploration"],
        config["max_no_basins"],
        config["starts"] == "until_spent",
        np.empty((2, problem.n_var)),
    )
    _run(land, rng, local_search_of(config, problem.n_var), exploration, path)
    return path.X[: path.tally[LENGTH]], path.F[: path.tally[LENGTH]]


@kernel
def _run(land: Landscape, rng: Random, search: LocalSearch, how: Exploration, path: Path) -> None:
    while can_go_on(land, path):
        row = start_anywhere(land, rng, path)
        for _ in range(how.most_basins):
            row = explore(land, how, path, local_search(land, rng, search, path, row))
            if row == NONE:
                break
        if not how.until_spent:
            break


@bare
def explore(land: Landscape, how: Exploration, path: Path, origin: int) -> int:
    """Walk from a point towards each objective's optimum. Returns the first row across a ridge, or NONE."""
    slopes = path.slopes
    find_slopes(land, path, origin)
    for k in range(2):
        copy(slopes[k], how.headings[k])
    ridge = NONE
    for k in range(2):
        row, heading = origin, how.headings[k]
        for _ in range(how.most_steps):
            if not advance(land, path, row, how.step, heading, 0.0):
                break
            row = last(path)
            find_slopes(land, path, row)
            onwards = dot(slopes[k], heading)
            if is_flat(slopes) or onwards < 0.0:  # an optimum is reached or passed
                break
            if onwards == 0.0 or dot(slopes[0], slopes[1]) >= 0.0:
                if ridge == NONE:
                    ridge = row
                    hold_slopes(path)
                break
            copy(slopes[k], heading)
    return ridge


TARGET = Optimiser(
    "mogsa",
    "MOGSA: slides along gradients from one locally efficient set to the next",
    SPACE,
    Compiled(_search),
    two_objectives_only=True,
)
