"""irace's parameter files."""

import math
import re
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from moaac.errors import InputError, unknown
from moaac.space.comparisons import inactive
from moaac.space.draft import Draft
from moaac.space.expressions import FOLDS, INFIX, UNARY, Apply, Expression, Name, Number, names_in
from moaac.space.layout import parents_first
from moaac.space.parameters import Categorical, Integer, Ordinal, Parameter, Real
from moaac.space.parser import QUOTED, parse_clause, split_values, unquoted
from moaac.space.space import Space
from moaac.text import located, numbered_lines

DEFAULT_DIGITS = 4

_CODE = re.compile(rf"""(?:{QUOTED}|[^#])*+""")
_START = re.compile(rf"(?P<name>[\w.]++)\s++(?P<switch>{QUOTED})")
_DECLARATION = re.compile(
    rf"""{_START.pattern}\s*+(?P<kind>[^()]*+)\((?P<domain>(?:{QUOTED}|[^"')])*+)\)\s*+(?:\|(?P<condition>.+))?"""
)
_SECTION = re.compile(r"\[\s*(\w+)\s*\]")
_DIGITS = re.compile(r"digits\s*=\s*(\d{1,2})")
_KINDS = ("c", "o", "i", "r", "i,log", "r,log")


class _Declaration(NamedTuple):
    line: int
    switch: str
    kind: str
    domain: list[str]
    condition: str | None


def is_irace(text: str) -> bool:
    """Only irace has a quoted switch after a parameter's name."""
    return any(_START.match(line) for _, line in numbered_lines(text))


def read_irace(text: str, source: object) -> Space:
    declared, forbidden, digits = _sections(text, source)
    draft = Draft(source)
    for name, each in declared.items():
        with located(source, each.line):
            draft.add(_parameter(name, each, digits), default_stated=False)
    _bind_dependent_bounds(declared, draft)
    for name, each in declared.items():
        if each.condition:
            with located(source, each.line):
                draft.require(name, parse_clause(each.condition, draft.parameters))
    for number, line in forbidden:
        with located(source, number):
            draft.forbid(parse_clause(line, draft.parameters), number)
    return draft.finish({name: each.switch for name, each in declared.items()})


def _sections(text: str, source: object) -> tuple[dict[str, _Declaration], list[tuple[int, str]], int]:
    declared: dict[str, _Declaration] = {}
    forbidden, digits, section = [], DEFAULT_DIGITS, ""
    for number, line in numbered_lines(text):
        line = _CODE.match(line)[0].strip()  # type: ignore[index]
        with located(source, number):
            if heading := _SECTION.fullmatch(line):
                if (section := heading[1]) not in ("forbidden", "global"):
                    raise unknown("section", section, ["forbidden", "global"])
            elif section == "forbidden":
                forbidden.append((number, line))
            elif section == "global":
                if not (setting := _DIGITS.fullmatch(line)):
                    raise InputError("The only setting in [global] is `digits`, as in `digits = 4`.")
                digits = int(setting[1])
            elif not (found := _DECLARATION.fullmatch(line)):
                raise InputError(f'Cannot read {line[:200]!r}. A parameter looks like `x "--x " r (0, 1)`.')
            elif found["name"] in declared:
                raise InputError(f"Parameter {found['name']!r} is declared twice.")
            else:
                kind, domain = (
                    "".join(found["kind"].split()),
                    list(map(unquoted, split_values(found["domain"]))),
                )
                declared[found["name"]] = _Declaration(
                    number, found["switch"][1:-1], kind, domain, found["condition"]
                )
    return declared, forbidden, digits


def _is_dependent(declaration: _Declaration) -> bool:
    try:
        list(map(float, declaration.domain))
    except ValueError:
        return declaration.kind[0] in "ir"
    return False


def _parameter(name: str, declaration: _Declaration, digits: int) -> Parameter:
    kind, domain = declaration.kind, declaration.domain
    if kind not in _KINDS:
        raise unknown("type", kind, _KINDS)
    if kind in ("c", "o"):
        return Categorical(name, domain) if kind == "c" else Ordinal(name, domain, domain[len(domain) // 2])
    if len(domain) != 2:
        raise InputError(f"The range of {name!r} needs two bounds, not {len(domain)}.")
    bounds: Any = (1, 1) if _is_dependent(declaration) else domain  # dependent ones are set later
    if kind[0] == "i":
        return Integer(name, bounds[0], bounds[1], log="log" in kind)
    return Real(name, bounds[0], bounds[1], log="log" in kind, digits=digits)


def _bind_dependent_bounds(declared: dict[str, _Declaration], draft: Draft) -> None:
    """Such a parameter gets the widest range that it can have; values outside its bounds are forbidden."""
    bounds: dict[str, list[Expression]] = {}
    for name, each in declared.items():
        if _is_dependent(each):
            with located(draft.source, each.line):
                bounds[name] = [parse_clause(bound, draft.parameters) for bound in each.domain]
    parents = {name: names_in(Apply("min", each)) for name, each in bounds.items()}
    with located(draft.source):
        order = parents_first(parents)
    for name in order:
        line, (lower, upper) = declared[name].line, bounds[name]
        parameter: Any = draft[name]
        with located(draft.source, line), np.errstate(all="ignore"):
            least, most = _interval(lower, draft)[0], _interval(upper, draft)[1]
            if not math.isfinite(most - least):
                raise InputError(f"The bounds of {name!r} are not finite for all values that they depend on.")
            scale = 10 ** getattr(parameter, "digits", 0)
            least, most = math.ceil(least * scale - 1e-6) / scale, math.floor(most * scale + 1e-6) / scale
            draft.parameters[name] = replace(parameter, lower=least, upper=most, default=None)
            for operator, bound in (("<", lower), (">", upper)):
                if names_in(bound):
                    draft.forbid(Apply(operator, (Name(name), bound)), line)
            for parent in parents[name]:  # as in irace, it is inactive whenever one of them is
                if declared[parent].condition or parent in bounds:
                    draft.require(name, Apply("!", (inactive(draft[parent]),)))


def _interval(bound: Expression, draft: Draft) -> tuple[float, float]:
    """The least and the most that a bound can be."""
    match bound:
        case Number(value):
            return value, value
        case Name(name) if isinstance(parameter := draft[name], Real | Integer):
            return parameter.lower, parameter.upper
        case Apply(operator, [operand]) if operator in UNARY:
            least, most = _interval(operand, draft)
            return _span(UNARY[operator](np.array([least, most, min(max(least, 0), most)], dtype=float)))
        case Apply(operator, operands) if operator in ("+", "-", "*", "/", "^", *FOLDS):

            def combined(left: tuple[float, float], right: tuple[float, float]) -> tuple[float, float]:
                # The extremes lie at the ends, or where an operand is 0.
                points = product(*((low, high, min(max(low, 0), high)) for low, high in (left, right)))
                return _span((INFIX | FOLDS)[operator](*np.array(list(points), dtype=float).T))

            return reduce(combined, [_interval(each, draft) for each in operands])
    raise InputError(
        f"A bound can use numbers, numeric parameters, + - * / ^ and functions, but not `{bound}`."
    )


def _span(values: Any) -> tuple[float, float]:
    return float(values.min()), float(values.max())
