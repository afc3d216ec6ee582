"""Pickling for other processes: closures, notebooks and modules on the caller's path included."""

import io
import marshal
import pickle
import sys
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import cloudpickle

from moaac.errors import TargetError


class Parcel(NamedTuple):
    """Pickled work, with the surroundings in which it can be unpickled."""

    path: list[str]
    argv: list[str]
    pickled: bytes

    def open(self) -> Any:
        sys.path += [entry for entry in self.path if entry not in sys.path]
        sys.argv = self.argv
        return pickle.loads(self.pickled)


def pack(work: Any) -> Parcel:
    try:
        return Parcel(search_path(), sys.argv, dumps(work))
    except Exception as error:
        raise TargetError(
            f"The target or its instances cannot be sent to a worker process: {error}. Workers are needed "
            "for limits and for parallel trials. Open files, locks and connections inside the target."
        ) from error


def search_path() -> list[str]:
    return [entry for entry in sys.path if isinstance(entry, str)]


def dumps(value: Any) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    """Also sends the code of modules that were loaded from a file, which no import would find."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle would drop the file's name, which failures cite
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, type | FunctionType) and not _is_importable(str(value.__module__)):
            cloudpickle.register_pickle_by_value(sys.modules[value.__module__])
        try:
            return super().reducer_override(value)
        except NameError:  # cloudpickle evaluates annotations, whose names may exist only for type checkers
            return super().reducer_override(_unannotated(value))


def _unannotated(function: FunctionType) -> FunctionType:
    parts = function.__defaults__, function.__closure__, function.__kwdefaults__
    copy = FunctionType(function.__code__, function.__globals__, function.__name__, *parts)
    vars(copy).update(vars(function))
    return copy


def _is_importable(name: str) -> bool:
    top = name.partition(".")[0]
    if top in ("__main__", "moaac") or not str(getattr(sys.modules.get(name), "__file__", "")).endswith(
        ".py"
    ):
        return True  # cloudpickle knows what to do with these
    file = getattr(sys.modules.get(top), "__file__", None)
    specs = (finder.find_spec(top, None) for finder in sys.meta_path)
    return any(spec is not None and file in (None, spec.origin) for spec in specs)
