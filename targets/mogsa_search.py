"""MOGSA's local search: step along the sum of the two slopes, and close in on a set that was overshot."""

import math
from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats
from moaac.jit import bare
from moaac.space import Config
from moaac.targets.mogsa_path import (
    LENGTH,
    Path,
    advance,
    can_go_on,
    find_slopes,
    is_flat,
    last,
    start_anywhere,
    visit,
)
from moaac.targets.paths import NONE, Landscape, blend, copy, distance, dot, norm, turn_cosine
from moaac.targets.randomness import Random

_FINEST = 0.01  # closing in gives up at this share of `prec_norm`


class LocalSearch(NamedTuple):
    scale_step: float
    most_steps: int
    efficient_pull: float  # the length of the pull when the slopes are `prec_angle` from opposed
    bisection: bool
    mo_ls: bool
    pull: Floats  # scratch space: the sum of the two slopes
    heading: Floats  # scratch space


def local_search_of(config: Config, n_var: int) -> LocalSearch:
    return LocalSearch(
        config["scale_step"],
        config["max_no_steps_ls"],
        efficient_pull=2.0 * math.sin(math.radians(config["prec_angle"]) / 2.0),
        bisection=config["ls_method"] != "mo-ls",
        mo_ls=config["ls_method"] != "bisection",
        pull=np.empty(n_var),
        heading=np.empty(n_var),
    )


@bare
def local_search(land: Landscape, rng: Random, how: LocalSearch, path: Path, row: int) -> int:
    """The row of an efficient point, or the last one visited when the steps run out."""
    limit, before = path.tally[LENGTH] + how.most_steps, NONE
    while _may_step(land, path, limit) and _find_pull(land, how, path, row) > how.efficient_pull:
        if advance(land, path, row, how.scale_step, how.pull, path.prec_norm):
            a, b, row = before, row, last(path)
            before = b
            if a == NONE or turn_cosine(path.X[a], path.X[b], path.X[row]) > 0.0:
                continue
            found = _bisect(land, how, path, a, b, row, limit) if how.bisection else NONE
            if found == NONE and how.mo_ls:
                found = _shrink_steps(land, how, path, a, b, row, limit)
            if found != NONE:
                return found
        row, before = start_anywhere(land, rng, path) if _may_step(land, path, limit) else last(path), NONE
    return row


@bare
def _may_step(land: Landscape, path: Path, limit: int) -> bool:
    return path.tally[LENGTH] < limit and can_go_on(land, path)


@bare
def _find_pull(land: Landscape, how: LocalSearch, path: Path, row: int) -> float:
    """Write the pull at a row, and return its length; 0 if an objective is flat."""
    find_slopes(land, path, row)
    slopes = path.slopes
    for j in range(how.pull.size):
        how.pull[j] = slopes[0, j] + slopes[1, j]
    return 0.0 if is_flat(slopes) else norm(how.pull)


@bare
def _bisect(land: Landscape, how: LocalSearch, path: Path, a: int, b: int, c: int, limit: int) -> int:
    """Split the way from a to b by the pulls at its ends. Returns an efficient row, or NONE."""
    X = path.X
    for j in range(how.heading.size):
        how.heading[j] = X[b, j] - X[a, j]
    pull_a, pull_b = distance(X[a], X[b]), distance(X[b], X[c])
    while _may_step(land, path, limit):
        between = X[path.tally[LENGTH]]
        blend(X[a], X[b], pull_a / (pull_a + pull_b), between)
        if distance(X[a], between) < _FINEST * path.prec_norm:
            break
        row = visit(land, path)
        pull = _find_pull(land, how, path, row)
        if pull < path.prec_norm:
            return row
        if dot(how.heading, how.pull) > 0.0:
            a, pull_a = row, pull
            copy(how.pull, how.heading)
        else:
            b, pull_b = row, pull
    return NONE


@bare
def _shrink_steps(land: Landscape, how: LocalSearch, path: Path, a: int, b: int, c: int, limit: int) -> int:
    """mo-ls: walk on, with shorter steps after each turn back. Returns an efficient row, or NONE."""
    X, scale = path.X, how.scale_step
    while _may_step(land, path, limit):
        if turn_cosine(X[a], X[b], X[c]) < 0.0:
            there, back = distance(X[a], X[b]), distance(X[b], X[c])
            if there < _FINEST * path.prec_norm:
                break
            share = there / (there + back)
            blend(X[a], X[b], share, X[path.tally[LENGTH]])
            b, scale = visit(land, path), scale * share
        else:
            a, b = b, c
        if _find_pull(land, how, path, b) <= how.efficient_pull:
            return b
        if not (_may_step(land, path, limit) and advance(land, path, b, scale, how.pull, 0.0)):
            break
        c = last(path)
    return NONE
