"""The kinds of parameter, and their codes in a row of numbers.

Reals, integers and ordinals are coded in [0, 1], after the logarithm if there is one. A categorical
value is coded by its position.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real as RealNumber
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.errors import InputError, unknown

_MIDDLE: Any = object()  # no default given; None is a legitimate choice
_LARGEST_EXACT_INTEGER = 2**53


def plain(value: Any) -> Any:
    """A choice as JSON. Objects that JSON lacks, such as classes, are stored by name."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple | list):
        return [plain(each) for each in value]
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    return type(value).__qualname__ if " at 0x" in repr(value) else repr(value)


def label(value: Any) -> str:
    """Text that tells choices apart, even 1, 1.0, True and "1"."""
    return json.dumps(plain(value))


@dataclass(frozen=True)
class _Range:
    name: str
    lower: float
    upper: float
    default: Any = None
    log: bool = False

    def __post_init__(self) -> None:
        lower, upper = self._number(self.lower), self._number(self.upper)
        if lower > upper:
            raise InputError(f"Parameter {self.name!r} has its lower bound {lower} above its upper, {upper}.")
        if self.log and lower <= 0:
            raise InputError(
                f"Parameter {self.name!r} is on a log scale, so its lower bound must be above 0."
            )
        object.__setattr__(self, "lower", lower)
        object.__setattr__(self, "upper", upper)
        default = self.decode(0.5) if self.default is None else self.check(self.default)
        object.__setattr__(self, "default", default)

    def _number(self, value: Any) -> float:
        try:
            number = math.nan if isinstance(value, bool) else float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"Parameter {self.name!r} needs a finite number, not {value!r}.")
        return number

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """The start and width of the coded interval, on the parameter's scale."""
        start, end = self.lower - self._margin, self.upper + self._margin
        if self.log:
            start, end = math.log(start), math.log(end)
        return start, (end - start) or 1.0

    @property
    def _margin(self) -> float:
        return 0.0

    def check(self, value: Any) -> Any:
        """`value`, which may be text, as the target will receive it."""
        number = self._number(value)
        if not self.lower <= number <= self.upper:
            raise InputError(
                f"Parameter {self.name!r} must lie in [{self.lower}, {self.upper}], not {value}."
            )
        return number

    def encode(self, value: Any) -> Any:
        """The code of a value, or of an array of values."""
        start, width = self._ends
        return ((np.log(value) if self.log else value) - start) / width

    def numbers(self, codes: Floats) -> Floats:
        """The values behind codes. NaN, the code of an inactive parameter, stays NaN."""
        start, width = self._ends
        values = start + codes * width
        return np.minimum(np.maximum(np.exp(values) if self.log else values, self.lower), self.upper)

    def decode(self, code: float) -> Any:
        if self.default is not None and code == self.encode(self.default):
            return self.default
        if code <= 0.0 or code >= 1.0:
            return self.lower if code <= 0.0 else self.upper
        # Twelve digits drop the dust of the round trip, so that a decoded value encodes to itself.
        value = float(f"{self.numbers(np.float64(code)):.12g}")  # type: ignore[arg-type]
        return min(max(value, self.lower), self.upper)


@dataclass(frozen=True)
class Real(_Range):
    """A real number between inclusive bounds. The default's default is the middle."""

    @property
    def size(self) -> float:
        return 1 if self.lower == self.upper else math.inf

    def snap(self, positions: Floats) -> Floats:
        """The nearest codes to positions in [0, 1]."""
        return positions * 0.0 if self.lower == self.upper else positions

    def values(self) -> Sequence[Any]:
        """Every value of a parameter of finite size."""
        return (self.lower,)


