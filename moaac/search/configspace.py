"""A space as a ConfigSpace object, for SMAC3, with configurations translated both ways.

ConfigSpace has no arithmetic. A condition that it cannot express leaves its parameter always active there,
and such a forbidden clause is left out; `config` then applies the real rules.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ConfigSpace as CS
import numpy as np

from moaac.arrays import Floats
from moaac.errors import InputError
from moaac.space import Apply, Config, Expression, Integer, Name, Number, Ordinal, Parameter, Real, Space

_MOST_LISTED = 1000  # values of an integer that a clause may list
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "==", "&&": "||", "||": "&&"}
_NEVER: Any = object()  # a clause that cannot hold


class _Inexpressible(Exception):
    """ConfigSpace has no such clause."""


class Translation:
    """Choices are their positions in ConfigSpace, which cannot hold every Python value."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._made: dict[str, Any] = {}
        self._conditions: dict[str, Any] = {}
        parameters = [made for name in space.names if (made := self._hyperparameter(name)) is not None]
        forbidden = [self._translated(clause, None) for clause in space.forbidden]
        self.configspace = CS.ConfigurationSpace()
        self.configspace.add(parameters)
        self.configspace.add([*self._conditions.values()])
        self.configspace.add([each for each in forbidden if each is not None and each is not _NEVER])

    def config(self, configuration: CS.Configuration) -> Config | None:
        """Ours for theirs, or None if it is forbidden."""
        values = {}
        for name, value in configuration.items():
            parameter = self._space[name]
            if not self._is_range(parameter):
                values[name] = self._values(parameter)[int(value)]
            elif not math.isclose(value, self._made[name].default_value, rel_tol=1e-12):
                values[name] = _within(parameter, value)
        try:
            return self._space.complete(values)
        except InputError:
            return None

    def configuration(self, config: Config) -> CS.Configuration:
        """Theirs for ours."""
        vector = np.full(len(self.configspace), np.nan)
        for at, (name, made) in enumerate(self.configspace.items()):
            if name in config or name not in self._conditions:
                value = self._their_value(self._space[name], config.get(name, self._space[name].default))
                vector[at] = made.to_vector(value)
        return CS.Configuration(self.configspace, vector=vector)

    def _is_range(self, parameter: Parameter) -> bool:
        free = parameter.name not in self._space.fixed and parameter.size > 1
        return free and isinstance(parameter, Real | Integer)

    def _values(self, parameter: Parameter) -> Sequence[Any]:
        fixed = self._space.fixed
        return [fixed[parameter.name]] if parameter.name in fixed else parameter.values()

    def _their_value(self, parameter: Parameter, value: Any) -> Any:
        if isinstance(parameter, Real | Integer):
            return _within(self._made[parameter.name], value) if self._is_range(parameter) else 0
        return 0 if parameter.name in self._space.fixed else parameter.position(value)

    def _hyperparameter(self, name: str) -> Any:
        """None for a parameter that can never be active."""
        if name not in self._made:
            self._made[name] = self._new_hyperparameter(self._space[name])
            if name in self._space.conditions:
                condition = self._translated(self._space.conditions[name], self._made[name])
                if condition is _NEVER:
                    self._made[name] = None
                elif condition is not None:
                    self._conditions[name] = self._told_apart(name, condition)
        return self._made[name]

    def _told_apart(self, name: str, condition: Any) -> Any:
        """ConfigSpace takes `a or b` for an earlier `a and b`, but not if a part is written twice."""
        clauses = self._space.conditions
        others = [each for child, each in self._conditions.items() if clauses[child] != clauses[name]]
        while isinstance(condition, CS.AndConjunction | CS.OrConjunction) and any(
            each.equivalent_condition_on_parent(condition) or condition.equivalent_condition_on_parent(each)
            for each in others
        ):
            condition = type(condition)(*condition.components, condition.components[0])
        return condition

    def _new_hyperparameter(self, parameter: Parameter) -> Any:
        if isinstance(parameter, Real | Integer) and self._is_range(parameter):
            kind: Any = CS.Integer if isinstance(parameter, Integer) else CS.Float
            bounds = (parameter.lower, parameter.upper)
            return kind(parameter.name, bounds, default=parameter.default, log=parameter.log)
        positions = list(range(len(self._values(parameter))))
        default = self._their_value(parameter, parameter.default)
        ordered = isinstance(parameter, Ordinal) and len(positions) > 1
        kind = CS.OrdinalHyperparameter if ordered else CS.CategoricalHyperparameter
        return kind(parameter.name, positions, default_value=default)

    def _translated(self, clause: Expression, child: Any) -> Any:
        """A condition on `child`, or without one a forbidden clause. None if there is no such thing."""
        try:
            return self._clause(clause, child, negated=False)
        except _Inexpressible:
            return None

    def _clause(self, clause: Expression, child: Any, negated: bool) -> Any:
        names = {leaf.name for leaf in clause.leaves()}
        if len(names) == 1 and self._space.sizes[self._space.index[min(names)]] <= _MOST_LISTED:
            return self._listed(clause, self._space[min(names)], child, negated)
        if not isinstance(clause, Apply) or clause.operator not in (*_NEGATED, "!"):
            raise _Inexpressible
        if clause.operator == "!":
            return self._clause(clause.operands[0], child, not negated)
        operator = _NEGATED[clause.operator] if negated else clause.operator
        if operator in _MIRRORED:
            return self._comparison(operator, clause.operands, child)
        parts = [self._clause(each, child, negated) for each in clause.operands]
        possible = [each for each in parts if each is not _NEVER]
        if not possible or (operator == "&&" and len(possible) < len(parts)):
            return _NEVER
        if len(possible) == 1:
            return possible[0]
        if child is None:
            return (CS.ForbiddenAndConjunction if operator == "&&" else CS.ForbiddenOrConjunction)(*possible)
        return (CS.AndConjunction if operator == "&&" else CS.OrConjunction)(*possible)

    def _listed(self, clause: Expression, parameter: Parameter, child: Any, negated: bool) -> Any:
        """Any clause on one parameter with few values, as the list of those for which it holds."""
        parent, values = self._hyperparameter(parameter.name), self._values(parameter)
        with np.errstate(all="ignore"):
            truth = clause.evaluate(_EachValue(parameter, np.array([*map(parameter.encode, values)])))
        holds = truth == 0 if negated else np.abs(truth) > 0
        if parent is None or not holds.any():
            return _NEVER
        listed = [self._their_value(parameter, values[at]) for at in np.flatnonzero(holds).tolist()]
        return (
            CS.ForbiddenInClause(parent, listed) if child is None else CS.InCondition(child, parent, listed)
        )

    def _comparison(self, operator: str, operands: Sequence[Expression], child: Any) -> Any:
        """A number against a constant, or in a forbidden clause against another number."""
        left, right = operands[0], operands[-1]
        if isinstance(left, Number):
            left, right, operator = right, left, _MIRRORED[operator]
        names = [each.name for each in (left, right) if isinstance(each, Name)]
        plain = len(operands) == 2 and isinstance(left, Name) and isinstance(right, Name | Number)
        if not plain or operator == "!=" or not all(self._is_range(self._space[name]) for name in names):
            raise _Inexpressible
        sides = [self._hyperparameter(name) for name in names]
        if any(side is None for side in sides):
            return _NEVER
        if isinstance(right, Number):
            return _bounded(sides[0], operator, right.value, child)
        if child is not None:
            raise _Inexpressible
        below = {"<": CS.ForbiddenLessThanRelation, "<=": CS.ForbiddenLessThanEqualsRelation}
        if operator in (">", ">="):
            return below[_MIRRORED[operator]](*reversed(sides))
        return below.get(operator, CS.ForbiddenEqualsRelation)(*sides)


