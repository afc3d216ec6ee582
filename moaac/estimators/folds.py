"""Data and their splits, as instances."""

from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.metaestimators import _safe_split

from moaac.arrays import Ints
from moaac.errors import InputError
from moaac.files.naming import fingerprint
from moaac.target import Instance

MAX_SPLITS = 1_000


class Data:
    """Rows and their labels. `y` is None for an estimator that takes none."""

    def __init__(self, X: Any, y: Any) -> None:
        try:
            self.X, self.y = indexable(X, y)
            self.size: int = self.X.shape[0] if hasattr(self.X, "shape") else len(self.X)
        except (TypeError, ValueError) as error:
            raise InputError(f"X and y must hold one row and one label per sample: {error}") from None

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint([_contents(self.X), _contents(self.y)])


@dataclass(frozen=True, eq=False)
class Fold:
    """Fit on the rows `train` of the data. Score on the rows `test` of them, or of the `unseen` data."""

    data: Data = field(repr=False)
    train: Ints
    test: Ints
    unseen: Data | None = field(default=None, repr=False)

    def training(self, model: Any) -> tuple[Any, Any]:
        """Copies, so that a step that works in place cannot reach another trial."""
        return _safe_split(model, self.data.X, self.data.y, self.train)

    def testing(self, model: Any) -> tuple[Any, Any]:
        if self.unseen is None:  # a precomputed kernel keeps only the columns of the training rows
            return _safe_split(model, self.data.X, self.data.y, self.test, self.train)
        X, y = self.unseen.X, self.unseen.y
        return _safe_indexing(X, self.test), None if y is None else _safe_indexing(y, self.test)

    def as_instance(self, name: str | None) -> Instance:
        content = fingerprint([(self.unseen or self.data).fingerprint, self.train, self.test])
        return Instance(name, self, details={"content": content})


def make_folds(estimator: Any, data: Data, cv: Any, groups: Any) -> tuple[Instance, ...]:
    try:
        splitter = _splitter(estimator, data.y, cv, groups is not None)
        splits = [(a, b) for a, b in islice(splitter.split(data.X, data.y, groups), MAX_SPLITS + 1)]
    except (TypeError, ValueError) as error:
        raise InputError(f"The data cannot be split by cv={cv!r:.100}: {error}") from None
    if not 0 < len(splits) <= MAX_SPLITS:
        raise InputError(f"cv must give 1 to {MAX_SPLITS:,} splits; it gives {'more' if splits else 'none'}.")
    units = np.arange(data.size) if groups is None else _group_numbers(groups, data.size)
    folds = []
    for number, split in enumerate(splits, 1):
        train, test = (_rows(each, data.size, number) for each in split)
        if np.isin(units[test], units[train]).any():
            shared = "rows" if groups is None else "groups"
            raise InputError(f"Split {number} of cv would score on {shared} that it was fitted on.")
        folds.append(Fold(data, train, test).as_instance(f"fold-{number}"))
    return tuple(folds)


def _splitter(estimator: Any, y: Any, cv: Any, grouped: bool) -> Any:
    splitter = check_cv(cv, y, classifier=is_classifier(estimator))
    if grouped and (cv is None or isinstance(cv, Integral)):  # scikit-learn would ignore the groups
        kind = StratifiedGroupKFold if isinstance(splitter, StratifiedKFold) else GroupKFold
        return kind(splitter.n_splits)
    if getattr(splitter, "random_state", 0) is None:  # a resume needs the same splits again
        splitter = copy(splitter)
        splitter.random_state = 0
    return splitter


def _group_numbers(groups: Any, size: int) -> Ints:
    if np.shape(groups) != (size,):
        raise InputError(f"groups needs one entry for each of the {size:,} rows, not {np.shape(groups)}.")
    return np.unique(np.asarray(groups).astype(str), return_inverse=True)[1]


def _rows(given: Any, size: int, number: int) -> Ints:
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (size,):
        rows = np.flatnonzero(rows)
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or not rows.size or rows.min() < 0 or rows.max() >= size:
        raise InputError(
            f"Split {number} of cv needs training and test rows, as positions from 0 to {size - 1:,} "
            f"or as masks, not {given!r:.100}."
        )
    return rows.astype(np.int64)


def _contents(data: Any) -> Any:
    """What `fingerprint` would miss, or be slow on: the columns of a table, and a sparse matrix's shape."""
    if issparse(data):
        return data.shape, data.data, data.indices, data.indptr
    if hasattr(data, "iloc"):
        from pandas.util import hash_pandas_object

        rows = hash_pandas_object(data, index=False, categorize=False)
        return list(getattr(data, "columns", ())), rows.to_numpy()
    return data
