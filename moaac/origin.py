"""Finding a stored search's target and space again."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from moaac.errors import InputError
from moaac.execution.command import Command
from moaac.registry import find_target, target_names
from moaac.space import Space
from moaac.space.parameters import label
from moaac.store import Store
from moaac.target import Target

_NOTE, _OBJECTS = "origin", "objects"


def remember(store: Store, what: str, path: str | os.PathLike[str], name: str = "") -> None:
    """Note a command's "cwd", a "scenario" file, or the folder in which a "function" had this `name`."""
    if store.folder is not None:
        origin = store.read_note(_NOTE) or {}
        place = {"absolute": os.path.abspath(path), "relative": os.path.relpath(path, store.folder)}
        store.write_note(_NOTE, origin | {what: place | {"name": name}})


def recall(store: Store, what: str) -> tuple[Path, str] | None:
    """The path and name that were noted. The output folder may have moved, alone or with its project."""
    place = (store.read_note(_NOTE) or {}).get(what)
    if place is None or store.folder is None:
        return None
    paths = (Path(place["absolute"]), Path(os.path.abspath(store.folder / place["relative"])))
    return next(((path, place["name"]) for path in paths if path.exists()), None)


def remember_objects(store: Store, space: Space) -> None:
    """Note the parameters whose choices the folder keeps only by name."""
    origin, names = store.read_note(_NOTE) or {}, with_objects(space)
    if names != origin.get(_OBJECTS, []):
        store.write_note(_NOTE, origin | {_OBJECTS: names})


def require_objects(store: Store, space: Space) -> None:
    """Refuse a space that has mere names where the search's target got objects."""
    noted = (store.read_note(_NOTE) or {}).get(_OBJECTS, ())
    present = with_objects(space)
    if missing := [name for name in noted if name not in present]:
        raise InputError(
            f"The choices of {', '.join(map(repr, missing))} were Python objects, which the folder keeps "
            "only by name. Pass the search's space: moaac.validate(..., space=space)."
        )


def with_objects(space: Space) -> list[str]:
    return [each.name for each in space.parameters if not _is_json(getattr(each, "choices", ()))]


def _is_json(value: Any) -> bool:
    if type(value) is dict:
        return all(type(key) is str and _is_json(each) for key, each in value.items())
    if type(value) in (tuple, list):
        return all(map(_is_json, value))
    return value is None or type(value) in (str, int, float, bool) or isinstance(value, np.generic)


def registered_target(identity: Mapping[str, Any]) -> Target | None:
    """The built-in target with this identity, unless a user's function merely shares its name."""
    if identity["name"] not in target_names():
        return None
    target = find_target(identity["name"])
    return with_identity(target, identity) if target.identity().keys() == identity.keys() else None


def with_identity(target: Target, identity: Mapping[str, Any]) -> Target:
    """The target with the stored options. It is refused if it is another one."""
    own = target.identity()
    if own.keys() == identity.keys() and own["name"] == identity["name"] and not isinstance(target, Command):
        with suppress(InputError):  # what differs is no option, so this is another target
            target = target.with_options({key: value for key, value in identity.items() if own[key] != value})
    if label(target.identity()) != label(identity):
        raise InputError(f"The search tuned {dict(identity)}, and this target is {target.identity()}.")
    return target


def stored_command(identity: Mapping[str, Any], cwd: Path | None) -> Command | None:
    if "argv" not in identity:
        return None
    return Command(cwd=cwd, **{key: value for key, value in identity.items() if key != "name"})
