"""The top of the report: which configuration to use, what it gains, and how sure that is."""

import math
import shlex
from dataclasses import dataclass, field

import pandas as pd

from moaac.analysis.evidence import CampaignEvidence, Evidence, Pick, SearchEvidence
from moaac.analysis.statistics import LEVEL
from moaac.analysis.tables import Analysis
from moaac.report.wording import changes, counted, directed, setting, text
from moaac.results.result import Incumbent
from moaac.space import Config

_VERDICTS = {
    "better": "clearly better",
    "worse": "clearly worse",
    "unclear": "no clear difference",
    "untested": "not validated",
}


@dataclass(frozen=True)
class Card:
    """One objective. `tone` is "better", "worse" or neither."""

    objective: str
    headline: str
    lines: list[str]
    verdict: str = ""
    tone: str = ""


@dataclass(frozen=True)
class Answer:
    headline: str
    notes: list[str]
    basis: str = ""
    cards: list[Card] = field(default_factory=list)
    changed: list[tuple[str, str, str]] = field(default_factory=list)  # parameter, value, default
    kept: Config = field(default_factory=dict)
    command: str = ""


def answer(analysis: Analysis) -> Answer:
    evidence, folder = analysis.evidence, analysis.evidence.folder
    notes = _notes(evidence)
    if analysis.recommendation is None:
        unfinished = isinstance(evidence, CampaignEvidence) and not evidence.campaign.finished
        cause = "no last fit has ended" if unfinished else "no trial has succeeded"
        return Answer(f"There is no configuration to use yet: {cause}", notes)
    target, chosen = analysis.recommendation
    default, changed = evidence.space(target).default, changes(chosen.config, evidence.space(target))
    gains = rows_of(analysis.gains, Pick(target, evidence.pooled, evidence.rules[0]))
    if gains.empty:
        notes.append("The default has no results on the same instances and seeds, so no gain can be given.")
    elif (failed := gains[["failures", "default_failures"]].iloc[0]).any():
        notes.append(
            f"Of the trials compared here, {failed.iloc[0]} tuned and {failed.iloc[1]} default ones failed. "
            "Each counts as the worst value seen."
        )
    if chosen.config != default and 0 < gains["verdict"].isin(["worse", "unclear"]).sum() == len(gains):
        # The signed-rank test's least p, after the correction.
        if 2.0 ** (1 - gains["units"].min()) * len(gains) >= LEVEL:
            notes.append("There are too few held-out results for any gain to be clear. Validate on more.")
        else:
            notes.append(
                "The held-out results show no clear gain in any objective. The default may serve as well."
            )
    command = ["moaac", "export", str(folder), *(["--target", target] if len(evidence.targets) > 1 else [])]
    return Answer(
        f"Keep the default configuration of {target}"
        if chosen.config == default
        else f"Use {target} with configuration {chosen.config_id}",
        notes,
        f"{_choice(evidence, target)} {_basis(evidence, gains)}",
        _cards(evidence, chosen, gains),
        [
            (name, setting(value), setting(default[name]) if name in default else "inactive")
            for name, value in changed.items()
        ],
        {name: value for name, value in chosen.config.items() if name not in changed},
        shlex.join(command) if folder else "",
    )


def rows_of(table: pd.DataFrame, pick: Pick) -> pd.DataFrame:
    return table[(table[list(Pick._fields)] == list(pick)).all(axis=1)]


def _cards(evidence: Evidence, chosen: Incumbent, gains: pd.DataFrame) -> list[Card]:
    titles = [directed(*each) for each in evidence.objectives.items()]
    if gains.empty:
        return [
            Card(title, text(value), [])
            for title, value in zip(titles, chosen.performance.values(), strict=True)
        ]
    cards = []
    for title, sign, row in zip(titles, evidence.signs, gains.to_dict("records"), strict=True):
        # A share of the default's value means nothing at or below zero.
        scale, unit = (100 / row["default"], "%") if row["default"] > 0 else (1.0, "")
        change, *ends = (-sign * scale * row[each] for each in ("gain", "low", "high"))
        lines = [f"{text(row['tuned'])} against the default's {text(row['default'])}"]
        if not math.isnan(row["low"]):
            low, high = (_signed(each) + unit for each in sorted(ends))
            lines.append(f"95% interval {low} to {high}, p = {row['p_holm']:.2g}")
        cards.append(Card(title, _signed(change) + unit, lines, _VERDICTS[row["verdict"]], row["verdict"]))
    return cards


def _signed(value: float) -> str:
    digits = f"{value:+,.0f}" if 100 <= abs(value) < 1e9 else f"{value:+.3g}"
    return digits.replace("-", "−") if value else "0"


def _choice(evidence: Evidence, target: str) -> str:
    size = len(evidence.front(target))
    if len(evidence.objectives) == 1:
        words = "It had the best training mean."
    elif size == 1:
        words = "In training, no other candidate was better in any objective."
    else:
        words = f"It is the best compromise among {size} configurations that trade the objectives off."
    if len(evidence.targets) > 1:
        words += f" Of the {len(evidence.targets)} targets, {target} comes closest to the ideal in training."
    return words


def _basis(evidence: Evidence, gains: pd.DataFrame) -> str:
    if gains.empty:
        return "The values are training means."
    units = counted(
        gains["units"].iloc[0], "instance" if evidence.unit == "instance" else "instance-seed pair"
    )
    if evidence.basis == "training":
        can_validate = isinstance(evidence, SearchEvidence) and evidence.folder
        remedy = " Run moaac validate for a held-out check." if can_validate else ""
        return f"The values come from the {units} on which it was chosen, so they may flatter it.{remedy}"
    if isinstance(evidence, SearchEvidence) and evidence.validation:
        seen = len(evidence.validation.seen)
        where = f"The search had used {counted(seen, 'of these instances', 'of these instances')}."
        words = f"The values come from a validation with fresh seeds, over {units}. {where if seen else ''}"
    else:
        words = (
            f"The values are cross-validated over {units}: each fold made the same kind of choice "
            "without its test instances, and was then measured on them."
        )
    if evidence.unit == "pair":
        words += " With so few instances, the intervals hold for these alone."
    return words.strip()


def _notes(evidence: Evidence) -> list[str]:
    notes = []
    if isinstance(evidence, CampaignEvidence) and not evidence.campaign.finished:
        notes.append("The campaign has not ended. Results of folds count only once those are finished.")
    if isinstance(evidence, SearchEvidence):
        if evidence.result.stopped not in ("budget", "exhausted", "time_limit"):
            notes.append("The search has not run to its end.")
        if evidence.outdated:
            notes.append(
                "The incumbents have changed since the validation, so that is left out. Run it again."
            )
    if failed := int((evidence.trials["status"] != "ok").sum()):
        notes.append(f"{failed:,} of {len(evidence.trials):,} trials failed or timed out; see Failures.")
    return notes
