"""The kinds of parameter, and their codes in a row of numbers.

Reals, integers and ordinals are coded in [0, 1], after the logarithm if there is one. A categorical
value is coded by its position.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from numbers import Real as RealNumber
from typing import Any

import numpy as np

from moaac.arrays import Floats
from moaac.errors import InputError, unknown

MAX_CHOICES = 100_000

_FIRST: Any = object()  # no default given; None is a legitimate choice
_LARGEST_EXACT_INTEGER = 2**53
_PRECISION = 12  # significant digits of a decoded real
_MOST_DECIMALS = 15
_SIMPLE = frozenset({str, int, float, bool})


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
        if not math.isfinite(float(upper) - lower):
            raise InputError(f"Parameter {self.name!r} has too wide a range, [{lower}, {upper}].")
        default = self.decode(0.5) if self.default is None else self.check(self.default)
        object.__setattr__(self, "default", default)

    def _number(self, value: Any) -> float:
        try:
            number = math.nan if isinstance(value, bool) else float(value)
        except TypeError, ValueError, OverflowError:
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
        return ((np.log(value * 1.0) if self.log else value) - start) / width

    def numbers(self, codes: Floats) -> Floats:
        """What `decode` gives, for many codes. NaN, the code of an inactive parameter, stays NaN."""
        start, width = self._ends
        values = start + codes * width
        values = self._round_all(np.exp(values) if self.log else values)
        return np.minimum(np.maximum(values, float(self.lower)), float(self.upper))

    def decode(self, code: float) -> Any:
        if code <= 0.0 or code >= 1.0:
            return self.lower if code <= 0.0 else self.upper
        start, width = self._ends
        value = start + float(code) * width
        return min(max(self._round(math.exp(value) if self.log else value), self.lower), self.upper)

    def snap(self, positions: Floats) -> Floats:
        """The nearest codes to positions in [0, 1]."""
        return self.encode(self.numbers(positions))

    def _round(self, value: float) -> float:
        return round(value)

    def _round_all(self, values: Floats) -> Floats:
        return np.rint(values)


@dataclass(frozen=True)
class Real(_Range):
    """A real number between inclusive bounds, with at most `digits` decimals if that is given.

    The default's default is the middle.
    """

    digits: int | None = None

    def __post_init__(self) -> None:
        if self.digits is not None:
            if self.digits not in range(_MOST_DECIMALS + 1):
                raise InputError(f"digits must be a whole number from 0 to {_MOST_DECIMALS}.")
            object.__setattr__(self, "digits", int(self.digits))
            for bound in map(self._number, (self.lower, self.upper)):
                if round(bound, self.digits) != bound:
                    raise InputError(
                        f"The bound {bound} of {self.name!r} has more than {self.digits} decimals. "
                        "Raise `digits`."
                    )
        super().__post_init__()

    @property
    def size(self) -> float:
        if self.digits is not None:
            return round((self.upper - self.lower) * 10**self.digits) + 1
        return 1 if self.lower == self.upper else math.inf

    def values(self) -> Sequence[Any]:
        """Every value of a parameter of finite size."""
        if self.digits is None:
            return (self.lower,)
        return [round(self.lower + step / 10**self.digits, self.digits) for step in range(int(self.size))]

    def numbers(self, codes: Floats) -> Floats:
        values = np.where(
            codes <= 0.0, self.lower, np.where(codes >= 1.0, self.upper, super().numbers(codes))
        )
        return np.where(codes == self._default_code, self.default, values)

    def decode(self, code: float) -> Any:
        if self.default is not None and code == self._default_code:
            return self.default
        return super().decode(code)

    def snap(self, positions: Floats) -> Floats:
        return positions if self.size == math.inf else super().snap(positions)

    @cached_property
    def _default_code(self) -> float:
        return float(self.encode(self.default))

    @cached_property
    def _decimals(self) -> int | None:
        """Where rounding drops the dust of a round trip. On a log scale, that depends on the value."""
        if self.digits is not None or self.log:
            return self.digits
        return min(_PRECISION - math.ceil(math.log10(self._ends[1])), 300)

    def _round(self, value: float) -> float:
        if self._decimals is None:
            return float(f"{value:.{_PRECISION}g}")
        return round(value, self._decimals) + 0.0  # never -0.0

    def _round_all(self, values: Floats) -> Floats:
        if self._decimals is not None:
            return np.round(values, self._decimals)
        decimals = np.minimum(_PRECISION - 1 - np.floor(np.log10(values)), 300)
        up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
        return np.rint(values * up / down) / up * down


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
        if abs(number) >= _LARGEST_EXACT_INTEGER and str(value).removeprefix("-").isdecimal():
            return int(value)
        return int(number)

    def values(self) -> Sequence[Any]:
        return range(int(self.lower), int(self.upper) + 1)


@dataclass(frozen=True)
class _Choice:
    name: str
    choices: Sequence[Any]
    default: Any = _FIRST

    def __post_init__(self) -> None:
        given = islice(self.choices, MAX_CHOICES + 1)
        choices = tuple(each.item() if isinstance(each, np.generic) else each for each in given)
        if len(choices) > MAX_CHOICES:
            raise InputError(f"Parameter {self.name!r} has more than {MAX_CHOICES:,} choices.")
        object.__setattr__(self, "choices", choices)
        if not choices:
            raise InputError(f"Parameter {self.name!r} has no choices.")
        if len(self._positions) < len(choices):
            repeated = next(each for at, each in enumerate(choices) if self._positions[label(each)] != at)
            raise InputError(f"Parameter {self.name!r} lists the choice {plain(repeated)!r} twice.")
        object.__setattr__(
            self, "default", choices[0] if self.default is _FIRST else self.check(self.default)
        )

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label(each): at for at, each in enumerate(self.choices)}

    @cached_property
    def _simple_positions(self) -> dict[tuple[type, Any], int]:
        """Finds the usual kinds of choice without the cost of a label."""
        return {(type(each), each): at for at, each in enumerate(self.choices) if type(each) in _SIMPLE}

    @cached_property
    def _as_numbers(self) -> Floats:
        return np.array([*map(_as_number, self.choices), math.nan])

    @property
    def size(self) -> float:
        return len(self.choices)

    @property
    def numeric(self) -> bool:
        """Whether every choice is a number, or text that spells one."""
        return not np.isnan(self._as_numbers[:-1]).any()

    def values(self) -> Sequence[Any]:
        return self.choices

    def position(self, value: Any) -> int:
        """Where `value` stands among the choices. Text matches in any letter case, and "1" matches 1."""
        exact = self._simple_positions.get((type(value), value)) if type(value) in _SIMPLE else None
        if exact is None:
            exact = self._positions.get(label(value))
        if exact is not None:
            return exact
        text, number = str(value).strip().casefold(), _as_number(value)
        matches = [
            at
            for at, each in enumerate(self.choices)
            if text in (str(plain(each)).casefold(), str(each).casefold())
        ]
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
        return self.look_up(self._as_numbers, codes)

    def look_up(self, table: Any, codes: Floats) -> Any:
        """For each code, its choice's entry in `table`, whose extra last entry is for inactive ones."""
        return table[np.fmin(self.positions(codes), len(self.choices)).astype(np.int64)]


