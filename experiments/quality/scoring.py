"""The hypervolume of returned configurations, against each scenario's frozen yardstick."""

import json
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import moocore
import numpy as np

from experiments.quality.scenario import DATA
from experiments.quality.scenarios import load
from moaac.arrays import Floats
from moaac.space import Config
from moaac.target import signs_of

RETURNED = 10
YARDSTICKS = DATA / "yardsticks"


@cache
def yardstick(scenario: str) -> dict[str, Any]:
    """The `reference` point as costs, the best-known `hypervolume`, and the `configs` that reach it."""
    return json.loads((YARDSTICKS / f"{scenario}.json").read_text())


def scored_costs(scenario: str, configs: Iterable[Config]) -> Floats:
    """One row of minimised costs per configuration, on unseen instances and fresh seeds."""
    return np.array([_costs(scenario, tuple(config.items())) for config in configs])


def hypervolume(costs: Floats, reference: Floats) -> float:
    """Configurations that failed, or that do not pass the reference point, add nothing."""
    inside = [row for row in costs if (row < reference).all()]
    return float(moocore.hypervolume(inside, ref=reference)) if inside else 0.0


@lru_cache(maxsize=10_000)
def _costs(scenario: str, items: tuple[tuple[str, Any], ...]) -> Floats:
    return load(scenario).score(dict(items)) * signs_of(load(scenario).objectives)
