"""Checks and converts the points and vectors that users pass to problems and indicators."""

import numpy as np
from numpy.typing import ArrayLike

from moaac.arrays import Floats
from moaac.errors import InputError

MOST_VARIABLES = 10_000
MOST_OBJECTIVES = 30


def as_points(values: ArrayLike, what: str, width: int | None = None) -> Floats:
    """`values` as a matrix that kernels accept, one finite point a row. A vector is a single point."""
    points = _finite(values, what)
    if points.ndim == 1:
        points = points.reshape((1, -1) if points.size else (0, width or 1))
    if points.ndim != 2 or not points.shape[1] or width not in (None, points.shape[1]):
        wanted = f"a row of {width} numbers" if width else "one row"
        raise InputError(f"{what} must have {wanted} per point, but has shape {np.shape(values)}.")
    return points if points.flags.c_contiguous and points.flags.writeable else points.copy()


def as_vector(values: ArrayLike, what: str, length: int | None = None) -> Floats:
    """A copy of `values` as a finite vector. A single number is repeated to `length`."""
    vector = _finite(values, what)
    if vector.ndim == 0:
        return np.full(length or 1, vector)
    if vector.ndim != 1 or length not in (None, len(vector)):
        raise InputError(f"{what} must be {length or 'a list of'} numbers, but has shape {vector.shape}.")
    return vector.copy()


def _finite(values: ArrayLike, what: str) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except TypeError, ValueError:
        raise InputError(f"{what} must be an array of numbers, not {values!r:.100}.") from None
    if not np.isfinite(array).all():
        raise InputError(f"{what} must be finite, but holds NaN or infinity.")
    return array
