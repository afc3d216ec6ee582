"""Finds targets, instances and configurators through entry points. Built-in ones register like any other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

from moaac.errors import InputError, match_name, unknown

if TYPE_CHECKING:
    from moaac.target import Target


@dataclass(frozen=True)
class Catalogue:
    """A package's named instances. `get` takes a name in any letter case, and sizes as keywords."""

    names: Sequence[str]
    sets: Mapping[str, Sequence[str]]  # each set's name, in lower case, with its members' names
    get: Callable[..., Any]  # raises InputError for a name that it does not know


@cache
def entries(kind: str) -> dict[str, EntryPoint]:
    """The installed "targets", "instances" or "configurators", by name."""
    return {entry.name: entry for entry in entry_points(group=f"moaac.{kind}")}


def catalogues() -> list[Catalogue]:
    return [entry.load() for entry in entries("instances").values()]


def target_names() -> list[str]:
    return list(entries("targets"))


def find_target(name: str) -> Target:
    return entries("targets")[match_name("target", name, target_names())].load()


def find_set(name: str) -> list[Any] | None:
    """The members of a named set, or None if there is no such set."""
    for catalogue in catalogues():
        if name.casefold() in catalogue.sets:
            return [catalogue.get(member) for member in catalogue.sets[name.casefold()]]
    return None


def find_instance(name: str, **sizes: int) -> Any:
    errors = []
    for catalogue in catalogues():
        try:
            return catalogue.get(name, **sizes)
        except InputError as error:
            errors.append(error)
    known = [each for catalogue in catalogues() for each in (*catalogue.names, *catalogue.sets)]
    raise errors[0] if len(errors) == 1 else unknown("instance", name, known)
