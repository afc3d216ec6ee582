"""Intervals and paired tests. The same values always give the same answers."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from moaac.arrays import Floats

LEVEL = 0.05
FEWEST_UNITS = 5  # no resample of fewer values reaches far enough for a 95% interval
_RESAMPLES = 5_000
_MOST_RESAMPLED = 1_000
_MOST_EXACT = 100


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


class Difference(NamedTuple):
    """By how much one side is better: a positive `gain` is good, whatever the objective's direction."""

    gain: float
    low: float
    high: float
    p: float
    units: int


def estimate(values: ArrayLike) -> Estimate:
    """The mean with a 95% bootstrap interval, which is NaN for fewer than five values.

    Plain percentiles are too narrow for a few values, so these are Hesterberg's expanded ones. Beyond
    1,000 values, Student's interval stands in.
    """
    sample = np.asarray(values, dtype=float)
    count, mean = len(sample), float(sample.mean()) if len(sample) else math.nan
    if count < FEWEST_UNITS:
        return Estimate(mean, math.nan, math.nan)
    reach = stats.t.isf(LEVEL / 2, count - 1)
    if count > _MOST_RESAMPLED:
        half = float(reach * sample.std(ddof=1) / math.sqrt(count))
        return Estimate(mean, mean - half, mean + half)
    tail = stats.norm.sf(reach * math.sqrt(count / (count - 1)))
    low, high = mean + np.quantile(_resampling(count) @ (np.sort(sample) - mean), [tail, 1 - tail])
    return Estimate(mean, float(low), float(high))


def signed_rank_p(differences: ArrayLike) -> float:
    """Wilcoxon's two-sided test, with zeros dropped. It is exact up to 100 differences, even tied ones."""
    signed = np.asarray(differences, dtype=float)
    signed = signed[signed != 0]
    if len(signed) > _MOST_EXACT:
        return float(stats.wilcoxon(signed).pvalue)
    # SciPy enumerates the signs when there are ties, which takes seconds.
    doubled_ranks = (2 * stats.rankdata(np.abs(signed))).astype(int)
    chances = np.zeros(doubled_ranks.sum() + 1)
    chances[0] = 1.0
    for rank in doubled_ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    smaller = min(doubled_ranks[signed > 0].sum(), doubled_ranks[signed < 0].sum())
    return min(1.0, 2 * float(chances[: smaller + 1].sum()))


def holm(p_values: ArrayLike) -> Floats:
    """Holm's correction, which bounds the chance of any false finding among these tests."""
    p = np.asarray(p_values, dtype=float)
    order, corrected = np.argsort(p), np.empty(len(p))
    corrected[order] = np.minimum(1.0, np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)))
    return corrected


def difference(first: pd.Series, second: pd.Series, sign: float) -> Difference:
    """The gain of `first` over `second` on the units that both have. `sign` is 1 if less is better."""
    gains = (sign * (second - first)).dropna() + 0.0
    return Difference(*estimate(gains), signed_rank_p(gains), len(gains))


def with_verdicts(differences: pd.DataFrame, families: list[str]) -> pd.DataFrame:
    """Adds `p_holm`, corrected among rows that agree in the `families` columns, and a `verdict`.

    The test weighs ranks and the interval weighs sizes, so a verdict needs both.
    """
    corrected = differences.groupby(families or np.zeros(len(differences)))["p"].transform(holm).astype(float)
    clear = [(corrected < LEVEL) & side for side in (differences["low"] > 0, differences["high"] < 0)]
    return differences.assign(p_holm=corrected, verdict=np.select(clear, ["better", "worse"], "unclear"))


@lru_cache(maxsize=4)
def _resampling(count: int) -> Floats:
    """Each row weighs the values as one resample does."""
    return np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES) / count
