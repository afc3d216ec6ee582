"""A figure as a PDF or PNG file, drawn by Matplotlib with no window or browser."""

import math
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes

from moaac.report.content import STRIPE, Figure, Panel, Series

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # names may hold dollar signs
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "font.size": 8,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
_SYMBOLS = {"circle": "o", "square": "s", "star": "*", "ring": "o"}
_INCHES = 9.0
_PIXELS_PER_INCH = 105


def save_figure(figure: Figure, files: list[Path]) -> None:
    rows = [figure.panels[at : at + figure.width] for at in range(0, len(figure.panels), figure.width)]
    heights = [figure.height(row) / _PIXELS_PER_INCH for row in rows]
    with matplotlib.rc_context(_STYLE):
        size = (_INCHES if figure.width > 1 else 0.7 * _INCHES, sum(heights) + 0.4)
        canvas = matplotlib.figure.Figure(size, layout="constrained")
        grid = canvas.add_gridspec(len(rows), figure.width, height_ratios=heights)
        handles: dict[str, Any] = {}
        for at, panel in enumerate(figure.panels):
            axes = canvas.add_subplot(grid[at])
            for series in panel.series:
                handles.setdefault(series.label, _draw(axes, series))
            _frame(axes, panel, figure.ranges(panel))
        if labels := [each.label for each in figure.legend]:
            columns = math.ceil(len(labels) / math.ceil(len(labels) / 6))
            entries = [handles[each] for each in labels]
            canvas.legend(entries, labels, loc="outside upper center", ncols=columns, frameon=False)
        for file in files:
            canvas.savefig(file, dpi=200)


def _draw(axes: Axes, series: Series) -> Any:
    x, y, colour = np.asarray(series.x, dtype=float), np.asarray(series.y, dtype=float), series.colour
    if series.interval:
        axes.hlines(y, *series.interval, color=colour, linewidth=1.2)
    if series.mark == "bars":
        return axes.barh(y, x, height=0.7, color=colour)
    if series.mark == "band":
        return axes.fill(x, y, color=colour, alpha=0.15, linewidth=0)[0]
    if series.mark == "points":
        face = "none" if series.symbol in ("square", "ring") else colour
        return axes.plot(x, y, _SYMBOLS[series.symbol], color=colour, mfc=face, ms=0.55 * series.size)[0]
    style = "steps-post" if series.mark == "steps" else "default"
    return axes.plot(x, y, color=colour, linewidth=0.15 * series.size, drawstyle=style)[0]


def _frame(axes: Axes, panel: Panel, ranges: list[list[float]]) -> None:
    axes.set(title=panel.title, xlabel=panel.x.title, ylabel=panel.y.title)
    axes.grid(axis="x" if panel.y.names else "both", color="#e8ebef")
    for axis, names in ((axes.xaxis, panel.x.names), (axes.yaxis, panel.y.names)):
        if names:
            axis.set_ticks(range(len(names)), names)
    for row in range(1, len(panel.y.names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=STRIPE, linewidth=0, zorder=0)
    if panel.y.names:
        axes.set_ylim(len(panel.y.names) - 0.5, -0.5)
    if ranges:
        axes.set(xlim=ranges[0], ylim=ranges[1])
