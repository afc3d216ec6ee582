"""Clauses as masks over many configurations.

`Expression.evaluate` defines what a clause means. Logic on choices, which is most of any real space,
is compiled here to plain comparisons of codes, which is several times faster.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from moaac.arrays import Floats
from moaac.space.expressions import COMPARISONS, Apply, Expression, OneOf
from moaac.space.parameters import Categorical, Integer, Ordinal, Real

if TYPE_CHECKING:
    from moaac.space.layout import Layout

_FEW_VALUES = 6  # up to here, comparing with each value beats a table


class Columns:
    """Codes as (parameters, configurations). One known configuration is judged by its `exact` values."""

    def __init__(self, layout: Layout, codes: Floats, exact: Mapping[str, Any] | None = None) -> None:
        self.codes = codes
        self._layout, self._exact = layout, exact or layout.fixed
        self._numbers: dict[str, Floats] = {}  # decoded when first needed, by when a parent is settled

    def numbers(self, name: str) -> Floats:
        if name not in self._numbers:
            parameter, codes = self._layout[name], self.codes[self._layout.index[name]]
            known = name in self._exact and isinstance(parameter, Real | Integer)
            self._numbers[name] = (
                codes * 0.0 + float(self._exact[name]) if known else parameter.numbers(codes)
            )
        return self._numbers[name]

    def is_one_of(self, name: str, values: Sequence[Any]) -> Floats:
        parameter, codes = self._layout[name], self.codes[self._layout.index[name]]
        if isinstance(parameter, Categorical | Ordinal):
            return parameter.look_up(_members(parameter, values), codes)
        found = np.isin(self.numbers(name), [float(parameter.check(each)) for each in values])
        return np.where(np.isnan(codes), np.nan, found)


Test = Callable[[Columns], Any]


def compile_test(clause: Expression, layout: Layout) -> Test:
    """A function that gives the mask of where `clause` is true."""
    match clause:
        case OneOf(name, values) if isinstance(parameter := layout[name], Categorical | Ordinal):
            column = layout.index[name]
            if 0 < len(values) <= _FEW_VALUES:
                return _folded(np.logical_or, [_has_code(column, parameter.encode(each)) for each in values])
            table = _members(parameter, values) == 1
            return lambda columns: parameter.look_up(table, columns.codes[column])
        case Apply("&&" | "||" as operator, operands):
            combine = np.logical_and if operator == "&&" else np.logical_or
            return _folded(combine, [compile_test(each, layout) for each in operands])
        case Apply(operator, [left, right]) if operator in COMPARISONS:
            return _folded(COMPARISONS[operator], [left.evaluate, right.evaluate])
    return lambda columns: np.abs(clause.evaluate(columns)) > 0


def _members(parameter: Categorical | Ordinal, values: Sequence[Any]) -> Floats:
    table = np.zeros(len(parameter.choices) + 1)
    table[[parameter.position(each) for each in values]] = 1.0
    table[-1] = np.nan
    return table


def _has_code(column: int, code: float) -> Test:
    return lambda columns: columns.codes[column] == code


def _folded(combine: Callable[[Any, Any], Any], tests: Sequence[Test]) -> Test:
    if len(tests) == 1:
        return tests[0]
    return lambda columns: reduce(combine, (test(columns) for test in tests))
