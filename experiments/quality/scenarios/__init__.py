"""The scenarios by name. Each is built on first use."""

from functools import cache
from pkgutil import resolve_name

from experiments.quality.scenario import Scenario

TUNING = {
    "switches": "switches:build",
    "families": "families:build",
    "controller": "controller:build",
}
HELD_ASIDE: dict[str, str] = {}
SCENARIOS = TUNING | HELD_ASIDE


@cache
def load(name: str) -> Scenario:
    return resolve_name(f"{__name__}.{SCENARIOS[name]}")()
