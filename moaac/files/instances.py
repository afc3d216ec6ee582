"""Instances from a list, a dict, a named set, a glob, a folder or a list file."""

import glob
import os
import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

from moaac.errors import InputError
from moaac.files.instance_lists import read_instance_list, within_limit
from moaac.files.naming import data_name, fingerprint, own_name
from moaac.registry import find_instance, find_set
from moaac.target import Instance
from moaac.text import missing_file

_PATTERN = re.compile(r"[*?[]")
_LIST_ENDINGS = ("", ".txt", ".lst", ".list", ".csv", ".tsv", ".instances")


def as_instances(source: Any) -> tuple[Instance, ...]:
    if isinstance(source, str) and (named := built_in(source)):
        source = named
    elif isinstance(source, str | os.PathLike):
        return from_path(os.fspath(source))
    if isinstance(source, Mapping):
        items = within_limit(source.items())
        return tuple(Instance(str(name), value, details=_details(value)) for name, value in items)
    if hasattr(source, "columns"):
        raise InputError("A table is not a list of instances. Give one of its columns, or a list of tables.")
    if isinstance(source, Set):  # a set's order differs between processes
        source = sorted(source, key=lambda value: own_name(value) or fingerprint(value))
    elif not isinstance(source, Iterable):
        if own_name(source) is None or isinstance(source, int | float):
            raise InputError(f"instances must be a list, a named set, a glob or a file, not {source!r:.100}.")
        source = [source]
    return _named(within_limit(source))


def built_in(name: str) -> list[Any] | None:
    """The members of the named set, or the one instance of that name. None if `name` means files."""
    if re.search(r"[/\\.*?[]", name):
        return None
    try:
        return find_set(name.strip()) or [find_instance(name)]
    except InputError:
        if name and os.path.exists(name):
            return None
        raise


def from_path(written: str, root: Path = Path()) -> tuple[Instance, ...]:
    """The files that a glob or a folder holds, or a list file's entries. Names are relative to `root`."""
    written = os.path.expanduser(written)
    path = root / written
    if path.is_file():
        if path.suffix.lower() not in _LIST_ENDINGS:
            raise InputError(
                f"{path} does not look like a list of instances, whose name ends in .txt, .lst or .csv. "
                "If it is the one instance, put it in a list."
            )
        return read_instance_list(path, root)
    if not path.is_dir() and not _PATTERN.search(written):
        raise missing_file(path)
    pattern = os.path.join(glob.escape(written), "**") if path.is_dir() else written
    matches = within_limit(glob.iglob(pattern, root_dir=root, recursive=True), path)
    # An instance may be a folder, as in planning, if the pattern matches nothing else.
    files = [each for each in matches if os.path.isfile(root / each)] or ([] if path.is_dir() else matches)
    if not files:
        raise InputError(f"There are no instances in {path}.")
    names = sorted({Path(each).as_posix() for each in files})
    return tuple(Instance(name, os.path.abspath(root / name)) for name in names)


def _details(value: Any) -> dict[str, str]:
    is_data = own_name(value) is None or isinstance(value, int | float)
    return {"content": fingerprint(value)} if is_data else {}


def _named(values: Iterable[Any]) -> tuple[Instance, ...]:
    instances: list[Instance] = []
    counts: dict[str | None, int] = {}
    for position, value in enumerate(values):
        if isinstance(value, Instance):
            instances.append(value)
            continue
        name = own_name(value)
        if name is None:
            instance = Instance(data_name(value, position), value, details=_details(value))
        else:
            instance = Instance(name, value)
        count = counts[instance.name] = counts.get(instance.name, 0) + 1
        # Objects that differ may share a name; the same text twice is a mistake, which is refused later.
        if count > 1 and not isinstance(value, str | os.PathLike | int | float):
            instance = replace(instance, name=f"{instance.name}#{count}")
        instances.append(instance)
    return tuple(instances)
