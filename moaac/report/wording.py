"""Values as a reader sees them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from moaac.space import Config, Space
from moaac.space.parameters import plain
from moaac.target import Direction

_LONGEST_LABEL = 36


def text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else ""
    if isinstance(value, Mapping):
        return ", ".join(f"{name} = {setting(each)}" for name, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(text, value))
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.5g}"
    return str(value)


def setting(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(plain(value))


def label(name: str) -> str:
    """A name short enough for an axis. Paths differ at their ends."""
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_LABEL else f"{name[:10]}…{name[11 - _LONGEST_LABEL :]}"


def directed(objective: str, direction: Direction) -> str:
    return f"{label(objective)} ({'lower' if direction == 'min' else 'higher'} is better)"


def changes(config: Config, space: Space) -> Config:
    return {name: value for name, value in config.items() if (name, value) not in space.default.items()}


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
