"""Names what differs between a stored scenario and a new one."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

_MOST_SHOWN = 5


def describe_differences(stored: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    """The first few differences in words, or an empty text if there are none."""
    found = list(islice(_differences("", _by_name(stored), _by_name(new)), _MOST_SHOWN + 1))
    if not found and list(stored["objectives"]) != list(new["objectives"]):
        found = [f"the objectives were in the order {', '.join(stored['objectives'])}"]
    return "; ".join(found[:_MOST_SHOWN]) + ("; and more" if len(found) > _MOST_SHOWN else "")


def _by_name(scenario: Mapping[str, Any]) -> dict[str, Any]:
    return {**scenario, "instances": {each["name"]: each for each in scenario["instances"]}}


def _differences(path: str, old: Any, new: Any) -> Iterator[str]:
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        if old != new:
            yield f"{path} was {old!r:.100} and is now {new!r:.100}"
        return
    for key in {**old, **new}:
        inner = f"{path}.{key}" if path else str(key)
        if key not in new:
            yield f"{inner} was removed"
        elif key not in old:
            yield f"{inner} was added"
        else:
            yield from _differences(inner, old[key], new[key])
