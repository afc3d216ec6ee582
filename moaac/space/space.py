"""A configuration space, whose configurations are rows of codes with NaN for inactive parameters."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from moaac.arrays import Floats, Mask
from moaac.errors import InputError, match_name, unknown
from moaac.space.expressions import Expression, OneOf, from_description
from moaac.space.parameters import KINDS, Categorical, Ordinal, Parameter, plain

Config = dict[str, Any]

MAX_PARAMETERS = 10_000
_MOST_CODES_DRAWN = 20_000_000  # where rejection sampling gives up


class Space:
    """Parameters, a condition for each conditional one, and forbidden clauses. It never changes.

    `fixed` parameters keep their declared ranges, so that clauses still make sense, but take one value.
    """

    def __init__(
        self,
        parameters: Iterable[Parameter],
        conditions: Mapping[str, Expression] | None = None,
        forbidden: Iterable[Expression] = (),
        fixed: Mapping[str, Any] | None = None,
    ) -> None:
        self.parameters = tuple(parameters)
        self.names = tuple(parameter.name for parameter in self.parameters)
        self.index = {name: column for column, name in enumerate(self.names)}
        self.conditions = dict(conditions or {})
        self.forbidden = tuple(forbidden)
        self._check_names()
        self.fixed = self._checked(fixed or {})
        self._conditional = self._parents_first()
        self._defaults = {each.name: each.default for each in self.parameters} | self.fixed
        self._default_codes = self.encode(self._defaults)
        self.categorical: Mask = np.array([isinstance(each, Categorical) for each in self.parameters])
        self.sizes: Floats = np.array(
            [1 if each.name in self.fixed else each.size for each in self.parameters], dtype=float
        )
        self._discrete = np.flatnonzero(np.isfinite(self.sizes)).tolist()
        self.default = self.complete({}, "The default configuration")

    def __len__(self) -> int:
        return len(self.parameters)

    def __getitem__(self, name: str) -> Parameter:
        return self.parameters[self.index[match_name("parameter", name, self.names)]]

    def fix(self, values: Mapping[str, Any]) -> "Space":
        """This space with some parameters held at one value."""
        return Space(self.parameters, self.conditions, self.forbidden, self.fixed | self._checked(values))

    def complete(self, values: Mapping[str, Any], what: str = "The configuration") -> Config:
        """A valid configuration from some values: checked, filled with defaults, inactive ones dropped."""
        given = self._checked(values)
        for name in given.keys() & self.fixed.keys():
            if given[name] != self.fixed[name]:
                raise InputError(f"{what} sets {name!r} to {given[name]}; it is fixed at {self.fixed[name]}.")
        config = self._defaults | given
        rows = self._deactivate(self.encode(config)[None])
        config = {name: config[name] for name, code in zip(self.names, rows[0], strict=True) if code == code}
        for clause in self.forbidden:
            if self._holds(clause, _Columns(self, rows, config))[0]:
                involved = {leaf.name: config.get(leaf.name) for leaf in clause.leaves()}
                raise InputError(f"{what} is forbidden by the rule {{{clause}}}: it has {involved}.")
        return config

    def restore(self, stored: Mapping[str, Any]) -> Config:
        """A configuration that was saved as JSON, in this space's order and with its own choices."""
        return {
            each.name: each.check(stored[each.name])
            if isinstance(each, Categorical | Ordinal)
            else stored[each.name]
            for each in self.parameters
            if each.name in stored
        }

    def encode(self, config: Mapping[str, Any]) -> Floats:
        codes = [
            each.encode(config[each.name]) if each.name in config else math.nan for each in self.parameters
        ]
        return np.array(codes, dtype=float)

    def decode(self, row: Floats) -> Config:
        return {
            each.name: self.fixed[each.name] if each.name in self.fixed else each.decode(code)
            for each, code in zip(self.parameters, row.tolist(), strict=True)
            if code == code
        }

    def codes(self, positions: Floats) -> Floats:
        """Codes for all parameters, active or not, from points (n, parameters) of the unit cube."""
        codes = positions.copy()
        for column in self._discrete:
            fixed = self.names[column] in self.fixed
            snapped = self._default_codes[column] if fixed else self.parameters[column].snap(codes[:, column])
            codes[:, column] = snapped
        return codes

    def positions(self, rows: Floats) -> Floats:
        """The inverse of `codes`. Inactive parameters get their defaults."""
        codes = np.where(np.isnan(rows), self._default_codes, rows)
        counts = np.array([each.size if isinstance(each, Categorical) else 1 for each in self.parameters])
        return np.where(self.categorical, (codes + 0.5) / counts, codes)

    def rows(self, positions: Floats) -> tuple[Floats, Mask]:
        """The configurations at points of the unit cube, and which of them are allowed."""
        rows = self._deactivate(self.codes(positions))
        return rows, self.allowed(rows)

    def allowed(self, rows: Floats) -> Mask:
        columns = _Columns(self, rows)
        allowed = np.ones(len(rows), dtype=bool)
        for clause in self.forbidden:
            allowed &= ~self._holds(clause, columns)
        return allowed

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """`count` uniformly random allowed rows; fewer, or none, only if nearly all are forbidden."""
        found = np.empty((0, len(self)))
        batch, drawn = count, 0
        while len(found) < count and drawn < _MOST_CODES_DRAWN:
            rows, allowed = self.rows(rng.random((batch, len(self))))
            found = np.concatenate([found, rows[allowed]])
            drawn += batch * len(self)
            batch = max(count, min(4 * batch + 16, 1_000_000 // len(self)))
        return found[:count]

    def enumerate(self, limit: int) -> Floats | None:
        """Every allowed row, or None if there are more than `limit` before forbidden ones are dropped."""
        rows = np.full((1, len(self)), np.nan)
        for name in [*(name for name in self.names if name not in self.conditions), *self._conditional]:
            column = self.index[name]
            active = np.ones(len(rows), dtype=bool)
            if name in self.conditions:
                active = self._holds(self.conditions[name], _Columns(self, rows))
            if not active.any():
                continue
            if len(rows) + active.sum() * (self.sizes[column] - 1) > limit:
                return None
            parameter = self.parameters[column]
            values = [self.fixed[name]] if name in self.fixed else parameter.values()
            grown = np.repeat(rows[active], len(values), axis=0)
            grown[:, column] = np.tile([parameter.encode(value) for value in values], active.sum())
            rows = np.concatenate([rows[~active], grown])
        return rows[self.allowed(rows)]

    def describe(self) -> dict[str, Any]:
        """The space as JSON."""
        kinds = {kind: name for name, kind in KINDS.items()}
        return {
            "parameters": {
                each.name: {"type": kinds[type(each)]}
                | {key.name: plain(getattr(each, key.name)) for key in fields(each)[1:]}
                for each in self.parameters
            },
            "conditions": {child: clause.describe() for child, clause in self.conditions.items()},
            "forbidden": [clause.describe() for clause in self.forbidden],
            "fixed": plain(self.fixed),
        }

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> "Space":
        return cls(
            [
                KINDS[entry["type"]](name, **{key: _tuples(entry[key]) for key in entry if key != "type"})
                for name, entry in description["parameters"].items()
            ],
            {child: from_description(clause) for child, clause in description["conditions"].items()},
            map(from_description, description["forbidden"]),
            description["fixed"],
        )

    def _checked(self, values: Mapping[str, Any]) -> Config:
        names = (name if name in self.index else match_name("parameter", name, self.names) for name in values)
        return {
            name: self.parameters[self.index[name]].check(value)
            for name, value in zip(names, values.values(), strict=True)
        }

    def _check_names(self) -> None:
        if not 0 < len(self) <= MAX_PARAMETERS:
            raise InputError(f"A space needs 1 to {MAX_PARAMETERS:,} parameters; this one has {len(self):,}.")
        for column, name in enumerate(self.names):
            if self.index[name] != column:
                raise InputError(f"Parameter {name!r} is declared twice.")
        leaves = [leaf for each in (*self.conditions.values(), *self.forbidden) for leaf in each.leaves()]
        for name in (*self.conditions, *(leaf.name for leaf in leaves)):
            if name not in self.index:
                raise unknown("parameter", name, self.names)

    def _parents_first(self) -> list[str]:
        parents = {child: [leaf.name for leaf in each.leaves()] for child, each in self.conditions.items()}
        try:
            return [name for name in TopologicalSorter(parents).static_order() if name in self.conditions]
        except CycleError as error:
            raise InputError(f"The conditions form a cycle: {' -> '.join(error.args[1])}.") from None

    def _deactivate(self, rows: Floats) -> Floats:
        columns = _Columns(self, rows)
        for name in self._conditional:
            rows[~self._holds(self.conditions[name], columns), self.index[name]] = np.nan
        return rows

    @staticmethod
    def _holds(clause: Expression, columns: "_Columns") -> Mask:
        if isinstance(clause, OneOf):
            return columns.has_one_of(clause.name, clause.values)
        with np.errstate(all="ignore"):
            return np.broadcast_to(np.abs(clause.evaluate(columns)) > 0, len(columns.rows))


def _tuples(value: Any) -> Any:
    """JSON holds a choice such as the layer sizes (64, 64) as a list."""
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


class _Columns:
    """Rows as clauses see them. One known configuration is judged by its exact values."""

    def __init__(self, space: Space, rows: Floats, config: Config | None = None) -> None:
        self.space, self.rows, self.config = space, rows, config or {}

    def numbers(self, name: str) -> Floats:
        column = self.space.index[name]
        parameter, codes = self.space.parameters[column], self.rows[:, column]
        numbers = parameter.numbers(codes)
        if isinstance(parameter, Categorical | Ordinal):
            return numbers
        # Decoding rounds, and `x == 0.1` must hold for a parameter whose value is 0.1.
        exact = self.config.get(name, self.space._defaults[name])
        return np.where(codes == parameter.encode(exact), exact, numbers)

    def has_one_of(self, name: str, values: Sequence[Any]) -> Mask:
        column = self.space.index[name]
        parameter, codes = self.space.parameters[column], self.rows[:, column]
        found = np.zeros(len(codes), dtype=bool)
        for value in values:
            found |= codes == parameter.encode(value)
        return found

    def is_one_of(self, name: str, values: Sequence[Any]) -> Floats:
        inactive = np.isnan(self.rows[:, self.space.index[name]])
        return np.where(inactive, np.nan, self.has_one_of(name, values))
