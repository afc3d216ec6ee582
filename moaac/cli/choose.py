"""`moaac choose`."""

import json
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from moaac.cli import options
from moaac.errors import InputError

if TYPE_CHECKING:
    from moaac.analysis.choosing import Choice


def choose(
    folder: Annotated[
        Path, Argument(metavar="FOLDER", help="A search's or a campaign's folder; with --space, a new one.")
    ],
    questions: Annotated[
        int | None, Option(metavar="N", help="How many in all. [default: 10, or 30 in a space]")
    ] = None,
    target: Annotated[str | None, Option(metavar="NAME", help="Which of a campaign's targets.")] = None,
    space: Annotated[
        Path | None, Option(metavar="FILE", help="Search this space, with you as its only judge.")
    ] = None,
    seed: options.Seed = None,
    undo: Annotated[bool, Option("--undo", help="First take back the latest answer.")] = False,
    restart: Annotated[bool, Option("--restart", help="First drop all the answers.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Answer which of two you prefer, and get a recommendation.

    Every answer is saved at once. Run it again to go on.
    """
    from moaac.analysis import choosing
    from moaac.campaign.loading import load
    from moaac.cli.terminal import Terminal
    from moaac.preference.answers import stored_space

    terminal = Terminal(sys.stderr if as_json else sys.stdout)
    given: dict[str, Any] = {"undo": int(undo), "restart": restart, "notify": terminal.notify}
    if questions is not None:
        given["questions"] = questions
    if searched := space or stored_space(folder.expanduser()):
        if target:
            raise InputError("--target chooses within a campaign, and this is a search of a space.")
        choice = choosing.choose_in_space(searched, terminal.ask_configs, seed=seed or 0, out=folder, **given)
    elif seed is not None:
        raise InputError("--seed goes with --space. The questions about incumbents are always the same.")
    else:
        found = load(folder)
        ask = partial(terminal.ask_incumbents, found.objectives)
        choice = choosing.choose(found, ask, target=target, **given)
    print(_as_json(choice) if as_json else _as_text(choice, folder, target))
    if terminal.interrupted:
        raise Exit(130)


def _as_json(choice: Choice) -> str:
    from moaac.space.parameters import plain

    described = vars(choice.incumbent) if choice.incumbent else {"config": choice.config}
    return json.dumps(plain(described | {"answers": choice.answers}), indent=2)


def _as_text(choice: Choice, folder: Path, target: str | None) -> str:
    from moaac.cli.terminal import table

    basis = {0: "With no answers", 1: "After 1 answer"}.get(choice.answers, f"After {choice.answers} answers")
    parameters = table(list(choice.config.items()))
    if choice.incumbent is None:
        return f"\n{basis}, the recommendation is:\n{parameters}"
    means = table([(name, f"{value:.6g}") for name, value in choice.incumbent.performance.items()])
    command = ["moaac", "export", str(folder), "--pick", str(choice.rule)]
    return (
        f"\n{basis}, the recommendation is config {choice.incumbent.config_id}:\n{means}\n"
        f"Its parameters:\n{parameters}\n"
        f"To use it: {shlex.join(command + (['--target', target] if target else []))}"
    )
