"""A space while it is being read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from moaac.errors import InputError, unknown
from moaac.space.expressions import Expression, joined
from moaac.space.layout import MAX_PARAMETERS, Layout
from moaac.space.parameters import Parameter
from moaac.space.sampling import allowed_near_default, independent_groups
from moaac.space.space import ForbiddenError, Space
from moaac.text import place

MAX_CLAUSES = 50_000


class Draft:
    """`source` names the file, or whatever else is being read, in messages."""

    def __init__(self, source: object) -> None:
        self.source = source
        self.parameters: dict[str, Parameter] = {}
        self._stated_defaults: dict[str, Any] = {}
        self._conditions: dict[str, list[Expression]] = {}
        self._forbidden: list[Expression] = []
        self._forbidden_lines: list[int | None] = []
        self._clauses = 0

    def __getitem__(self, name: str) -> Parameter:
        if name not in self.parameters:
            raise unknown("parameter", name, self.parameters)
        return self.parameters[name]

    def add(self, parameter: Parameter, *, default_stated: bool = True) -> None:
        if not isinstance(parameter.name, str) or not parameter.name.strip():
            raise InputError(f"A parameter's name must be text, not {parameter.name!r}.")
        if parameter.name in self.parameters:
            raise InputError(f"Parameter {parameter.name!r} is declared twice.")
        if len(self.parameters) == MAX_PARAMETERS:
            raise InputError(f"A space takes at most {MAX_PARAMETERS:,} parameters.")
        self.parameters[parameter.name] = parameter
        if default_stated:
            self._stated_defaults[parameter.name] = parameter.default

    def require(self, child: str, condition: Expression) -> None:
        """A child with several conditions needs them all."""
        self._count_clause()
        self._conditions.setdefault(self[child].name, []).append(condition)

    def forbid(self, clause: Expression, line: int | None = None) -> None:
        self._count_clause()
        self._forbidden.append(clause)
        self._forbidden_lines.append(line)

    def finish(self, switches: Mapping[str, str] | None = None) -> Space:
        conditions = {child: joined("&&", each) for child, each in self._conditions.items()}
        try:
            self._move_open_defaults(conditions)
            return Space(self.parameters.values(), conditions, self._forbidden, switches=switches)
        except InputError as error:
            line = self._forbidden_lines[error.rule] if isinstance(error, ForbiddenError) else None
            raise InputError(f"{place(self.source, line)}: {error}") from None

    def _count_clause(self) -> None:
        self._clauses += 1
        if self._clauses > MAX_CLAUSES:
            raise InputError(f"A space takes at most {MAX_CLAUSES:,} conditions and forbidden clauses.")

    def _move_open_defaults(self, conditions: Mapping[str, Expression]) -> None:
        """A default that the user did not state is ours to choose, so it must not be a forbidden one."""
        if not self._forbidden or len(self._stated_defaults) == len(self.parameters):
            return
        layout = Layout(self.parameters.values(), conditions, self._forbidden, self._stated_defaults)
        for _, part in independent_groups(layout):
            codes = allowed_near_default(part)
            if codes is not None:
                for name, value in part.decode(codes).items():
                    self.parameters[name] = replace(self.parameters[name], default=value)
