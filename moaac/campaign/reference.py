"""The reference points of hypervolumes: one that a user gives, or one beyond the results."""

import math
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.errors import InputError, match_name

_MARGIN = 0.1


def checked_reference(given: Any, objectives: Collection[str], needed: Collection[str]) -> dict[str, float]:
    """The user's point in the `needed` ones of the objectives."""
    written = given if isinstance(given, Mapping) else {}
    point = {match_name("objective", name, objectives): value for name, value in written.items()}
    if not all(isinstance(point.get(name), Real) and math.isfinite(point[name]) for name in needed):
        raise InputError(
            f"reference needs a finite number for each of {', '.join(needed)}, not {given!r:.100}."
        )
    return {name: float(point[name]) for name in needed}


def point_beyond(best: Floats, worst: Floats) -> Floats:
    """The costs that lie a tenth of the extent past the `worst` ones."""
    return worst + _MARGIN * np.where(worst > best, worst - best, np.maximum(np.abs(worst), 1.0))
