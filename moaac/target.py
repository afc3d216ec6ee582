"""What a target is, what it is called with, and what comes back."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from types import MappingProxyType
from typing import Any, Literal

import numpy as np

from moaac.arrays import Floats
from moaac.errors import TargetError, unknown
from moaac.space import Config, Space

Direction = Literal["min", "max"]
Status = Literal["ok", "failed", "timeout"]


def signs_of(objectives: Mapping[str, Direction]) -> Floats:
    """The factors that turn the user's values into costs to minimise, and back."""
    return np.array([1.0 if direction == "min" else -1.0 for direction in objectives.values()])


@dataclass(frozen=True)
class Instance:
    """One problem instance: the name in tables and the value that the target receives."""

    name: str | None  # None in a search without instances
    value: Any = None
    specifics: str = ""  # the extra text of an AClib instance line
    seeds: tuple[int, ...] = ()  # seeds that an instance file prescribes; they are used first
    details: Mapping[str, Any] = field(default_factory=dict)  # JSON; stored, and compared on a resume


@dataclass(frozen=True)
class Call:
    """Everything that a target may need for one trial."""

    config: Config
    instance: Instance
    seed: int
    objectives: tuple[str, ...]
    timeout: float | None = None  # seconds
    memory_limit: float | None = None  # megabytes
    config_id: int = 0
    instance_index: int = 0
    features: tuple[float, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """How a trial ended. `values` follow the objectives' order and the user's signs, and are finite.

    A timeout has values if each objective has one for it, as a penalised run time does.
    """

    status: Status
    values: tuple[float, ...] | None = None
    seconds: float = 0.0
    message: str = ""
    abort: bool = False  # the target asks to stop the search


class Target:
    """An algorithm to configure. Subclasses implement `run`, and override what else they need.

    Targets are pickled to reach workers, and never change once built.
    """

    name: str
    summary: str = ""
    space: Space | None = None
    objectives: Mapping[str, Direction] = MappingProxyType({})  # all that it can measure, if it knows
    default_objectives: tuple[str, ...] = ()
    default_instances: str | None = None  # a named set
    held: tuple[str, ...] = ()  # parameters that stay at their defaults unless the user frees them
    instances_share_data = False  # then one cannot serve as a test of the others

    def with_options(self, options: Mapping[str, Any]) -> Target:
        """This target with other settings, such as an optimiser's number of evaluations."""
        for option in options:
            raise unknown(f"option of {self.name}", option, ())
        return self

    def for_space(self, space: Space) -> Target:
        """This target with what it takes from the space, such as the switches of an irace file."""
        return self

    def identity(self) -> dict[str, Any]:
        """JSON that must stay the same for a search to be resumed."""
        return {"name": self.name}

    def prepare(self, instances: Sequence[Instance], objectives: Sequence[str]) -> tuple[Instance, ...]:
        """Before a search: check the instances, and return them as `run` needs them.

        On a resume, each instance arrives with the `details` that were stored for it.
        """
        return tuple(instances)

    def warm_up(self, instances: Sequence[Instance], objectives: Sequence[str]) -> None:
        """Compile or load what trials need, so that no trial is timed with it. Called in each process."""

    def run(self, call: Call) -> Any:
        """One trial: a mapping from objectives to numbers, or a whole `Outcome`. It may raise."""
        raise TargetError(f"{type(self).__name__} does not define run(call).")

    def describe_call(self, call: Call) -> str:
        """The call as a user could repeat it."""
        instance = (
            call.instance.value if isinstance(call.instance.value, str | int | float) else call.instance.name
        )
        return f"{self.name}({call.config!r}, {instance!r}, {call.seed})"


class FunctionTarget(Target):
    """A Python function `(config, instance, seed) -> {objective: value}`."""

    def __init__(self, function: Callable[[Config, Any, int], Any]) -> None:
        self.function = function
        while isinstance(function, partial):
            function = function.func
        self.name = getattr(function, "__name__", type(function).__name__)

    def run(self, call: Call) -> Any:
        return self.function(dict(call.config), call.instance.value, call.seed)


def outcome_of(returned: Any, objectives: Sequence[str], seconds: float = 0.0) -> Outcome:
    """Judge what a target returned. Anything but a finite number for each objective is a failure."""
    if isinstance(returned, Outcome):
        if returned.values is None and returned.status != "ok":
            return replace(returned, seconds=returned.seconds or seconds)
        checked = outcome_of(dict(zip(objectives, returned.values or (), strict=False)), objectives)
        judged = checked if checked.values is None else replace(returned, values=checked.values)
        return replace(judged, seconds=returned.seconds or seconds)
    if not isinstance(returned, Mapping) and len(objectives) == 1 and returned is not None:
        returned = {objectives[0]: returned}
    if not isinstance(returned, Mapping):
        wanted = ", ".join(f"{name!r}: ..." for name in objectives)
        return Outcome("failed", None, seconds, f"The target returned {returned!r:.200}, not {{{wanted}}}.")
    values = []
    for name in objectives:
        if name not in returned:
            message = f"The result lacks the objective {name!r}. It holds {list(returned)!r:.200}."
            return Outcome("failed", None, seconds, message)
        try:
            value = float(returned[name])
        except TypeError, ValueError, OverflowError:
            value = math.nan
        if not math.isfinite(value):
            message = f"The objective {name!r} is {returned[name]!r:.200}, not a finite number."
            return Outcome("failed", None, seconds, message)
        values.append(value)
    return Outcome("ok", tuple(values), seconds)
