"""Latin hypercubes in the unit cube."""

import numpy as np
from scipy.spatial.distance import cdist

from moaac.arrays import Floats

_ATTEMPTS = 30


def augmenting(old: Floats, count: int, rng: np.random.Generator) -> Floats:
    """`count` new points, in cells that the old ones leave empty when each axis has a cell per point.

    With no old points it is a plain Latin hypercube.
    """
    size = len(old) + count
    taken = np.zeros((size, old.shape[1]), bool)
    np.put_along_axis(taken, np.minimum(old * size, size - 1).astype(np.intp), True, axis=0)
    cells = np.argsort(taken + rng.random(taken.shape), axis=0)[:count]
    return (cells + rng.random(cells.shape)) / size


def maximin(old: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Of several augmentations, the one whose points keep furthest from each other and from the old ones."""

    def clearance(new: Floats) -> float:
        distances = cdist(new, np.concatenate([new, old]))
        np.fill_diagonal(distances, np.inf)
        return distances.min(initial=np.inf)

    return max((augmenting(old, count, rng) for _ in range(_ATTEMPTS)), key=clearance)
