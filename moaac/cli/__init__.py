"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from moaac import __version__
from moaac.cli.campaign import campaign
from moaac.cli.check import check
from moaac.cli.choose import choose
from moaac.cli.export import export
from moaac.cli.init import init
from moaac.cli.listing import list_names
from moaac.cli.report import report
from moaac.cli.run import run
from moaac.cli.show import show
from moaac.cli.solve import solve
from moaac.cli.validate import validate
from moaac.errors import InputError, MoaacError

COMMANDS: dict[str, Callable[..., None]] = {
    "run": run,
    "campaign": campaign,
    "show": show,
    "validate": validate,
    "choose": choose,
    "export": export,
    "report": report,
    "init": init,
    "check": check,
    "solve": solve,
    "list": list_names,
}

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for name, command in COMMANDS.items():
    app.command(name)(command)


@app.callback(invoke_without_command=True)
def _moaac(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
) -> None:
    """Tune an algorithm's parameters for several objectives at once, over a set of instances."""
    if version or context.invoked_subcommand is None:
        print(f"moaac {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status: 2 for bad input, 1 for other errors, and 128 plus the signal after one."""
    try:
        return app(arguments, prog_name="moaac", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(getattr(error, "format_message", error.__str__)(), 2)
    except MoaacError as error:
        return _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        return _fail(str(error), 1)


def _fail(message: str, status: int) -> int:
    print(f"moaac: {message}", file=sys.stderr)
    return status
