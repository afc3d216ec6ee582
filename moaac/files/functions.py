"""A target named in text: a built-in, `file.py:function` or `module:function`."""

import hashlib
import sys
import traceback
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

from moaac.errors import InputError, unknown
from moaac.registry import target_names
from moaac.text import missing_file, place


def named_target(written: str, folder: Path) -> Any:
    """The user's object, or the text itself if it is for the registry to look up."""
    source, colon, name = written.rpartition(":")
    if written.endswith(".py"):
        raise InputError(f"Name the function too, as in {written}:target.")
    if "{" in written:
        raise InputError(f"Write a command as a list of its words, as in target = {written.split()}.")
    families = {each.partition(":")[0] for each in target_names() if ":" in each}
    if not colon or source.casefold() in families:
        return written
    path = (folder / Path(source).expanduser()).resolve() if source.endswith(".py") else None
    if path and not path.is_file():
        raise missing_file(path)
    # Workers get the same search path, so they import the same code.
    home = str(path.parent if path else folder.resolve())
    if home not in sys.path:
        sys.path.append(home)
    try:
        found: Any = _import_file(path) if path else import_module(source)
    except (Exception, SystemExit) as error:
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if each.filename.startswith(home)
        ]
        where = place(frames[-1].filename, frames[-1].lineno) if frames else source
        raise InputError(f"Cannot import {where}: {type(error).__name__}: {error}") from error
    for part in name.split("."):
        if not hasattr(found, part):
            functions = [each for each in dir(found) if callable(getattr(found, each)) and each[0] != "_"]
            raise unknown(f"function in {source}:", part, functions)
        found = getattr(found, part)
    return found


def _import_file(path: Path) -> ModuleType:
    name = path.stem
    spec = util.find_spec(name) if name.isidentifier() and name != "__main__" else None
    if spec and spec.origin == str(path):
        return import_module(name)
    # Another module has its name. Under one that no import finds, its code is sent to workers instead.
    name = f"target_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = util.spec_from_file_location(name, path)
    assert spec and spec.loader  # any .py file has both
    module = sys.modules[name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
