"""`moaac report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from moaac.cli.options import names


def report(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The output folder of a search or a campaign.")],
    out: Annotated[
        Path | None, Option(metavar="PATH", help="An HTML file or a folder. [default: FOLDER/report.html]")
    ] = None,
    save: Annotated[
        list[str] | None,
        Option(metavar="FORMATS", help="Also write figures as pdf or png, and tables as csv or tex."),
    ] = None,
    examples: Annotated[
        str,
        Option(metavar="WHICH", help="Optimisers to run before and after tuning: recommended, all or none."),
    ] = "recommended",
) -> None:
    """Write one HTML page: which configuration to use, what it gains, and the evidence."""
    from moaac.report.page import write_report

    print(write_report(folder, out, save=names(save or ()), examples=examples))
