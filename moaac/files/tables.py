"""CSV files and DataFrames as plain rows."""

import csv
import io
import math
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from moaac.errors import InputError
from moaac.text import PathLike, numbered_lines, place, read_text

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"}


class Row(NamedTuple):
    where: str  # for messages
    cells: list[Any]


def csv_rows(path: PathLike) -> Iterator[Row]:
    """The rows that hold anything, cells stripped. Commas, semicolons, tabs or blanks part them."""
    text = read_text(path)
    sample = [line for _, line in islice(numbered_lines(text), 50)]
    marks = (mark for mark in "\t;," if 2 * sum(mark in line for line in sample) > len(sample))
    delimiter = next(marks, " ")
    lines = io.StringIO(text) if delimiter != " " else (line.strip() for line in text.split("\n"))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells) and not cells[0].startswith("# "):
                yield Row(place(path, reader.line_num), cells)
    except csv.Error as error:
        raise InputError(f"{place(path, reader.line_num)}: {error}.") from None


def frame_rows(frame: Any, what: str) -> Iterator[Row]:
    """The header, and then each row, with None for a missing value."""
    yield Row(what, [str(name) for name in frame.columns])
    values = frame.astype(object).where(frame.notna(), None)
    for label, *cells in values.itertuples(name=None):
        yield Row(f"{what}, row {label}", cells)


def is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and cell.casefold() in _MISSING)


def number_in(cell: Any) -> float:
    """NaN for a missing value."""
    try:
        return math.nan if is_missing(cell) else float(cell)
    except TypeError, ValueError, OverflowError:
        hint = " Write it with a decimal point and no other separator." if "," in str(cell) else ""
        raise InputError(f"{cell!r:.100} is not a number.{hint}") from None
