"""Choosing one configuration from a front."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from moaac.arrays import Floats
from moaac.errors import InputError, match_name
from moaac.preference.answers import Subject

TRADEOFF = "tradeoff"


def chosen_rule(objectives: Iterable[str]) -> str:
    """The name of the rule that follows a person's answers. It gives way to an objective's name."""
    rule, taken = "chosen", {name.casefold() for name in objectives}
    while rule in taken:
        rule = f"my-{rule}"
    return rule


def match_rule(rule: str, objectives: Sequence[str]) -> str:
    return match_name("rule", rule, [*objectives, TRADEOFF, chosen_rule(objectives)])


def rule_provenance(rule: str, subject: Subject) -> dict[str, list[dict[str, object]]]:
    """The `answers` behind a pick, if its rule follows them."""
    objectives = list(subject.description["objectives"])
    if match_rule(rule, objectives) != chosen_rule(objectives):
        return {}
    return {"answers": [answer._asdict() for answer in subject.answers()]}


def pick_position(
    values: Floats,
    signs: Floats,
    objectives: Sequence[str],
    rule: str,
    at_least: Mapping[str, float],
    at_most: Mapping[str, float],
    subject: Subject | None = None,
) -> int:
    """The row of `values` that the rule chooses among those within the bounds.

    The rule is an objective's name, or "tradeoff": the row closest to the ideal point, with each
    objective scaled to its range over the whole front. Or it is `chosen_rule`: the row that the answers
    about `subject` favour.
    """
    rule = match_rule(rule, objectives)
    within = np.ones(len(values), dtype=bool)
    missed = []
    for bounds, sign, words in ((at_least, -1.0, "at least"), (at_most, 1.0, "at most")):
        for written, bound in bounds.items():
            name = match_name("objective", written, objectives)
            column = values[:, objectives.index(name)]
            within &= sign * column <= sign * bound
            missed.append(
                f"{name} {words} {bound:g} (the front has {column.min():.6g} to {column.max():.6g})"
            )
    if not within.any():
        raise InputError(f"No incumbent has {' and '.join(missed)}.")
    costs = values * signs
    span = np.ptp(costs, axis=0)
    distances = np.linalg.norm((costs - costs.min(axis=0)) / np.where(span > 0, span, 1.0), axis=1)
    scores = costs[:, objectives.index(rule)] if rule in objectives else distances
    if rule == chosen_rule(objectives) and len(values) > 1:
        scores = -_liking(values, signs, subject)
    return int(min(np.flatnonzero(within), key=lambda at: (scores[at], distances[at])))


def _liking(values: Floats, signs: Floats, subject: Subject | None) -> Floats:
    if subject is None:
        raise InputError("The answers to `moaac choose` pick among incumbents only. Use another rule.")
    answers = subject.answers()
    if not answers:
        raise InputError("Nothing is chosen yet. Answer a few questions with `moaac choose` first.")
    from moaac.preference.fronts import FrontModel  # only this rule needs Numba

    return FrontModel(values, signs, answers).scores(answers)
