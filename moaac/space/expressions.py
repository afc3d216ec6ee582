"""Conditions and forbidden clauses as small trees, evaluated over many configurations at once.

Truth is 1.0 or 0.0, and NaN where it is unknown because a parameter is inactive. Logic is Kleene's:
`true or unknown` is true, `not unknown` is unknown. A clause holds only where it is true.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol

import numpy as np

from moaac.arrays import Floats
from moaac.errors import unknown
from moaac.space.parameters import plain


class Columns(Protocol):
    """The parameters of some configurations, by name."""

    def numbers(self, name: str) -> Floats: ...
    def is_one_of(self, name: str, values: Sequence[Any]) -> Floats: ...


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Floats, Floats], Floats]:
    return lambda left, right: np.where(np.isnan(left) | np.isnan(right), np.nan, compare(left, right))


def _both(left: Floats, right: Floats) -> Floats:
    return np.where((left == 0) | (right == 0), 0.0, np.abs(np.sign(left) * np.sign(right)))


def _negation(operand: Floats) -> Floats:
    return np.where(np.isnan(operand), np.nan, operand == 0)


def _either(left: Floats, right: Floats) -> Floats:
    return _negation(_both(_negation(left), _negation(right)))


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": np.equal,
    "!=": lambda left, right: (left < right) | (left > right),  # not true for NaN
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
INFIX: dict[str, Callable[[Floats, Floats], Floats]] = {
    "&&": _both,
    "||": _either,
    **{operator: _comparison(compare) for operator, compare in COMPARISONS.items()},
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.mod,
    "^": np.power,
}
FOLDS: dict[str, Callable[[Floats, Floats], Floats]] = {"min": np.minimum, "max": np.maximum}
UNARY: dict[str, Callable[[Floats], Floats]] = {
    "!": _negation,
    "is.na": lambda operand: np.isnan(operand) * 1.0,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": np.rint,
    "trunc": np.trunc,
}


@dataclass(frozen=True)
class Number:
    value: float

    def evaluate(self, columns: Columns) -> Any:
        return np.float64(self.value)

    def leaves(self) -> Iterator[Leaf]:
        return iter(())

    def describe(self) -> Any:
        return self.value

    def __str__(self) -> str:
        return repr(float(self.value)).removesuffix(".0")


@dataclass(frozen=True)
class Name:
    """A parameter's value as a number."""

    name: str

    def evaluate(self, columns: Columns) -> Floats:
        return columns.numbers(self.name)

    def leaves(self) -> Iterator[Leaf]:
        yield self

    def describe(self) -> Any:
        return self.name

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Rank:
    """A number for each choice of a parameter, so that choices which are text can be compared."""

    name: str
    choices: Sequence[Any]
    ranks: Sequence[int]

    def evaluate(self, columns: Columns) -> Any:
        pairs = zip(self.choices, self.ranks, strict=True)
        return sum(rank * columns.is_one_of(self.name, [choice]) for choice, rank in pairs)

    def leaves(self) -> Iterator[Leaf]:
        yield self

    def describe(self) -> Any:
        return ["rank", self.name, plain(list(self.choices)), list(self.ranks)]

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class OneOf:
    """Whether a parameter has one of these values."""

    name: str
    values: Sequence[Any]

    def evaluate(self, columns: Columns) -> Floats:
        return columns.is_one_of(self.name, self.values)

    def leaves(self) -> Iterator[Leaf]:
        yield self

    def describe(self) -> Any:
        return ["in", self.name, plain(list(self.values))]

    def __str__(self) -> str:
        if not self.values:  # false, unless the parameter is inactive: what `is.na` asks of a choice
            return self.name
        if len(self.values) == 1:
            return f"{self.name} == {plain(self.values[0])}"
        return f"{self.name} in {{{', '.join(str(plain(each)) for each in self.values)}}}"


@dataclass(frozen=True)
class Apply:
    """An operator or function on its operands. Binary ones fold from the left over any number."""

    operator: str
    operands: Sequence[Expression]

    def __post_init__(self) -> None:
        if not any(self.operator in table for table in (INFIX, FOLDS, UNARY)):
            raise unknown("function", self.operator, [*FOLDS, *UNARY])

    def evaluate(self, columns: Columns) -> Floats:
        operands = [operand.evaluate(columns) for operand in self.operands]
        if self.operator in UNARY:
            return UNARY[self.operator](*operands)
        return reduce(INFIX.get(self.operator) or FOLDS[self.operator], operands)

    def leaves(self) -> Iterator[Leaf]:
        for operand in self.operands:
            yield from operand.leaves()

    def describe(self) -> Any:
        return [self.operator, *(operand.describe() for operand in self.operands)]

    def __str__(self) -> str:
        if self.operator not in INFIX:
            return f"{self.operator}({', '.join(map(str, self.operands))})"
        parts = (f"({each})" if isinstance(each, Apply) else str(each) for each in self.operands)
        return f" {self.operator} ".join(parts)


Leaf = Name | Rank | OneOf
Expression = Number | Leaf | Apply


def joined(operator: str, operands: Sequence[Expression]) -> Expression:
    return operands[0] if len(operands) == 1 else Apply(operator, tuple(operands))


def names_in(clause: Expression) -> list[str]:
    return list(dict.fromkeys(leaf.name for leaf in clause.leaves()))


def from_description(description: Any) -> Expression:
    """The inverse of `describe`."""
    if isinstance(description, str):
        return Name(description)
    if not isinstance(description, list):
        return Number(description)
    operator, *operands = description
    if operator in ("in", "rank"):
        kind: Any = OneOf if operator == "in" else Rank
        return kind(operands[0], *map(tuple, operands[1:]))
    return Apply(operator, tuple(map(from_description, operands)))
