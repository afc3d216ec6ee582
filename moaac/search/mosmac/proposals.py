"""New configurations: the first ones, and then those of most expected hypervolume improvement."""

from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.search.history import History
from moaac.search.mosmac.model import Model
from moaac.space import Space

GENERATIONS = 3  # and up to four more in large spaces
BELIEF = 1.2  # a pending proposal counts as this many standard deviations better than predicted
_OFFSPRING = 14
_CLIMBS_FROM_KNOWN, _CLIMBS_FROM_RANDOM = 10, 2
_SINGLY = 10  # shorter rounds choose one proposal at a time
_SHORTLIST = 36
_MOST_RUNNING = 32
_MANY_PARAMETERS = 12
_STEP_RANGE = (0.02, 0.5)


class _Candidates(NamedTuple):
    rows: Floats
    means: Floats
    sds: Floats
    safety: Floats


def initial_rows(space: Space, count: int, rng: np.random.Generator, first: bool) -> Floats:
    """A Latin hypercube. With many parameters, every other point changes only some of the defaults."""
    if count <= 0:
        return np.empty((0, len(space)))
    strata = rng.permuted(np.tile(np.arange(count), (len(space), 1)), axis=1).T
    positions = (strata + rng.random(strata.shape)) / count
    default = space.positions(space.encode(space.default)[None])
    if (space.sizes > 1).sum() > _MANY_PARAMETERS:
        changed = np.where(np.arange(count) % 2, 1.0, rng.uniform(0.1, 0.4, count))
        positions = np.where(rng.random(positions.shape) < changed[:, None], positions, default)
    if first:  # ranges are drawn around plausible values, and a random point is never near the middle
        positions[0] = np.where(space.categorical, default, 0.5)
    return space.rows_or_samples(positions, rng)


