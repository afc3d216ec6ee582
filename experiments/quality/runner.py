"""Runs searches, scores them and appends the results to a CSV file. What the file holds is skipped."""

import csv
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiments.quality.scenarios import load
from experiments.quality.scoring import hypervolume, scored_costs, yardstick
from experiments.quality.searches import Meter, search_with_moaac
from moaac.space import Config

BUDGETS = (60, 125, 250, 500, 1000)
RESULTS = Path(__file__).parent / "results"
_PLAN_BY_BUDGET = ("mosmac", "smac", "optuna-nsga2", "motpe", "gp-motpe", "gp-mei")
_INSTANCES_FOR_OPTUNA = (3, 5, 10)
_WARM_UP_TRIALS = 60


class Job(NamedTuple):
    """One search, scored at each of its budgets."""

    configurator: str
    scenario: str
    budgets: tuple[int, ...]
    seed: int


class Row(NamedTuple):
    configurator: str
    scenario: str
    budget: int
    seed: int
    hypervolume: float
    first_cost: float  # the scored first objective of the configuration held best in it
    returned: int
    own_ms: float  # the configurator's CPU time per trial


def jobs_for(
    configurators: Sequence[str], scenarios: Sequence[str], budgets: Sequence[int], seeds: Iterable[int]
) -> Iterator[Job]:
    """Seed by seed, so that an unfinished run covers all scenarios."""
    for seed in seeds:
        for scenario in scenarios:
            for name in configurators:
                plans = name.split(":")[0].split("/")[0] in _PLAN_BY_BUDGET
                groups = [(each,) for each in budgets] if plans else [tuple(sorted(budgets))]
                for variant in _variants(name, scenario):
                    yield from (Job(variant, scenario, group, seed) for group in groups)


def run_jobs(jobs: Iterable[Job], path: Path, label: str = "") -> None:
    """With a label, results are stored as "configurator@label"."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(",".join(Row._fields) + "\n")
    done = {tuple(line[:4]) for line in csv.reader(path.read_text().splitlines())}
    for job in jobs:
        name = f"{job.configurator}@{label}" if label else job.configurator
        missing = [each for each in job.budgets if (name, job.scenario, str(each), str(job.seed)) not in done]
        if not missing:
            continue
        _warm_up(job.configurator, job.scenario)
        rows = [row._replace(configurator=name) for row in run_job(job) if row.budget in missing]
        with path.open("a", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


def run_job(job: Job) -> list[Row]:
    meter = Meter(load(job.scenario))
    answers, start = [], time.process_time()
    for configs in _search(job, meter):
        answers.append((configs, 1000 * (time.process_time() - start - meter.seconds) / meter.trials))
    reference, rows = np.array(yardstick(job.scenario)["reference"]), []
    for budget, (configs, own_ms) in zip(job.budgets, answers, strict=True):
        costs = scored_costs(job.scenario, configs)
        volume, first = float(f"{hypervolume(costs, reference):.6g}"), float(f"{costs[0, 0]:.6g}")
        rows.append(
            Row(
                job.configurator,
                job.scenario,
                budget,
                job.seed,
                volume,
                first,
                len(configs),
                round(own_ms, 3),
            )
        )
    return rows


def _variants(name: str, scenario: str) -> list[str]:
    if not name.startswith("optuna-") or "/" in name:
        return [name]
    return [f"{name}/{count}" for count in ((1,) if load(scenario).deterministic else _INSTANCES_FOR_OPTUNA)]


def _search(job: Job, meter: Meter) -> Iterator[list[Config]]:
    if not job.configurator.startswith("optuna-"):
        return search_with_moaac(job.configurator, meter, job.budgets, job.seed)
    from experiments.quality.optuna_search import search_with_optuna

    return search_with_optuna(job.configurator, meter, job.budgets, job.seed)


_warm: set[str] = set()


def _warm_up(configurator: str, scenario: str) -> None:
    """Keep imports and compilation out of the first search's time."""
    if configurator not in _warm:
        list(_search(Job(configurator, scenario, (_WARM_UP_TRIALS,), 0), Meter(load(scenario))))
        _warm.add(configurator)
