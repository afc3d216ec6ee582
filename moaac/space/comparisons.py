"""What comparing a parameter means for each kind, whichever format asks for it."""

from collections.abc import Iterable
from typing import Any

from moaac.errors import InputError
from moaac.space.expressions import COMPARISONS, Apply, Expression, Name, Number, OneOf, Rank
from moaac.space.parameters import Categorical, Integer, Ordinal, Parameter, Real, label


def one_of(parameter: Parameter, values: Iterable[Any]) -> Expression:
    return OneOf(parameter.name, tuple(map(parameter.check, values)))


def with_value(parameter: Parameter, operator: str, value: Any) -> Expression:
    """Ordinals compare by their order; all else as numbers."""
    if isinstance(parameter, Categorical | Ordinal) and operator in ("==", "!="):
        equal = one_of(parameter, [value])
        return equal if operator == "==" else Apply("!", (equal,))
    if isinstance(parameter, Ordinal):
        try:
            position = parameter.position(value)
        except InputError:
            if not parameter.numeric:
                raise
        else:
            holds = COMPARISONS[operator]
            return one_of(
                parameter, [each for at, each in enumerate(parameter.choices) if holds(at, position)]
            )
    name = as_number(parameter)
    try:
        return Apply(operator, (name, Number(float(value))))
    except TypeError, ValueError:
        raise InputError(f"Parameter {parameter.name!r} is a number, which {value!r} is not.") from None


def with_parameter(left: Parameter, operator: str, right: Parameter) -> Expression:
    if (
        isinstance(left, Real | Integer)
        or isinstance(right, Real | Integer)
        or (left.numeric and right.numeric)
    ):
        return Apply(operator, (as_number(left), as_number(right)))
    same_scale = isinstance(left, Ordinal) and isinstance(right, Ordinal) and left.choices == right.choices
    if operator not in ("==", "!=") and not same_scale:
        raise InputError(
            f"The choices of {left.name!r} and {right.name!r} have no common order for {operator}."
        )
    ranks: dict[str, int] = {}
    sides = [
        Rank(
            side.name, side.choices, tuple(ranks.setdefault(label(each), len(ranks)) for each in side.choices)
        )
        for side in (left, right)
    ]
    return Apply(operator, tuple(sides))


def as_number(parameter: Parameter) -> Expression:
    if isinstance(parameter, Categorical | Ordinal) and not parameter.numeric:
        raise InputError(f"The choices of {parameter.name!r} are not numbers. Test them with ==, != or in.")
    return Name(parameter.name)


def inactive(parameter: Parameter) -> Expression:
    return Apply("is.na", (OneOf(parameter.name, ()),))
