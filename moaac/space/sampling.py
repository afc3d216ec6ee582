"""Random points that no clause forbids.

Clauses that share no parameter are sampled apart, so that their odds do not multiply. Where rejection
is still hopeless, random walks inside the allowed region take over.
"""

from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats
from moaac.space.expressions import names_in
from moaac.space.layout import Layout

_MOST_DRAWS_PER_POINT = 100
_FEWEST_DRAWS = 4_000  # before giving up on rejection
_MOST_CODES_DRAWN = 4_000_000
_STEPS_PER_PARAMETER = 12
_MOST_STEPS = 240
_MOST_TESTS = 4_000  # of one clause on all walkers
_WALKERS = 200
_ROUNDS = 20


class Group(NamedTuple):
    """Some forbidden clauses, with every parameter that has a say in them."""

    columns: list[int]
    layout: Layout


def independent_groups(layout: Layout) -> list[Group]:
    neighbours: dict[str, list[str]] = {name: [] for name in layout.names}
    links = [names_in(clause) for clause in layout.forbidden]
    involved = {name for names in links for name in names}
    for name in (waiting := sorted(involved)):
        parents = names_in(layout.conditions[name]) if name in layout.conditions else []
        links.append([name, *parents])
        waiting += [parent for parent in parents if parent not in involved]
        involved.update(parents)
    for names in links:
        for name in names[1:]:
            neighbours[name].append(names[0])
            neighbours[names[0]].append(name)

    group_of: dict[str, list[str]] = {}
    for first in waiting:
        if first not in group_of:
            members = group_of[first] = [first]
            for member in members:
                for name in neighbours[member]:
                    if name not in group_of:
                        group_of[name] = members
                        members.append(name)
    clauses: dict[str, list[int]] = {}
    for rule, names in enumerate(links[: len(layout.forbidden)]):
        if names:
            clauses.setdefault(group_of[names[0]][0], []).append(rule)
    return [_group(layout, group_of[first], rules) for first, rules in clauses.items()]


def _group(layout: Layout, names: list[str], rules: list[int]) -> Group:
    part = Layout(
        [layout[name] for name in names],
        {name: layout.conditions[name] for name in names if name in layout.conditions},
        [layout.forbidden[rule] for rule in rules],
        {name: layout.fixed[name] for name in names if name in layout.fixed},
    )
    return Group([layout.index[name] for name in names], part)


def allowed_positions(layout: Layout, count: int, rng: np.random.Generator) -> Floats:
    """`count` allowed points of the unit cube. The layout's default must be allowed."""
    most = min(
        max(count * _MOST_DRAWS_PER_POINT, _FEWEST_DRAWS), max(_MOST_CODES_DRAWN // len(layout), count)
    )
    found, drawn, batch = np.empty((0, len(layout))), 0, count + count // 2 + 8
    while True:
        points = rng.random((batch, len(layout)))
        found = np.concatenate([found, points[layout.violations(points) == 0]])
        drawn += batch
        missing = count - len(found)
        if missing <= 0:
            return found[:count]
        batch = int(1.2 * missing * drawn / (len(found) + 1)) + 8
        if drawn + batch > most and drawn >= min(_FEWEST_DRAWS, most):
            break
        batch = min(max(batch, drawn), most)
    starts = np.concatenate([found, _default_position(layout)])
    return np.concatenate([found, _walk(layout, starts[rng.integers(len(starts), size=missing)], rng)])


def allowed_near_default(layout: Layout) -> Floats | None:
    """The codes of an allowed configuration close to the default, always the same; None if none is found."""
    rng, default = np.random.default_rng(0), _default_position(layout)
    points = np.repeat(default, _WALKERS, axis=0)
    for _ in range(_ROUNDS):
        allowed = points[layout.violations(points) == 0]
        if len(allowed):
            nearest = allowed[np.abs(allowed - default).sum(axis=1).argmin()]
            for column in range(len(layout)):  # undo each change that is not needed
                undone = np.where(np.arange(len(layout)) == column, default, nearest)
                nearest = undone[0] if layout.violations(undone)[0] == 0 else nearest
            return layout.codes(nearest[None])[0]
        points = _walk(layout, points, rng)
    return None


def _default_position(layout: Layout) -> Floats:
    return layout.positions(np.full((1, len(layout)), np.nan))


def _walk(layout: Layout, points: Floats, rng: np.random.Generator) -> Floats:
    """Move each point at random, but never to one that breaks more clauses."""
    count, width = points.shape
    tests = len(layout.forbidden) + len(layout.conditions)
    steps = min(_STEPS_PER_PARAMETER * width, _MOST_STEPS, max(_MOST_TESTS // tests, 10))
    broken, everyone = layout.violations(points), np.arange(count)
    for step in range(steps):
        moved = points.copy()
        # Two parameters may have to move together, and a narrow region needs short moves.
        for _ in range(1 + step % 2):
            columns = rng.integers(width, size=count)
            reach = 1e-4 ** (rng.random(count) ** 3)
            moved[everyone, columns] = (moved[everyone, columns] + reach * (rng.random(count) - 0.5)) % 1.0
        now_broken = layout.violations(moved)
        accepted = now_broken <= broken
        points[accepted], broken[accepted] = moved[accepted], now_broken[accepted]
    return points
