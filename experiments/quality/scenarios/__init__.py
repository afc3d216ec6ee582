"""The scenarios by name. Each is built on first use."""

from functools import cache
from pkgutil import resolve_name

from experiments.quality.scenario import Scenario

TUNING = {
    "switches": "switches:build",
    "families": "families:build",
    "controller": "controller:build",
    "minisat": "minisat:build",
    "forest": "forest:build",
    "omni": "optimisers:omni",
}
HELD_ASIDE = {"rugged": "rugged:build", "moead": "optimisers:moead", "mole": "optimisers:mole"}
SCENARIOS = TUNING | HELD_ASIDE


@cache
def load(name: str) -> Scenario:
    return resolve_name(f"{__name__}.{SCENARIOS[name]}")()
