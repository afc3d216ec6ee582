"""How soon the searches came upon good configurations."""

import numpy as np
import pandas as pd

from moaac.analysis.evidence import SEARCH, Evidence

FEWEST_TRIALS = 3  # or as many as any configuration of the search has
_STEPS = 100


def progress(evidence: Evidence, estimates: pd.DataFrame) -> pd.DataFrame:
    searched = evidence.trials[evidence.trials["phase"] == "search"]
    spent = searched.groupby(SEARCH, observed=True).size()
    lengths = spent.groupby(["target", "configurator"], observed=True).max().to_dict()
    most = estimates.groupby(SEARCH, observed=True)["trials"].transform("max")
    known = estimates[estimates["trials"] >= np.minimum(most, FEWEST_TRIALS)]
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
