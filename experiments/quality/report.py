"""The results as Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.quality.curves import draw_curves
from experiments.quality.evidence import BESTS, Evidence, interval
from experiments.quality.results import FLOOR, is_rival
from experiments.quality.runner import BUDGETS
from experiments.quality.scenarios import HELD_ASIDE, SCENARIOS, TUNING, load
from moaac.arrays import Floats

_GROUPS = {"tuning": list(TUNING), "held aside": list(HELD_ASIDE), "all": list(SCENARIOS)}
_GOALS = (*product(BESTS, (250, 500), [2]), ("mosmac-paper", 250, 4), ("smac3-parego", 250, 4))
_TRIALS = [f"{budget:,} trials" for budget in BUDGETS]


def write_report(rows: pd.DataFrame, folder: Path, subject: str) -> None:
    single = rows.configurator.str.contains(":")
    evidence = Evidence(rows[~single])
    rivals = sorted(name for name in evidence.names if is_rival(name))
    variants = [name for name in evidence.names if not is_rival(name) and name != subject]
    parts = [
        "# Quality of the returned configurations",
        "Figures are the per cent of the best-known hypervolume that is missed, so lower is better: the mean "
        "over seeds, with its 95% bootstrap interval. The best rival is chosen for each scenario and budget. "
        "The established rivals are all but `gp-mei`, `motpe` and `gp-motpe`.",
        "![Missed hypervolume by trials](curves.png)",
        "## Geometric means",
        *_overall(evidence, [subject, *rivals]),
        "## Trial factors",
        f"How many times the trials a rival needs to match the geometric mean of `{subject}`.",
        _factors(evidence, [subject]),
        "## Clear losses",
        f"At equal trials, by more than {FLOOR} points and with an interval above 0.",
        _losses(evidence, [subject]),
        "## Scenarios",
        *_by_scenario(evidence, [subject, *(name for name in rivals if name not in BESTS)], SCENARIOS),
        "## One objective",
        "The scored first objective of the configuration that is held best, as a cost: lower is better.",
        *_single_objective(rows[single]),
        "## Own CPU time",
        "Milliseconds per trial, and in brackets the trials of the longest runs, on which it is measured.",
        _own_time(rows[~rows.configurator.isin(variants)]),
    ]
    if variants:
        parts += ["## Variants", *_overall(evidence, [subject, *variants], level="####")]
        parts += ["### Their trial factors", _factors(evidence, variants)]
        parts += ["### Their clear losses", _losses(evidence, variants)]
        parts += ["### Their scenarios", *_by_scenario(evidence, variants, SCENARIOS, level="####")]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.md").write_text("\n\n".join(parts) + "\n")
    draw_curves(evidence, subject, folder / "curves.png")


def _table(head: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    body = ["| " + " | ".join(map(str, line)) + " |" for line in lines]
    return "\n".join(["| " + " | ".join(head) + " |", "|---" * len(head) + "|", *body]) if body else "None."


def _cell(estimate: Floats | None, form: str = ".1f") -> str:
    if estimate is None:
        return ""
    low, high = interval(estimate)
    return f"{estimate[0]:{form}} ({low:{form}} to {high:{form}})"


def _overall(evidence: Evidence, names: Sequence[str], level: str = "###") -> Iterator[str]:
    for group, scenarios in _GROUPS.items():
        lines = [[name, *(_cell(evidence.overall(name, scenarios, n)) for n in BUDGETS)] for name in names]
        yield f"{level} Scenarios: {group}"
        yield _table(["Configurator", *_TRIALS], (line for line in lines if any(line[1:])))


def _by_scenario(
    evidence: Evidence, names: Sequence[str], scenarios: Iterable[str], level: str = "###", form: str = ".1f"
) -> Iterator[str]:
    for scenario in scenarios:
        lines = []
        for name in names:
            keys = [(name, scenario, budget) for budget in BUDGETS]
            if seeds := [evidence.seeds[key] for key in keys if key in evidence.seeds]:
                lines.append([name, min(seeds), *(_cell(evidence.cells.get(key), form) for key in keys)])
        if lines:
            yield f"{level} {scenario}" + " (held aside)" * (scenario in HELD_ASIDE)
            yield _table(["Configurator", "Seeds", *_TRIALS], lines)


def _factors(evidence: Evidence, names: Sequence[str]) -> str:
    lines = []
    for name in names:
        for rival, budget, goal in _GOALS:
            for group, scenarios in _GROUPS.items():
                if not (shared := evidence.shared(name, rival, scenarios, budget)):
                    continue
                factor = evidence.factor(name, rival, shared, budget)
                mean, low, high = (_factor(each, budget) for each in (factor[0], *interval(factor)))
                ours, theirs = (
                    _cell(evidence.overall(*each))
                    for each in ((name, shared, budget), (rival, shared, goal * budget))
                )
                where = group if shared == scenarios else f"{group}: only {', '.join(shared)}"
                verdict = f"{goal}: {'met' if factor[0] >= goal else 'missed'}"
                lines.append([name, budget, rival, where, f"{mean} ({low} to {high})", verdict, ours, theirs])
    head = ["Configurator", "N", "Rival", "Scenarios", "Factor", "Goal", "Missed at N", "Rival's at goal × N"]
    return _table(head, lines)


def _factor(factor: float, budget: int) -> str:
    if np.isinf(factor):
        return f"> {BUDGETS[-1] / budget:.1f}"
    return f"{factor:.1f}" if factor else f"< {BUDGETS[0] / budget:.2f}"


def _losses(evidence: Evidence, names: Sequence[str]) -> str:
    lines = sorted((name, *where, _cell(by)) for name in names for *where, by in evidence.losses(name))
    return _table(["Configurator", "Scenario", "Trials", "Rival", "Points more missed"], lines)


def _single_objective(rows: pd.DataFrame) -> Iterator[str]:
    evidence = Evidence(rows, "first_cost")
    for scenario in rows.scenario.unique():
        yield from _by_scenario(evidence, evidence.names, [scenario], form=".4g")
        objective, direction = next(iter(load(scenario).objectives.items()))
        yield f"The cost is `{objective}`{', negated' * (direction == 'max')}."


def _own_time(rows: pd.DataFrame) -> str:
    runs = ["configurator", "scenario"]
    longest = rows[rows.budget == rows.groupby(runs).budget.transform("max")]
    times = longest.groupby(runs)[["own_ms", "budget"]].mean()
    cells = {key: f"{own_ms:.1f} ({budget:.0f})" for key, own_ms, budget in times.itertuples()}
    names = sorted(set(rows.configurator))
    lines = ([name, *(cells.get((name, each), "") for each in SCENARIOS)] for name in names)
    return _table(["Configurator", *SCENARIOS], lines)
