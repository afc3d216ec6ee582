"""`moaac run`."""

import inspect
import re
import shlex
import sys
import time
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from moaac.cli import options

if TYPE_CHECKING:
    from moaac.scenario import Scenario


def run(
    scenario: options.Scenario,
    instances: options.Instances = None,
    trials: Annotated[
        int | None, Option(metavar="N", help="The total budget, earlier runs included. [default: 500]")
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FOLDER", help="Keeps every trial. Running again resumes. [default: a new one in runs/]"
        ),
    ] = None,
    objectives: options.Objectives = None,
    space: options.Space = None,
    features: options.Features = None,
    fix: options.Fix = None,
    free: options.Free = None,
    start: Annotated[
        list[str] | None, Option(metavar="PATH", help="Configurations to try first, or earlier trials.")
    ] = None,
    evaluations: options.Evaluations = None,
    option: options.TargetOptions = None,
    configurator: Annotated[
        str | None, Option(metavar="NAME", help="The search method. [default: mosmac]")
    ] = None,
    seed: options.Seed = None,
    deterministic: Annotated[bool | None, Option(help="The target ignores its seed.")] = None,
    max_incumbents: Annotated[
        int | None, Option(metavar="N", help="The most configurations to return. [default: 10]")
    ] = None,
    timeout: options.Timeout = None,
    memory_limit: options.MemoryLimit = None,
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help="The time for this run.")] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    repeatable: Annotated[bool | None, Option(help="Give identical results with several workers.")] = None,
    progress: options.Progress = None,
) -> None:
    """Search for the configurations that trade the objectives off best.

    Options override the scenario file.
    """
    arguments = options.configure_arguments(scenario, dict(locals()))

    from rich.console import Console

    from moaac.api import configure
    from moaac.execution.interrupts import Interrupted
    from moaac.results.display import summary

    if "out" not in arguments:
        arguments["out"] = _new_folder(checked_scenario(arguments).target.name)
        folder = shlex.quote(str(arguments["out"]))
        print(f"Saving the trials in {folder}. To resume or extend, add --out {folder}", file=sys.stderr)
    try:
        result = configure(**arguments)
    except Interrupted as interrupt:
        _remember(scenario, arguments["out"])
        raise typer.Exit(128 + interrupt.signal) from None
    _remember(scenario, arguments["out"])
    Console().print(summary(result))
    if not result.incumbents:
        raise typer.Exit(1)


def checked_scenario(arguments: dict[str, Any]) -> Scenario:
    from moaac.execution.executors import check_workers
    from moaac.scenario import build_scenario

    check_workers(arguments.get("workers", 1), arguments.get("scheduler"))
    known = inspect.signature(build_scenario).parameters
    return build_scenario(**{key: value for key, value in arguments.items() if key in known})


def _remember(scenario: str, out: Path) -> None:
    """Note where the target came from, for `moaac validate`."""
    from moaac.origin import remember
    from moaac.store import Store

    with Store(out, write=True) as store:
        if options.is_scenario_file(scenario):
            remember(store, "scenario", Path(scenario).expanduser())
        else:
            remember(store, "function", Path(), scenario)


def _new_folder(target: str) -> Path:
    stem = "-".join([*re.findall(r"\w+", target), time.strftime("%Y%m%d-%H%M%S")])
    for number in count(1):
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir(parents=True)  # claims it, should two runs start in the same second
        except FileExistsError:
            continue
        break
    return folder
