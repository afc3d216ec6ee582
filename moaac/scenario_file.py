"""Scenario files, read into the keyword arguments of `moaac.configure`."""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from moaac.api import configure
from moaac.errors import InputError, unknown
from moaac.execution.command import Command
from moaac.files.aclib import read_aclib
from moaac.files.functions import named_target
from moaac.files.instances import as_instances, built_in, from_path
from moaac.space.inline import read_inline
from moaac.space.sources import as_space
from moaac.target import Instance
from moaac.text import PathLike, located, missing_file, read_document

OPTIONS = tuple(name for name in inspect.signature(configure).parameters if name != "mistyped")
KEYS = (*OPTIONS, "test_instances")

COMMAND_KEYS = ("command", *list(inspect.signature(Command).parameters)[1:])
_KINDS: dict[str, tuple[tuple[type, ...], str]] = {
    "target": ((str, list, dict), "a name, a command as a list, or a table"),
    **dict.fromkeys(("space", "features"), ((str, dict), "a file or a table")),
    **dict.fromkeys(("instances", "test_instances", "start"), ((str, list, dict), "text, a list or a table")),
    **dict.fromkeys(("fixed", "options"), ((dict,), "a table")),
    **dict.fromkeys(("out", "scheduler"), ((str,), "text")),
    **dict.fromkeys(("repeatable", "progress"), ((bool,), "true or false")),
    "free": ((str, list), "a list of parameters"),
}


def read_scenario(path: PathLike, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The arguments of `configure` that a TOML or AClib scenario gives, with `overrides` in their place."""
    table, folder = _table(Path(path))
    with located(path):
        return scenario_arguments(table, folder, overrides)


def read_test_instances(path: PathLike) -> tuple[Instance, ...]:
    """The instances that a scenario keeps for validation. No search sees them."""
    table, folder = _table(Path(path))
    source = table.get("test_instances", ())
    with located(path):
        return as_instances(_instances(source, folder, table.get("target")))


def scenario_arguments(
    table: Mapping[str, Any], folder: Path, overrides: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """The same from a scenario's table, whose paths are relative to `folder`.

    Overrides of `fixed`, `options` and `free` add to the table's, and what they free is no longer fixed.
    """
    _check(table)
    overrides = dict(overrides or {})
    freed = _listed(overrides.get("free", []))
    if freed:
        overrides["free"] = [*_listed(table.get("free", [])), *freed]
    for key in {"fixed", "options"} & table.keys():
        kept = {name: value for name, value in table[key].items() if name not in freed}
        overrides[key] = kept | overrides.get(key, {})
    arguments = {key: value for key, value in table.items() if key in OPTIONS and key not in overrides}
    for key in ("space", "features", "out"):
        if isinstance(arguments.get(key), str):
            arguments[key] = _path(arguments[key], folder)
    if isinstance(arguments.get("space"), dict):
        arguments["space"] = read_inline(arguments["space"], "space")
    if "start" in arguments:
        starts = _listed(arguments["start"])
        arguments["start"] = [_path(each, folder) if isinstance(each, str) else each for each in starts]
    if "instances" in arguments:
        arguments["instances"] = _instances(arguments["instances"], folder, table["target"])
    arguments |= overrides
    if "space" in arguments:
        arguments["space"] = as_space(arguments["space"])
    return arguments | {"target": _target(table["target"], folder)}


def _table(path: Path) -> tuple[dict[str, Any], Path]:
    path = path.expanduser()
    return (read_document(path), path.parent) if path.suffix.lower() == ".toml" else read_aclib(path)


def _check(table: Mapping[str, Any]) -> None:
    for key, value in table.items():
        if key in ("targets", "folds", "searches", "configurators"):
            raise InputError(f"`{key}` belongs to a campaign. Use `moaac campaign`, or its --dry-run.")
        if key not in KEYS:
            raise unknown("key", key, KEYS)
        if key in _KINDS and not isinstance(value, _KINDS[key][0]) and not callable(value):
            raise InputError(f"`{key}` must be {_KINDS[key][1]}, not {value!r:.100}.")
    # In TOML, whatever follows a [heading] belongs to it.
    space = table.get("space")
    for key, value in space.items() if isinstance(space, dict) else ():
        if key in KEYS and not isinstance(value, dict):
            raise InputError(
                f"`{key}` stands under [space]. Move it above the first [heading]; "
                f"or if it is a parameter, write it as {key} = {{categorical = [...]}}."
            )
    if "target" not in table:
        raise InputError('A scenario needs a target, such as target = "solver.py:run".')


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _path(written: str, folder: Path) -> Path:
    return folder / os.path.expanduser(written)


def _instances(source: Any, folder: Path, target: Any) -> Any:
    if callable(source):  # a reader that waits until its file is needed
        return source()
    if isinstance(source, str):
        takes_files = not isinstance(target, str) or ":" in target
        is_path = takes_files and _path(source, folder).exists()
        return (not is_path and built_in(source)) or from_path(source, folder)

    def as_file(value: Any) -> Any:
        is_file = isinstance(value, str) and os.path.isfile(_path(value, folder))
        return os.path.abspath(_path(value, folder)) if is_file else value

    if isinstance(source, dict):
        return {name: as_file(value) for name, value in source.items()}
    instances: list[Any] = []
    for each in source:
        if isinstance(each, str) and "*" in each and not os.path.exists(_path(each, folder)):
            instances += from_path(each, folder)
        else:
            instances.append(Instance(each, as_file(each)) if isinstance(each, str) else each)
    _refuse_mistyped([each for each in instances if isinstance(each, Instance)], folder)
    return instances


def _refuse_mistyped(instances: list[Instance], folder: Path) -> None:
    """An entry that ends as the files among them do is meant to be one too."""
    exists = {each.value: os.path.exists(_path(each.value, folder)) for each in instances}
    endings = {os.path.splitext(entry)[1] for entry, found in exists.items() if found} - {""}
    for entry, found in exists.items():
        if not found and os.path.splitext(entry)[1] in endings:
            raise missing_file(_path(entry, folder))


def _target(written: Any, folder: Path) -> Any:
    if isinstance(written, str):
        return named_target(written, folder)
    settings = dict(written) if isinstance(written, dict) else {"command": written}
    for key in settings:
        if key in KEYS:
            raise InputError(f"`{key}` stands under [target]. Move it above the first [heading].")
        if key not in COMMAND_KEYS:
            raise unknown("key of [target]", key, COMMAND_KEYS)
    if "command" not in settings:
        raise InputError('[target] needs a command, such as command = ["./solver", "{instance}"].')
    try:
        settings["cwd"] = _path(settings.get("cwd", "."), folder)
        return Command(settings.pop("command"), **settings)
    except TypeError as error:
        raise InputError(f"A value under [target] is of the wrong kind: {error}.") from None
