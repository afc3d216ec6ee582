"""List files, as in AClib: `name`, `name specifics`, `seed name` or `seed name specifics` on each line."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from moaac.errors import InputError
from moaac.target import Instance
from moaac.text import numbered_lines, place, read_text

MAX_INSTANCES = 1_000_000

_FIELD = re.compile(r'"([^"]*)"|([^\s,;]+)')
_COMMENT = re.compile(r"\s#")
_SEED = re.compile(r"-?[0-9]{1,18}")
_HEADINGS = {"instance", "instances", "instance_name", "name", "file", "path", "seed", "specifics"}
_SEPARATORS = " \t,;"


class _Entry(NamedTuple):
    line: int
    seed: int | None
    name: str
    specifics: str


def within_limit(entries: Iterable[Any], where: object = "instances") -> list[Any]:
    """Refuses too many before any work is spent on them."""
    listed = list(islice(entries, MAX_INSTANCES + 1))
    if len(listed) > MAX_INSTANCES:
        raise InputError(f"A search takes at most {MAX_INSTANCES:,} instances, and {where} has more entries.")
    return listed


def read_instance_list(path: Path, root: Path, *, verbatim: bool = False) -> tuple[Instance, ...]:
    """Entries that are files, under `root` or beside the list, become absolute paths unless `verbatim`."""
    folders = [str(root)] if verbatim else [str(root), str(path.parent)]
    lines = ((number, line.strip(_SEPARATORS)) for number, line in numbered_lines(read_text(path)))
    filled = within_limit((each for each in lines if each[1].strip('"' + _SEPARATORS)), path)
    entries = [_entry(number, line, folders) for number, line in filled]
    if entries and {entries[0].name.lower(), *re.findall(r"\w+", entries[0].specifics.lower())} <= _HEADINGS:
        header = entries.pop(0)
        if "seed" in f"{header.name} {header.specifics}".lower() and entries and entries[0].seed is None:
            raise InputError(
                f"{place(path, entries[0].line)}: The header names a seed, so each line must start with one, "
                "as a whole number."
            )
    if not entries:
        raise InputError(f"There are no instances in {path}.")

    files = {name: _file(name, folders) for name in {entry.name for entry in entries}}
    all_are_files = any(file and os.path.isfile(file) for file in files.values())
    firsts: dict[str, _Entry] = {}
    seeds: dict[str, dict[int, None]] = {}
    for entry in entries:
        first = firsts.setdefault(entry.name, entry)
        if all_are_files and not files[entry.name]:
            problem = f"There is no file {entry.name!r:.200}, though other lines name files."
        elif (entry.seed is None) != (entries[0].seed is None):
            problem = "Either every line starts with a seed, or none does."
        elif entry.specifics != first.specifics:
            problem = (
                f"{entry.name!r:.200} is also on line {first.line}, with other text after it. "
                "Put a name that holds blanks in double quotes."
            )
        else:
            if entry.seed is not None and entry.seed >= 0:  # -1 stands for "no seed"
                seeds.setdefault(entry.name, {})[entry.seed] = None
            continue
        raise InputError(f"{place(path, entry.line)}: {problem}")
    return tuple(
        Instance(
            name,
            (files[name] if all_are_files and not verbatim else None) or name,
            entry.specifics,
            tuple(seeds.get(name, ())),
        )
        for name, entry in firsts.items()
    )


def _entry(number: int, line: str, folders: list[str]) -> _Entry:
    line = _COMMENT.split(line, maxsplit=1)[0].strip(_SEPARATORS)
    fields = _FIELD.finditer(line)
    first, second = next(fields, None), next(fields, None)
    if first is None or (second and _file(line, folders)):  # a path with blanks
        return _Entry(number, None, line, "")
    seed, name = (int(_text(first)), second) if second and _SEED.fullmatch(_text(first)) else (None, first)
    rest = line[name.end() :].strip(_SEPARATORS)
    return _Entry(number, seed, _text(name), _text(whole) if (whole := _FIELD.fullmatch(rest)) else rest)


def _text(field: re.Match[str]) -> str:
    return field[2] or field[1].strip()


def _file(name: str, folders: list[str]) -> str | None:
    paths = (os.path.join(folder, os.path.expanduser(name)) for folder in folders)
    return next((os.path.abspath(path) for path in paths if os.path.exists(path)), None)
