"""Keys: a value of at least 0 and its row, packed into one integer that sorts as the value does.

The least of some keys names its row, and integer minima need no branch and vectorise. The row takes the
value's last ten bits, so values within 2e-13 of each other count as tied, and the lower row wins.
"""

import numpy as np

from moaac.jit import kernel

NO_ROW = 1023  # above every row, since a population has at most 1,000
LAST_KEY = 2**63 - 1


@kernel
def key_of(value: float, row: int) -> int:
    return np.float64(value).view(np.int64) & ~NO_ROW | row  # type: ignore[return-value]


@kernel
def row_of(key: int) -> int:
    return key & NO_ROW


@kernel
def value_of(key: int) -> float:
    """The value, rounded up."""
    return np.int64(key | NO_ROW).view(np.float64)
