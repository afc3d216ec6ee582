"""The options that several commands share, and their way into the arguments of `moaac.configure`."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from moaac.errors import InputError


def _option(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, show_default=False)


Scenario = Annotated[
    str,
    Argument(
        metavar="SCENARIO", help="A built-in target, a TOML scenario, an AClib scenario or FILE.py:FUNCTION."
    ),
]
Space = Annotated[str | None, _option("FILE", "The parameters: a PCS, irace, ConfigSpace or TOML file.")]
Objectives = Annotated[list[str] | None, _option("NAMES", "Such as hv,sp or error:min,recall:max.")]
Instances = Annotated[
    list[str] | None,
    _option("SOURCE", "A named set, a quoted glob, a folder, a list file, or names with commas."),
]
Features = Annotated[str | None, _option("FILE", "A CSV file of numbers that describe the instances.")]
Fix = Annotated[list[str] | None, _option("NAME=VALUE", "Hold a parameter at a value. Can be repeated.")]
Free = Annotated[list[str] | None, _option("NAMES", "Tune parameters that are held by default, such as mu.")]
Evaluations = Annotated[int | None, _option("N", "A built-in target's evaluations per run.")]
TargetOptions = Annotated[
    list[str] | None, Option("--option", metavar="NAME=VALUE", help="Another setting of a built-in target.")
]
Seed = Annotated[int | None, _option("N", "The same seed gives the same search. [default: 0]")]
Timeout = Annotated[float | None, _option("SECONDS", "The time that one trial may take.")]
MemoryLimit = Annotated[float | None, _option("MB", "The memory that one trial may take.")]
Workers = Annotated[int | None, _option("N", "Trials at once, in local processes.")]
Scheduler = Annotated[str | None, _option("ADDRESS", "Run the trials on this Dask scheduler.")]
Progress = Annotated[bool | None, Option(help="Show a progress bar. [default: on a terminal]")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def configure_arguments(scenario: str, given: dict[str, Any]) -> dict[str, Any]:
    """What a scenario file or a target's name gives, overridden by the options that are not None."""
    from moaac.scenario_file import read_scenario, scenario_arguments

    overrides = {key: value for key, value in given.items() if value is not None and key != "scenario"}
    options = assignments(overrides.pop("option", ()), "--option")
    if "evaluations" in overrides:
        options["evaluations"] = overrides.pop("evaluations")
    if options:
        overrides["options"] = options
    if "fix" in overrides:
        overrides["fixed"] = assignments(overrides.pop("fix"), "--fix")
    for key, convert in (("free", names), ("objectives", _objectives), ("instances", instance_source)):
        if key in overrides:
            overrides[key] = convert(overrides[key])
    if is_scenario_file(scenario):
        return read_scenario(scenario, overrides)
    return scenario_arguments({"target": scenario}, Path(), overrides)


def assignments(texts: Iterable[str], option: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not name or not equals:
            raise InputError(f"{option} takes NAME=VALUE, not {text!r}.")
        if values.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name!r} two values.")
    return values


def names(texts: Iterable[str]) -> list[str]:
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


def is_scenario_file(scenario: str) -> bool:
    if scenario.endswith(".py") or re.search(r":[\w.-]+$", scenario):
        return False
    return os.path.isfile(scenario) or bool(Path(scenario).suffix) or os.sep in scenario


def _objectives(texts: Iterable[str]) -> dict[str, str | None]:
    parts = (re.split("[:=]", each, maxsplit=1) for each in names(texts))
    return {name: direction[0] if direction else None for name, *direction in parts}


def instance_source(texts: list[str]) -> Any:
    from moaac.files.instances import as_instances
    from moaac.target import Instance

    sources = [each for text in texts for each in ([text] if os.path.exists(text) else names([text]))]
    if len(sources) == 1:
        return sources[0]
    # Among several, a file is an instance, and not a list of them.
    return [
        instance
        for each in sources
        for instance in (
            [Instance(each, os.path.abspath(each))] if os.path.isfile(each) else as_instances(each)
        )
    ]
