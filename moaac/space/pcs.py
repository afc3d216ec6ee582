"""PCS files, in SMAC's old and new syntaxes, even mixed."""

import re

from moaac.errors import InputError, unknown
from moaac.space.comparisons import one_of
from moaac.space.draft import Draft
from moaac.space.expressions import Expression, joined
from moaac.space.parameters import KINDS, Categorical, Integer, Ordinal, Parameter, Real
from moaac.space.parser import parse_clause, split_values
from moaac.space.space import Space
from moaac.text import located, numbered_lines

_NAME = r"[^\s\[\]{}|,]++"
_DECLARATION = re.compile(
    rf"(?P<name>{_NAME})\s*+(?P<kind>\w*+)\s*+"
    r"(?:\[(?P<range>[^\]]*)\]|\{(?P<choices>[^{}]*)\})\s*+\[(?P<default>[^\]]*)\]\s*+(?P<flags>.*)"
)
_CONDITION = re.compile(rf"({_NAME})\s*\|(.*)")
_ASSIGNMENT = re.compile(r"\s*+([^\s=!<>]++)\s*+=(?!=)([^&|]+)")
_HEADING = re.compile(r"(conditionals?|conditions|forbidden)\s*:", re.IGNORECASE)
_OLD_FLAGS = re.compile(r"(i?l?|li|i?\s*log)")


def read_pcs(text: str, source: object) -> Space:
    draft, clauses = Draft(source), []
    for number, line in numbered_lines(text):
        line = line.partition("#")[0].strip()
        if line.startswith("{") or _CONDITION.fullmatch(line):
            clauses.append((number, line))  # they may name parameters that are declared further down
        elif not _HEADING.fullmatch(line):
            with located(source, number):
                draft.add(_parameter(line))
    for number, line in clauses:
        with located(source, number):
            if condition := _CONDITION.fullmatch(line):
                draft.require(condition[1], parse_clause(condition[2], draft.parameters))
            else:
                draft.forbid(_forbidden(line, draft), number)
    return draft.finish()


def _parameter(line: str) -> Parameter:
    found = _DECLARATION.fullmatch(line)
    if not found:
        raise InputError(
            f"Cannot read {line[:200]!r}. A parameter looks like `x real [0, 1] [0.5]` "
            "or `k categorical {a, b} [a]`."
        )
    name, kind, default, flags = found["name"], found["kind"], found["default"].strip(), found["flags"]
    if kind and kind not in KINDS:
        raise unknown("type", kind, KINDS)
    is_range = found["range"] is not None
    if kind and is_range != (kind in ("real", "integer")):
        wanted = "choices in braces, as in {a, b}" if is_range else "a range in brackets, as in [0, 1]"
        raise InputError(f"The {kind} parameter {name!r} needs {wanted}.")
    known_flags = flags in ("", "log") if kind else _OLD_FLAGS.fullmatch(flags)
    if flags and not (is_range and known_flags):
        allowed = "Only `log` may" if kind else "Only `i`, `l` or `il` may"
        raise InputError(
            f"Cannot read {flags[:200]!r}. {allowed if is_range else 'Nothing may'} follow the default."
        )
    if not is_range:
        return (Ordinal if kind == "ordinal" else Categorical)(name, split_values(found["choices"]), default)
    bounds: list = split_values(found["range"])
    if len(bounds) != 2:
        raise InputError(f"The range of {name!r} needs two bounds, not [{found['range'][:200]}].")
    whole = kind == "integer" or "i" in flags
    return (Integer if whole else Real)(name, bounds[0], bounds[1], default, log="l" in flags)


def _forbidden(line: str, draft: Draft) -> Expression:
    if not line.endswith("}"):
        raise InputError("A forbidden clause must end with `}`.")
    assignments = [_ASSIGNMENT.fullmatch(part) for part in line[1:-1].split(",")]
    pairs = [(each[1], each[2].strip()) for each in assignments if each]
    if len(pairs) < len(assignments) or (len(pairs) == 1 and pairs[0][1] in draft.parameters):
        return parse_clause(line[1:-1], draft.parameters)
    return joined("&&", [one_of(draft[name], [value]) for name, value in pairs])