@dataclass(frozen=True)
class Integer(_Range):
    """A whole number between inclusive bounds."""

    @property
    def size(self) -> float:
        return self.upper - self.lower + 1

    @property
    def _margin(self) -> float:
        return 0.5  # so that the bounds are drawn as often as their neighbours

    def _number(self, value: Any) -> int:
        number = super()._number(value)
        if not number.is_integer():
            raise InputError(f"Parameter {self.name!r} needs a whole number, not {value!r}.")
        exact = isinstance(value, int) and abs(value) > _LARGEST_EXACT_INTEGER
        return value if exact else int(number)

    def numbers(self, codes: Floats) -> Floats:
        return np.rint(super().numbers(codes))

    def decode(self, code: float) -> Any:
        value = int(self.numbers(np.float64(code)))  # type: ignore[arg-type]
        return min(max(value, self.lower), self.upper)

    def snap(self, positions: Floats) -> Floats:
        return self.encode(self.numbers(positions))

    def values(self) -> Sequence[Any]:
        return range(int(self.lower), int(self.upper) + 1)


@dataclass(frozen=True)
class _Choice:
    name: str
    choices: Sequence[Any]
    default: Any = _MIDDLE

    def __post_init__(self) -> None:
        choices = tuple(each.item() if isinstance(each, np.generic) else each for each in self.choices)
        object.__setattr__(self, "choices", choices)
        if not choices:
            raise InputError(f"Parameter {self.name!r} has no choices.")
        if len(self._positions) < len(choices):
            repeated = next(each for at, each in enumerate(choices) if self._positions[label(each)] != at)
            raise InputError(f"Parameter {self.name!r} lists the choice {plain(repeated)!r} twice.")
        object.__setattr__(
            self, "default", choices[0] if self.default is _MIDDLE else self.check(self.default)
        )

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label(each): at for at, each in enumerate(self.choices)}

    @cached_property
    def _as_numbers(self) -> Floats:
        return np.array([*map(_as_number, self.choices), math.nan])

    @property
    def size(self) -> float:
        return len(self.choices)

    def values(self) -> Sequence[Any]:
        return self.choices

    def position(self, value: Any) -> int:
        """Where `value` stands among the choices. Text matches in any letter case, and "1" matches 1."""
        exact = self._positions.get(label(value))
        if exact is not None:
            return exact
        text, number = str(value).strip().casefold(), _as_number(value)
        matches = [at for at, each in enumerate(self.choices) if str(plain(each)).casefold() == text]
        matches = matches or np.flatnonzero(self._as_numbers == number).tolist()
        if len(matches) != 1:
            raise unknown(f"value of {self.name!r}:", value, map(plain, self.choices))
        return matches[0]

    def check(self, value: Any) -> Any:
        return self.choices[self.position(value)]

    def positions(self, codes: Floats) -> Floats:
        return codes

    def numbers(self, codes: Floats) -> Floats:
        """The choices as numbers, for arithmetic in clauses; NaN where inactive or not a number."""
        positions = self.positions(codes)
        return self._as_numbers[np.where(np.isnan(positions), -1, positions).astype(np.int64)]

    def decode(self, code: float) -> Any:
        return self.choices[int(self.positions(np.float64(code)))]  # type: ignore[arg-type]


@dataclass(frozen=True)
class Categorical(_Choice):
    """One of several unordered choices. The default's default is the first."""

    def encode(self, value: Any) -> float:
        return float(self.position(value))

    def snap(self, positions: Floats) -> Floats:
        return np.minimum(np.floor(positions * self.size), self.size - 1)


@dataclass(frozen=True)
class Ordinal(_Choice):
    """One of several ordered choices."""

    def encode(self, value: Any) -> float:
        return (self.position(value) + 0.5) / self.size

    def positions(self, codes: Floats) -> Floats:
        return np.minimum(np.floor(codes * self.size), self.size - 1)

    def snap(self, positions: Floats) -> Floats:
        return (self.positions(positions) + 0.5) / self.size


def _as_number(value: Any) -> float:
    try:
        return float(value) if isinstance(value, str | RealNumber) else math.nan
    except ValueError:
        return math.nan


Parameter = Real | Integer | Categorical | Ordinal
KINDS: dict[str, type[Parameter]] = {
    "real": Real,
    "integer": Integer,
    "categorical": Categorical,
    "ordinal": Ordinal,
}
