"""A search on the terminal: the progress bar, and the table of incumbents."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from moaac.results.result import Incumbent, Result

_MOST_CHANGES = 12
_LEAST_WIDTH = 24  # of the column of changes
_GAP = 3  # between columns
_ENDINGS = {
    "": "It is still running, or was killed.",
    "exhausted": "It ended early: every configuration has run on every instance.",
    "time_limit": "It ended at its time limit.",
    "interrupted": "It was interrupted.",
    "failing": "It stopped because every early trial failed.",
    "aborted": "It stopped because the target asked it to.",
}


def shows_bar(console: Console, wanted: bool | None) -> bool:
    """By default, only a terminal gets one, and a notebook that has the widgets to draw it."""
    if wanted is None:
        return find_spec("ipywidgets") is not None if console.is_jupyter else console.is_terminal
    return wanted


@contextmanager
def progress_bar(shown: bool | None) -> Iterator[Callable[[int, float, int], None]]:
    """Yields `update(trials, share_done, front_size)`."""
    console = Console(stderr=True)
    if not shows_bar(console, shown):
        yield lambda trials, share_done, front_size: None
        return
    columns = [
        BarColumn(),
        TextColumn("{task.fields[trials]} trials, {task.fields[front]} on the front, time left"),
        TimeRemainingColumn(),
    ]
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=1.0, trials=0, front=0)
        yield lambda trials, share_done, front_size: bar.update(
            task, completed=share_done, trials=trials, front=front_size
        )


def summary(result: Result) -> Group:
    """The incumbents beside the default. Users' text is wrapped in `Text`, so it is never read as markup."""
    lines = [Text(line) for line in _notes(result)]
    if not result.incumbents:
        return Group(Text(_headline(result)), *lines)
    return Group(Text(_headline(result)), _Incumbents(result), *lines)


@dataclass(frozen=True)
class _Incumbents:
    """The changes from the default are a column if there is room, and else follow the table."""

    result: Result

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[RenderableType]:
        result = self.result
        rows = [(str(each.config_id), each) for each in result.incumbents]
        if result.default is not None:
            rows.append(("default", result.default))
        headings = ["config", *(f"{name} ({way})" for name, way in result.objectives.items()), "trials"]
        cells = [_figures(name, each) for name, each in rows]
        changes = [_changes(each, result) for _, each in rows]
        used = sum(max(map(len, column)) + _GAP for column in zip(headings, *cells, strict=True))
        beside = options.max_width - used >= min(max(map(len, changes)), _LEAST_WIDTH)

        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for at, heading in enumerate(headings):
            table.add_column(
                Text(heading), justify="right" if at else "left", no_wrap=beside, overflow="fold"
            )
        if beside:
            table.add_column("changes from the default", overflow="fold")
        for figures, changed in zip(cells, changes, strict=True):
            table.add_row(*figures, *[Text(changed)] * beside)
        yield table
        for (name, _), changed in zip(rows, changes, strict=True):
            if changed and not beside:
                yield Text(f"config {name} has {changed}")


def _figures(name: str, incumbent: Incumbent) -> list[str]:
    failed = f" ({incumbent.failures} failed)" if incumbent.failures else ""
    return [
        name,
        *(f"{value:.6g}" for value in incumbent.performance.values()),
        f"{incumbent.trials}{failed}",
    ]


def as_text(result: Result) -> str:
    text = io.StringIO()
    Console(file=text, width=120, force_jupyter=False, force_terminal=False).print(summary(result))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _headline(result: Result) -> str:
    failed = [f"{count} {status}" for status, count in sorted(result.statuses.items()) if status != "ok"]
    counts = f"{result.statuses.total()} trials" + (f" ({', '.join(failed)})" if failed else "")
    scenario = result.scenario
    words = f"{scenario['target']['name']}: {counts} by {scenario['configurator']}."
    return f"{words} {_ENDINGS.get(result.stopped, '')}".rstrip()


def _notes(result: Result) -> Iterator[str]:
    if result.incumbents:
        yield f"Values are means over the {len(result.pairs)} instance-seed pairs that all incumbents share."
        seen, total = len({name for name, _ in result.pairs}), len(result.scenario["instances"])
        if seen < total - len(result.broken_instances):
            yield f"They cover {seen} of the {total} instances; `moaac validate` can measure on more."
    else:
        yield "There are no incumbents: no trial has succeeded."
    if result.default is not None and result.default.config_id in [
        each.config_id for each in result.incumbents
    ]:
        yield f"Config {result.default.config_id} is the default."
    if result.default is not None and result.default.trials != len(result.pairs):
        yield "The default has not run on the same pairs, so its values are only a rough guide."
    if any(each.failures for each in result.incumbents):
        yield "No candidate was free of failures. A failed trial counts as the worst value seen."
    if result.incumbents and result.broken_instances:
        names = ", ".join(map(str, result.broken_instances[:_MOST_CHANGES]))
        yield f"Nothing succeeded on {len(result.broken_instances)} instances, which are left out: {names}."


def _changes(incumbent: Incumbent, result: Result) -> str:
    default = result.space.default
    changes = [
        f"{name}={short(value)}"
        for name, value in incumbent.config.items()
        if name not in default or default[name] != value
    ]
    more = f" and {len(changes) - _MOST_CHANGES} more" if len(changes) > _MOST_CHANGES else ""
    return " ".join(changes[:_MOST_CHANGES]) + more
