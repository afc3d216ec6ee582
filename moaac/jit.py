"""How every Numba kernel is compiled and cached.

Numba keeps a cached kernel when a kernel that it calls in another file changes. So each module's
cache folder is keyed by its own source and that of every moaac module that it imports from.
"""

import hashlib
import logging
import os
import re
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable
from platformdirs import user_cache_dir

_IMPORT = re.compile(rb"^from (moaac\.[\w.]+) import", re.MULTILINE)
# The numpy error model gives inf and NaN for a division by zero, which fronts rely on, and is faster.
_OPTIONS: dict[str, Any] = {"error_model": "numpy"}
_config: Any = numba.config  # its settings are made at run time
_log = logging.getLogger("moaac")


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` at its first call, or load it from the disk cache."""
    return cast(Function, _cached(partial(numba.njit, nogil=True), function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A small kernel that is pasted into its callers, which saves counting references to its arrays."""
    return cast(Function, _cached(partial(numba.njit, nogil=True, inline="always"), function))


def bare[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` into the kernels that call it. It may neither create nor return an array.

    Numba otherwise updates an atomic count for each array in each call, which takes most of the time of
    a method that evaluates one point at a time. Its own string routines switch that off in this way.
    Called from Python, the function stays Python, which also saves compiling an entry for it.
    """
    return cast(Function, register_jitable(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)(function))


def c_function(function: Callable[..., Any], signature: Any) -> Any:
    """Compile `function` now, or load it from the disk cache, as a C function with an `.address`."""
    return _cached(partial(numba.cfunc, signature), function)


def _cached(decorator: Callable[..., Any], function: Callable[..., Any]) -> Any:
    users_choice = _config.CACHE_DIR
    checked = "-checked" if _config.BOUNDSCHECK else ""
    _config.CACHE_DIR = os.path.join(
        users_choice or user_cache_dir("moaac"), _fingerprint(function.__module__) + checked
    )
    try:
        return decorator(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # Numba has found no folder that it can write to
        _notice.text = "Compiling for this run only. To keep it, set NUMBA_CACHE_DIR to a writable folder."
        return decorator(**_OPTIONS)(function)
    finally:
        _config.CACHE_DIR = users_choice


@cache
def _fingerprint(module: str) -> str:
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    digest = hashlib.sha256(source)
    for imported in _IMPORT.findall(source):
        digest.update(_fingerprint(imported.decode()).encode())
    return digest.hexdigest()[:16]


class _CompilationNotice(event.Listener):
    """Says once per process why the first run is slow."""

    said, text = False, "Compiling for this machine. This happens once; later runs start at once."

    def on_start(self, compilation: event.Event) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__.startswith("moaac."):
            self.said = True
            _log.warning(self.text)

    def on_end(self, compilation: event.Event) -> None:
        """Nothing to say."""


_notice = _CompilationNotice()
event.register("numba:compile", _notice)
