"""Targets and configurators against each other on test results: extremes, HV*, ranks and paired tests."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from moaac.analysis.evidence import POOLED, CampaignEvidence, Pick
from moaac.analysis.statistics import Difference, Estimate, difference, estimate, with_verdicts
from moaac.configurator_names import tunes_for

HV_STAR = "HV*"
_CONTEST = ["among", "within", "measure"]

Values = dict[tuple[str, str], pd.Series]  # by target and configurator, a value per unit or fold


def extremes(evidence: CampaignEvidence) -> pd.DataFrame:
    rows = [
        (*entrant, objective, *estimate(values))
        for objective in evidence.objectives
        for entrant, values in _extremes(evidence, objective).items()
    ]
    return pd.DataFrame(rows, columns=["target", "configurator", "objective", *Estimate._fields])


def extreme_tests(evidence: CampaignEvidence) -> pd.DataFrame:
    rows = []
    for objective, sign in zip(evidence.objectives, evidence.signs, strict=True):
        values = _extremes(evidence, objective)
        specialists = [name for name in evidence.configurators if tunes_for(name) == objective]
        for (target, name), own in values.items():
            if name in evidence.configurators and not tunes_for(name):
                rows += [
                    (target, objective, name, rival, *difference(own, values[target, rival], sign))
                    for rival in specialists
                    if (target, rival) in values
                ]
    columns = ["target", "objective", "configurator", "against", *Difference._fields]
    return with_verdicts(pd.DataFrame(rows, columns=columns), [])


def hypervolumes(evidence: CampaignEvidence) -> pd.DataFrame:
    rows = [(*entrant, *estimate(each), len(each)) for entrant, each in _hypervolumes(evidence).items()]
    return pd.DataFrame(rows, columns=["target", "configurator", *Estimate._fields, "folds"])


def ranks(evidence: CampaignEvidence) -> pd.DataFrame:
    rows = [
        (*contest, name, *estimate(places), len(places))
        for contest, table, sign in _contests(evidence)
        for name, places in (sign * table).rank(axis=1).items()
    ]
    return pd.DataFrame(rows, columns=[*_CONTEST, "name", "rank", "low", "high", "units"])


def rank_tests(evidence: CampaignEvidence) -> pd.DataFrame:
    rows = [
        (*contest, first, second, *difference(table[first], table[second], sign))
        for contest, table, sign in _contests(evidence)
        for first, second in combinations((sign * table).rank(axis=1).mean().sort_values().index, 2)
    ]
    columns = [*_CONTEST, "name", "against", *Difference._fields]
    return with_verdicts(pd.DataFrame(rows, columns=columns), _CONTEST)


def _extremes(evidence: CampaignEvidence, objective: str) -> Values:
    at = list(evidence.objectives).index(objective)
    tested: dict[Pick, pd.DataFrame] = evidence.scores if evidence.basis != "training" else {}
    return {
        (pick.target, pick.configurator): scores[at]
        for pick, scores in tested.items()
        if pick.rule == objective and pick.configurator != POOLED
    }


def _hypervolumes(evidence: CampaignEvidence) -> Values:
    groups = evidence.campaign.hypervolumes.groupby(["target", "configurator"], sort=False)
    return {
        (str(target), str(name)): rows.set_index("fold")["hypervolume"] for (target, name), rows in groups
    }


def _contests(evidence: CampaignEvidence) -> Iterator[tuple[tuple[str, str, str], pd.DataFrame, float]]:
    """Tables with a column per entrant, on the units that all have, and 1 if less is better."""
    measures = [
        (objective, _extremes(evidence, objective), sign)
        for objective, sign in zip(evidence.objectives, evidence.signs, strict=True)
    ]
    if len(measures) > 1:
        measures.append((HV_STAR, _hypervolumes(evidence), -1.0))
    for measure, values, sign in measures:
        entrants: dict[tuple[str, str], dict[str, pd.Series]] = defaultdict(dict)
        for (target, configurator), each in values.items():
            entrants["targets", configurator][target] = entrants["configurators", target][configurator] = each
        for contest, columns in entrants.items():
            if len(columns) > 1 and len(table := pd.DataFrame(columns).dropna()):
                yield (*contest, measure), table, sign
