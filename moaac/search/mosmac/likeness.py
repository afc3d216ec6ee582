"""How alike instances are, and which few of them stand best for all."""

from collections.abc import Sequence

import numpy as np

from moaac.arrays import Floats


def traits_of(table: Floats) -> Floats:
    """Columns as centred ranks, so that no unit or outlier matters, and scaled to count as two columns."""
    ordered = np.sort(table, axis=0)
    ranks = np.zeros(table.shape)
    for column, (values, known) in enumerate(zip(table.T, ordered.T, strict=True)):
        known = known[~np.isnan(known)]
        middle = (np.searchsorted(known, values) + np.searchsorted(known, values, side="right")) / 2
        ranks[:, column] = np.where(np.isnan(values), 0.0, middle / max(len(known), 1) - 0.5)
    return ranks * np.sqrt(2 / max(table.shape[1], 2))


def likeness(traits: Floats) -> Floats:
    """A Gaussian kernel as wide as the mean distance."""
    gram = traits @ traits.T
    squares = gram.diagonal() + gram.diagonal()[:, None] - 2 * gram
    return np.exp(-squares / (squares.mean() + 1e-12))


def representatives(
    alike: Floats, count: int, chosen: Sequence[int] = (), wear: Floats | float = 0.0
) -> list[int]:
    """`chosen` and more, up to `count`, by kernel herding (Chen, Welling and Smola).

    None is repeated before all are taken, and `wear` counts against those that have served before.
    """
    chosen, typical = list(chosen), alike.mean(axis=0)
    while len(chosen) < count:
        crowding = alike[chosen].sum(axis=0) / (len(chosen) + 1)
        chosen.append(
            int(np.argmax(typical - crowding - wear - 10 * np.bincount(chosen, minlength=len(alike))))
        )
    return chosen
