"""Instance features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.target import Instance


def as_features(source: Any, instances: Sequence[Instance]) -> Floats:
    return np.array([source[each.name] for each in instances], dtype=float)
