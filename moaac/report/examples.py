"""An optimiser's points before and after tuning. The store holds no points, so these runs are made anew."""

from typing import Any

import numpy as np

from moaac.analysis.evidence import Pick
from moaac.analysis.tables import Analysis
from moaac.arrays import Floats
from moaac.campaign.records import LAST_FIT
from moaac.errors import MoaacError
from moaac.origin import registered_target
from moaac.report.answer import rows_of
from moaac.report.content import GREY, PALE, Axis, Figure, Panel, Series, colours_of
from moaac.report.wording import counted

_SEED = 1
_MOST_SECONDS = 2.0  # of an average trial
_MOST_POINTS = 600


def example_figures(analysis: Analysis, targets: list[str]) -> list[Figure]:
    """For those of the targets that are optimisers known by name, and quick."""
    evidence, figures = analysis.evidence, []
    for target in targets:
        seconds = evidence.trials.loc[evidence.trials["target"] == target, "seconds"].mean()
        if not evidence.front(target) or seconds > _MOST_SECONDS:
            continue
        try:
            figure = _example(analysis, target)
        except MoaacError, ImportError:  # not a registered optimiser or problem, at least on this machine
            continue
        figures += [figure] if figure else []
    return figures


def _example(analysis: Analysis, target: str) -> Figure | None:
    evidence = analysis.evidence
    scenario = evidence.search(target, evidence.configurators[0], LAST_FIT, 1).scenario
    optimiser: Any = registered_target(scenario["target"])
    if not hasattr(optimiser, "solve"):
        return None
    identities = {each["name"]: each["details"].get("problem") for each in scenario["instances"]}
    instance = _most_improved(analysis, target, list(identities))
    problem = optimiser.problem_of(instance)
    if problem.identity() != identities[instance] or problem.n_obj == 1:
        return None
    tuned = evidence.pick(evidence.front(target), evidence.rules[0]).config
    runs = {
        "default": (optimiser.solve(problem, evidence.space(target).default, _SEED), GREY),
        "tuned": (optimiser.solve(problem, tuned, _SEED), colours_of(evidence.targets)[target]),
    }
    known = problem.front()
    panels = []
    for name, (run, colour) in runs.items():
        panels.append(Panel(f"{name}: decision space", Axis("x1"), Axis("x2"), [_points(run.X, colour)], "x"))
    for name, (run, colour) in runs.items():
        behind = [] if known is None else [_points(known, PALE, "true front", 3)]
        panels.append(
            Panel(f"{name}: objective space", Axis("f1"), Axis("f2"), [*behind, _points(run.F, colour)], "f")
        )
    sizes = [len(run.F) for run, _ in runs.values()]
    caption = f"The default returned {counted(sizes[0], 'point')}, and the tuned configuration {sizes[1]:,}."
    if max(sizes) > _MOST_POINTS:
        caption += f" At most {_MOST_POINTS} are drawn."
    if max(problem.n_var, problem.n_obj) > 2:
        caption += " Only the first two variables and objectives are drawn."
    return Figure(
        f"example-{evidence.targets.index(target) + 1}", f"{target} on {instance}", caption, panels, 4
    )


def _most_improved(analysis: Analysis, target: str, instances: list[str]) -> str:
    """By the sum over the objectives of its gain, as a share of the values."""
    evidence = analysis.evidence
    rows = rows_of(analysis.per_instance, Pick(target, evidence.pooled, evidence.rules[0]))
    rows = rows[rows["instance"].isin(instances)]
    shares = rows["gain"] / (rows["tuned"].abs() + rows["default"].abs())
    return str(shares.groupby(rows["instance"]).sum().idxmax()) if len(rows) else instances[0]


def _points(points: Floats, colour: str, name: str = "", size: int = 5) -> Series:
    drawn = points[np.linspace(0, len(points) - 1, min(len(points), _MOST_POINTS)).astype(int)]
    second = drawn[:, 1] if drawn.shape[1] > 1 else np.zeros(len(drawn))
    return Series(name, "points", drawn[:, 0], second, colour, size=size)
