"""Configuration spaces: parameters, conditions and forbidden clauses, held as arrays."""

from moaac.space.expressions import Apply, Expression, Name, Number, OneOf
from moaac.space.layout import Config
from moaac.space.parameters import Categorical, Integer, Ordinal, Parameter, Real
from moaac.space.space import Space

__all__ = [
    "Apply",
    "Categorical",
    "Config",
    "Expression",
    "Integer",
    "Name",
    "Number",
    "OneOf",
    "Ordinal",
    "Parameter",
    "Real",
    "Space",
]
