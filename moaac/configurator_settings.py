"""The settings that follow a configurator's name, as in "gp-motpe:replicates=10,initial=54"."""

from dataclasses import dataclass
from typing import Any

from moaac.errors import InputError, match_name

SETTINGS = {
    "gp-mei": ("replicates", "initial", "candidates", "acquisition"),
    "motpe": ("replicates", "initial", "candidates", "gamma"),
    "gp-motpe": ("replicates", "initial", "candidates", "gamma", "acquisition"),
}
_LARGEST = {"replicates": 10_000, "initial": 100_000, "candidates": 30_000}


@dataclass(frozen=True)
class Settings:
    """The defaults are those of Morales-Hernández and others. None stands for what fits the budget."""

    replicates: int | None = None
    initial: int | None = None
    candidates: int = 1000
    gamma: float = 0.3
    acquisition: str = "mei"


def read_settings(family: str, text: str) -> dict[str, Any]:
    """The checked values, in one order however they were written."""
    values = {}
    for entry in text.split(","):
        written, equals, value = entry.partition("=")
        if not equals:
            raise InputError(
                f"The configurator {family!r} takes settings, as in '{family}:replicates=10,initial=20', "
                f"and not {entry!r}."
            )
        name = match_name(f"{family} setting", written, SETTINGS[family])
        if name in values:
            raise InputError(f"The setting {name!r} of {family!r} is given twice.")
        values[name] = _checked(name, value)
    return {name: values[name] for name in SETTINGS[family] if name in values}


def _checked(name: str, text: str) -> Any:
    if name == "acquisition":
        return match_name(name, text, ["mei", "ehvi"])
    try:
        number = float(text)
    except ValueError:
        raise InputError(f"The setting {name!r} must be a number, not {text!r}.") from None
    if name == "gamma":
        if not 0 < number < 1:
            raise InputError(f"The setting 'gamma' must lie between 0 and 1, not {text!r}.")
        return number
    if not (number.is_integer() and 1 <= number <= _LARGEST[name]):
        raise InputError(
            f"The setting {name!r} must be a whole number from 1 to {_LARGEST[name]:,}, not {text!r}."
        )
    return int(number)
