"""`moaac campaign`."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from moaac.cli import options


def campaign(
    file: Annotated[Path, Argument(metavar="FILE", help="The campaign, as a TOML file.")],
    out: Annotated[
        Path | None,
        Option(
            metavar="FOLDER", help="Keeps every trial. Running again resumes. [default: runs/ + FILE's name]"
        ),
    ] = None,
    searches: Annotated[int | None, Option(metavar="N", help="Per target, configurator and fold.")] = None,
    trials: Annotated[int | None, Option(metavar="N", help="Per search.")] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    progress: options.Progress = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only count the trials and estimate the time.")
    ] = False,
) -> None:
    """Cross-validate many searches, and fit once more on all instances.

    Options override the file.
    """
    given = {name: value for name, value in locals().items() if value is not None and name != "file"}

    from moaac.campaign.api import run_campaign
    from moaac.execution.interrupts import Interrupted

    try:
        print(run_campaign(file, **given))
    except Interrupted as interrupt:
        print("The campaign was interrupted. The same command goes on with it.", file=sys.stderr)
        raise typer.Exit(128 + interrupt.signal) from None
