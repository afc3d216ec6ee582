"""Which parameters matter: total Sobol indices of a random forest, by Jansen's estimator."""

import math

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from moaac.analysis.evidence import SEARCH, Evidence
from moaac.arrays import Floats
from moaac.space import Space

FEWEST_CONFIGS = 10
_MOST_CONFIGS = 1_500
_TREES = 50
_SAMPLES = 512
_MOST_CODES = 50_000_000  # over all parameters' samples; past 300 parameters, each gets fewer
_CODES_AT_ONCE = 1_000_000  # each call of the forest has a high fixed cost


def importance(evidence: Evidence, estimates: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, own in estimates.groupby("target", observed=True):
        target = str(name)
        codes, tried = _sample(evidence, evidence.space(target), own)
        for at, objective in enumerate(evidence.objectives):
            if len(tried) < FEWEST_CONFIGS or tried[at].nunique() == 1:
                continue
            leaf = int(np.clip(len(tried) // 50, 2, 5))  # most estimates rest on one noisy trial
            forest = ExtraTreesRegressor(
                _TREES, min_samples_leaf=leaf, bootstrap=True, oob_score=True, random_state=0
            )
            # Ranks, or a few dreadful configurations would be all that the forest explains.
            forest.fit(_inputs(codes), tried[at].rank(pct=True))
            indices = sorted(
                _total_indices(forest, evidence.space(target)).items(), key=lambda each: -each[1]
            )
            rows += [(target, objective, *each, forest.oob_score_, len(tried)) for each in indices]
    return pd.DataFrame(
        rows, columns=["target", "objective", "parameter", "importance", "fit", "configurations"]
    )


def _sample(evidence: Evidence, space: Space, estimates: pd.DataFrame) -> tuple[Floats, pd.DataFrame]:
    """Distinct configurations, with their estimates, from as few searches as it takes."""
    searches = estimates.groupby(["search", "fold", "configurator"], observed=True).ngroup()
    needed = searches.nsmallest(_MOST_CONFIGS).max()
    first = estimates[searches <= needed]
    tried = first.sample(min(len(first), _MOST_CONFIGS), random_state=0).sort_index()
    codes = []
    for search, own in tried.groupby(SEARCH, observed=True):
        result = evidence.search(*search)  # type: ignore[arg-type]
        codes += [space.encode(result.config(each)) for each in own["config_id"]]
    # A configuration that several searches tried would flatter the out-of-bag fit.
    distinct = np.unique(_inputs(np.array(codes)), axis=0, return_index=True)[1]
    return np.array(codes)[distinct], tried.iloc[distinct]


def _total_indices(forest: ExtraTreesRegressor, space: Space) -> dict[str, float]:
    """Each parameter is drawn anew, and its children follow, so that the forest sees only valid rows."""
    rng = np.random.default_rng(0)
    count = int(np.clip(_MOST_CODES // len(space) ** 2, 16, _SAMPLES))
    codes = space.sample(count, rng)
    positions = np.where(np.isnan(codes), rng.random(codes.shape), space.positions(codes))
    before = forest.predict(_inputs(codes))
    free = [column for column, name in enumerate(space.names) if name not in space.fixed]
    indices: dict[str, float] = {}
    for columns in np.array_split(free, math.ceil(len(free) * codes.size / _CODES_AT_ONCE)):
        moved = np.repeat(positions[None], len(columns), axis=0)
        moved[np.arange(len(columns)), :, columns] = rng.random((len(columns), count))
        rows, allowed = space.rows(moved.reshape(-1, len(space)))
        allowed, after = allowed.reshape(-1, count), forest.predict(_inputs(rows)).reshape(-1, count)
        squares = np.where(allowed, after - before, 0.0) ** 2
        shares = squares.sum(axis=1) / np.maximum(allowed.sum(axis=1), 1) / (2 * before.var() or 1.0)
        indices |= {space.names[at]: min(1.0, share) for at, share in zip(columns, shares, strict=True)}
    return indices


def _inputs(codes: Floats) -> Floats:
    return np.nan_to_num(codes, nan=-1.0)
