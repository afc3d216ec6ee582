"""The loop of question and answer, and its two public forms."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from moaac.campaign.loading import Source, opened
from moaac.campaign.results import Campaign
from moaac.errors import InputError
from moaac.preference.answers import SPACE, Answer, Subject
from moaac.preference.fronts import FrontModel
from moaac.preference.replies import Reply, as_reply
from moaac.preference.spaces import SpaceModel
from moaac.results.picking import TRADEOFF, chosen_rule
from moaac.results.result import Incumbent
from moaac.scenario import whole_number
from moaac.space import Config
from moaac.space.parameters import plain
from moaac.space.sources import as_space
from moaac.store import FILE_NAME
from moaac.target import signs_of

FRONT_QUESTIONS, SPACE_QUESTIONS = 10, 30
MOST_QUESTIONS = 1_000

Ask = Callable[[Any, Any], Any]
Notify = Callable[[int, int], None]  # before each question: its number, and that of the last


@dataclass(frozen=True)
class Choice:
    """The configuration that so many `answers` favour. For an incumbent, `pick(rule)` gives it again."""

    config: Config
    answers: int
    incumbent: Incumbent | None = None
    rule: str | None = None


def choose(
    source: Source,
    ask: Ask,
    *,
    questions: int = FRONT_QUESTIONS,
    target: str | None = None,
    undo: int = 0,
    restart: bool = False,
    notify: Notify | None = None,
) -> Choice:
    """Recommend an incumbent of a search, or of a campaign's last fit, after asking about a few pairs.

    Args:
        source: a `Result`, a `Campaign` or the folder of one. Each answer is saved there as it is given.
        ask: gets two incumbents, and returns the better one, or None for no preference. It may also
            return "a", "b", "none", "undo" or "quit".
        questions: how many in all about this front, those answered before included.
        target: which of a campaign's targets, if it has several.
        undo: first take back so many of the latest answers.
        restart: first drop all the answers.
        notify: gets the number of each question, and that of the last, before it is asked.
    """
    found = opened(source, target)
    among: dict[str, Any] = {}
    if isinstance(found, Campaign):
        front, subject, among = found.front(target), found.subject(target), {"target": target}
    else:
        front, subject = found.incumbents, found.subject
    unaided = found.pick(TRADEOFF, **among)  # it also says why, if there is nothing to choose from
    values = np.array([list(each.performance.values()) for each in front])
    answers = _converse(
        subject,
        lambda earlier: FrontModel(values, signs_of(found.objectives), earlier),
        lambda at: (front[at], dict(front[at].performance)),
        ask,
        questions,
        undo,
        restart,
        notify,
    )
    if not answers:
        return Choice(unaided.config, 0, unaided, TRADEOFF)
    rule = chosen_rule(found.objectives)
    picked = found.pick(rule, **among)
    return Choice(picked.config, len(answers), picked, rule)


def choose_in_space(
    space: Any,
    ask: Ask,
    *,
    questions: int = SPACE_QUESTIONS,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    undo: int = 0,
    restart: bool = False,
    notify: Notify | None = None,
) -> Choice:
    """Search a space whose only judge is a person, and recommend one of the configurations shown.

    `space` is whatever `configure` takes, and `ask` gets two configurations. With `out`, each answer is
    saved there as it is given, and calling again resumes. The other arguments are those of `choose`.
    """
    space, folder = as_space(space), None if out is None else Path(out).expanduser()
    if folder and (folder / FILE_NAME).exists():
        raise InputError(f"{folder} holds a search or a campaign. To search a space, use another folder.")
    model = SpaceModel(space, whole_number("seed", seed, 0, 2**63 - 1))
    subject = Subject(folder, SPACE, {"space": plain(space.describe())})
    answers = _converse(
        subject, lambda _: model, lambda config: (dict(config), config), ask, questions, undo, restart, notify
    )
    return Choice(model.favourite(answers), len(answers))


def _converse(
    subject: Subject,
    model_after: Callable[[Sequence[Answer]], FrontModel | SpaceModel],
    option: Callable[[Any], tuple[Any, dict[str, Any]]],
    ask: Ask,
    questions: int,
    undo: int,
    restart: bool,
    notify: Notify | None,
) -> list[Answer]:
    """Ask until the questions are spent. `option` gives what to show and what to save of a model's pick."""
    questions = whole_number("questions", questions, 0, MOST_QUESTIONS)
    undo = whole_number("undo", undo, 0, MOST_QUESTIONS)
    if not callable(ask):
        raise InputError(f"ask must be a function of two options, not {ask!r:.100}.")
    with subject.writing(restart) as log:
        answers = log.answers
        log.keep(len(answers) - undo)
        model = model_after(answers)
        while (done := model.count(answers)) < questions and (pair := model.question(answers)):
            # The model's order would put the older option, or the better in the first objective, first.
            sides = np.random.default_rng(len(answers)).permutation(2)
            (first, first_saved), (second, second_saved) = (option(pair[side]) for side in sides)
            if notify:
                notify(done + 1, min(questions, model.pairs))
            reply = as_reply(ask(first, second), first, second)
            if reply is Reply.QUIT:
                break
            if reply is Reply.UNDO:
                log.keep(len(answers) - 1)
            elif reply is Reply.SECOND:
                log.add(Answer(second_saved, first_saved, False))
            else:
                log.add(Answer(first_saved, second_saved, reply is Reply.NEITHER))
    return answers