def propose(
    history: History, model: Model, count: int, exploration: float, rng: np.random.Generator
) -> list[int]:
    """Up to `count` untried configurations. Each is chosen as if the earlier ones had turned out well."""
    front = model.means[model.front()]
    running = [each for each in history.running() if not history.results[each]]
    if running:
        front = np.concatenate([front, model.predict(history.rows[running[-_MOST_RUNNING:]])[0]])
    found, climbs = _climb(history, model, front, max(_SHORTLIST, 2 * count), exploration, rng)
    chosen: list[int] = []
    open_ = np.ones(len(found.rows), dtype=bool)
    scored = None
    while len(chosen) < count and open_.any():
        if scored is not front:
            scored, gains = front, model.gain(found.means, found.sds, front, model.reference()) * found.safety
        # Long rounds take the leaders of a few climbs at a time: choosing costs more than it matters.
        order = np.flatnonzero(open_)[np.argsort(-gains[open_], kind="stable")]
        leaders = order[np.sort(np.unique(climbs[order], return_index=True)[1])]
        for best in leaders[: 1 + count // _SINGLY]:
            open_[best] = False
            config = history.register_row(found.rows[best])
            if not history.is_tried(config) and config not in chosen:
                chosen.append(config)
                hoped = found.means[best] - BELIEF * found.sds[best]
                if not (front <= hoped).all(axis=1).any():
                    front = np.concatenate([front[(front < hoped).any(axis=1)], hoped[None]])
    return chosen[:count]


def _climb(
    history: History, model: Model, front: Floats, size: int, exploration: float, rng: np.random.Generator
) -> tuple[_Candidates, Ints]:
    """Hill climbs on the expected improvement, side by side. Returns each one's best, and whose they are."""
    space, members = history.space, model.front()
    near = np.argsort(model.distances_behind() + 1e3 * ~model.sound, kind="stable")[: len(members) + 12]
    starts = np.concatenate([rng.permutation(members)[: _CLIMBS_FROM_KNOWN - 2], rng.permutation(near)])
    mates = space.positions(history.rows[model.ids[near]])
    parent_rows = history.rows[model.ids[starts[:_CLIMBS_FROM_KNOWN]]]
    parent_rows = np.concatenate([parent_rows, parent_rows[:1].repeat(_CLIMBS_FROM_RANDOM, axis=0)])
    parents, best = space.positions(parent_rows), np.full(len(parent_rows), -1.0)
    seen = set(_keys(history.rows[[*model.ids.tolist(), *history.running()]]))
    generations, scores = [], []
    for generation in range(GENERATIONS + min(int((space.sizes > 1).sum()) // 10, 4)):
        positions = _offspring(space, parents, ~np.isnan(parent_rows), mates, rng)
        if not generation:
            positions[-_CLIMBS_FROM_RANDOM * _OFFSPRING :] = rng.random(
                (_CLIMBS_FROM_RANDOM * _OFFSPRING, len(space))
            )
        rows, allowed = space.rows(positions)
        keys = {key: at for at, key in enumerate(_keys(rows)) if key not in seen}
        allowed &= np.bincount(list(keys.values()), minlength=len(rows)) > 0
        seen.update(keys)
        means, sds, safety = model.predict(rows)
        generations.append(_Candidates(rows, means, exploration * sds, safety))
        gains = np.where(
            allowed, model.gain(means, exploration * sds, front, model.reference()) * safety, -1.0
        )
        scores.append(gains)
        winners = gains.reshape(len(parents), -1).argmax(axis=1) + np.arange(len(parents)) * _OFFSPRING
        better = gains[winners] > best
        winners = winners[better]
        parents[better], parent_rows[better], best[better] = positions[winners], rows[winners], gains[winners]
    kept = _best_of_each_climb(np.array(scores), size // len(parents) + 1)
    found = _Candidates(*(np.concatenate(column)[kept] for column in zip(*generations, strict=True)))
    return found, kept // _OFFSPRING % len(parents)


def _keys(rows: Floats) -> list[bytes]:
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()


def _best_of_each_climb(scores: Floats, depth: int) -> Ints:
    """Positions in the flattened (generations, offspring), so that a round can spread along the front."""
    places = np.arange(scores.size).reshape(len(scores), -1, _OFFSPRING).swapaxes(0, 1)
    climbs, flat = places.reshape(len(places), -1), scores.ravel()
    kept = np.take_along_axis(climbs, np.argsort(-flat[climbs], axis=1, kind="stable")[:, :depth], axis=1)
    return kept[flat[kept] >= 0]


def _offspring(
    space: Space, parents: Floats, active: np.ndarray, mates: Floats, rng: np.random.Generator
) -> Floats:
    """Points of the unit cube: a third are crossed with good configurations, and most are mutated."""
    children = np.repeat(parents, _OFFSPRING, axis=0)
    movable = np.repeat(active & (space.sizes > 1), _OFFSPRING, axis=0)
    crossing, blending, resting, breadth = rng.random((4, len(children), 1))
    crossed = crossing < 0.35

    mates = mates[rng.integers(len(mates), size=len(children))]
    shares = rng.uniform(-0.3, 0.8, crossed.shape)
    mixed = np.where(rng.random(children.shape) < np.abs(shares), mates, children)
    blended = np.where(space.categorical | (blending < 0.5), mixed, children + shares * (mates - children))
    children = np.where(crossed, blended, children)

    # From one parameter to most numbers at once, but never more than a few categories.
    n_movable = np.maximum(movable.sum(axis=1, keepdims=True), 1)
    rates = 0.7 * n_movable**-breadth
    draws = np.where(movable, rng.random(children.shape), 2.0)
    mutated = draws < np.where(space.categorical, np.minimum(rates, 2.0 / n_movable), rates)
    mutated = np.where(
        crossed, mutated & (resting < 0.5), mutated | (draws == draws.min(axis=1, keepdims=True))
    )
    rows, columns = np.nonzero(mutated)
    sizes, old = space.sizes[columns], children[rows, columns]
    steps = np.exp(np.interp(rng.random(len(children)), [0, 1], np.log(_STEP_RANGE)))
    steps = np.maximum(steps[rows], 0.8 / sizes)
    jumps = (1 + np.floor(rng.random(len(rows)) * (np.minimum(sizes, 1e6) - 1))) / sizes
    children[rows, columns] = np.where(
        space.categorical[columns], (old + jumps) % 1.0, old + steps * rng.standard_normal(len(rows))
    )
    return np.clip(children, 0.0, 1.0)
