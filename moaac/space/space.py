"""A configuration space, whose configurations are rows of codes with NaN for inactive parameters."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.errors import InputError
from moaac.space.evaluation import Columns
from moaac.space.expressions import Expression, from_description, names_in
from moaac.space.layout import Config, Layout
from moaac.space.parameters import KINDS, Categorical, Ordinal, Parameter, plain
from moaac.space.sampling import Group, allowed_positions, independent_groups


class ForbiddenError(InputError):
    """A configuration breaks the forbidden clause at position `rule`."""

    rule: int


class Space(Layout):
    """Parameters, a condition for each conditional one, and forbidden clauses. It never changes.

    `fixed` parameters keep their declared ranges, so that clauses still make sense, but take one value.
    `switches` holds the text that an irace parameter file puts before each value on a command line.
    """

    def __init__(
        self,
        parameters: Iterable[Parameter],
        conditions: Mapping[str, Expression] | None = None,
        forbidden: Iterable[Expression] = (),
        fixed: Mapping[str, Any] | None = None,
        switches: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(parameters, conditions or {}, forbidden, fixed or {})
        self.switches = dict(switches or {})
        self.default = self.complete({}, "The default configuration")

    def fix(self, values: Mapping[str, Any]) -> Space:
        """This space with some parameters held at one value."""
        if not values:
            return self
        fixed = self.fixed | self._checked(values)
        return Space(self.parameters, self.conditions, self.forbidden, fixed, self.switches)

    def complete(self, values: Mapping[str, Any], what: str = "The configuration") -> Config:
        """A valid configuration from some values: checked, filled with defaults, inactive ones dropped."""
        given = self._checked(values)
        for name in given.keys() & self.fixed.keys():
            if given[name] != self.fixed[name]:
                raise InputError(f"{what} sets {name!r} to {given[name]}; it is fixed at {self.fixed[name]}.")
        values = self._defaults | given
        codes = self._default_codes.copy()
        for name, value in given.items():
            codes[self.index[name]] = self.parameters[self.index[name]].encode(value)
        columns = Columns(self, codes[:, None], exact=values)
        self._deactivate(columns)
        config = {
            name: values[name] for name, code in zip(self.names, codes.tolist(), strict=True) if code == code
        }
        for rule, broken in enumerate(self._broken(columns)):
            if broken.all():
                clause = self.forbidden[rule]
                involved = {name: config[name] for name in names_in(clause) if name in config}
                error = ForbiddenError(f"{what} is forbidden by the rule {{{clause}}}: it has {involved}.")
                error.rule = rule
                raise error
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

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """`count` random allowed rows: uniform, unless nearly all are forbidden."""
        positions = rng.random((len(self), count))
        for group in self._groups:
            positions[group.columns] = allowed_positions(group.layout, count, rng).T
        return np.ascontiguousarray(self._columns(positions).codes.T)

    def rows_or_samples(self, positions: Floats, rng: np.random.Generator) -> Floats:
        """The rows at these points of the unit cube. Random ones stand in for those that are forbidden."""
        rows, allowed = self.rows(positions)
        missing = len(rows) - int(allowed.sum())
        return np.concatenate([rows[allowed], self.sample(missing, rng)]) if missing else rows

    def enumerate(self, limit: int) -> Floats | None:
        """Every allowed row, or None if there are more than `limit` before forbidden ones are dropped."""
        codes = np.full((len(self), 1), np.nan)
        unconditional = [column for column, name in enumerate(self.names) if name not in self.conditions]
        for test, children in [(None, unconditional), *self._rules.conditions]:
            for column in children:
                active = np.ones(codes.shape[1], dtype=bool)
                if test is not None:
                    with np.errstate(all="ignore"):
                        active &= test(Columns(self, codes))
                if not active.any():
                    continue
                if len(active) + active.sum() * (self.sizes[column] - 1) > limit:
                    return None
                parameter = self.parameters[column]
                values = [self.fixed[parameter.name]] if parameter.name in self.fixed else parameter.values()
                grown = np.repeat(codes[:, active], len(values), axis=1)
                grown[column] = np.tile([parameter.encode(value) for value in values], active.sum())
                codes = np.concatenate([codes[:, ~active], grown], axis=1)
        return np.ascontiguousarray(codes.T[self.allowed(codes.T)])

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
        } | ({"switches": self.switches} if self.switches else {})

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> Space:
        return cls(
            [
                KINDS[entry["type"]](name, **{key: as_tuples(entry[key]) for key in entry if key != "type"})
                for name, entry in description["parameters"].items()
            ],
            {child: from_description(clause) for child, clause in description["conditions"].items()},
            map(from_description, description["forbidden"]),
            description["fixed"],
            description.get("switches"),
        )

    @cached_property
    def _groups(self) -> list[Group]:
        return independent_groups(self)


def as_tuples(value: Any) -> Any:
    """JSON holds a choice such as the layer sizes (64, 64) as a list."""
    return tuple(map(as_tuples, value)) if isinstance(value, list) else value
