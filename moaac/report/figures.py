"""The figures that are drawn from the analysis's tables."""

from collections.abc import Mapping, Sized
from dataclasses import replace

import numpy as np
import pandas as pd

from moaac.analysis.evidence import Evidence
from moaac.analysis.rankings import HV_STAR
from moaac.campaign.results import DEFAULT
from moaac.report.content import COLOURS, GREY, Axis, Figure, Panel, Series, colours_of
from moaac.report.wording import directed, label, text

MOST_INSTANCES = 50
_MOST_PARAMETERS = 12
_INTERVALS = "Lines are 95% bootstrap intervals."
_QUARTILES = "With several searches, the line is their median and the band holds the middle half."


def extremes_figure(evidence: Evidence, extremes: pd.DataFrame) -> Figure:
    panels = [
        dots(
            "",
            directed(name, evidence.objectives[str(name)]),
            rows,
            "target",
            "configurator",
            _colours(evidence),
        )
        for name, rows in _groups(extremes, "objective")
    ]
    return Figure(
        "extremes", "Test means of the extreme configurations", _INTERVALS, panels, _columns(panels)
    )


def hypervolume_figure(evidence: Evidence, hypervolumes: pd.DataFrame) -> Figure:
    title = directed(HV_STAR, "max")
    panel = dots("", title, hypervolumes, "target", "configurator", _colours(evidence))
    return Figure(
        "hypervolumes", "HV*, as a mean over the folds", _INTERVALS, [panel] if len(hypervolumes) else []
    )


def rank_figure(evidence: Evidence, ranks: pd.DataFrame, among: str) -> Figure:
    colours = _colours(evidence) if among == "targets" else colours_of(evidence.targets)
    panels = [
        dots(
            label(measure),
            "mean rank (1 is best)",
            rows.rename(columns={"rank": "mean"}),
            "name",
            "within",
            colours,
        )
        for measure, rows in _groups(ranks[ranks["among"] == among], "measure")
    ]
    return Figure(f"ranks-of-{among}", f"Ranks of the {among}", _INTERVALS, panels, 3)


def gain_figure(gains: pd.DataFrame, evidence: Evidence) -> Figure:
    panels = []
    for name, rows in _groups(gains.rename(columns={"gain": "mean"}), "objective"):
        panel = dots("", f"gain in {label(name)}", rows, "target", "rule", colours_of(evidence.rules))
        panels.append(_with_zero(panel))
    caption = (
        "Right of the grey line is better than the default. Colours are the rules that pick from a front."
    )
    return Figure("gains", "Gains over the default", caption, panels, _columns(panels))


def gap_figure(gap: pd.DataFrame) -> Figure:
    panels = []
    for name, rows in _groups(gap, "objective"):
        names = [
            label(f"{target}, {rule}") for target, rule in zip(rows["target"], rows["rule"], strict=True)
        ]
        series = [
            Series(
                words,
                "points",
                rows[column],
                range(len(rows)),
                colour,
                size=size,
                hover=[*map(text, rows[column])],
            )
            for words, column, colour, size in (
                ("training", "training_gain", GREY, 11),
                ("test", "test_gain", COLOURS[0], 8),
            )
        ]
        panels.append(_with_zero(Panel("", Axis(f"gain in {label(name)}"), Axis(names=names), series)))
    caption = (
        "Where the test point lies far left of the training point, the training pairs promised too much."
    )
    return Figure("gap", "Gains in training and in the test", caption, panels, _columns(panels))


