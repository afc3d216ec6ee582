"""`moaac export`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from moaac.cli import options
from moaac.errors import InputError

Bounds = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="A bound on an objective. Can be repeated.")
]


def export(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The output folder of a search or a campaign.")],
    pick: Annotated[
        str | None,
        Option(
            metavar="RULE",
            help="tradeoff, chosen, or the objective to be best in. "
            "[default: tradeoff; for a portfolio, its objective]",
        ),
    ] = None,
    at_least: Bounds = None,
    at_most: Bounds = None,
    format: Annotated[
        str | None,
        Option(
            metavar="NAME", help="json, toml, yaml, args, pcs or python. [default: as --out ends, or json]"
        ),
    ] = None,
    target: Annotated[str | None, Option(metavar="NAME", help="Which of a campaign's targets.")] = None,
    configurator: Annotated[
        str | None, Option(metavar="NAME", help="In a campaign, choose only among this one's selection.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write to this file, and print nothing.")] = None,
    portfolio: Annotated[
        int | None,
        Option(metavar="K", help="At most K configurations that together serve the instances best."),
    ] = None,
    objective: Annotated[
        str | None, Option(metavar="NAME", help="What a portfolio serves. [default: the first objective]")
    ] = None,
    cost: Annotated[
        str | None,
        Option(metavar="NAME", help="A portfolio's cost: an objective. [default: the measured seconds]"),
    ] = None,
    max_nodes: Annotated[
        int | None, Option(metavar="N", help="Stop the search for a portfolio after N nodes.")
    ] = None,
    max_seconds: Annotated[
        float | None, Option(metavar="SECONDS", help="Stop the search for a portfolio after this time.")
    ] = None,
) -> None:
    """Print one configuration, or a portfolio of several, to use it."""
    from moaac.analysis import export as exporting

    text = exporting.export(
        folder,
        pick,
        format,
        at_least=_bounds(at_least, "--at-least"),
        at_most=_bounds(at_most, "--at-most"),
        target=target,
        configurator=configurator,
        out=out,
        portfolio=portfolio,
        objective=objective,
        cost=cost,
        max_nodes=max_nodes,
        max_seconds=max_seconds,
    )
    if out is None:
        print(text, end="")


def _bounds(texts: list[str] | None, option: str) -> dict[str, float]:
    bounds = {}
    for name, text in options.assignments(texts or (), option).items():
        try:
            bounds[name] = float(text)
        except ValueError:
            bounds[name] = math.nan
        if not math.isfinite(bounds[name]):
            raise InputError(f"{option} needs a number for {name!r}, not {text!r}.")
    return bounds
