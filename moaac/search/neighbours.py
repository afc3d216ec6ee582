"""Moves that change one parameter of a row, within the conditions, forbidden clauses and fixed values."""

import numpy as np

from moaac.arrays import Floats, Ints, Mask
from moaac.space import Integer, Ordinal, Space


def neighbours(
    space: Space, rows: Floats, rng: np.random.Generator, draws: int = 8, sd: float = 0.05
) -> tuple[Floats, Ints]:
    """The allowed neighbours of all `rows`, and for each the position of the row that it came from.

    An active category moves to every other choice. An active number or ordinal moves to each of `draws`
    normal draws on the unit scale; one that would round back to its own value takes a single step.
    """
    movable = ~np.isnan(rows) & (space.sizes > 1)
    categories = _category_moves(space, rows, movable & space.categorical)
    numbers = _number_moves(space, rows, movable & ~space.categorical, rng, draws, sd)
    origins, columns = np.append(categories[0], numbers[0]), np.append(categories[1], numbers[1])
    codes = np.append(categories[2], numbers[2])
    found, allowed = moved(space, rows[origins], columns, codes)
    return (found, origins) if allowed.all() else (found[allowed], origins[allowed])


def moved(space: Space, rows: Floats, columns: Ints, codes: Floats) -> tuple[Floats, Mask]:
    """Overwrite one column of each row with a code. Gives the rows, and which of them are allowed.

    A parameter that the move switches on starts at its default.
    """
    rows[np.arange(len(rows)), columns] = codes
    is_parent = np.zeros(len(space), dtype=bool)
    is_parent[[space.index[leaf.name] for each in space.conditions.values() for leaf in each.leaves()]] = True
    switching = is_parent[columns]
    if switching.any():
        rows[switching] = space.rows(space.positions(rows[switching]))[0]
    return rows, space.allowed(rows)


def _category_moves(space: Space, rows: Floats, movable: Mask) -> tuple[Ints, Ints, Floats]:
    origins, columns = np.nonzero(movable)
    others = space.sizes[columns].astype(np.int64) - 1
    origins, columns = origins.repeat(others), columns.repeat(others)
    shifts = 1 + np.arange(len(origins)) - (others.cumsum() - others).repeat(others)
    return origins, columns, (rows[origins, columns] + shifts) % space.sizes[columns]


def _number_moves(
    space: Space, rows: Floats, movable: Mask, rng: np.random.Generator, draws: int, sd: float
) -> tuple[Ints, Ints, Floats]:
    origins, columns = np.nonzero(movable)
    old = rows[origins, columns][:, None].repeat(draws, axis=1)
    new = rng.normal(old, sd)
    while (outside := (new < 0) | (new > 1)).any():
        new[outside] = rng.normal(old[outside], sd)
    for column in np.unique(columns).tolist():
        parameter = space.parameters[column]
        if isinstance(parameter, Integer | Ordinal):
            own = columns == column
            new[own] = _stepped(parameter, old[own], new[own])
    new.sort(axis=1)
    distinct = (np.diff(new, axis=1, prepend=-1.0) != 0) & (new != old)
    at = np.nonzero(distinct)[0]
    return origins[at], columns[at], new[distinct]


def _stepped(parameter: Integer | Ordinal, old: Floats, drawn: Floats) -> Floats:
    """The codes nearest to the draws, but at least one step from the old ones where there is room."""
    ranks = parameter.numbers if isinstance(parameter, Integer) else parameter.positions
    before, after = ranks(old), ranks(drawn)
    after = np.where(after == before, before + np.sign(drawn - old), after)
    if isinstance(parameter, Integer):
        codes = parameter.encode(np.clip(after, parameter.lower, parameter.upper))
    else:
        codes = (np.clip(after, 0, parameter.size - 1) + 0.5) / parameter.size
    return np.where(ranks(codes) == before, old, codes)
