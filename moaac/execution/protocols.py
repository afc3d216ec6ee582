"""How each kind of wrapper is called, and how its result is read."""

import json
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from moaac.target import Call

_NO_LIMIT = str(2**31 - 1)
_NUMBER = rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|(?i:inf|nan))"
_PREFIX = r"(?:Final )?Result(?: (?:for|of) [\w ]{1,40})?:"
_PAIRS = r"(?:cost|status|runtime|cpu_time|additional_info) *="
_STATUSES = dict.fromkeys(["SAT", "SATISFIABLE", "UNSAT", "UNSATISFIABLE"], "SUCCESS") | {
    "MEMORYOUT": "MEMOUT"
}


@dataclass(frozen=True)
class Report:
    """What a program said. `costs` is a dict by objective, or a list in the objectives' order."""

    costs: dict[str, Any] | list[Any]
    status: str = "SUCCESS"
    runtime: Any = None


@dataclass(frozen=True)
class Protocol:
    leading: Callable[[Call], list[str]]  # the arguments before the parameters
    style: str  # of a parameter
    result_line: re.Pattern[bytes]
    read: Callable[[Sequence[str]], Report | None]  # from the last lines that matched
    example: str = ""
    has_status: bool = False  # the result line says how the run went, whatever the exit code
    has_cutoff: bool = False  # the wrapper is told the timeout, and times the run itself


def as_text(value: Any) -> str:
    """A value as an argument. Not every program reads 1e-05, and all digits are kept."""
    return np.format_float_positional(value, trim="0") if isinstance(value, float) else str(value)


def limit_text(limit: float | None) -> str:
    return _NO_LIMIT if limit is None else as_text(limit).removesuffix(".0")  # wrappers apply int() to it


def instance_text(call: Call) -> str:
    value = call.instance.value
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        return str(value)
    return call.instance.name or "none"


def _smac2(call: Call) -> list[str]:
    specifics = call.instance.specifics or "0"
    return [instance_text(call), specifics, limit_text(call.timeout), _NO_LIMIT, str(call.seed)]


def _aclib(call: Call) -> list[str]:
    cutoff = limit_text(call.timeout)
    return ["--instance", instance_text(call), "--cutoff", cutoff, "--seed", str(call.seed), "--config"]


def _smac3(call: Call) -> list[str]:
    if call.instance.name is None:
        return [f"--seed={call.seed}"]
    features = ",".join(map(str, call.features))
    return [f"--seed={call.seed}", f"--instance={instance_text(call)}", f"--instance_features=[{features}]"]


def _irace(call: Call) -> list[str]:
    numbers = (call.config_id + 1, call.instance_index + 1, call.seed)
    return [*map(str, numbers), instance_text(call), *shlex.split(call.instance.specifics)]


def _json_object(text: str) -> dict[str, Any] | None:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def _read_json(lines: Sequence[str]) -> Report | None:
    for line in reversed(lines):
        if (found := _json_object(line)) is not None:
            return Report(found)
    return None


def _read_irace(lines: Sequence[str]) -> Report | None:
    if not lines:
        return None
    cost, *runtime = lines[-1].split()
    return Report([cost], runtime=runtime[0] if runtime else None)


def _read_smac(lines: Sequence[str]) -> Report | None:
    """The last line in one of the forms that SMAC's versions, AClib and ParamILS read."""
    for line in reversed(lines):
        text = line.partition(":")[2].strip()
        if text.startswith("{"):
            report = _from_fields(_json_object(text) or {})
        elif re.match(_PAIRS, text):
            report = _from_pairs(text)
        elif found := re.match(r"([A-Za-z_]+)\s*,([^,]*),(?:\s*\[([^\]]*)\]|[^,]*,\s*\[?([^,]*))", text):
            status, runtime, costs, quality = found.groups()
            report = _from_fields({"status": status, "runtime": runtime, "cost": costs or quality})
        else:
            report = None
        if report is not None:
            return report
    return None


def _read_smac3(lines: Sequence[str]) -> Report | None:
    """As in SMAC3, `key=value;` pairs may be spread over several lines."""
    if lines and re.match(_PAIRS, lines[-1]):
        return _from_pairs(";".join(line for line in lines if re.match(_PAIRS, line)))
    return _read_smac([line for line in lines if re.match(_PREFIX, line)])


def _from_pairs(text: str) -> Report | None:
    pairs = (pair.partition("=") for pair in text.split(";"))
    return _from_fields({key.strip(): value for key, _, value in pairs})


def _from_fields(fields: dict[str, Any]) -> Report | None:
    if "status" not in fields and "cost" not in fields:
        return None
    costs = fields.get("cost")
    if isinstance(costs, str):
        costs = [each.strip() for each in costs.strip(" []").split(",")]
    elif not isinstance(costs, list):
        costs = [] if costs is None else [costs]
    status = str(fields.get("status", "SUCCESS")).strip().upper()
    return Report(costs, _STATUSES.get(status, status), fields.get("runtime"))


def _line(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"\n[ \t]*+(" + pattern + rb")(?![^\n])")


_SMAC_LINE = _line(f"{_PREFIX}.*".encode())
PROTOCOLS = {
    "json": Protocol(
        leading=lambda call: [],
        style="--{name}={value}",
        result_line=_line(rb'\{[ \t]*["}].*'),
        read=_read_json,
    ),
    "smac2": Protocol(
        leading=_smac2,
        style="-{name} {value}",
        result_line=_SMAC_LINE,
        read=_read_smac,
        example="Result for SMAC: SUCCESS, 1.25, 0, 0.83, 77",
        has_status=True,
        has_cutoff=True,
    ),
    "aclib": Protocol(
        leading=_aclib,
        style="-{name} {value}",
        result_line=_SMAC_LINE,
        read=_read_smac,
        example='Result of this algorithm run: {"status": "SUCCESS", "cost": 0.83, "runtime": 1.25}',
        has_status=True,
        has_cutoff=True,
    ),
    "smac3": Protocol(
        leading=_smac3,
        style="--{name}={value}",
        result_line=_line(f"(?:{_PREFIX}|{_PAIRS}).*".encode()),
        read=_read_smac3,
        example="cost=0.83; status=SUCCESS",
        has_status=True,
    ),
    "irace": Protocol(
        leading=_irace,
        style="--{name} {value}",
        result_line=_line(_NUMBER + rb"(?:[ \t]+" + _NUMBER + rb")?[ \t]*"),
        read=_read_irace,
        example="0.83",
    ),
}
