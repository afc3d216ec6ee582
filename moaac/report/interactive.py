"""A figure as JSON for Plotly.js."""

import html
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from moaac.report.content import INK, STRIPE, Axis, Figure, Panel, Series

_SYMBOLS = {"circle": "circle", "square": "square-open", "star": "star", "ring": "circle-open"}


def plots_of(figure: Figure) -> list[dict[str, Any]]:
    """One for each panel. The page has its own legend, which finds a trace by its `meta`."""
    entries = [each.label for each in figure.legend]
    return [
        {
            "data": [
                _trace(each, panel) | {"meta": each.label and entries.index(each.label)}
                for each in panel.series
            ],
            "layout": _layout(figure, panel),
        }
        for panel in figure.panels
    ]


def _trace(series: Series, panel: Panel) -> dict[str, Any]:
    trace: dict[str, Any] = {"x": _numbers(series.x), "y": _numbers(series.y), "hoverinfo": "x+y"}
    if series.hover:
        trace |= {"hovertext": [_text(each) for each in series.hover], "hoverinfo": "text"}
    elif any(each.hover for each in panel.series):
        trace["hoverinfo"] = "skip"  # or it would hide the words of a point in the same place
    if series.interval:
        low, high = (_numbers(np.abs(np.subtract(end, series.x))) for end in series.interval)
        trace["error_x"] = {
            "array": high,
            "arrayminus": low,
            "symmetric": False,
            "width": 0,
            "color": series.colour,
        }
    line = {"color": series.colour, "width": series.size / 5}
    marker = {"color": series.colour, "symbol": _SYMBOLS[series.symbol], "size": series.size}
    if series.symbol in ("square", "ring"):
        marker["line"] = {"width": 2 if series.symbol == "square" else 1}
    marks: dict[str, dict[str, Any]] = {
        "points": {"mode": "markers", "marker": marker},
        "line": {"mode": "lines", "line": line},
        "steps": {"mode": "lines", "line": line | {"shape": "hv"}},
        "band": {
            "mode": "none",
            "fill": "toself",
            "fillcolor": series.colour,
            "opacity": 0.15,
            "hoverinfo": "skip",
        },
        "bars": {"type": "bar", "orientation": "h", "width": 0.7, "marker": {"color": series.colour}},
    }
    return trace | marks[series.mark]


def _layout(figure: Figure, panel: Panel) -> dict[str, Any]:
    x, y = _axis(panel.x), _axis(panel.y)
    if panel.x.names:
        x["range"] = [-0.25, len(panel.x.names) - 0.75]
    if panel.y.names:
        y |= {"range": [len(panel.y.names) - 0.5, -0.5], "showgrid": False}
    if ranges := figure.ranges(panel):
        x["range"], y["range"] = ranges
    stripe = {"xref": "paper", "x0": 0, "x1": 1, "fillcolor": STRIPE, "line": {"width": 0}, "layer": "below"}
    return {
        "xaxis": x,
        "yaxis": y,
        "margin": {"l": 10, "r": 14, "t": 26, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "hoverlabel": {"align": "left"},
        "shapes": [stripe | {"y0": row - 0.5, "y1": row + 0.5} for row in range(1, len(panel.y.names), 2)],
        "showlegend": False,
        "barmode": "overlay",
    }


def _axis(axis: Axis) -> dict[str, Any]:
    layout: dict[str, Any] = {
        "title": {"text": _text(axis.title), "standoff": 8, "font": {"size": 12}},
        "automargin": True,
        "zeroline": False,
        "gridcolor": "#e8ebef",
        "exponentformat": "e",
    }
    if axis.names:
        layout |= {"tickvals": list(range(len(axis.names))), "ticktext": [_text(each) for each in axis.names]}
    return layout | {"ticklabelstandoff": 4}


def _text(plain: str) -> str:
    """Plotly reads some tags, links among them, and these three entities."""
    return html.escape(plain, quote=False).replace("\n", "<br>")


def _numbers(values: ArrayLike) -> list[float | None]:
    return [float(f"{each:.9g}") if np.isfinite(each) else None for each in np.asarray(values, dtype=float)]
