"""`moaac validate`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from moaac.cli import options


def validate(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The output folder of a search.")],
    instances: options.Instances = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Trials per instance. [default: 5]")] = None,
    target: Annotated[
        str | None, Option(metavar="FILE.py:FUNCTION", help="The target, if the search was run from Python.")
    ] = None,
    features: options.Features = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    progress: options.Progress = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a search's incumbents and its default on unseen instances.

    By default, those are the scenario file's test_instances.
    """
    given = {
        name: each
        for name, each in locals().items()
        if each is not None and name not in ("folder", "as_json")
    }

    from moaac.campaign import validation
    from moaac.execution.interrupts import Interrupted
    from moaac.files.functions import named_target
    from moaac.space.parameters import plain

    if instances is not None:
        given["instances"] = options.instance_source(instances)
    if target is not None:
        given["target"] = named_target(target, Path())
    try:
        found = validation.validate(folder, **given)
    except Interrupted as interrupt:
        print("The validation was interrupted. The same command goes on with it.", file=sys.stderr)
        raise typer.Exit(128 + interrupt.signal) from None
    facts = {name: getattr(found, name) for name in ("objectives", "instances", "seen", "seeds")}
    facts |= {"incumbents": [vars(each) for each in found.incumbents], "default": vars(found.default)}
    print(json.dumps(plain(facts), indent=2) if as_json else found)
