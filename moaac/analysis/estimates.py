"""Configurations that ran on different instances, put on one scale.

Per target and objective, a trial's value is taken as `instance offset + instance spread * effect`, with
one effect per configuration. The estimates describe a search; nothing is selected by them.
"""

import numpy as np
import pandas as pd

from moaac.analysis.evidence import SEARCH, Evidence
from moaac.arrays import Floats, Ints

_SWEEPS = 30


def estimates(evidence: Evidence) -> pd.DataFrame:
    """One row per search and configuration: its `first` trial, its `trials` and its estimated means.

    A failure counts as the worst value seen on its instance.
    """
    trials = evidence.trials[evidence.trials["phase"].isin(["search", "imported"])]
    trials = trials[[*SEARCH, "config_id", "instance", "phase", *evidence.columns]]
    spent = trials.assign(spent=trials["phase"] == "search").groupby(SEARCH, observed=True)["spent"]
    parts = []
    for _, own in trials.assign(number=spent.cumsum()).groupby("target", observed=True):
        costs = own[evidence.columns] * evidence.signs
        costs = costs.fillna(costs.groupby(own["instance"], observed=True).transform("max")).dropna()
        if costs.empty:
            continue
        own = own.loc[costs.index]
        groups = own.groupby([*SEARCH, "config_id"], observed=True)
        table = groups["number"].agg(first="min", trials="size").reset_index()
        configs, instances = np.array([groups.ngroup(), pd.factorize(own["instance"])[0]])
        for at, sign in enumerate(evidence.signs):
            table[at] = sign * _means(costs[at].to_numpy(), configs, instances)
        parts.append(table)
    columns = [*SEARCH, "config_id", "first", "trials", *evidence.columns]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


def _means(costs: Floats, configs: Ints, instances: Ints) -> Floats:
    """Each configuration's mean over all the instances, by alternating least squares."""
    per_config, per_instance = np.bincount(configs), np.bincount(instances)
    offset = np.bincount(instances, costs) / per_instance
    spread = np.sqrt(np.bincount(instances, (costs - offset[instances]) ** 2) / per_instance)
    scaled = (costs - offset[instances]) / np.where(spread > 0, spread, 1.0)[instances]

    # The more a configuration's trials disagree, the further a few of them are drawn to the middle.
    effect = np.bincount(configs, scaled) / per_config
    noise = ((scaled - effect[configs]) ** 2).sum() / max(len(costs) - len(per_config), 1)
    caution = noise / max(1.0 - noise, 0.2)
    shift = np.zeros(len(offset))
    for _ in range(_SWEEPS):
        effect = np.bincount(configs, scaled - shift[instances]) / (per_config + caution)
        shift = np.bincount(instances, scaled - effect[configs]) / per_instance
    return (offset + spread * shift).mean() + spread.mean() * effect
