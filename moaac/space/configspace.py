"""ConfigSpace's serialised form, from 0.4 to 1.x: what its objects give, and its JSON and YAML files hold."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from moaac.errors import InputError, unknown
from moaac.space.comparisons import one_of, with_parameter, with_value
from moaac.space.draft import Draft
from moaac.space.expressions import Expression, joined
from moaac.space.parameters import MAX_CHOICES, Categorical, Integer, Ordinal, Parameter, Real
from moaac.space.space import Space, as_tuples
from moaac.text import located

_SECTIONS = ("hyperparameters", "conditions", "forbiddens")
_NOTES = ("name", "meta", "python_module_version", "format_version", "json_format_version")
_PRIORS = ("mu", "sigma", "alpha", "beta", "weights", "probabilities")
_KEYS = ("type", "lower", "upper", "log", "q", "choices", "sequence", "value", "default", "default_value")
_RANGES = {
    f"{prior}_{number}": kind
    for prior in ("uniform", "normal", "beta")
    for number, kind in (("float", Real), ("int", Integer))
}
_CHOICES = {"categorical": "choices", "ordinal": "sequence"}
_CONSTANTS = ("constant", "unparametrized")
_OPERATORS = {"EQ": "==", "EQUALS": "==", "NEQ": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}
_OPERATORS |= {"LESS": "<", "GREATER": ">"}


def read_configspace(document: Mapping[str, Any], source: object) -> Space:
    draft = Draft(source)
    for section in _SECTIONS:
        with _reading(source):
            _check_keys(document, (*_SECTIONS, *_NOTES))
            entries = list(document.get(section) or ())
        for number, entry in enumerate(entries, start=1):
            with _reading(f"{source}, entry {number} of {section}"):
                if section == "hyperparameters":
                    draft.add(_parameter(entry))
                elif section == "conditions":
                    draft.require(_child(entry), _clause(entry, draft))
                else:
                    draft.forbid(_clause(entry, draft))
    return draft.finish()


@contextmanager
def _reading(where: object) -> Iterator[None]:
    with located(where):
        try:
            yield
        except KeyError as error:
            raise InputError(f"It lacks {error}.") from None
        except TypeError, AttributeError, IndexError:
            raise InputError("This is not laid out as ConfigSpace writes it.") from None


def _check_keys(entry: Mapping[str, Any], known: tuple[str, ...]) -> None:
    for key in entry.keys() - known:
        raise unknown("key", key, known)


def _parameter(entry: Mapping[str, Any]) -> Parameter:
    _check_keys(entry, (*_KEYS, *_PRIORS, *_NOTES))
    name, kind = entry["name"], entry["type"]
    default = entry.get("default_value", entry.get("default"))
    if kind in _CONSTANTS:
        return Categorical(name, [as_tuples(entry["value"])])
    if kind in _CHOICES:
        if not isinstance(entry[_CHOICES[kind]], list | tuple):
            raise InputError(f"The {_CHOICES[kind]} of {name!r} must be a list.")
        choices = [as_tuples(each) for each in entry[_CHOICES[kind]]]
        stated = default is not None or (None in choices and {"default", "default_value"} & entry.keys())
        return (Ordinal if kind == "ordinal" else Categorical)(
            name, choices, *([as_tuples(default)] if stated else [])
        )
    if kind not in _RANGES:
        raise unknown("type of hyperparameter", kind, [*_RANGES, *_CHOICES, *_CONSTANTS])
    if entry.get("lower") is None or entry.get("upper") is None:
        raise InputError(f"Parameter {name!r} needs the bounds `lower` and `upper`.")
    if entry.get("log") not in (True, False, None):
        raise InputError(f"`log` must be true or false, not {entry['log']!r}.")
    numbers = map(_dusted, (entry["lower"], entry["upper"], default)) if "float" in kind else None
    lower, upper, default = numbers or (entry["lower"], entry["upper"], default)
    parameter = _RANGES[kind](name, lower, upper, default, bool(entry.get("log")))
    return _quantised(parameter, entry["q"]) if entry.get("q") else parameter


def _dusted(number: Any) -> Any:
    """ConfigSpace's own rounding turns 1e12 into 1000000000000.0001."""
    return float(f"{number:.15g}") if isinstance(number, float) else number


def _quantised(parameter: Real | Integer, step: float) -> Ordinal:
    """Before version 1, `q` restricted a range to steps from its lower bound."""
    count = int((parameter.upper - parameter.lower) / step + 1e-9) + 1
    if not 0 < count <= MAX_CHOICES:
        raise InputError(f"`q` must split the range of {parameter.name!r} into 1 to {MAX_CHOICES:,} values.")
    values = [parameter.check(round(parameter.lower + at * step, 12)) for at in range(count)]
    return Ordinal(parameter.name, values, min(values, key=lambda value: abs(value - parameter.default)))


def _child(entry: Mapping[str, Any]) -> str:
    return entry["child"] if "child" in entry else _child(entry["conditions"][0])


def _clause(entry: Mapping[str, Any], draft: Draft) -> Expression:
    """A condition or a forbidden clause; the two differ only in their keys."""
    kind = entry["type"]
    if kind in ("AND", "OR"):
        parts = entry["conditions"] if "conditions" in entry else entry["clauses"]
        if not parts:
            raise InputError(f"This {kind} has no parts.")
        return joined("&&" if kind == "AND" else "||", [_clause(each, draft) for each in parts])
    if kind.startswith("RELATION"):
        operator = _operator(entry["lambda"] if kind == "RELATION" else kind)
        return with_parameter(draft[entry["left"]], operator, draft[entry["right"]])
    parameter = draft[entry["parent"] if "parent" in entry else entry["name"]]
    if kind == "IN":
        return one_of(parameter, map(as_tuples, entry["values"]))
    return with_value(parameter, _operator(kind), as_tuples(entry["value"]))


def _operator(kind: str) -> str:
    short = kind.removeprefix("CLAUSE_").removeprefix("RELATION_")
    if short not in _OPERATORS:
        raise unknown("type of clause", kind, [*_OPERATORS, "IN", "AND", "OR"])
    return _OPERATORS[short]
