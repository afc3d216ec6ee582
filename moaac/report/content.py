"""What a report is made of. A figure is described once, here, and drawn by Plotly or by Matplotlib.

All text is plain. Whatever writes it to a file escapes it for that file.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# The first seven follow Okabe and Ito, and stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5b3f94", "#8c6d31", "#b2182b")
GREY, PALE, INK = "#7a828c", "#c3c9d1", "#1c2430"
STRIPE = "#f5f7f9"  # behind every other name on a vertical axis

Mark = Literal["points", "line", "steps", "band", "bars"]
Symbol = Literal["circle", "square", "star", "ring"]


@dataclass(frozen=True)
class Series:
    """Series with one `label` share an entry of the legend, and those with none have no entry.

    Bars are horizontal, and a band is the polygon through its points. `steps` go sideways first.
    """

    label: str
    mark: Mark
    x: ArrayLike
    y: ArrayLike
    colour: str
    symbol: Symbol = "circle"
    size: float = 8  # of a point, in pixels; a line is a fifth as thick
    hover: Sequence[str] = ()
    interval: tuple[ArrayLike, ArrayLike] | None = None  # along x


@dataclass(frozen=True)
class Axis:
    """With `names`, it has one of them at each of 0, 1, ..., from the left or from the top."""

    title: str = ""
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Panel:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    same_range: str = ""  # a figure's panels with the same word here have the same ranges


@dataclass(frozen=True)
class Figure:
    name: str  # of its file
    title: str
    caption: str
    panels: Sequence[Panel]
    columns: int = 2

    @property
    def width(self) -> int:
        """In panels."""
        return min(self.columns, len(self.panels))

    @property
    def legend(self) -> list[Series]:
        first: dict[str, Series] = {}
        for series in (series for panel in self.panels for series in panel.series if series.label):
            first.setdefault(series.label, series)
        return sorted(first.values(), key=lambda each: each.symbol != "circle")

    def height(self, panels: Sequence[Panel]) -> int:
        """Of a row of panels, in pixels. A name gets more room if several intervals lie beside it."""
        heights = []
        for panel in panels:
            intervals, names = sum(bool(each.interval) for each in panel.series), len(panel.y.names)
            each_name = max(11 * intervals, 24 if names < 15 else 16)
            heights.append(86 + names * each_name if names else 380 if self.width == 1 else 290)
        return max(heights)

    def ranges(self, panel: Panel) -> list[list[float]]:
        """The ends of x and of y, if the panel shares them with others."""
        alike = [other for other in self.panels if panel.same_range and other.same_range == panel.same_range]
        parts = [np.column_stack([each.x, each.y]) for other in alike for each in other.series]
        if not any(map(len, parts)):
            return []
        points = np.vstack(parts)
        margin = 0.05 * np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1.0)
        return np.column_stack([points.min(axis=0) - margin, points.max(axis=0) + margin]).tolist()


@dataclass(frozen=True)
class Table:
    name: str  # of its file
    title: str
    caption: str
    frame: pd.DataFrame
    folded: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    figures: list[Figure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)


def colours_of(names: Sequence[str]) -> dict[str, str]:
    return {name: COLOURS[at % len(COLOURS)] for at, name in enumerate(names)}
