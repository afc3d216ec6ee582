"""Instance features from a CSV file, a DataFrame, a dict or an array."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.errors import InputError
from moaac.files.tables import Row, csv_rows, frame_rows, number_in
from moaac.target import Instance
from moaac.text import located

MAX_FEATURES = 10_000
_NOT_COMPUTED = -512.0  # AClib's convention


def as_features(source: Any, instances: Sequence[Instance]) -> Floats:
    """(instances, features), finite."""
    return without_gaps(read_features(source, instances))


def without_gaps(values: Floats) -> Floats:
    """A missing value becomes its feature's median, and a feature with no value at all is dropped."""
    values = values[:, ~np.isnan(values).all(axis=0)]
    return np.where(np.isnan(values), np.nanmedian(values, axis=0), values)


def read_features(source: Any, instances: Sequence[Instance]) -> Floats:
    """(instances, features), with NaN where a value is missing."""
    if instances[0].name is None:
        raise InputError("features describe instances, and this search has none.")
    what = os.fspath(source) if isinstance(source, str | os.PathLike) else "features"
    if isinstance(source, str | os.PathLike):
        rows = _from_csv(source, instances)
    elif hasattr(source, "columns"):
        rows = _from_frame(source, instances)
    elif isinstance(source, Mapping) or hasattr(source, "to_dict"):
        rows = _from_mapping(dict(source), instances)
    elif isinstance(source, Iterable):
        rows = [Row(f"features, row {at + 1}", _cells(each)) for at, each in enumerate(source)]
    else:
        raise InputError(
            f"features must be a CSV file, a DataFrame, a dict or an array, not {source!r:.100}."
        )
    if len(rows) != len(instances):
        raise InputError(f"There are {len(instances):,} instances, but features for {len(rows):,}.")
    width = len(rows[0].cells)
    if width > MAX_FEATURES:
        raise InputError(f"{what} has {width:,} features; the limit is {MAX_FEATURES:,}.")
    for where, cells in rows:
        if len(cells) != width:
            raise InputError(
                f"{where}: There are {len(cells)} features here, and {width} for the first instance."
            )
    columns = [at for at in range(width) if not all(_is_words(row.cells[at]) for row in rows)]
    values = np.empty((len(rows), len(columns)))
    for at, (where, cells) in enumerate(rows):
        with located(where):
            values[at] = [number_in(cells[column]) for column in columns]
    values[~np.isfinite(values) | (values == _NOT_COMPUTED)] = np.nan
    if np.isnan(values).all():
        raise InputError(f"{what} holds no numbers for these instances.")
    return values


def _cells(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _is_words(cell: Any) -> bool:
    """A column of these holds notes. Text with a digit may be a misspelt number, so it is kept."""
    return isinstance(cell, str) and not any(map(str.isdigit, cell))


def _name_column(header: Sequence[str]) -> int | None:
    return next((at for at, cell in enumerate(header) if cell.lower() in ("instance", "instance_name")), None)


def _from_csv(path: str | os.PathLike[str], instances: Sequence[Instance]) -> list[Row]:
    rows = list(csv_rows(path))
    header = next((row.cells for row in rows if any(row.cells[1:])), [""])
    at = _name_column(header) or 0
    by_name = {
        cells[at]: Row(where, cells[:at] + cells[at + 1 :]) for where, cells in rows if len(cells) > at
    }
    found = _matched(by_name, instances, path)
    width = len(header) - 1
    if all(len(row.cells) == width + 1 for row in found):  # the column of names has no heading
        return found
    for where, cells in found:
        if any(cells[width:]):
            raise InputError(f"{where}: There are {len(cells)} features here, but {width} in the header.")
    return [Row(where, (cells + [""] * width)[:width]) for where, cells in found]


def _from_frame(frame: Any, instances: Sequence[Instance]) -> list[Row]:
    """Names come from a column `instance`, a first column of text, or the index; else order counts."""
    header, *rows = frame_rows(frame, "features")
    first_is_text = bool(rows and header.cells) and isinstance(rows[0].cells[0], str)
    if _name_column(header.cells) is not None or first_is_text:
        at = _name_column(header.cells) or 0
        by_name = {str(cells[at]): Row(where, cells[:at] + cells[at + 1 :]) for where, cells in rows}
        return _matched(by_name, instances, "features")
    by_name = dict(zip(map(str, frame.index), rows, strict=True))
    if list(frame.index) == list(range(len(rows))) and not all(each.name in by_name for each in instances):
        return rows
    return _matched(by_name, instances, "features")


def _from_mapping(source: Mapping[Any, Any], instances: Sequence[Instance]) -> list[Row]:
    keys = list({key: None for each in source.values() if isinstance(each, Mapping) for key in each})
    by_name = {
        str(name): Row(
            f"features of {name}",
            [each.get(key) for key in keys] if isinstance(each, Mapping) else _cells(each),
        )
        for name, each in source.items()
    }
    return _matched(by_name, instances, "features")


def _matched(by_name: Mapping[str, Row], instances: Sequence[Instance], what: object) -> list[Row]:
    """Each instance's row: by its name, or else by a file name that only one row and one instance have."""
    names = [str(each.name) for each in instances]
    found = {name: by_name[name] for name in names if name in by_name}
    for shorten in (os.path.normpath, os.path.basename, lambda name: PurePosixPath(name).stem):
        if len(found) < len(names):
            rows = _unique(shorten, by_name.keys() - set(names))
            for short, name in _unique(shorten, names).items():
                if short in rows:
                    found.setdefault(name, by_name[rows[short]])
    if missing := [name for name in names if name not in found]:
        more = f" and {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise InputError(
            f"{what} has no row for the instance {missing[0]!r}{more}. "
            "Names go in the first column, or in one headed `instance`."
        )
    return [found[name] for name in names]


def _unique(shorten: Any, names: Iterable[str]) -> dict[str, str]:
    owners: dict[str, list[str]] = {}
    for name in names:
        owners.setdefault(shorten(name), []).append(name)
    return {short: each[0] for short, each in owners.items() if len(each) == 1}
