"""How many trials a campaign takes, and the bar that shows how far it is."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from moaac.campaign.plan import Plan
from moaac.campaign.records import LAST_FIT, Key
from moaac.configurator_names import tunes_for
from moaac.results.display import shows_bar

_PACE_SECONDS = 3600.0  # targets differ in pace, so the estimate needs a long memory


class Size(NamedTuple):
    """A fold's trials by phase. The last two are bounds, as they depend on the number of incumbents."""

    search: int
    select: int
    validate: int


def size_of(plan: Plan, key: Key) -> Size:
    note, scenario = plan.note, plan.scenarios[key.target]
    tested = 0 if key.fold == LAST_FIT else sum(each["fold"] == key.fold for each in note["instances"])
    single = sum(bool(tunes_for(each)) or len(note["objectives"]) == 1 for each in note["configurators"])
    fronts = (len(note["configurators"]) - single) * note["searches"] * scenario.max_incumbents
    seeds = (1, 1) if scenario.deterministic else (note["selection_seeds"], note["validation_seeds"])
    return Size(
        len(note["configurators"]) * note["searches"] * note["trials"],
        (1 + single * note["searches"] + fronts) * (len(note["instances"]) - tested) * seeds[0],
        (1 + single + fronts) * tested * seeds[1],
    )


class Workload:
    """The trials that are done, and an estimate of all, which each finished fold improves."""

    def __init__(self, sizes: dict[Key, Size], done: Counter[Key]) -> None:
        self._open, self._done = dict(sizes), done
        self.done = done.total()
        self._closed = self._measured = self._bound = 0
        self._searching = sum(size.search for size in sizes.values())
        self._measuring = sum(size.select + size.validate for size in sizes.values())

    def add(self, fold: Key, trials: int) -> None:
        self._done[fold] += trials
        self.done += trials

    def close(self, fold: Key) -> None:
        size = self._open.pop(fold)
        self._searching -= size.search
        self._measuring -= size.select + size.validate
        self._closed += self._done[fold]
        self._measured += max(self._done[fold] - size.search, 0)
        self._bound += size.select + size.validate

    @property
    def total(self) -> int:
        share = self._measured / self._bound if self._bound else 0.5
        return max(self._closed + self._searching + round(share * self._measuring), self.done)


@contextmanager
def trial_bar(shown: bool | None, done: int, total: int) -> Iterator[Callable[[int, int], None]]:
    """Yields `update(done, total)`. With `shown` None, only a terminal gets the bar."""
    console = Console(stderr=True)
    shown = shows_bar(console, shown)
    columns = [BarColumn(), TextColumn("{task.completed:,} of about {task.total:,} trials, time left")]
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=console,
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=_PACE_SECONDS,
        disable=not shown,
    ) as bar:
        task = bar.add_task("", total=total, completed=done)
        yield lambda done, total: bar.update(task, completed=done, total=total)
