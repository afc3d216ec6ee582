"""The range of a population in one variable or objective."""

import numpy as np

from moaac.arrays import Floats
from moaac.jit import kernel


@kernel
def column_range(A: Floats, column: int) -> tuple[float, float]:
    """The least and the greatest value in a column of A."""
    low, high = np.inf, -np.inf
    for i in range(A.shape[0]):
        low, high = min(low, A[i, column]), max(high, A[i, column])
    return low, high
