"""Instances from a list, a named set, a glob or a file."""

from typing import Any

from moaac.errors import InputError
from moaac.registry import find_set
from moaac.target import Instance


def as_instances(source: Any) -> tuple[Instance, ...]:
    if isinstance(source, str):
        members = find_set(source)
        if members is None:
            raise InputError(f"Unknown set of instances {source!r}.")
        source = members
    return tuple(Instance(str(getattr(each, "name", each)), each) for each in source)
