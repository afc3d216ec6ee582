"""A table as a CSV or LaTeX file."""

import csv
import json
import math
from pathlib import Path
from typing import Any

import pandas as pd

from moaac.report.content import Table
from moaac.report.wording import text
from moaac.space.parameters import plain

_LATEX = str.maketrans(
    {each: f"\\{each}" for each in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {each: f"{{{each}}}" for each in "[*"}  # at the start of a row, they would belong to its \\
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
)


def write_csv(table: Table, file: Path) -> None:
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([_csv_cell(each) for each in row] for row in _rows(table))


def write_latex(table: Table, file: Path) -> None:
    """A `tabular` with the rules of the package booktabs."""
    header, *rows = (
        " & ".join(text(each).translate(_LATEX) for each in row) + r" \\" for row in _rows(table)
    )
    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(table.frame))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    file.write_text("\n".join([*lines, r"\end{tabular}", ""]), encoding="utf-8")


def numeric_columns(frame: pd.DataFrame) -> list[bool]:
    return [kind.kind in "iuf" for kind in frame.dtypes]


def _rows(table: Table) -> list[tuple[Any, ...]]:
    return [tuple(table.frame.columns), *table.frame.itertuples(index=False, name=None)]


def _csv_cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(plain(value), ensure_ascii=False)
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # a spreadsheet would run it as a formula
    return "" if isinstance(value, float) and math.isnan(value) else value
