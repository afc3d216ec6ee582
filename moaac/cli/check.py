"""`moaac check`."""

import textwrap
from typing import Annotated

from typer import Option

from moaac.cli import options
from moaac.cli.run import checked_scenario
from moaac.errors import TargetError


def check(
    scenario: options.Scenario,
    trials: Annotated[int, Option(metavar="N", min=0, max=1000, help="How many trials to make.")] = 3,
    instances: options.Instances = None,
    objectives: options.Objectives = None,
    space: options.Space = None,
    features: options.Features = None,
    fix: options.Fix = None,
    free: options.Free = None,
    evaluations: options.Evaluations = None,
    option: options.TargetOptions = None,
    seed: options.Seed = None,
    timeout: options.Timeout = None,
    memory_limit: options.MemoryLimit = None,
) -> None:
    """Check a scenario with a few real trials.

    Shows each call and its output, and saves nothing.
    """
    arguments = options.configure_arguments(scenario, locals() | {"trials": None})

    from moaac.execution.check import check_trials

    checked = checked_scenario(arguments)
    names = [each.name for each in checked.instances if each.name is not None]
    facts = {
        "Target": checked.target.name,
        "Parameters": f"{len(checked.space)} ({len(checked.space.conditions)} conditional, "
        f"{len(checked.space.fixed)} fixed); forbidden clauses: {len(checked.space.forbidden)}",
        "Objectives": ", ".join(f"{name} ({direction})" for name, direction in checked.objectives.items()),
        "Instances": f"{len(names)}, starting with {names[0]}" if names else "none",
        "Features": "none" if checked.features is None else checked.features.shape[1],
    }
    if checked.starts or checked.earlier:
        facts["Start"] = f"{len(checked.starts)} configurations and {len(checked.earlier)} earlier trials"
    for name, fact in facts.items():
        print(f"{name + ':':<12}{fact}", flush=True)

    failures = 0
    for number, (call, output, outcome) in enumerate(check_trials(checked, trials), start=1):
        print(f"\nTrial {number}: {call}")
        if output.strip():
            print(textwrap.indent(output.rstrip(), "  | ", lambda line: True))
        values = zip(checked.objectives, outcome.values or (), strict=False)
        verdict = [f"{name} = {value:.6g}" for name, value in values] + [outcome.message] * bool(
            outcome.message
        )
        print(f"  {outcome.status} after {outcome.seconds:.3g} s: {', '.join(verdict)}", flush=True)
        failures += outcome.values is None
    if failures:
        raise TargetError(f"{failures} of {trials} trials gave no result.")
    print("\nThe scenario is ready to run.")
