"""The fronts to ship, for any number of objectives."""

from itertools import combinations

import numpy as np

from moaac.analysis.evidence import Evidence, means_of
from moaac.analysis.tables import Analysis
from moaac.report.content import GREY, INK, Axis, Figure, Panel, Series, Symbol, colours_of
from moaac.report.wording import changes, directed, label, text
from moaac.results.result import Incumbent

MOST_PAIRED = 4  # objectives
_MOST_HOVERED = 15  # parameters


def front_figures(analysis: Analysis) -> list[Figure]:
    evidence = analysis.evidence
    targets = [target for target in evidence.targets if evidence.front(target)]
    if len(evidence.objectives) == 1:
        return [Figure("front", "Tuned and default", "Training means.", [_on_a_line(evidence, targets)])]
    caption = "Training means. Each point is a configuration that no other of its target beats throughout."
    pairs = list(combinations(evidence.columns, 2)) if len(evidence.columns) <= MOST_PAIRED else []
    figures = []
    if len(evidence.columns) > 2:
        lines = (
            "One line per configuration. Each objective is scaled from its worst value, 0, to its best, 1."
        )
        figures.append(Figure("front-lines", "All objectives", lines, [_parallel(analysis, targets)]))
    if len(targets) > 1 and len(pairs) == 1:
        joint = [_joint(analysis, targets)]
        figures.append(Figure("joint-front", "All targets together", caption, joint))
        panels = [_projection(evidence, [target], 0, 1, target) for target in targets]
        figures.append(
            Figure("front", "Each target's front", "The same points, each on its own scale.", panels, 3)
        )
    elif pairs:
        panels = [_projection(evidence, targets, *pair) for pair in pairs]
        figures.append(Figure("front", "The front", caption, panels, 3))
    return figures


def _projection(evidence: Evidence, targets: list[str], x: int, y: int, title: str = "") -> Panel:
    series = []
    for target in targets:
        colour, front = colours_of(evidence.targets)[target], evidence.front(target)
        name = label(target) if len(targets) > 1 else "" if title else "incumbents"
        if len(evidence.columns) == 2:
            series.append(Series(name, "steps", means_of(front)[:, x], means_of(front)[:, y], colour))
        marked: list[tuple[str, list[Incumbent], str, Symbol, int]] = [
            (name, front, colour, "circle", 9),
            ("best compromise", [evidence.pick(front, evidence.rules[0])], colour, "star", 17),
        ]
        if default := evidence.default(target):
            marked.append(("default", [default], colour if len(targets) > 1 else GREY, "square", 9))
        for words, members, shade, symbol, size in marked:
            means, hover = means_of(members), [_hover(evidence, target, each) for each in members]
            series.append(Series(words, "points", means[:, x], means[:, y], shade, symbol, size, hover))
    titles = [directed(*each) for each in evidence.objectives.items()]
    return Panel(title, Axis(titles[x]), Axis(titles[y]), series)


def _joint(analysis: Analysis, targets: list[str]) -> Panel:
    evidence = analysis.evidence
    panel = _projection(evidence, targets, 0, 1)
    joint = means_of([each for target in targets for each in evidence.front(target)])
    joint = joint[analysis.fronts["on_joint_front"]]
    rings = Series("joint front", "points", joint[:, 0], joint[:, 1], INK, "ring", 20)
    return Panel("", panel.x, panel.y, [rings, *panel.series])


def _on_a_line(evidence: Evidence, targets: list[str]) -> Panel:
    series = []
    for row, target in enumerate(targets):
        tuned = "tuned", evidence.front(target)[0], colours_of(["tuned"])["tuned"]
        for name, each, colour in (("default", evidence.default(target), GREY), tuned):
            if each:
                hover = [_hover(evidence, target, each)]
                series.append(
                    Series(name, "points", means_of([each])[0], [row], colour, size=12, hover=hover)
                )
    (objective,) = evidence.objectives.items()
    return Panel("", Axis(directed(*objective)), Axis(names=[label(each) for each in targets]), series)


def _parallel(analysis: Analysis, targets: list[str]) -> Panel:
    evidence, colours = analysis.evidence, colours_of(analysis.evidence.targets)
    lines = [(target, "default", each, GREY) for target in targets if (each := evidence.default(target))]
    for target in targets:
        lines += [(target, label(target), each, colours[target]) for each in evidence.front(target)]
    assert analysis.recommendation  # there is a front
    lines.append((analysis.recommendation[0], "recommended", analysis.recommendation[1], INK))
    costs = means_of([each for _, _, each, _ in lines]) * evidence.signs
    span = np.ptp(costs, axis=0)
    heights = 1 - (costs - costs.min(axis=0)) / np.where(span > 0, span, 1.0)
    series = [
        Series(
            name,
            "line",
            evidence.columns,
            height,
            colour,
            size=18 if colour == INK else 6,
            hover=[_hover(evidence, target, each)] * len(height),
        )
        for (target, name, each, colour), height in zip(lines, heights, strict=True)
    ]
    return Panel("", Axis(names=[label(name) for name in evidence.objectives]), Axis("worst to best"), series)


def _hover(evidence: Evidence, target: str, member: Incumbent) -> str:
    changed = list(changes(member.config, evidence.space(target)).items())
    lines = [f"{target}, {f'configuration {member.config_id}' if changed else 'default'}"]
    lines += [f"{name}: {text(value)}" for name, value in member.performance.items()]
    lines += [text(dict([each])) for each in changed[:_MOST_HOVERED]]
    return "\n".join(lines + ["…"] * (len(changed) > _MOST_HOVERED))
