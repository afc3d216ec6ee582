"""The 24 noiseless BBOB functions, which have one objective. The package coco-experiment evaluates them."""

import re
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.errors import InputError
from moaac.instances.definition import Definition, Formula

_NAME = re.compile(r"bbob-f(\d{1,9})(?:-i(\d{1,9}))?", re.IGNORECASE)
_FUNCTIONS, _INSTANCES = range(1, 25), range(1, 10_001)
_N_VAR = range(2, 41)  # as in COCO's own suite
# Each group of functions, by the number of its last one.
_FAMILIES = {5: "separable", 9: "moderate", 14: "ill-conditioned", 19: "multimodal", 24: "weakly structured"}

SETS = {
    f"bbob24{size}": tuple(f"BBOB-f{number}{size}" for number in _FUNCTIONS)
    for size in ("", "-n5", "-n10", "-n20")
}


@dataclass(frozen=True)
class _Function:
    """It holds no object of COCO's, so that it can be pickled."""

    number: int
    n_var: int
    instance: int

    def __call__(self, X: Floats) -> Floats:
        function = _load(self)
        return np.array([function(x) for x in X])


def definition(name: str) -> Definition | None:
    """The function with a name such as "BBOB-f10" or "BBOB-f10-i2". None for any other kind of name."""
    parts = _NAME.fullmatch(name)
    if parts is None:
        return None
    number, instance = int(parts[1]), int(parts[2] or 1)
    if number not in _FUNCTIONS or instance not in _INSTANCES:
        raise InputError(
            f"There is no {name}: BBOB has the functions f1 to f{_FUNCTIONS[-1]}, "
            f"and the instances i1 to i{_INSTANCES[-1]}."
        )
    return Definition(
        f"BBOB-f{number}" + f"-i{instance}" * (instance != 1),
        "BBOB " + next(family for last, family in _FAMILIES.items() if number <= last),
        partial(_formula, number, instance),
        _N_VAR,
        range(1, 2),
    )


def _formula(number: int, instance: int, n_var: int, n_obj: int) -> Formula:
    function = _Function(number, n_var, instance)
    return Formula(function, np.full(n_var, -5.0), 5.0, optimum=_load(function).best_value())


@lru_cache(maxsize=1024)
def _load(function: _Function) -> Any:
    try:
        from cocoex import BareProblem
    except ImportError:
        raise InputError("The BBOB functions need COCO: pip install coco-experiment") from None
    return BareProblem("bbob", function.number, function.n_var, function.instance)
