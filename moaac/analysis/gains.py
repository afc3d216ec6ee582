"""Each pick beside the default: in all, by instance, and from training to test."""

import numpy as np
import pandas as pd

from moaac.analysis.evidence import Evidence, Pick
from moaac.analysis.statistics import Difference, difference, estimate, with_verdicts

_LEADING = [*Pick._fields, "objective"]


def gains(evidence: Evidence) -> pd.DataFrame:
    rows = [
        (
            *pick,
            objective,
            own[at].mean(),
            default[at].mean(),
            own["failures"].sum(),
            default["failures"].sum(),
            *difference(own[at], default[at], evidence.signs[at]),
        )
        for pick, own, default in evidence.tuned_scores()
        for at, objective in enumerate(evidence.objectives)
    ]
    columns = [*_LEADING, "tuned", "default", "failures", "default_failures", *Difference._fields]
    table = with_verdicts(pd.DataFrame(rows, columns=columns), list(Pick._fields))
    if evidence.basis == "training":  # no test is valid on the values that made the choice
        return table.assign(low=np.nan, high=np.nan, p=np.nan, p_holm=np.nan, verdict="untested")
    return table


def per_instance(evidence: Evidence) -> pd.DataFrame:
    rows = []
    for pick, own, default in evidence.tuned_scores():
        tuned, untuned = (
            each.groupby("instance", observed=True)[evidence.columns].mean() for each in (own, default)
        )
        for at, (objective, sign) in enumerate(zip(evidence.objectives, evidence.signs, strict=True)):
            gain = sign * (untuned[at] - tuned[at]) + 0.0
            columns = zip(tuned.index, tuned[at], untuned[at], gain, strict=True)
            rows += [(*pick, objective, *values) for values in columns]
    return pd.DataFrame(rows, columns=[*_LEADING, "instance", "tuned", "default", "gain"])


def gap(evidence: Evidence) -> pd.DataFrame:
    """Gains are compared, and not values, because test instances may simply be harder."""
    rows = []
    for pick, own, default in evidence.tuned_scores() if evidence.basis != "training" else ():
        training, default_training = (np.array(each["training"].tolist()) for each in (own, default))
        promised = evidence.signs * (default_training - training)
        kept = evidence.signs * (default[evidence.columns] - own[evidence.columns]).to_numpy()
        for at, objective in enumerate(evidence.objectives):
            means = [each.mean() for each in (training[:, at], own[at], promised[:, at], kept[:, at])]
            rows.append((*pick, objective, *means, *estimate(promised[:, at] - kept[:, at])))
    columns = ["training", "test", "training_gain", "test_gain", "gap", "low", "high"]
    return pd.DataFrame(rows, columns=[*_LEADING, *columns])
