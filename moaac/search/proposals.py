"""New configurations for `mosmac`: the first ones, and then those of most expected hypervolume improvement."""

from collections.abc import Iterator

import numpy as np

from moaac.arrays import Floats
from moaac.search.history import History
from moaac.search.model import Model
from moaac.search.settings import SETTINGS
from moaac.space import Space

_SHORTLIST = 96


def initial_rows(space: Space, count: int, rng: np.random.Generator) -> Floats:
    """A Latin hypercube, of which a part stays near the default when there are many parameters."""
    positions = (
        rng.permuted(np.tile(np.arange(count), (len(space), 1)), axis=1).T + rng.random((count, len(space)))
    ) / count
    free = int((space.sizes > 1).sum())
    if free > 12:
        default = space.positions(space.encode(space.default)[None])
        changed = np.where(np.arange(count) % 2, 1.0, rng.uniform(0.1, 0.4, count))
        positions = np.where(rng.random(positions.shape) < changed[:, None], positions, default)
    rows, allowed = space.rows(positions)
    return rows[allowed]


def propose(history: History, model: Model, count: int, rng: np.random.Generator) -> list[int]:
    """Up to `count` untried configurations. Each is chosen as if the earlier ones had turned out well."""
    members = model.front(SETTINGS.front_size)
    front = model.means[members]
    reference = model.reference(front, SETTINGS.margin)
    running = [each for each in history.running() if not history.results[each]]
    if running:
        means, sds, _ = model.predict(history.rows[running[-SETTINGS.front_size :]])
        front = np.concatenate([front, means])
    rows, means, sds, safety = _candidates(history, model, members, front, reference, count, rng)
    chosen: list[int] = []
    gains = model.gain(means, sds, front, reference) * safety
    for _ in range(len(rows)):
        best = int(np.argmax(gains))
        gains[best] = safety[best] = -1.0
        config = history.register_row(rows[best])
        if history.is_tried(config) or config in chosen:
            continue
        chosen.append(config)
        if len(chosen) == count:
            break
        hoped = means[best] - SETTINGS.believer * sds[best]
        front = np.concatenate([front[(front < hoped).any(axis=1)], hoped[None]])
        gains = np.where(safety < 0, -1.0, model.gain(means, sds, front, reference) * safety)
    return chosen


def _candidates(
    history: History,
    model: Model,
    members: np.ndarray,
    front: Floats,
    reference: Floats,
    count: int,
    rng: np.random.Generator,
) -> tuple[Floats, ...]:
    """Hill climbs on the expected improvement, side by side, from the front and from elsewhere."""
    space = history.space
    behind = (model.means[:, None] - model.means[members]).min(axis=2).max(axis=1)
    near = np.argsort(behind + ~model.sound * 1e3, kind="stable")[: len(members) + 12]
    starts = np.concatenate([rng.permutation(members)[:9], rng.permutation(near)])[:12]
    elite = space.positions(history.rows[model.ids[near]])
    parents = space.positions(history.rows[model.ids[starts]])
    parents = np.concatenate([parents, rng.random((2, len(space)))])
    best = np.full(len(parents), -1.0)
    known = {row.tobytes() for row in history.rows[model.ids]}
    found = []
    for generation in range(SETTINGS.generations):
        positions = _vary(space, parents, elite, rng)
        if generation == 0:
            positions[-2 * SETTINGS.offspring :] = rng.random((2 * SETTINGS.offspring, len(space)))
        rows, allowed = space.rows(positions)
        means, sds, safety = model.predict(rows)
        sds *= SETTINGS.exploration
        allowed &= [row.tobytes() not in known for row in rows]
        gains = np.where(allowed, model.gain(means, sds, front, reference) * safety, -1.0)
        found.append((rows, means, sds, safety, gains))
        by_parent = gains.reshape(len(parents), -1)
        winners = by_parent.argmax(axis=1) + np.arange(len(parents)) * SETTINGS.offspring
        better = gains[winners] > best
        parents[better], best[better] = positions[winners[better]], gains[winners[better]]
    *columns, gains = (np.concatenate(each) for each in zip(*found, strict=True))
    # The best few of every climb, so that the batch can spread along the front.
    climbs = np.arange(len(gains)).reshape(SETTINGS.generations, len(parents), -1).transpose(1, 0, 2)
    climbs = climbs.reshape(len(parents), -1)
    depth = max(_SHORTLIST, 2 * count) // len(parents) + 1
    kept = np.take_along_axis(
        climbs, np.argsort(-gains[climbs], axis=1, kind="stable")[:, :depth], axis=1
    ).ravel()
    kept = kept[gains[kept] >= 0]
    return tuple(column[kept] for column in columns)


def _vary(space: Space, parents: Floats, elite: Floats, rng: np.random.Generator) -> Floats:
    """Offspring in the unit cube: a step towards or along good configurations, then a few mutations."""
    active = ~np.isnan(space.rows(parents)[0]) & (space.sizes > 1)
    children, active = (
        np.repeat(parents, SETTINGS.offspring, axis=0),
        np.repeat(active, SETTINGS.offspring, axis=0),
    )
    count = len(children)
    unordered = space.categorical

    mates = elite[rng.integers(len(elite), size=count)]
    crossed = rng.random((count, 1)) < 0.35
    shares = rng.uniform(-0.3, 0.8, (count, 1))
    taken = rng.random(children.shape) < np.abs(shares)
    blend = np.where(
        unordered | (rng.random((count, 1)) < 0.5),
        np.where(taken, mates, children),
        children + shares * (mates - children),
    )
    children = np.where(crossed, blend, children)

    n_active = np.maximum(active.sum(axis=1, keepdims=True), 1)
    draws = np.where(active, rng.random(children.shape), 2.0)
    rate = n_active ** -rng.random((count, 1)) * 0.7
    mutated = (draws < np.where(unordered, np.minimum(rate, 2.0 / n_active), rate)) & ~(
        crossed & (rng.random((count, 1)) < 0.5)
    )
    mutated |= (draws == draws.min(axis=1, keepdims=True)) & ~crossed
    steps = np.maximum(np.exp(rng.uniform(np.log(0.02), np.log(0.5), (count, 1))), 0.8 / space.sizes)
    noise = rng.standard_normal(children.shape)
    other = (
        children
        + (1 + np.floor(rng.random(children.shape) * (np.minimum(space.sizes, 1e6) - 1))) / space.sizes
    ) % 1.0
    moved = np.where(unordered, other, children + steps * noise)
    children = np.where(mutated, moved, children)
    return np.clip(children, 0.0, 1.0)
