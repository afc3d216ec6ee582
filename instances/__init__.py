"""The built-in test problems, by name and in named sets."""

import csv
import re
from functools import cache, partial
from importlib.resources import files
from numbers import Integral

import numpy as np

from moaac.arrays import Floats
from moaac.errors import InputError, match_name, unknown
from moaac.indicators import hypervolume
from moaac.instances import bbob, coco, dtlz, ihr, mmf, peak_a_boo, symmetric, zdt
from moaac.instances.definition import Definition
from moaac.problem import Problem
from moaac.registry import Catalogue

__all__ = ["CATALOGUE", "get", "get_set"]

_MARGIN = 0.1  # of the front's extent, between its nadir and the reference point
_FRONT_POINTS = 1000
_DENSE_POINTS = 100_000  # for a front's hypervolume where no formula gives it
_SIZED = re.compile(r"(?P<plain>.*?)(?:-n(?P<n_var>\d{1,30}))?(?:-m(?P<n_obj>\d{1,30}))?", re.I | re.S)

_DEFINITIONS = {
    each.name: each for module in (zdt, dtlz, mmf, bbob, symmetric, ihr) for each in module.DEFINITIONS
}


def _family(family: str) -> tuple[str, ...]:
    return tuple(name for name, each in _DEFINITIONS.items() if each.family == family)


def _in_study(family: str) -> tuple[str, ...]:
    return tuple(name for name in _family(family) if name not in ("ZDT4", "MMF6", "MMF13"))


_STUDY = {family.lower(): _in_study(family) for family in ("ZDT", "DTLZ", "MMF", "BBOB")}
_BEYOND_STUDY = {
    "mmf13": ("MMF13",),
    "sym-part": _family("SYM-PART"),
    "omni-test": _family("Omni-test"),
    "peak-a-boo": peak_a_boo.MEMBERS,
}
_SETS = {
    "study33": sum(_STUDY.values(), ()),
    **_STUDY,
    "held-out": sum(_BEYOND_STUDY.values(), ()),
    **_BEYOND_STUDY,
    "ihr": _family("IHR"),
    **coco.SETS,
}
_NAMES = (*_DEFINITIONS, *peak_a_boo.MEMBERS)


def get(name: str, n_var: int | None = None, n_obj: int | None = None) -> Problem:
    """The problem `name`, in any letter case. Sizes are keywords, or part of the name: "DTLZ2-n12-m3"."""
    parts = _SIZED.fullmatch(str(name).strip())
    assert parts  # the pattern matches any text
    definition = _definition(parts["plain"])
    n_obj = _size(definition, "n_obj", n_obj, parts["n_obj"]) or definition.n_obj[0]
    plain_n_var = definition.usual_n_var or definition.n_var[0]
    n_var = _size(definition, "n_var", n_var, parts["n_var"]) or max(plain_n_var, n_obj)
    if n_var < n_obj:
        raise InputError(f"{definition.name} with {n_obj} objectives needs at least {n_obj} variables.")
    suffix = f"-n{n_var}" * (n_var != plain_n_var) + f"-m{n_obj}" * (n_obj != definition.n_obj[0])
    formula = definition.formula(n_var, n_obj)
    # A variant has the front of the problem that it is named after, and so the same reference point.
    reference, best_hv = _study().get(definition.name.removesuffix("-smoof") + suffix) or _scale(
        definition.name, n_var, n_obj
    )
    return Problem(
        formula.function,
        formula.lower,
        formula.upper,
        n_obj,
        definition.name + suffix,
        reference,
        best_hv,
        formula.front and partial(formula.front, _FRONT_POINTS),
        family=definition.family,
        same_as=(formula.same_as or definition.name) + suffix,
        optimum=formula.optimum,
    )


def get_set(name: str) -> list[Problem]:
    """The problems of a named set, such as "study33"."""
    return [get(member) for member in _SETS[match_name("instance set", name, _SETS)]]


def _definition(name: str) -> Definition:
    for known, definition in _DEFINITIONS.items():
        if known.casefold() == name.casefold():
            return definition
    if generated := peak_a_boo.definition(name) or coco.definition(name):
        return generated
    if members := _SETS.get(name.casefold()):
        raise InputError(f"{name!r} is a set of instances. Name one of them, such as {members[0]!r}.")
    raise unknown("instance", name, [*_SETS, *_NAMES])


def _size(definition: Definition, what: str, asked: int | None, in_name: str | None) -> int | None:
    if in_name and asked not in (None, int(in_name)):
        raise InputError(
            f"The name of {definition.name} says {what}={in_name}, but {what}={asked!r} is given."
        )
    size = int(in_name) if in_name else asked
    if size is None:
        return None
    allowed = getattr(definition, what)
    if not isinstance(size, Integral) or int(size) not in allowed:
        choice = f"from {allowed[0]} to {allowed[-1]:,}" if len(allowed) > 1 else allowed[0]
        raise InputError(f"For {definition.name}, {what} must be {choice}, not {size!r}.")
    return int(size)


@cache
def _study() -> dict[str, tuple[Floats, float]]:
    """The reference points and best-known hypervolumes of the study's problems."""
    rows = csv.DictReader((files(__name__) / "study33.csv").read_text(encoding="utf-8").splitlines())
    return {
        row["instance"]: (np.array([float(row["ref1"]), float(row["ref2"])]), float(row["best_hv"]))
        for row in rows
    }


@cache  # a front's hypervolume takes longer to find than a run takes
def _scale(name: str, n_var: int, n_obj: int) -> tuple[Floats | None, float | None]:
    """A reference point a little beyond the true nadir, and the true front's hypervolume from there."""
    formula = _definition(name).formula(n_var, n_obj)
    if formula.front is None:
        return formula.reference, None
    front = formula.front(_FRONT_POINTS if formula.volume else _DENSE_POINTS)
    reference = formula.reference
    if reference is None:
        reference = front.max(axis=0) + _MARGIN * np.ptp(front, axis=0)
    # Rounded, so that the last bits of a machine's arithmetic do not stop a search from resuming on another.
    reference = reference.round(6)
    best_hv = formula.volume(reference) if formula.volume else hypervolume(front, reference)
    return reference, float(f"{best_hv:.6g}")


CATALOGUE = Catalogue(_NAMES, _SETS, get)
