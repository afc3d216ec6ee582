"""Questions on the terminal. They are printed as plain text, so that no name is read as markup."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, TextIO

from rich.cells import cell_len

from moaac.preference.replies import typed_reply
from moaac.results.result import Incumbent
from moaac.space import Config
from moaac.target import Direction

_PROMPT = "Which is better? a, b, n (no preference), u (undo) or q (quit): "
_INACTIVE = "-"


class Terminal:
    """The callbacks of `choose` and `choose_in_space`. End of input and Ctrl-C at the prompt quit."""

    def __init__(self, output: TextIO) -> None:
        self._output = output
        self.interrupted = False

    def notify(self, number: int, last: int) -> None:
        print(f"\nQuestion {number} of {last}", file=self._output)

    def ask_incumbents(self, objectives: Mapping[str, Direction], first: Incumbent, second: Incumbent) -> str:
        rows = [["", f"A (config {first.config_id})", f"B (config {second.config_id})", "better"]]
        for name, direction in objectives.items():
            one, other = first.performance[name], second.performance[name]
            better = "" if one == other else "A" if (one < other) == (direction == "min") else "B"
            rows.append([f"{name} ({direction})", *_told_apart(one, other), better])
        return self._ask(rows)

    def ask_configs(self, first: Config, second: Config) -> str:
        rows = [["", "A", "B", ""]]
        for name in first | second:
            one, other = _told_apart(first.get(name, _INACTIVE), second.get(name, _INACTIVE))
            rows.append([name, one, other, "same" if one == other else ""])
        return self._ask(rows)

    def _ask(self, rows: Sequence[Sequence[str]]) -> str:
        print(table(rows), file=self._output)
        while True:
            try:
                print(_PROMPT, end="", file=self._output, flush=True)
                line = sys.stdin.readline()
            except KeyboardInterrupt:
                self.interrupted, line = True, ""
            if not line or not sys.stdin.isatty():
                print(file=self._output)
            if not line or typed_reply(line):
                return line or "quit"
            print(f"{line.strip()!r:.40} is not one of the answers.", file=self._output)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns. Control characters are spelled out, since a terminal would obey them."""
    cells = [[text if text.isprintable() else repr(text) for text in map(str, row)] for row in rows]
    widths = [max(map(cell_len, column)) + 3 for column in zip(*cells, strict=True)]
    padded = (
        (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        for row in cells
    )
    return "\n".join(f"  {''.join(row)}".rstrip() for row in padded)


def _told_apart(one: Any, other: Any) -> list[str]:
    """Two values, with more than six digits if it takes that to show a difference."""
    for digits in range(6, 18):
        texts = [f"{each:.{digits}g}" if isinstance(each, float) else str(each) for each in (one, other)]
        if texts[0] != texts[1] or one == other:
            return texts
    return [repr(one), repr(other)]
