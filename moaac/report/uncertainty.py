"""The section "How sure is the front?". More than two objectives are drawn in pairs."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from moaac.analysis.attainment import LEVELS, Attainment
from moaac.analysis.evidence import CampaignEvidence, Evidence, SearchEvidence
from moaac.analysis.posterior import DRAWS, Posterior, TooFewTrialsError
from moaac.analysis.repeats import Repeats
from moaac.arrays import Floats
from moaac.campaign.records import LAST_FIT
from moaac.report.content import COLOURS, INK, Axis, Figure, Panel, Section, Series, Table, colours_of
from moaac.report.figures import dots
from moaac.report.front_figures import MOST_PAIRED
from moaac.report.wording import directed, label, text

TITLE = "How sure is the front?"
_AMONG = {"tried": "The configurations tried", "space": "The whole space"}
_BAND = "The band lies between what 5% and what 95% of the fronts reach."
_DEVIATION = (
    "The Vorob'ev deviation is the mean volume between a front and the expected one. The relative deviation "
    "is its share of the mean hypervolume, so 0 means that all fronts agree."
)


def uncertainty_section(evidence: Evidence) -> Section:
    if isinstance(evidence, CampaignEvidence):
        return _across_searches(evidence) if evidence.campaign.plan["searches"] > 1 else Section(TITLE, "")
    assert isinstance(evidence, SearchEvidence)
    try:
        return _from_the_model(evidence)
    except TooFewTrialsError:
        return Section(TITLE, "")


def _from_the_model(evidence: SearchEvidence) -> Section:
    posterior, panels = Posterior(evidence.result), []
    found: dict[tuple[tuple[str, ...], str], Attainment] = {}
    for view in _views(evidence):
        tried = found[view, "tried"] = posterior.attainment("tried", objectives=view)
        found[view, "space"] = posterior.attainment("space", objectives=view, reference=tried.reference)
    if len(evidence.objectives) == 1:
        entries = [(_AMONG[among], "expected best", each) for (_, among), each in found.items()]
        panels.append(_on_a_line(evidence, entries, {"expected best": COLOURS[0]}))
    else:
        estimates = posterior.incumbents.pivot(index="config_id", columns="objective", values="estimate")
        hover = [f"configuration {each}\n{text(dict(row))}" for each, row in estimates.iterrows()]
        for (view, among), each in found.items():
            series = _surfaces(evidence, each, "5% to 95%", "Vorob'ev expectation", COLOURS[0], COLOURS[1])
            x, y = (estimates[name] for name in view)
            series.append(Series("incumbents, as estimated", "points", x, y, INK, size=7, hover=hover))
            panels.append(Panel(_AMONG[among], *_axes(evidence, view), series, same_range=repr(view)))
    deviations = pd.DataFrame(
        [
            (list(view), among, each.hypervolume, each.deviation, each.relative_deviation, each.reference)
            for (view, among), each in found.items()
        ],
        columns=["objectives", "among", "hypervolume", "deviation", "relative_deviation", "reference"],
    )
    words = (
        f"A Gaussian process was fitted to the trials, and {DRAWS} possible fronts drawn from it. A wide "
        "band among the configurations tried asks for more trials of each; a wider one in the whole space "
        "means that more search may find better ones. Values are the model's means over the instances that "
        "ran, and it knows no natural bounds."
    )
    chances = "Estimates with 90% intervals. on_front is the chance that nothing tried dominates it."
    return Section(
        TITLE,
        words + _left_out(evidence),
        [Figure("attainment", "Where the true front may lie", _BAND, panels)],
        [
            Table("deviations", "Vorob'ev deviation", _DEVIATION, deviations),
            Table("estimates", "The incumbents, by the model", chances, posterior.incumbents, folded=True),
        ],
    )


def _across_searches(evidence: CampaignEvidence) -> Section:
    repeats, colours = Repeats(evidence.campaign), colours_of(evidence.configurators)
    tables, panels = [], []
    for view in _views(evidence):
        table = repeats.deviations(view)
        last = table[table["fold"] == LAST_FIT]
        entries = [
            (target, name, repeats.attainment(target, name, objectives=view))
            for target, name in zip(last["target"], last["configurator"], strict=True)
        ]
        tables.append(table.assign(objectives=", ".join(view)) if len(evidence.objectives) > 2 else table)
        if len(view) == 1:
            panels += [_on_a_line(evidence, entries, colours)] if entries else []
            continue
        for target in last["target"].unique():
            series = [
                part
                for own, name, each in entries
                if own == target
                for part in _surfaces(evidence, each, label(name), label(name), colours[name], colours[name])
            ]
            panels.append(Panel(label(target), *_axes(evidence, view), series))
    words = (
        "Would another search find the same front? Each search's incumbents are compared on the training "
        "pairs that its fold has in common. A wide band asks for more trials, or for pooling more searches."
    )
    caption = f"Lines and points are Vorob'ev expectations. {_BAND}"
    return Section(
        TITLE,
        words + _left_out(evidence),
        [Figure("attainment", "The fronts of the searches on all instances", caption, panels, 3)],
        [Table("deviations", "Vorob'ev deviation", _DEVIATION, pd.concat(tables), folded=True)],
    )


def _views(evidence: Evidence) -> list[tuple[str, ...]]:
    names = list(evidence.objectives)[:MOST_PAIRED]
    return list(combinations(names, min(len(names), 2)))


def _left_out(evidence: Evidence) -> str:
    return f" Only the first {MOST_PAIRED} objectives are drawn." * (len(evidence.objectives) > MOST_PAIRED)


def _axes(evidence: Evidence, view: Sequence[str]) -> tuple[Axis, Axis]:
    x, y = (Axis(directed(name, evidence.objectives[name])) for name in view)
    return x, y


def _surfaces(
    evidence: Evidence, found: Attainment, band: str, line: str, band_colour: str, line_colour: str
) -> list[Series]:
    signs = evidence.signs[[list(evidence.objectives).index(name) for name in found.reference]]
    corner = signs * list(found.reference.values())

    def staircase(surface: pd.DataFrame) -> Floats:
        """From the reference point's one edge to its other."""
        x, y = np.minimum(surface.to_numpy() * signs, corner).T
        return np.column_stack([np.r_[x.repeat(2), corner[0]], np.r_[corner[1], y.repeat(2)]]) * signs

    outline = np.vstack([staircase(found.surfaces[LEVELS[0]]), staircase(found.surfaces[LEVELS[-1]])[::-1]])
    expected = staircase(found.expectation)
    return [
        Series(band, "band", outline[:, 0], outline[:, 1], band_colour),
        Series(line, "line", expected[:, 0], expected[:, 1], line_colour),
    ]


def _on_a_line(
    evidence: Evidence, entries: Sequence[tuple[str, str, Attainment]], colours: Mapping[str, str]
) -> Panel:
    rows = [
        (
            row,
            name,
            each.expectation.iat[0, 0],
            *sorted(each.surfaces[at].to_numpy().item() for at in LEVELS[::2]),
        )
        for row, name, each in entries
    ]
    table = pd.DataFrame(rows, columns=["row", "name", "mean", "low", "high"])
    (objective,) = evidence.objectives.items()
    return dots("", directed(*objective), table, "row", "name", colours)
