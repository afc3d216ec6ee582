"""A scenario: everything that defines a search, checked and complete."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

from moaac.arrays import Floats
from moaac.configurator_names import configurator_name
from moaac.errors import InputError, match_name, unknown
from moaac.files.features import as_features
from moaac.files.instances import as_instances
from moaac.files.starts import EarlierTrial, as_starts
from moaac.registry import find_target
from moaac.space import Config, Space
from moaac.space.sources import as_space
from moaac.target import Direction, FunctionTarget, Instance, Target

MAX_TRIALS = 10_000_000
MAX_OBJECTIVES = 12
MAX_INCUMBENTS = 1_000

_DIRECTIONS: dict[str, Direction] = {
    "min": "min",
    "minimise": "min",
    "minimize": "min",
    "max": "max",
    "maximise": "max",
    "maximize": "max",
}


@dataclass(frozen=True, eq=False)
class Scenario:
    """Build one with `build_scenario`, which checks what users give."""

    target: Target
    space: Space
    objectives: Mapping[str, Direction]
    instances: tuple[Instance, ...]  # never empty: a search without instances has one with no name
    features: Floats | None = None  # (instances, features), finite
    trials: int | None = None
    seed: int = 0
    configurator: str = "mosmac"
    deterministic: bool = False
    timeout: float | None = None
    memory_limit: float | None = None
    time_limit: float | None = None
    max_incumbents: int = 10
    starts: tuple[Config, ...] = ()
    earlier: tuple[EarlierTrial, ...] = field(default=(), repr=False)

    def prepared(self, stored: Mapping[str, Any] | None = None) -> Scenario:
        """With the instances as the target needs them. `stored` describes the search being resumed."""
        details = {each["name"]: each["details"] for each in stored["instances"]} if stored else {}
        instances = [replace(each, details=details.get(each.name, each.details)) for each in self.instances]
        return replace(self, instances=self.target.prepare(instances, tuple(self.objectives)))

    def describe(self) -> dict[str, Any]:
        """As JSON, all that must stay the same for a search to be resumed."""
        description = {
            "target": self.target.identity(),
            "space": self.space.describe(),
            "objectives": dict(self.objectives),
            "instances": [
                {"name": each.name, "specifics": each.specifics, "seeds": each.seeds, "details": each.details}
                for each in self.instances
            ],
            "seed": self.seed,
            "configurator": self.configurator,
            "deterministic": self.deterministic,
            "timeout": self.timeout,
            "memory_limit": self.memory_limit,
        }
        return json.loads(json.dumps(description, default=dict))


def build_scenario(
    target: Any,
    *,
    space: Any = None,
    objectives: Any = None,
    instances: Any = None,
    features: Any = None,
    trials: int | None = None,
    seed: int = 0,
    configurator: str = "mosmac",
    deterministic: bool = False,
    timeout: float | None = None,
    memory_limit: float | None = None,
    time_limit: float | None = None,
    max_incumbents: int = 10,
    fixed: Mapping[str, Any] | None = None,
    free: Iterable[str] = (),
    options: Mapping[str, Any] | None = None,
    start: Any = None,
) -> Scenario:
    """Check and convert what users give; `moaac.configure` explains each option."""
    target = as_target(target).with_options(options or {})
    space = _space(target, space, fixed or {}, [free] if isinstance(free, str) else free)
    target = target.for_space(space)
    objectives = _objectives(target, objectives)
    instances = _instances(target.default_instances if instances is None else instances)
    if not isinstance(deterministic, bool):
        raise InputError(f"deterministic must be true or false, not {deterministic!r}.")
    timeout = limit_or_none("timeout", timeout, "seconds")
    memory_limit = limit_or_none("memory_limit", memory_limit, "megabytes")
    conditions = {"target": target.identity(), "timeout": timeout, "memory_limit": memory_limit}
    starts, earlier = as_starts(start, space, objectives, instances, conditions)
    return Scenario(
        target=target,
        space=space,
        objectives=objectives,
        instances=instances,
        features=None if features is None else as_features(features, instances),
        trials=None if trials is None else whole_number("trials", trials, 1, MAX_TRIALS),
        seed=whole_number("seed", seed, 0, 2**63 - 1),
        configurator=configurator_name(configurator, list(objectives)),
        deterministic=deterministic,
        timeout=timeout,
        memory_limit=memory_limit,
        time_limit=limit_or_none("time_limit", time_limit, "seconds"),
        max_incumbents=whole_number("max_incumbents", max_incumbents, 1, MAX_INCUMBENTS),
        starts=starts,
        earlier=earlier,
    )


def as_target(target: Any) -> Target:
    if isinstance(target, Target):
        return target
    if isinstance(target, str):
        return find_target(target)
    if callable(target):
        return FunctionTarget(target)
    raise InputError(f"The target must be a function, a built-in's name or a moaac.Command, not {target!r}.")


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole or not least <= value <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def positive_number(name: str, value: Any, unit: str = "") -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number{unit and f' of {unit}'}, not {value!r}.")
    return float(value)


def limit_or_none(name: str, value: Any, unit: str) -> float | None:
    return None if value is None or value == math.inf else positive_number(name, value, unit)


def _space(target: Target, source: Any, fixed: Mapping[str, Any], free: Iterable[str]) -> Space:
    if not isinstance(fixed, Mapping):
        raise InputError(f"fixed must map parameters to values, not {fixed!r}.")
    if source is not None:
        space, held = as_space(source), set()
    elif target.space is not None:
        space, held = target.space, set(target.held)
    else:
        raise InputError(f"The target {target.name!r} has no space of its own. Give one as `space`.")
    held -= {match_name("parameter", name, space.names) for name in free}
    return space.fix({name: space[name].default for name in sorted(held)} | dict(fixed))


def _objectives(target: Target, given: Any) -> dict[str, Direction]:
    if given is None:
        given = target.default_objectives
    if isinstance(given, str):
        given = [given]
    if not isinstance(given, Mapping | Sequence) or not given:
        raise InputError(
            'Name the objectives and their directions, such as {"error": "min", "recall": "max"}.'
        )
    if len(given) > MAX_OBJECTIVES:
        raise InputError(f"A search takes at most {MAX_OBJECTIVES} objectives, not {len(given)}.")
    objectives = {}
    for written in given:
        if not isinstance(written, str) or not written.strip():
            raise InputError(f"An objective's name must be text, not {written!r}.")
        name = match_name("objective", written, target.objectives) if target.objectives else written
        direction = (given[written] if isinstance(given, Mapping) else None) or target.objectives.get(name)
        if direction is None:
            raise InputError(f'Say whether the objective {name!r} is "min" or "max".')
        if str(direction).casefold() not in _DIRECTIONS:
            raise unknown(f"direction of {name!r}:", direction, ["min", "max"])
        objectives[name] = _DIRECTIONS[direction.casefold()]
    return objectives


def _instances(source: Any) -> tuple[Instance, ...]:
    if source is None:
        return (Instance(None),)
    instances = as_instances(source)
    if not instances:
        raise InputError("There are no instances. For a target that needs none, leave `instances` out.")
    name, count = Counter(each.name for each in instances).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} instances have the name {name!r}. Each needs a name of its own.")
    return instances
