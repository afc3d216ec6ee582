"""The fronts to ship, their best compromises and their joint front. All of it rests on training values."""

import moocore
import numpy as np
import pandas as pd

from moaac.analysis.evidence import Evidence, means_of
from moaac.campaign.frames import objective_columns
from moaac.campaign.results import DEFAULT, Campaign
from moaac.results.result import Incumbent


def fronts(evidence: Evidence) -> pd.DataFrame:
    rows, members = [], []
    for target in evidence.targets:
        front = evidence.front(target)
        picked = {rule: evidence.pick(front, rule) for rule in evidence.rules} if front else {}
        for each in front:
            rules = [rule for rule in picked if picked[rule] is each]
            is_default = each.config == evidence.space(target).default
            rows.append((target, each.config_id, is_default, rules, *each.performance.values(), each.config))
        members += front
    columns = objective_columns(evidence.objectives).values()
    table = pd.DataFrame(rows, columns=["target", "config_id", "is_default", "picked_by", *columns, "config"])
    joint = moocore.is_nondominated(_costs(evidence, members), keep_weakly=True) if members else []
    table.insert(4, "on_joint_front", np.array(joint, bool))
    return table


def recommendation(evidence: Evidence) -> tuple[str, Incumbent] | None:
    """Of the targets' best compromises, the closest to the joint front's ideal point, in its ranges."""
    found = {target: front for target in evidence.targets if (front := evidence.front(target))}
    if not found:
        return None
    picks = {target: evidence.pick(front, evidence.rules[0]) for target, front in found.items()}
    picks = {target: each for target, each in picks.items() if not each.failures} or picks
    costs = _costs(evidence, [each for target in picks for each in found[target]])
    joint = costs[moocore.is_nondominated(costs)]
    span = np.ptp(joint, axis=0)
    scaled = (_costs(evidence, list(picks.values())) - joint.min(axis=0)) / np.where(span > 0, span, 1.0)
    return list(picks.items())[np.argmin(np.linalg.norm(scaled, axis=1))]


def counts(campaign: Campaign) -> pd.DataFrame:
    candidates = campaign.candidates[campaign.candidates["configurator"] != DEFAULT]
    returned = candidates["searches"].map(len).astype(int)
    found = returned > 0  # the default is a candidate even if no search returned it
    table = candidates[["target", "configurator", "fold"]].assign(
        configurations=returned, unique=found, non_dominated=found & candidates["selected"].astype(bool)
    )
    return table.groupby(["target", "configurator", "fold"], sort=False, as_index=False).sum()


def _costs(evidence: Evidence, incumbents: list[Incumbent]) -> np.ndarray:
    """With a constant column, since moocore takes no single objective."""
    return np.pad(means_of(incumbents) * evidence.signs, ((0, 0), (0, int(len(evidence.signs) == 1))))
