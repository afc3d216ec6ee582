"""Conditions and forbidden clauses as small trees.

A test of an inactive parameter is unknown. Logic is Kleene's: `true or unknown` is true, and
`not unknown` is unknown. A clause holds only where it is true.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from moaac.errors import unknown
from moaac.space.parameters import plain

Binary = Callable[[Any, Any], Any]

LOGIC = ("&&", "||", "!", "is.na")
COMPARISONS: dict[str, Binary] = {
    "==": np.equal,
    "!=": lambda left, right: (left < right) | (left > right),  # not true for NaN
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
ARITHMETIC: dict[str, Binary] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.mod,
    "^": np.power,
}
FOLDS: dict[str, Binary] = {"min": np.minimum, "max": np.maximum}
UNARY: dict[str, Callable[[Any], Any]] = {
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

    def leaves(self) -> Iterator["Leaf"]:
        return iter(())

    def describe(self) -> Any:
        return self.value

    def __str__(self) -> str:
        return repr(float(self.value)).removesuffix(".0")


@dataclass(frozen=True)
class Name:
    """A parameter's value as a number."""

    name: str

    def leaves(self) -> Iterator["Leaf"]:
        yield self

    def describe(self) -> Any:
        return self.name

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Rank:
    """A number for each choice of a parameter, so that choices which are text can be compared."""

    name: str
    ranks: Sequence[int]

    def leaves(self) -> Iterator["Leaf"]:
        yield self

    def describe(self) -> Any:
        return ["rank", self.name, list(self.ranks)]

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class OneOf:
    """Whether a parameter has one of these values."""

    name: str
    values: Sequence[Any]

    def leaves(self) -> Iterator["Leaf"]:
        yield self

    def describe(self) -> Any:
        return ["in", self.name, plain(list(self.values))]

    def __str__(self) -> str:
        if len(self.values) == 1:
            return f"{self.name} == {plain(self.values[0])}"
        return f"{self.name} in {{{', '.join(str(plain(each)) for each in self.values)}}}"


@dataclass(frozen=True)
class Apply:
    """An operator or function on its operands. Binary ones fold from the left over any number."""

    operator: str
    operands: Sequence["Expression"]

    def __post_init__(self) -> None:
        if not any(self.operator in table for table in (LOGIC, COMPARISONS, ARITHMETIC, FOLDS, UNARY)):
            raise unknown("function", self.operator, [*FOLDS, *UNARY])

    def leaves(self) -> Iterator["Leaf"]:
        for operand in self.operands:
            yield from operand.leaves()

    def describe(self) -> Any:
        return [self.operator, *(operand.describe() for operand in self.operands)]

    def __str__(self) -> str:
        if self.operator not in ("&&", "||", *COMPARISONS, *ARITHMETIC):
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
        return (OneOf if operator == "in" else Rank)(operands[0], tuple(operands[1]))
    return Apply(operator, tuple(map(from_description, operands)))
