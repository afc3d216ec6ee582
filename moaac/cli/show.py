"""`moaac show`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from moaac.cli.options import AsJson
from moaac.errors import InputError

if TYPE_CHECKING:
    from moaac.results.result import Incumbent, Result


def show(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The output folder of a search or a campaign.")],
    configs: Annotated[
        bool, Option("--configs", help="Also print each incumbent's parameters in full.")
    ] = False,
    as_json: AsJson = False,
    search: Annotated[str | None, Option(metavar="NAME", help="Which search, if there are several.")] = None,
) -> None:
    """Print a search's incumbents, even while it is running."""
    from rich.console import Console

    from moaac.campaign.loading import load
    from moaac.results.display import summary
    from moaac.results.result import Result

    result = load(folder, search)
    if not isinstance(result, Result):
        if as_json:
            raise InputError("For a campaign, use `moaac export`, or name one of its searches with --search.")
        print(result)
        for target in result.targets if configs else ():
            _print_configs(f"{target}, last fit, config", result.front(target))
        return
    if as_json:
        print(json.dumps(_described(result), indent=2))
        return
    Console().print(summary(result))
    if configs:
        _print_configs("config", result.incumbents)


def _print_configs(heading: str, incumbents: list[Incumbent]) -> None:
    for incumbent in incumbents:
        print(f"\n{heading} {incumbent.config_id}")
        for name, value in incumbent.config.items():
            print(f"  {name} = {value}")


def _described(result: Result) -> Any:
    from moaac.space.parameters import plain

    return plain(
        {
            "target": result.scenario["target"]["name"],
            "configurator": result.scenario["configurator"],
            "objectives": result.objectives,
            "trials": dict(result.statuses),
            "stopped": result.stopped,
            "incumbents": [vars(each) for each in result.incumbents],
            "default": result.default and vars(result.default),
        }
    )
