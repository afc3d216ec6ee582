"""Names and fingerprints for any objects that serve as instances. Both are the same in every process."""

import dataclasses
import hashlib
import os
from collections.abc import Mapping, Set
from enum import Enum
from numbers import Number
from typing import Any

import numpy as np

from moaac.text import MAX_NESTING

_LONGEST_NAME = 60


def own_name(value: Any) -> str | None:
    """The name that a value is or carries, which then stands for its contents."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Enum):
        return value.name
    if value is None or isinstance(value, str | Number):
        return str(value)
    if any(kind.__module__ == "pymoo.core.problem" for kind in type(value).__mro__):
        return f"pymoo:{type(value).__name__}-n{value.n_var}-m{value.n_obj}"
    if _is_data(value):
        return None
    return _label(value)


def data_name(value: Any, position: int) -> str:
    """A name for data: its label, its contents if they are short, or else its type and position."""
    label = value.get("name") if isinstance(value, Mapping) else _label(value)
    if isinstance(label, str) and label:
        return label
    if isinstance(value, tuple | list | dict) and len(value) <= _LONGEST_NAME:
        items = [*value, *value.values()] if isinstance(value, dict) else value
        if all(type(each) in (str, int, float, bool) for each in items) and len(repr(value)) <= _LONGEST_NAME:
            return repr(value)
    return f"{type(value).__name__}-{position + 1}"


def fingerprint(value: Any) -> str:
    return _Hasher().digest(value, 0).hex()


def _label(value: Any) -> str | None:
    names = (getattr(value, attribute, None) for attribute in ("name", "__name__"))
    return next((name for name in names if isinstance(name, str) and name), None)


def _is_data(value: Any) -> bool:
    return (
        isinstance(value, Mapping | tuple) or hasattr(value, "__array__") or dataclasses.is_dataclass(value)
    )


class _Hasher:
    def __init__(self) -> None:
        # Each object is held beside its digest, so that no other can take its id.
        self._seen: dict[int, tuple[Any, bytes]] = {}

    def digest(self, value: Any, depth: int) -> bytes:
        if value is None or isinstance(value, str | Number | os.PathLike | Enum | range):
            return _hash(str(value).encode(errors="backslashreplace"))
        if id(value) not in self._seen:
            self._seen[id(value)] = (value, b"")  # what a cycle finds
            if depth < MAX_NESTING:
                self._seen[id(value)] = (value, _hash(self._contents(value, depth + 1)))
        return self._seen[id(value)][1]

    def _contents(self, value: Any, depth: int) -> Any:
        if isinstance(value, bytes | bytearray):
            return value
        if isinstance(value, Mapping | Set):
            members = value.items() if isinstance(value, Mapping) else value
            return b"".join(sorted(self.digest(each, depth) for each in members))
        if isinstance(value, tuple | list):
            return b"".join(self.digest(each, depth) for each in value)
        if hasattr(value, "__qualname__"):
            return value.__qualname__.encode()
        if hasattr(value, "__array__"):
            try:
                array = np.asarray(value)
            except TypeError, ValueError, RuntimeError:  # such as a tensor on a GPU
                return type(value).__qualname__.encode()
            data = self.digest(array.tolist(), depth) if array.dtype.hasobject else _hash(array.tobytes())
            return f"{array.dtype} {array.shape}".encode() + data
        # Private attributes are often caches, which differ between runs.
        names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
        state = {name: getattr(value, name, None) for name in names if not name.startswith("_")}
        return type(value).__qualname__.encode() + self.digest(state, depth)


def _hash(data: Any) -> bytes:
    return hashlib.sha256(data).digest()[:12]
