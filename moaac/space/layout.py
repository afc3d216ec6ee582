"""The array side of a space: from points of the unit cube to rows of codes, and between rows and values."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints, Mask
from moaac.errors import InputError, match_name, unknown
from moaac.space.evaluation import Columns, Test, compile_test
from moaac.space.expressions import Expression, names_in
from moaac.space.parameters import Categorical, Integer, Parameter, Real

Config = dict[str, Any]

MAX_PARAMETERS = 10_000
_UNLESS_ACTIVE = np.array([np.nan, 0.0])  # adding this is much faster than assigning through a mask
_BLOCK = 64  # rows transposed at a time, which keeps them in the processor's cache


class _Rules(NamedTuple):
    conditions: list[tuple[Test, list[int]]]  # each test with the columns that need it, parents first
    forbidden: list[Test]


class _Cells(NamedTuple):
    """The parameters whose values split [0, 1] into equal cells. All but `columns` are (columns, 1)."""

    columns: Ints
    counts: Floats
    offsets: Floats
    divisors: Floats


class Layout:
    """Parameters and clauses. Unlike a `Space`, it need not have an allowed default."""

    def __init__(
        self,
        parameters: Iterable[Parameter],
        conditions: Mapping[str, Expression],
        forbidden: Iterable[Expression],
        fixed: Mapping[str, Any],
    ) -> None:
        self.parameters = tuple(parameters)
        self.names = tuple(parameter.name for parameter in self.parameters)
        self.index = {name: column for column, name in enumerate(self.names)}
        self.conditions = dict(conditions)
        self.forbidden = tuple(forbidden)
        self._check_names()
        self.fixed = self._checked(fixed)
        self._defaults = {each.name: each.default for each in self.parameters} | self.fixed
        self._default_codes = self.encode(self._defaults)
        self.categorical: Mask = np.array([isinstance(each, Categorical) for each in self.parameters])
        self.sizes: Floats = np.array(
            [1 if each.name in self.fixed else each.size for each in self.parameters], dtype=float
        )
        self._choices = np.array(
            [each.size if isinstance(each, Categorical) else 1 for each in self.parameters]
        )
        self._fixed_columns = np.array([self.index[name] for name in self.fixed], dtype=np.int64)
        even = np.array([_has_equal_cells(each) for each in self.parameters])
        self._uneven = np.flatnonzero(~even & np.isfinite(self.sizes)).tolist()
        counts, unordered = self.sizes[even, None], self.categorical[even, None]
        self._cells = _Cells(
            np.flatnonzero(even), counts, np.where(unordered, 0.0, 0.5), np.where(unordered, 1.0, counts)
        )

    def __len__(self) -> int:
        return len(self.parameters)

    def __getitem__(self, name: str) -> Parameter:
        return self.parameters[self._column(name)]

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_rules"}  # closures do not pickle

    def encode(self, config: Mapping[str, Any]) -> Floats:
        row = np.full(len(self.parameters), math.nan)
        for name, value in config.items():
            column = self.index[name]
            row[column] = self.parameters[column].encode(value)
        return row

    def decode(self, row: Floats) -> Config:
        fixed = self.fixed
        return {
            name: fixed[name] if name in fixed else parameter.decode(code)
            for name, parameter, code in zip(self.names, self.parameters, row.tolist(), strict=True)
            if code == code
        }

    def codes(self, positions: Floats) -> Floats:
        """Codes for all parameters, active or not, from points (n, parameters) of the unit cube."""
        return np.ascontiguousarray(self._snap(_transposed(positions)).T)

    def positions(self, rows: Floats) -> Floats:
        """The inverse of `codes`. Inactive parameters get their defaults."""
        return (np.where(np.isnan(rows), self._default_codes, rows) + 0.5 * self.categorical) / self._choices

    def rows(self, positions: Floats) -> tuple[Floats, Mask]:
        """The configurations at points of the unit cube, and which of them are allowed."""
        columns = self._columns(_transposed(positions))
        return np.ascontiguousarray(columns.codes.T), self._count_broken(columns) == 0

    def allowed(self, rows: Floats) -> Mask:
        return self._count_broken(Columns(self, rows.T)) == 0

    def violations(self, positions: Floats) -> Ints:
        """How many forbidden clauses each point of the unit cube breaks."""
        return self._count_broken(self._columns(_transposed(positions)))

    def _column(self, name: str) -> int:
        return self.index[name if name in self.index else match_name("parameter", name, self.names)]

    def _checked(self, values: Mapping[str, Any]) -> Config:
        return {self[name].name: self[name].check(value) for name, value in values.items()}

    def _check_names(self) -> None:
        if not 0 < len(self) <= MAX_PARAMETERS:
            raise InputError(f"A space needs 1 to {MAX_PARAMETERS:,} parameters; this one has {len(self):,}.")
        for column, name in enumerate(self.names):
            if self.index[name] != column:
                raise InputError(f"Parameter {name!r} is declared twice.")
        used = [name for each in (*self.conditions.values(), *self.forbidden) for name in names_in(each)]
        for name in (*self.conditions, *used):
            if name not in self.index:
                raise unknown("parameter", name, self.names)

    @cached_property
    def _rules(self) -> _Rules:
        children: dict[str, list[str]] = {}  # siblings often share a condition, which is then tested once
        for name in parents_first({child: names_in(each) for child, each in self.conditions.items()}):
            children.setdefault(repr(self.conditions[name].describe()), []).append(name)
        conditions = [
            (compile_test(self.conditions[names[0]], self), [self.index[name] for name in names])
            for names in children.values()
        ]
        return _Rules(conditions, [compile_test(clause, self) for clause in self.forbidden])

    def _columns(self, positions: Floats) -> Columns:
        """Overwrites `positions`, (parameters, n), with the codes of the active parameters."""
        columns = Columns(self, self._snap(positions))
        self._deactivate(columns)
        return columns

    def _snap(self, positions: Floats) -> Floats:
        for start in range(0, len(self._cells.columns), _BLOCK):
            columns = self._cells.columns[start : start + _BLOCK]
            counts, offsets, divisors = (each[start : start + _BLOCK] for each in self._cells[1:])
            cells = positions[columns]
            cells *= counts
            np.minimum(np.floor(cells, out=cells), counts - 1, out=cells)
            cells += offsets
            cells /= divisors
            positions[columns] = cells
        for column in self._uneven:
            positions[column] = self.parameters[column].snap(positions[column])
        positions[self._fixed_columns] = self._default_codes[self._fixed_columns, None]
        return positions

    def _deactivate(self, columns: Columns) -> None:
        codes = columns.codes
        with np.errstate(all="ignore"):
            for test, children in self._rules.conditions:
                unless_active = _UNLESS_ACTIVE.take(test(columns))
                for child in children:
                    codes[child] += unless_active

    def _broken(self, columns: Columns) -> Iterator[Mask]:
        for test in self._rules.forbidden:
            with np.errstate(all="ignore"):
                broken = test(columns)
            yield broken

    def _count_broken(self, columns: Columns) -> Ints:
        counts = np.zeros(columns.codes.shape[1], dtype=np.int64)
        for broken in self._broken(columns):
            counts += broken
        return counts


def parents_first(parents: Mapping[str, Iterable[str]]) -> list[str]:
    """The children, each after those that it depends on."""
    try:
        return [name for name in TopologicalSorter(parents).static_order() if name in parents]
    except CycleError as error:
        raise InputError(
            f"Parameters depend on each other in a cycle: {' -> '.join(error.args[1])}."
        ) from None


def _has_equal_cells(parameter: Parameter) -> bool:
    if isinstance(parameter, Integer):
        return not parameter.log and max(-parameter.lower, parameter.upper) < 2**50
    return not isinstance(parameter, Real)


def _transposed(rows: Floats) -> Floats:
    columns = np.empty(rows.shape[::-1])
    step = max(_BLOCK, 20_000 // len(columns))
    for start in range(0, len(rows), step):
        columns[:, start : start + step] = rows[start : start + step].T
    return columns
