"""`moaac list`."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from moaac import registry
from moaac.errors import MoaacError, match_name

if TYPE_CHECKING:
    from moaac.space import Parameter

_WIDTH = 100


def list_names(
    what: Annotated[
        str | None,
        Argument(
            metavar="[WHAT]", help="targets, instances, configurators, a target, or a set of instances."
        ),
    ] = None,
) -> None:
    """List targets, instances, configurators or parameters."""
    topics = {"targets": _targets, "instances": _instances, "configurators": _configurators}
    if what is None:
        for number, topic in enumerate(topics.values()):
            print(end="\n" * bool(number))
            topic()
        return
    known = [*topics, *registry.target_names()]
    sets = {} if what in known else _sets()
    name = match_name("name", what, [*known, *sets])
    if name in topics:
        topics[name]()
    elif name in known:
        _parameters(name)
    else:
        print(*sets[name], sep="\n")


def _sets() -> dict[str, Sequence[str]]:
    return {name: members for each in registry.catalogues() for name, members in each.sets.items()}


def _targets() -> None:
    rows = []
    for name in registry.target_names():
        try:
            rows.append((name, registry.find_target(name).summary))
        except (ImportError, MoaacError) as error:
            rows.append((name, f"not available: {error}"))
    _table("Targets (`moaac list TARGET` gives the parameters)", rows)


def _instances() -> None:
    rows = [
        (name, f"{len(members)} instance" + "s" * (len(members) > 1)) for name, members in _sets().items()
    ]
    _table("Sets of instances (`moaac list SET` gives the members)", rows)
    print("\nInstances")
    _paragraph(name for each in registry.catalogues() for name in each.names)


def _configurators() -> None:
    print("Configurators")
    _paragraph(name + "OBJECTIVE" * name.endswith(":") for name in registry.entries("configurators"))


def _parameters(name: str) -> None:
    target = registry.find_target(name)
    objectives = ", ".join(f"{each} ({direction})" for each, direction in target.objectives.items())
    print(f"{target.name}: {target.summary}\nObjectives: {objectives}")
    if (space := target.space) is None:
        return
    rows = []
    for each in space.parameters:
        notes = [f"if {space.conditions[each.name]}"] if each.name in space.conditions else []
        notes += [f"held unless --free {each.name}"] * (each.name in target.held)
        rows.append((each.name, str(each.default), "; ".join([_domain(each), *notes])))
    _table("Parameters", [("name", "default", "values"), *rows])
    for clause in space.forbidden:
        print(f"Forbidden: {clause}")


def _domain(parameter: Parameter) -> str:
    from moaac.space import Integer, Real

    if isinstance(parameter, Real | Integer):
        kind = "integer" if isinstance(parameter, Integer) else "real"
        return f"{kind} [{parameter.lower}, {parameter.upper}]" + " log" * parameter.log
    return "{" + ", ".join(map(str, parameter.choices)) + "}"


def _table(title: str, rows: Sequence[Sequence[str]]) -> None:
    print(title)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _paragraph(names: Iterable[str]) -> None:
    print(textwrap.indent(textwrap.fill(", ".join(names), _WIDTH, break_on_hyphens=False), "  "))
