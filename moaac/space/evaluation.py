"""Turns clauses into functions over many configurations at once, with names and values looked up once."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.space.expressions import (
    ARITHMETIC,
    COMPARISONS,
    FOLDS,
    UNARY,
    Apply,
    Binary,
    Expression,
    Name,
    Number,
    OneOf,
    Rank,
)
from moaac.space.parameters import Integer, Parameter, Real

_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_FEW_VALUES = 6  # up to here, comparing with each value beats a table


class Columns:
    """Codes as (parameters, configurations). One known configuration is judged by its `exact` values."""

    def __init__(self, codes: Floats, exact: Mapping[str, Any] | None = None) -> None:
        self.codes, self.exact = codes, exact
        self.numbers: dict[int, Floats] = {}  # decoded when first needed, by which time a parent is settled


Function = Callable[[Columns], Any]


class Compiler:
    def __init__(self, parameters: Mapping[str, Parameter], fixed: Mapping[str, Any]) -> None:
        self._parameters, self._fixed = parameters, fixed
        self._index = {name: column for column, name in enumerate(parameters)}

    def test(self, clause: Expression, truth: bool = True) -> Function:
        """A mask of where the clause is known to be true, or with `truth` off, known to be false."""
        match clause:
            case OneOf():
                return self._membership(clause, truth)
            case Apply("!", [operand]):
                return self.test(operand, not truth)
            case Apply("is.na", [operand]):
                number = self._number(operand)
                return lambda columns: np.isnan(number(columns)) == truth
            case Apply("&&" | "||" as operator, operands):
                combine = np.logical_and if (operator == "&&") == truth else np.logical_or
                return _folded(combine, [self.test(each, truth) for each in operands])
            case Apply(operator, operands) if operator in COMPARISONS:
                compare = COMPARISONS[operator if truth else _OPPOSITES[operator]]
                return _folded(compare, [self._number(each) for each in operands])
        return self.test(Apply("!=", (clause, Number(0))), truth)

    def _number(self, clause: Expression) -> Function:
        match clause:
            case Number(value):
                constant = np.float64(value)
                return lambda columns: constant
            case Name(name):
                return self._value(name)
            case Rank(name, ranks):
                parameter: Any = self._parameters[name]
                table, column = np.array([*ranks, np.nan]), self._index[name]
                return lambda columns: parameter.look_up(table, columns.codes[column])
            case Apply(operator, [operand]) if operator in UNARY:
                function, inner = UNARY[operator], self._number(operand)
                return lambda columns: function(inner(columns))
            case Apply(operator, operands) if operator in ARITHMETIC or operator in FOLDS:
                return _folded((ARITHMETIC | FOLDS)[operator], [self._number(each) for each in operands])
        true, false = self.test(clause), self.test(clause, False)
        return lambda columns: np.where(true(columns), 1.0, np.where(false(columns), 0.0, np.nan))

    def _value(self, name: str) -> Function:
        parameter, column = self._parameters[name], self._index[name]
        is_range = isinstance(parameter, Real | Integer)
        fixed = self._fixed

        def value(columns: Columns) -> Floats:
            if column not in columns.numbers:
                codes, exact = columns.codes[column], columns.exact or fixed
                known = is_range and name in exact
                columns.numbers[column] = (
                    codes * 0.0 + float(exact[name]) if known else parameter.numbers(codes)
                )
            return columns.numbers[column]

        return value

    def _membership(self, clause: OneOf, truth: bool) -> Function:
        parameter, column = self._parameters[clause.name], self._index[clause.name]
        if isinstance(parameter, Real | Integer):
            value, wanted = self._value(clause.name), [float(parameter.check(each)) for each in clause.values]
            return lambda columns: (np.isin(value(columns), wanted) == truth) & ~np.isnan(value(columns))
        codes = [parameter.encode(each) for each in clause.values]
        if truth and 0 < len(codes) <= _FEW_VALUES:
            return _folded(np.logical_or, [_has_code(column, code) for code in codes])
        table = np.full(len(parameter.choices) + 1, not truth)
        table[[parameter.position(each) for each in clause.values]] = truth
        table[-1] = False
        return lambda columns: parameter.look_up(table, columns.codes[column])


def _has_code(column: int, code: float) -> Function:
    return lambda columns: columns.codes[column] == code


def _folded(combine: Binary, functions: list[Function]) -> Function:
    if len(functions) == 1:
        return functions[0]
    return lambda columns: reduce(combine, (function(columns) for function in functions))
