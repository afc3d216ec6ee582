"""What a search starts from: known configurations and earlier trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from moaac.space import Config, Space
from moaac.target import Direction, Instance, Outcome


@dataclass(frozen=True)
class EarlierTrial:
    config: Config
    instance: int  # its position among the scenario's instances
    seed: int
    outcome: Outcome


def as_starts(
    source: Any, space: Space, objectives: Mapping[str, Direction], instances: Sequence[Instance]
) -> tuple[tuple[Config, ...], tuple[EarlierTrial, ...]]:
    return tuple(space.complete(each, "A starting configuration") for each in source or ()), ()