def instance_figure(per_instance: pd.DataFrame, target: str) -> Figure:
    panels = []
    for name, rows in _groups(per_instance, "objective"):
        rows = rows.sort_values("gain", ascending=False, kind="stable")
        if len(rows) > MOST_INSTANCES:
            rows = pd.concat([rows.head(MOST_INSTANCES // 2), rows.tail(MOST_INSTANCES // 2)])
        series = []
        for words, colour, kept in (
            ("gain", COLOURS[0], rows["gain"] >= 0),
            ("loss", COLOURS[1], rows["gain"] < 0),
        ):
            hover = [
                f"{row['instance']}\ntuned: {text(row['tuned'])}\ndefault: {text(row['default'])}"
                for row in rows[kept].to_dict("records")
            ]
            if hover:
                series.append(
                    Series(words, "bars", rows["gain"][kept], np.flatnonzero(kept), colour, hover=hover)
                )
        names = [label(each) for each in rows["instance"]]
        panels.append(Panel("", Axis(f"gain in {label(name)}"), Axis(names=names), series))
    caption = "Gains are in each objective's own units, and positive is better."
    if per_instance["instance"].nunique() > MOST_INSTANCES:
        caption += f" Only the {MOST_INSTANCES} instances at the two ends are drawn."
    return Figure("per-instance", f"Tuned {target} against its default", caption, panels, _columns(panels))


def progress_figure(evidence: Evidence, progress: pd.DataFrame) -> Figure:
    panels = []
    for target, own in _groups(progress, "target"):
        for objective, curves in _groups(own, "objective"):
            series = _curves(evidence, curves, "best")
            axis = Axis(directed(objective, evidence.objectives[objective]))
            panels.append(Panel(_title(evidence, target), Axis("trials"), axis, series))
    return Figure(
        "progress", "The best configuration tried so far", _QUARTILES, panels, _columns(evidence.objectives)
    )


def front_progress_figure(evidence: Evidence, progress: pd.DataFrame) -> Figure:
    axis = Axis(directed("hypervolume", "max"))
    panels = [
        Panel(_title(evidence, target), Axis("trials"), axis, _curves(evidence, curves, "hypervolume"))
        for target, curves in _groups(progress, "target")
    ]
    caption = f"As a share of the hypervolume of all that was found for the target. {_QUARTILES}"
    return Figure("front-progress", "The front of the configurations tried so far", caption, panels, 3)


def importance_figure(evidence: Evidence, importance: pd.DataFrame) -> Figure:
    panels = []
    for target, own in _groups(importance, "target"):
        for objective, rows in _groups(own, "objective"):
            top, colour = rows.head(_MOST_PARAMETERS), colours_of(evidence.targets)[target]
            hover = [
                f"{name}: {share:.1%}"
                for name, share in zip(top["parameter"], top["importance"], strict=True)
            ]
            bars = Series("", "bars", top["importance"], range(len(top)), colour, hover=hover)
            axis = Axis(f"importance for {label(objective)} (R² = {rows['fit'].iloc[0]:.2f})")
            panels.append(
                Panel(_title(evidence, target), axis, Axis(names=[*map(label, top["parameter"])]), [bars])
            )
    caption = (
        "R² says how well the model predicts unseen configurations. Below 0.3, the bars are only a hint."
    )
    return Figure(
        "importance",
        "Share of the variance that involves each parameter",
        caption,
        panels,
        _columns(evidence.objectives),
    )


def dots(
    title: str, axis: str, table: pd.DataFrame, row: str, colour: str, colours: Mapping[str, str]
) -> Panel:
    """Each `mean` with its interval. The columns `row` and `colour` say where, and in which colour."""
    names = list(dict.fromkeys(table[row]))
    groups, series = _groups(table, colour), []
    for at, (name, rows) in enumerate(groups):
        heights = rows[row].map(names.index).to_numpy(float) + 0.7 * ((at + 0.5) / len(groups) - 0.5)
        hover = [
            f"{each[row]}, {name}: {text(each['mean'])}"
            + (f"\n{text(each['low'])} to {text(each['high'])}" if pd.notna(each["low"]) else "")
            for each in rows.to_dict("records")
        ]
        interval = rows["low"], rows["high"]
        series.append(
            Series(
                label(name), "points", rows["mean"], heights, colours[name], hover=hover, interval=interval
            )
        )
    return Panel(title, Axis(axis), Axis(names=[label(name) for name in names]), series)


def _curves(evidence: Evidence, curves: pd.DataFrame, column: str) -> list[Series]:
    series = []
    for name, rows in _groups(curves, "configurator"):
        colour, trials = _colours(evidence)[name], rows["trial"].to_numpy()
        series.append(Series(label(name), "steps", trials, rows[column], colour))
        if (rows["low"] < rows["high"]).any():
            outline = np.r_[trials, trials[::-1]], np.r_[rows["low"], rows["high"][::-1]]
            series.append(Series(label(name), "band", *outline, colour))
    return series


def _with_zero(panel: Panel) -> Panel:
    zero = Series("", "line", [0, 0], [-0.5, len(panel.y.names) - 0.5], GREY)
    return replace(panel, series=[zero, *panel.series])


def _groups(table: pd.DataFrame, column: str) -> list[tuple[str, pd.DataFrame]]:
    return [(str(name), rows) for name, rows in table.groupby(column, sort=False)]


def _colours(evidence: Evidence) -> dict[str, str]:
    return colours_of(evidence.configurators) | {DEFAULT: GREY}


def _title(evidence: Evidence, target: str) -> str:
    return label(target) if len(evidence.targets) > 1 else ""


def _columns(objectives: Sized) -> int:
    return 3 if len(objectives) % 3 == 0 else 2
