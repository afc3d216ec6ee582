"""A space written as a dict, in Python or in a TOML or JSON file."""

from collections.abc import Mapping
from numbers import Integral
from numbers import Real as RealNumber
from typing import Any

import numpy as np

from moaac.errors import InputError, unknown
from moaac.space.draft import Draft
from moaac.space.parameters import KINDS
from moaac.space.parser import parse_clause
from moaac.space.space import Space
from moaac.text import check_size, located

_SETTINGS = {"real": ("log", "digits"), "integer": ("log",), "categorical": (), "ordinal": ()}


def read_inline(entries: Mapping[str, Any], source: object) -> Space:
    draft, conditions = Draft(source), {}
    with located(source):
        check_size(entries)
    for name, entry in entries.items():
        if name != "forbidden":
            with located(f"{source}, parameter {name!r}"):
                table = dict(entry) if isinstance(entry, Mapping) else _spelled_out(entry)
                conditions[name] = _texts(table.pop("when", ()), "when")
                _declare(name, table, draft)
    for name, texts in conditions.items():
        with located(f"{source}, condition of {name!r}"):
            for text in texts:
                draft.require(name, parse_clause(text, draft.parameters))
    with located(f"{source}, forbidden"):
        for text in _texts(entries.get("forbidden", ()), "forbidden"):
            draft.forbid(parse_clause(text, draft.parameters))
    return draft.finish()


def _spelled_out(entry: Any) -> dict[str, Any]:
    """As in ConfigSpace, a tuple is a range, a list holds choices, and a single value is a constant."""
    if isinstance(entry, range | np.ndarray):
        return {"ordinal": entry}
    if entry is None or isinstance(entry, str | RealNumber):
        return {"categorical": [entry]}
    if not isinstance(entry, tuple | list):
        raise InputError(f"Give a range such as (0.0, 1.0), a list of choices or a dict, not {entry!r:.100}.")
    if len(entry) != 2 or not all(
        isinstance(each, RealNumber) and not isinstance(each, bool) for each in entry
    ):
        if isinstance(entry, tuple) and all(type(each) in (int, float) for each in entry):
            raise InputError(f"A range has two bounds, unlike {entry!r:.100}. Write choices as a list.")
        if isinstance(entry, tuple) and entry[2:] == ("log",) and isinstance(entry[0], RealNumber):
            raise InputError(f'For a log scale, write {{"real": {list(entry[:2])}, "log": True}}.')
        return {"categorical": entry}
    kind = "integer" if all(isinstance(each, Integral) for each in entry) else "real"
    if isinstance(entry, tuple):
        return {kind: entry}
    raise InputError(
        f"{entry} could be a range or two choices. Put it under the key `real`, `integer` or `categorical`."
    )


def _declare(name: str, table: dict[str, Any], draft: Draft) -> None:
    kinds = [key for key in table if key in KINDS]
    if len(kinds) != 1:
        hint = f"It has the keys {', '.join(map(str, table))}" if table else "It has no key"
        raise InputError(f"{hint}, but needs exactly one of {', '.join(KINDS)}, as in {{real = [0, 1]}}.")
    domain, known = table.pop(kinds[0]), ("default", "when", *_SETTINGS[kinds[0]])
    for key in table:
        if key not in known:
            raise unknown("key", key, known)
    if not isinstance(domain, list | tuple | range | np.ndarray):
        raise InputError(f"`{kinds[0]}` takes a list, not {domain!r:.100}.")
    if not isinstance(table.get("log", False), bool):
        raise InputError(f"`log` must be true or false, not {table['log']!r}.")
    kind: Any = KINDS[kinds[0]]
    if kinds[0] in ("categorical", "ordinal"):
        parameter = kind(name, domain, **table)
    elif len(domain) == 2:
        parameter = kind(name, *domain, **table)
    else:
        raise InputError(f"A range has two bounds, unlike {domain!r:.100}.")
    draft.add(parameter, default_stated="default" in table)


def _texts(value: Any, key: str) -> list[str]:
    texts = list(value) if isinstance(value, list | tuple) else [value]
    if not all(isinstance(each, str) for each in texts):
        raise InputError(f'`{key}` takes text such as "a > b", or a list of such, not {value!r:.100}.')
    return texts
