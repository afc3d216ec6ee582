"""How much some fronts differ: attainment surfaces, and the Vorob'ev expectation and deviation.

The definitions are those of Binois, Ginsbourger and Roustant; moocore does the geometry.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Real

import moocore
import numpy as np
import pandas as pd

from moaac.arrays import Floats
from moaac.campaign.reference import checked_reference, point_beyond
from moaac.errors import InputError, match_name
from moaac.pareto import front_of
from moaac.target import Direction, signs_of

LEVELS = (0.05, 0.5, 0.95)
MOST_OBJECTIVES = 3
_MOST_WORK = 30_000_000  # points times fronts squared, with three objectives


@dataclass(frozen=True)
class Attainment:
    """Tables have a column per objective and a row per corner of a staircase, in the user's signs."""

    surfaces: dict[float, pd.DataFrame]  # what at least this share of the fronts reach
    expectation: pd.DataFrame  # the highest such surface with at least the mean hypervolume
    threshold: float  # the share at which that lies
    deviation: float  # the mean volume that either a front or the expectation dominates, but not both
    hypervolume: float  # the fronts' mean
    reference: dict[str, float]
    fronts: int

    @property
    def relative_deviation(self) -> float:
        return self.deviation / self.hypervolume if self.hypervolume else math.nan


def attainment(
    fronts: Sequence[Floats],
    directions: Mapping[str, Direction],
    objectives: Iterable[str] | None = None,
    levels: Iterable[float] | None = None,
    reference: Mapping[str, float] | None = None,
) -> Attainment:
    """Of sets of points, with a column for each of `directions`, as seen in some of the `objectives`."""
    chosen = chosen_objectives(directions, objectives)
    levels = LEVELS if levels is None else list(levels) if isinstance(levels, Iterable) else [levels]
    if not all(isinstance(each, Real) and 0 < float(each) <= 1 for each in levels):
        raise InputError(f"levels must be shares above 0 and up to 1, not {levels!r:.100}.")
    columns, signs = [list(directions).index(name) for name in chosen], signs_of(chosen)
    sets = [each[:, columns] * signs for each in fronts]
    sets = [each[front_of(each)] for each in sets]
    if reference is None:
        corner = beyond(sets)
    else:
        corner = signs * list(checked_reference(reference, directions, chosen).values())

    # moocore takes no single objective, so that gets a second in which every front has height 1.
    padding = int(len(chosen) == 1)
    sets, ref = [np.pad(each, ((0, 0), (0, padding))) for each in sets], np.append(corner, [1.0] * padding)
    points, owners = np.vstack(sets), np.repeat(np.arange(len(sets)), [len(each) for each in sets])
    if len(chosen) == MOST_OBJECTIVES and len(points) * len(sets) ** 2 > _MOST_WORK:
        raise InputError(
            f"{len(sets):,} fronts with {len(points):,} points are too many for three objectives. "
            "Take fewer, or name two `objectives`."
        )

    @cache
    def surface(count: int) -> Floats:
        return moocore.eaf(points, owners, percentiles=[100 * (count - 0.5) / len(sets)])[:, :-1]

    def table(count: int) -> pd.DataFrame:
        corners = np.unique(surface(count)[:, : len(chosen)], axis=0)
        return pd.DataFrame(corners * signs, columns=list(chosen))

    # moocore's own search for the threshold can stop a level early when there are few fronts.
    volume = moocore.Hypervolume(ref=ref)
    mean = float(np.mean([volume(each) for each in sets]))
    counts = range(2, len(sets) + 1)
    count = 1 + bisect_left(counts, True, key=lambda each: volume(surface(each)) < mean * (1 - 1e-12))
    return Attainment(
        {level: table(max(math.ceil(level * len(sets) - 1e-9), 1)) for level in levels},
        table(count),
        count / len(sets),
        max(moocore.vorob_dev(points, owners, ref=ref, ve=surface(count)), 0.0),
        mean,
        dict(zip(chosen, (corner * signs).tolist(), strict=True)),
        len(sets),
    )


def chosen_objectives(
    directions: Mapping[str, Direction], objectives: Iterable[str] | None
) -> dict[str, Direction]:
    written = (
        directions if objectives is None else [objectives] if isinstance(objectives, str) else objectives
    )
    chosen = {
        name: directions[name] for name in (match_name("objective", each, directions) for each in written)
    }
    if not 0 < len(chosen) <= MOST_OBJECTIVES:
        raise InputError(
            f"Attainment takes 1 to {MOST_OBJECTIVES} objectives at a time, not {len(chosen)}. "
            f"Name them, as in objectives={list(directions)[:2]}."
        )
    return chosen


def beyond(fronts: Sequence[Floats]) -> Floats:
    """A reference point for costs: a tenth of the extent past the worst corner of 95% of the fronts."""
    worst = np.quantile([each.max(axis=0) for each in fronts], 0.95, axis=0, method="higher")
    best = np.quantile([each.min(axis=0) for each in fronts], 0.05, axis=0, method="lower")
    return point_beyond(best, worst)
