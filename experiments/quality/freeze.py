"""A scenario's yardstick, from a large evolutionary search that sees the scores themselves."""

import json

import moocore
import numpy as np

from experiments.quality.scenarios import load
from experiments.quality.scoring import RETURNED, YARDSTICKS, hypervolume, scored_costs
from moaac.arrays import Floats, Ints
from moaac.pareto import best_subset, front_of

_RANDOM_SHARE, _FRONT_SHARE = 0.1, 0.6  # of the scorings; the rest refines the best ten
_BATCH, _PARENTS = 20, 40
_MARGIN = 0.1


def freeze(name: str, scorings: int) -> None:
    search = _Evolution(name)
    search.add(search.rng.random((int(scorings * _RANDOM_SHARE), len(search.space))))
    typical = np.median(search.costs, axis=0)
    while search.spent < scorings * (_RANDOM_SHARE + _FRONT_SHARE):
        search.keep(front_of(search.costs))
        search.breed(best_subset(search.costs, _PARENTS))
    search.keep(front_of(search.costs))
    worst = np.max([*search.costs, typical, *scored_costs(name, [search.space.default])], axis=0)
    reference = worst + _MARGIN * (worst - search.costs.min(axis=0))
    search.keep(_best_ten(search.costs, reference))
    while search.spent < scorings:
        search.breed(np.arange(len(search.costs)))
        before = np.arange(min(RETURNED, len(search.costs)))
        after = _best_ten(search.costs, reference)
        search.keep(max(after, before, key=lambda kept: hypervolume(search.costs[kept], reference)))
    frozen = {
        "scorings": scorings,
        "reference": reference.tolist(),
        "hypervolume": hypervolume(search.costs, reference),
        "configs": [search.space.decode(row) for row in search.space.rows(search.positions)[0]],
    }
    YARDSTICKS.mkdir(exist_ok=True)
    (YARDSTICKS / f"{name}.json").write_text(json.dumps(frozen) + "\n")


def _best_ten(costs: Floats, reference: Floats) -> Ints:
    kept = front_of(costs)
    while len(kept) > RETURNED:
        kept = np.delete(kept, np.argmin(moocore.hv_contributions(costs[kept], ref=reference)))
    return kept


class _Evolution:
    """Points of the unit cube with their scored costs."""

    def __init__(self, name: str) -> None:
        self.name, self.space = name, load(name).space
        self.rng = np.random.default_rng(0)
        self.positions = np.empty((0, len(self.space)))
        self.costs = np.empty((0, len(load(name).objectives)))
        self.spent = 0

    def add(self, positions: Floats) -> None:
        rows, allowed = self.space.rows(positions)
        costs = scored_costs(self.name, map(self.space.decode, rows[allowed]))
        sound = ~np.isnan(costs).any(axis=1)
        self.positions = np.concatenate([self.positions, positions[allowed][sound]])
        self.costs = np.concatenate([self.costs, costs[sound]])
        self.spent += len(costs)

    def keep(self, kept: Ints) -> None:
        self.positions, self.costs = self.positions[kept], self.costs[kept]

    def breed(self, parents: Ints) -> None:
        rng, shape = self.rng, (_BATCH, len(self.space))
        children, mates = self.positions[rng.choice(parents, (2, _BATCH))]
        children = np.where(rng.random(shape) < rng.choice([0, 0, 0.3], (_BATCH, 1)), mates, children)
        steps = rng.normal(size=shape) * rng.choice([0.02, 0.08, 0.3], (_BATCH, 1))
        moved = np.where(self.space.categorical, rng.random(shape), np.clip(children + steps, 0, 1))
        changed = rng.random(shape).argsort(axis=1) < rng.integers(1, 5, (_BATCH, 1))
        self.add(np.where(changed, moved, children))
