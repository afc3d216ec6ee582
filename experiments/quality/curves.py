"""Missed hypervolume by trials, as one picture."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from experiments.quality.evidence import BESTS, Evidence, interval
from experiments.quality.results import NOISY, is_rival
from experiments.quality.runner import BUDGETS
from experiments.quality.scenarios import HELD_ASIDE, SCENARIOS, TUNING

_COLUMNS = 4


def draw_curves(evidence: Evidence, subject: str, path: Path) -> None:
    panels = {"Geometric mean: tuning": list(TUNING), "Geometric mean: held aside": list(HELD_ASIDE)}
    panels |= {name + " (held aside)" * (name in HELD_ASIDE): [name] for name in SCENARIOS}
    rivals = [name for name in evidence.names if is_rival(name) and name not in (*BESTS, *NOISY)]
    styles = {name: {"color": f"C{at}", "linewidth": 1.1} for at, name in enumerate(rivals)}
    styles |= {name: {"color": f"C{at}", "linewidth": 1.1, "ls": "--"} for at, name in enumerate(NOISY)}
    styles[subject] = {"color": "black", "linewidth": 2.4}
    height = math.ceil((len(panels) + 1) / _COLUMNS)
    figure = Figure(figsize=(3.4 * _COLUMNS, 2.9 * height), layout="constrained")
    grid, lines = figure.subplots(height, _COLUMNS).ravel(), {}
    for axes, (title, scenarios) in zip(grid, panels.items(), strict=False):
        axes.set(title=title, xscale="log", yscale="log", xlabel="trials", ylabel="% of hypervolume missed")
        for name, style in styles.items():
            points = {n: each for n in BUDGETS if (each := evidence.overall(name, scenarios, n)) is not None}
            if points:
                means, bands = [each[0] for each in points.values()], list(map(interval, points.values()))
                (lines[name],) = axes.plot(list(points), means, marker=".", **style)
                axes.fill_between(list(points), *np.transpose(bands), color=style["color"], alpha=0.1, lw=0)
        axes.set_xticks(BUDGETS, map(str, BUDGETS))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
        axes.yaxis.set_major_formatter("{x:g}")
    for axes in grid[len(panels) :]:
        axes.set_axis_off()
    grid[-1].legend(lines.values(), lines, loc="center", frameon=False)
    figure.savefig(path, dpi=90)