def _bounded(parent: Any, operator: str, bound: float, child: Any) -> Any:
    if not parent.legal_value(bound):
        raise _Inexpressible
    bound = type(parent.lower)(bound)
    parts = []
    for sign, condition, clause in (
        ("<", CS.LessThanCondition, CS.ForbiddenLessThanClause),
        (">", CS.GreaterThanCondition, CS.ForbiddenGreaterThanClause),
        ("=", CS.EqualsCondition, CS.ForbiddenEqualsClause),
    ):
        if sign in operator:
            parts.append(clause(parent, bound) if child is None else condition(child, parent, bound))
    either: Any = CS.ForbiddenOrConjunction if child is None else CS.OrConjunction
    return either(*parts) if len(parts) > 1 else parts[0]


def _within(bounded: Any, value: Any) -> Any:
    """ConfigSpace rounds bounds, so a value of either side can lie just outside the other's."""
    return min(max(value, bounded.lower), bounded.upper)


@dataclass(frozen=True)
class _EachValue:
    """The values of one parameter, as clauses see them."""

    parameter: Parameter
    codes: Floats

    def numbers(self, name: str) -> Floats:
        return self.parameter.numbers(self.codes)

    def is_one_of(self, name: str, values: Sequence[Any]) -> Floats:
        return np.isin(self.codes, [self.parameter.encode(value) for value in values]).astype(float)
