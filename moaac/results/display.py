"""A search on the terminal: the progress bar, and the table of incumbents."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console, Group
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from moaac.results.result import Incumbent, Result

_MOST_CHANGES = 12
_ENDINGS = {
    "": "It is still running, or was killed.",
    "exhausted": "It ended early: every configuration has run on every instance.",
    "time_limit": "It ended at its time limit.",
    "interrupted": "It was interrupted.",
    "failing": "It stopped because every early trial failed.",
    "aborted": "It stopped because the target asked it to.",
}


@contextmanager
def progress_bar(shown: bool | None) -> Iterator[Callable[[int, float, int], None]]:
    """Yields `update(trials, share_done, front_size)`. With `shown` None, only a terminal gets the bar."""
    console = Console(stderr=True)
    if shown is False or (shown is None and not console.is_terminal and not console.is_jupyter):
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


def summary(result: "Result") -> Group:
    """The incumbents beside the default. Users' text is wrapped in `Text`, so it is never read as markup."""
    lines = [Text(line) for line in _notes(result)]
    if not result.incumbents:
        return Group(Text(_headline(result)), *lines)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.add_column("config", no_wrap=True)
    for name, direction in result.objectives.items():
        table.add_column(Text(f"{name} ({direction})"), justify="right", no_wrap=True)
    table.add_column("trials", justify="right", no_wrap=True)
    table.add_column("changes from the default", overflow="fold")
    rows = [(str(each.config_id), each) for each in result.incumbents]
    if result.default is not None:
        rows.append(("default", result.default))
    for name, each in rows:
        values = [f"{value:.6g}" for value in each.performance.values()]
        trials = f"{each.trials} ({each.failures} failed)" if each.failures else str(each.trials)
        table.add_row(name, *values, trials, Text(_changes(each, result)))
    return Group(Text(_headline(result)), table, *lines)


def as_text(result: "Result") -> str:
    text = io.StringIO()
    Console(file=text, width=120, force_jupyter=False, force_terminal=False).print(summary(result))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _headline(result: "Result") -> str:
    failed = [f"{count} {status}" for status, count in sorted(result.statuses.items()) if status != "ok"]
    counts = f"{result.statuses.total()} trials" + (f" ({', '.join(failed)})" if failed else "")
    scenario = result.scenario
    words = f"{scenario['target']['name']}: {counts} by {scenario['configurator']}."
    return f"{words} {_ENDINGS.get(result.stopped, '')}".rstrip()


def _notes(result: "Result") -> Iterator[str]:
    if result.incumbents:
        yield f"Values are means over the {len(result.pairs)} instance-seed pairs that all incumbents share."
        seen, total = len({name for name, _ in result.pairs}), len(result.scenario["instances"])
        if seen < total - len(result.broken_instances):
            yield f"They cover {seen} of the {total} instances; `moaac validate` can measure on more."
    else:
        yield "There are no incumbents: no trial has succeeded."
    if result.default is not None and result.default.trials != len(result.pairs):
        yield "The default has not run on the same pairs, so its values are only a rough guide."
    if any(each.failures for each in result.incumbents):
        yield "No candidate was free of failures. A failed trial counts as the worst value seen."
    if result.incumbents and result.broken_instances:
        names = ", ".join(map(str, result.broken_instances[:_MOST_CHANGES]))
        yield f"Nothing succeeded on {len(result.broken_instances)} instances, which are left out: {names}."


def _changes(incumbent: "Incumbent", result: "Result") -> str:
    default = result.space.default
    changes = [
        f"{name}={short(value)}"
        for name, value in incumbent.config.items()
        if name not in default or default[name] != value
    ]
    more = f" and {len(changes) - _MOST_CHANGES} more" if len(changes) > _MOST_CHANGES else ""
    return " ".join(changes[:_MOST_CHANGES]) + more