@dataclass(frozen=True)
class Categorical(_Choice):
    """One of several unordered choices. The default's default is the first."""

    def encode(self, value: Any) -> float:
        return float(self.position(value))

    def decode(self, code: float) -> Any:
        return self.choices[int(code)]

    def snap(self, positions: Floats) -> Floats:
        return np.minimum(np.floor(positions * self.size), self.size - 1)


@dataclass(frozen=True)
class Ordinal(_Choice):
    """One of several ordered choices."""

    def encode(self, value: Any) -> float:
        return (self.position(value) + 0.5) / self.size

    def decode(self, code: float) -> Any:
        return self.choices[min(int(code * len(self.choices)), len(self.choices) - 1)]

    def positions(self, codes: Floats) -> Floats:
        return np.minimum(np.floor(codes * self.size), self.size - 1)

    def snap(self, positions: Floats) -> Floats:
        return (self.positions(positions) + 0.5) / self.size


def _as_number(value: Any) -> float:
    try:
        return float(value) if isinstance(value, str | RealNumber) else math.nan
    except ValueError, OverflowError:
        return math.nan


Parameter = Real | Integer | Categorical | Ordinal
KINDS: dict[str, type[Parameter]] = {
    "real": Real,
    "integer": Integer,
    "categorical": Categorical,
    "ordinal": Ordinal,
}
