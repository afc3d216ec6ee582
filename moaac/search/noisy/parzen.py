"""The Parzen estimators of MOTPE (Ozaki, Tanigaki, Watanabe and Onishi): a density for each parameter.

A density is held as the masses of bins on the parameter's unit scale. Kernels come from a table, by
their centre's cell and the nearest of some widths, so that a density costs one sparse product.
"""

from functools import cache

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr

from moaac.arrays import Floats, Ints
from moaac.space import Space

_CELLS = 384  # with 128, fronts of problems with little noise were worse than Optuna's
_WIDTHS = 64
_NARROWEST = 0.01
_LATEST = 25
_SPREAD = 0.1  # of a categorical observation's mass, over all choices


class Bins:
    """All parameters' bins in one sequence: a category's choices, or a number's cells.

    Neighbouring cells that stand for one value, as of an integer, form one bin.
    """

    def __init__(self, space: Space) -> None:
        self._numeric = np.flatnonzero(~space.categorical)
        self._categorical = np.flatnonzero(space.categorical)
        centres = (np.arange(_CELLS) + 0.5) / _CELLS
        codes = space.codes(np.tile(centres[:, None], len(space)))[:, self._numeric].T
        self._first_cells = np.flatnonzero(np.diff(codes, axis=1, prepend=np.nan) != 0)
        n_choices = np.array([space.parameters[at].size for at in self._categorical], dtype=np.int64)
        self._first_choices = np.cumsum(n_choices) - n_choices
        self._choice_owners = np.repeat(np.arange(len(n_choices)), n_choices)
        self._even = 1.0 / n_choices[self._choice_owners]
        choices = np.arange(n_choices.sum()) - self._first_choices[self._choice_owners]

        # Numbers come first. Each bin's `owner` counts the parameters in that order.
        self._columns = np.argsort(np.concatenate([self._numeric, self._categorical]))
        self._owners = np.concatenate([self._first_cells // _CELLS, len(self._numeric) + self._choice_owners])
        self._lefts = np.concatenate([self._first_cells % _CELLS / _CELLS, choices * self._even])
        self._widths = np.concatenate([np.diff(self._first_cells, append=codes.size) / _CELLS, self._even])
        self._lasts = np.cumsum(np.bincount(self._owners)) - 1

    def masses(self, rows: Floats, weights: Floats) -> Floats:
        """Each bin's mass under a prior of weight 1, and a kernel per row where its parameter is active."""
        numbers = np.add.reduceat(_cell_masses(rows[:, self._numeric], weights).ravel(), self._first_cells)
        codes = rows[:, self._categorical] + self._first_choices
        active = ~np.isnan(codes)
        counts = np.bincount(codes[active].astype(np.int64), weights[active.nonzero()[0]], len(self._even))
        totals = (weights @ active)[self._choice_owners]
        choices = ((1 - _SPREAD) * counts + (_SPREAD * totals + 1) * self._even) / (totals + 1)
        return np.concatenate([numbers, choices])

    def draw(self, masses: Floats, merits: Floats, quantiles: Floats) -> Ints:
        """For `quantiles` (n, parameters), the bins at which the mass in order of merit reaches them."""
        order = np.lexsort((merits, self._owners))
        places = np.searchsorted(np.cumsum(masses[order]), (quantiles + self._columns).T).T
        # Each parameter's masses sum to 1, but only up to rounding.
        firsts = np.concatenate([[0], self._lasts[:-1] + 1])
        return order[np.clip(places, firsts[self._columns], self._lasts[self._columns])]

    def positions(self, bins: Ints, rng: np.random.Generator) -> Floats:
        """Random points of the unit cube inside these bins."""
        return self._lefts[bins] + self._widths[bins] * rng.random(bins.shape)


def bandwidths(ordered: Floats) -> Floats:
    """The larger gap to a neighbour, for (parameters, n) in ascending order with NaN at the end."""
    gaps = np.diff(ordered, axis=1, prepend=np.nan, append=np.nan)
    n_kernels = 1 + (~np.isnan(ordered)).sum(axis=1, keepdims=True)
    return np.fmax(np.fmax(gaps[:, :-1], gaps[:, 1:]), np.maximum(1 / n_kernels, _NARROWEST))


def fading(count: int) -> Floats:
    """Weights that fall for all but the latest rows, as in Bergstra's TPE."""
    return np.concatenate(
        [np.linspace(1 / max(count, 1), 1, max(count - _LATEST, 0)), np.ones(min(count, _LATEST))]
    )


def _cell_masses(codes: Floats, weights: Floats) -> Floats:
    """(parameters, cells), from codes (n, parameters)."""
    order = np.argsort(codes.T, axis=1, kind="stable")
    ordered = np.take_along_axis(codes.T, order, axis=1)
    active = ~np.isnan(ordered)
    widths = np.rint(np.log(bandwidths(ordered)[active]) * ((_WIDTHS - 1) / np.log(_NARROWEST)))
    kernels = widths.astype(np.int64) * _CELLS + np.minimum(ordered[active] * _CELLS, _CELLS - 1).astype(int)
    table, prior = _kernels()
    starts = np.concatenate([[0], np.cumsum(active.sum(axis=1))])
    uses = csr_array((weights[order[active]].astype(np.float32), kernels, starts), (len(ordered), len(table)))
    masses = uses @ table + prior
    return masses / masses.sum(axis=1, keepdims=True)


@cache
def _kernels() -> tuple[np.ndarray, Floats]:
    """The cells' masses under truncated normals: for each width and centre, and for the prior."""
    edges = np.linspace(0.0, 1.0, _CELLS + 1)
    centres, widths = (edges[1:] + edges[:-1]) / 2, np.geomspace(1.0, _NARROWEST, _WIDTHS)
    table = np.diff(ndtr((edges - centres[:, None]) / widths[:, None, None])).reshape(-1, _CELLS)
    prior = np.diff(ndtr(edges - 0.5))
    return (table / table.sum(axis=1, keepdims=True)).astype(np.float32), prior / prior.sum()
