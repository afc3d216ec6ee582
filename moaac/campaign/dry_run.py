"""What a campaign will cost, before it runs."""

import os
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from moaac.campaign import records
from moaac.campaign.plan import Plan
from moaac.campaign.progress import size_of
from moaac.campaign.records import LAST_FIT, Key
from moaac.campaign.resuming import check_plan
from moaac.campaign.work import OneTrial, Part, Work
from moaac.errors import TargetError
from moaac.execution.executors import open_executor
from moaac.execution.interrupts import Interrupts
from moaac.execution.jobs import Executor
from moaac.execution.trials import as_outcome
from moaac.search.session import call_for
from moaac.store import FILE_NAME, Store
from moaac.target import Outcome

_PROBES = 60  # trials per target, at most
_PROBE_SECONDS = 1.0  # per target and per configurator, after which no other trial starts
_LONGEST_PROBE = 10.0


@dataclass(frozen=True)
class DryRun:
    """`trials` are by phase, with upper bounds for "select" and "validate"; `done` of them are stored.

    `seconds` estimates the rest at those bounds. It is too low if a probing trial was `cut` short.
    """

    searches: int
    trials: dict[str, int]
    done: int
    seconds_per_trial: dict[str, float]
    seconds: float
    workers: int
    cut: bool

    def __str__(self) -> str:
        paces = ", ".join(f"{target} {seconds:.2g}" for target, seconds in self.seconds_per_trial.items())
        lines = [
            f"{self.searches:,} searches with {self.trials['search']:,} trials",
            f"Selection: at most {self.trials['select']:,} trials",
            f"Validation: at most {self.trials['validate']:,} trials",
            f"In all: at most {sum(self.trials.values()):,} trials, of which {self.done:,} are done",
            f"Seconds per trial: {paces or 'not measured'}",
            f"Time left, if that many run: {'more than' if self.cut else 'roughly'} "
            f"{timedelta(seconds=round(self.seconds))} with {self.workers} worker{'s' * (self.workers > 1)}",
            "The counts of selection and validation are upper bounds: they take every search to return a "
            "full front, and all of it to be selected. The real ones can be several times lower.",
        ]
        return "\n".join(lines)


def forecast(plan: Plan, out: str | os.PathLike[str] | None, workers: int) -> DryRun:
    """Nothing is written. A folder that exists tells what is done already."""
    exists = out is not None and (Path(out).expanduser() / FILE_NAME).is_file()
    with Store(out if exists else None) as store:
        check_plan(plan, store)
        tallies, finished = records.tallies(store), records.finished_folds(store, plan.note)
    folds = records.fold_keys(plan.note)
    trials, left, searching, done = Counter[str](), Counter[str](), 0, 0
    for fold in folds:
        size = size_of(plan, fold)
        keys = records.search_keys(plan.note, fold)
        counts = [tallies[key.name].trials if key.name in tallies else 0 for key in [fold, *keys]]
        trials.update(size._asdict())
        done += sum(counts)
        if fold not in finished:
            left[fold.target] += max(sum(size) - sum(counts), 0)
            searching += size.search - sum(counts[1:])
    parts = {target: Part(plan.training(Key(target, None, LAST_FIT))) for target in left}
    probes = _probe_all(parts) if parts else {}
    paces = {target: fmean(each.seconds for each in outcomes) for target, outcomes in probes.items()}
    seconds = sum(left[target] * pace for target, pace in paces.items())
    if searching:
        target = next(iter(parts))
        keys = [Key(target, each, LAST_FIT) for each in plan.note["configurators"]]
        seconds += searching * fmean(_overhead(parts[target], key, probes[target]) for key in keys)
    cut = any(each.seconds >= _LONGEST_PROBE for outcomes in probes.values() for each in outcomes)
    searches = len(folds) * len(plan.note["configurators"]) * plan.note["searches"]
    return DryRun(searches, dict(trials), done, paces, seconds / workers, workers, cut)


def _probe_all(parts: Mapping[str, Part]) -> dict[str, list[Outcome]]:
    with closing(open_executor(Work(parts), 1, None, True, Interrupts())) as executor:
        return {target: _probe(target, part, executor) for target, part in parts.items()}


def _probe(target: str, part: Part, executor: Executor) -> list[Outcome]:
    """The default and then random configurations, on random instances."""
    scenario, rng = part.scenario, np.random.default_rng(0)
    configs = [scenario.space.default, *map(scenario.space.decode, scenario.space.sample(_PROBES - 1, rng))]
    outcomes: list[Outcome] = []
    for number, config in enumerate(configs):
        call = call_for(scenario, config, number, int(rng.integers(len(scenario.instances))), number)
        job = part.trials.job(call)
        job = job._replace(timeout=min(job.timeout or _LONGEST_PROBE, _LONGEST_PROBE))
        outcomes.append(
            as_outcome(executor.submit(job._replace(argument=OneTrial(target, job.argument))).result())
        )
        if sum(each.seconds for each in outcomes) >= _PROBE_SECONDS:
            break
    if len(outcomes) == _PROBES and all(each.status == "failed" for each in outcomes):
        raise TargetError(f"All {_PROBES} trials of {target} failed. The first: {outcomes[0].message}")
    return outcomes


def _overhead(part: Part, key: Key, outcomes: Sequence[Outcome]) -> float:
    """A configurator's own seconds per trial, in a search that is told the probes' results over and over."""
    values: list[Any] = [each.values for each in outcomes if each.values] or [
        (0.0,) * len(part.scenario.objectives)
    ]
    pace = 0.0
    for _ in ("to load its code", "to be timed"):
        with Store(None) as store:
            session, started = part.session(store, key, 0), time.monotonic()
            while time.monotonic() - started < _PROBE_SECONDS and (trial := session.ask()):
                session.tell(trial, Outcome("ok", values[trial.number % len(values)]))
            pace = (time.monotonic() - started) / max(session.spent, 1)
    return pace
