"""A space as a PCS file in SMAC's new syntax."""

from itertools import product
from math import prod
from typing import Any

import numpy as np

from moaac.errors import InputError
from moaac.space.expressions import Apply, Expression, OneOf
from moaac.space.layout import Config
from moaac.space.parameters import KINDS, Integer, Parameter, Real, plain
from moaac.space.pcs import read_pcs
from moaac.space.space import Space

_MOST_LINES = 100  # that one forbidden clause is spelled out in
_CHECKED_CONFIGS = 50
_TIGHTNESS = {"||": 1, "&&": 2}


def write_pcs(space: Space, defaults: Config) -> str:
    """The space with other defaults. Parameters that `defaults` leaves inactive keep theirs."""
    lines = [
        _declaration(each, defaults.get(each.name, space.fixed.get(each.name, each.default)))
        + "  # was held at this value" * (each.name in space.fixed)
        for each in space.parameters
    ]
    conditions = [f"{child} | {_clause(clause)}" for child, clause in space.conditions.items()]
    forbidden = [line for clause in space.forbidden for line in _forbidden(clause)]
    text = "\n\n".join("\n".join(part) for part in (lines, conditions, forbidden) if part) + "\n"
    try:
        _check(space, defaults, read_pcs(text, "the exported file"))
    except InputError as error:
        raise InputError(
            f"PCS cannot hold this space, as it has no way to quote names and values. Use JSON. ({error})"
        ) from None
    return text


def _text(value: Any) -> str:
    return str(plain(value))


def _declaration(parameter: Parameter, default: Any) -> str:
    kind = next(name for name, each in KINDS.items() if isinstance(parameter, each))
    if isinstance(parameter, Real | Integer):
        return (
            f"{parameter.name} {kind} [{parameter.lower}, {parameter.upper}] [{default}]"
            + " log" * parameter.log
        )
    return f"{parameter.name} {kind} {{{', '.join(map(_text, parameter.choices))}}} [{_text(default)}]"


def _clause(clause: Expression, around: int = 0) -> str:
    """With no more parentheses than needed, since other readers take none in conditions."""
    if not isinstance(clause, Apply):
        return str(clause)
    first = clause.operands[0]
    if clause.operator in _TIGHTNESS:
        tightness = _TIGHTNESS[clause.operator]
        text = f" {clause.operator} ".join(_clause(each, tightness) for each in clause.operands)
        return f"({text})" if tightness < around else text
    if clause.operator == "!" and isinstance(first, OneOf) and len(first.values) == 1:
        return f"{first.name} != {_text(first.values[0])}"
    return str(clause)


def _forbidden(clause: Expression) -> list[str]:
    """As lists of assignments, which all readers know, where that can be done."""
    parts = clause.operands if isinstance(clause, Apply) and clause.operator == "&&" else [clause]
    tests = [each for each in parts if isinstance(each, OneOf) and each.values]
    if len(tests) < len(parts) or prod(len(each.values) for each in tests) > _MOST_LINES:
        return [f"{{{_clause(clause)}}}"]
    assignments = [[f"{each.name}={_text(value)}" for value in each.values] for each in tests]
    return [f"{{{', '.join(line)}}}" for line in product(*assignments)]


def _check(space: Space, defaults: Config, read: Space) -> None:
    """What was written must read back as the same parameters, defaults and rules."""
    if read.names != space.names or len(read.conditions) != len(space.conditions):
        raise InputError("the names of its parameters would change")
    for ours, theirs in zip(space.parameters, read.parameters, strict=True):
        if [*map(_text, getattr(ours, "choices", ()))] != [*getattr(theirs, "choices", ())]:
            raise InputError(f"the choices of {ours.name!r} would change")
    rows = space.sample(_CHECKED_CONFIGS, np.random.default_rng(0))
    for config in [defaults, *map(space.decode, rows)]:
        if read.complete({name: _text(value) for name, value in config.items()}).keys() != config.keys():
            raise InputError("its conditions would change")
