"""`moaac solve`."""

import csv
import json
from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from moaac.cli import options
from moaac.errors import InputError
from moaac.registry import find_target


def solve(
    target: Annotated[str, Argument(metavar="TARGET", help="A built-in optimiser, such as nsga2.")],
    instance: Annotated[
        str, Argument(metavar="INSTANCE", help="A built-in problem, such as MMF4 or ZDT1-n30.")
    ],
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A parameter's value. Can be repeated.")
    ] = None,
    tuned: Annotated[
        str | None,
        Option("--config", metavar="NAME", help="Start from tuned, tuned:hv or tuned:sp, not the default."),
    ] = None,
    evaluations: options.Evaluations = None,
    seed: Annotated[int, Option(metavar="N", help="The run's seed.")] = 1,
    objectives: Annotated[
        list[str] | None, Option(metavar="NAMES", help="What to measure. [default: the optimiser's own]")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the points to this new CSV file.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a built-in optimiser once on one problem."""
    config = options.assignments(settings or (), "--set")
    if out is not None and out.exists():
        raise InputError(f"{out} exists. Remove it, or choose another name.")
    targets = import_module("moaac.targets")  # the configurator itself never depends on that package
    if tuned is not None:
        optimiser = find_target(target)
        assert optimiser.space
        given = {optimiser.space[name].name: value for name, value in config.items()}
        config = optimiser.space.complete(targets.tuned_config(optimiser.name, tuned) | given) | given
    budget = {} if evaluations is None else {"evaluations": evaluations}
    run = targets.solve(target, instance, config, seed=seed, **budget)
    scores = targets.score(run, options.names(objectives or ()) or run.optimiser.default_objectives)
    if out is not None:
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("x", newline="", encoding="utf-8") as file:
            header = [
                f"{name}{at + 1}"
                for name, part in (("x", run.X), ("f", run.F))
                for at in range(part.shape[1])
            ]
            points = (x + f for x, f in zip(run.X.tolist(), run.F.tolist(), strict=True))
            csv.writer(file, lineterminator="\n").writerows([header, *points])
    if as_json:
        facts = {"config": run.config, "evaluations": run.evaluations, "performance": scores}
        print(json.dumps(facts | {"X": run.X.tolist(), "F": run.F.tolist()}))
        return
    print(
        f"{run.optimiser.name} on {run.problem.name}: "
        f"{len(run.F)} non-dominated point{'s' * (len(run.F) != 1)} after {run.evaluations} evaluations."
    )
    for name, value in scores.items():
        print(f"{name} = {value:.6g}")
