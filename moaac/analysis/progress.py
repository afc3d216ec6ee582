"""How soon the searches came upon good configurations, and how their fronts grew."""

from collections.abc import Callable
from functools import partial
from typing import Any

import moocore
import numpy as np
import pandas as pd

from moaac.analysis.evidence import SEARCH, Evidence
from moaac.arrays import Floats
from moaac.pareto import front_of, reference_for

FEWEST_TRIALS = 3  # or as many as any configuration of the search has
_STEPS, _FRONT_STEPS = 100, 50
_MOST_EXACT_OBJECTIVES = 4
_DIRECTIONS = 1024  # of the estimate for more objectives


def progress(evidence: Evidence, estimates: pd.DataFrame) -> pd.DataFrame:
    lengths, known = _longest_searches(evidence), _well_measured(estimates)
    rows = []
    for entrant, own in known.groupby(["target", "configurator"], observed=True):
        longest = lengths.get(entrant, 1)
        steps = np.unique(np.linspace(1, longest, _STEPS).round().astype(int))
        search = own.groupby(["fold", "search"]).ngroup().to_numpy()
        step = np.searchsorted(steps, own["first"].clip(upper=longest))
        for at, (objective, sign) in enumerate(zip(evidence.objectives, evidence.signs, strict=True)):
            best = np.full((search.max() + 1, len(steps)), np.inf)
            np.minimum.at(best, (search, step), sign * own[at].to_numpy())
            best = np.minimum.accumulate(best, axis=1)
            # A search that has nothing yet counts as the worst, and hides a step while it holds a quartile.
            quartiles = np.quantile(best, [0.5, 0.25, 0.75], axis=0, method="nearest").T
            rows += [
                (*entrant, objective, trial, sign * each[0], *sorted(sign * each[1:]))
                for trial, each in zip(steps, quartiles, strict=True)
                if np.isfinite(each).all()
            ]
    return pd.DataFrame(rows, columns=["target", "configurator", "objective", "trial", "best", "low", "high"])


def front_progress(evidence: Evidence, estimates: pd.DataFrame) -> pd.DataFrame:
    """The quartiles over searches, from the same estimates as `progress`; empty for one objective.

    The hypervolume is a share of that of all the target's searches together.
    """
    rows = []
    lengths, known = (
        _longest_searches(evidence),
        _well_measured(estimates).sort_values("first", kind="stable"),
    )
    for target, own in known.groupby("target", observed=True) if len(evidence.columns) > 1 else ():
        costs = own[evidence.columns].to_numpy(float) * evidence.signs
        front = costs[front_of(costs)]
        ordinary = estimates.loc[estimates["target"] == target, evidence.columns].to_numpy(float)
        extent = reference_for(front, ordinary * evidence.signs) - front.min(axis=0)
        costs = (costs - front.min(axis=0)) / np.where(extent > 0, extent, 1.0)
        volume = _volume(costs.shape[1])
        whole, first = volume(costs), own["first"].to_numpy()
        searches = own.groupby(["configurator", "fold", "search"], observed=True).indices
        for name in own["configurator"].unique():
            steps = np.unique(
                np.linspace(1, lengths.get((target, name), 1), _FRONT_STEPS).round().astype(int)
            )
            curves = []
            for at in (at for key, at in searches.items() if key[0] == name):  # type: ignore[index]
                points, counts = costs[at], np.searchsorted(first[at], steps, "right").tolist()
                volumes = {count: volume(points[:count]) for count in set(counts) if count}
                curves.append([volumes.get(count, 0.0) / whole for count in counts])
            quartiles = np.quantile(curves, [0.5, 0.25, 0.75], axis=0).T
            rows += [(target, name, trial, *each) for trial, each in zip(steps, quartiles, strict=True)]
    return pd.DataFrame(rows, columns=["target", "configurator", "trial", "hypervolume", "low", "high"])


def _volume(count: int) -> Callable[[Floats], float]:
    if count <= _MOST_EXACT_OBJECTIVES:
        return moocore.Hypervolume(ref=np.ones(count))
    return partial(moocore.hv_approx, ref=np.ones(count), nsamples=_DIRECTIONS)


def _longest_searches(evidence: Evidence) -> dict[Any, int]:
    """The most trials of any search, by target and configurator."""
    searched = evidence.trials.loc[evidence.trials["phase"] == "search", SEARCH]
    spent = searched.groupby(SEARCH, observed=True).size()
    return spent.groupby(["target", "configurator"], observed=True).max().to_dict()


def _well_measured(estimates: pd.DataFrame) -> pd.DataFrame:
    most = estimates.groupby(SEARCH, observed=True)["trials"].transform("max")
    return estimates[estimates["trials"] >= np.minimum(most, FEWEST_TRIALS)]
