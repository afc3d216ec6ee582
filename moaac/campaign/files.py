"""Campaign files, read into the arguments of `moaac.run_campaign`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from moaac.campaign.plan import TARGET_OPTIONS, campaign_options
from moaac.errors import InputError, unknown
from moaac.scenario_file import COMMAND_KEYS, scenario_arguments
from moaac.text import located, read_document

_AS_IN_SCENARIOS = ("objectives", "instances", "out", "workers", "scheduler", "progress")


def read_campaign(path: Path, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Paths are relative to the file. Each target is read as a scenario, with the file's shared keys."""
    path = path.expanduser()
    table = read_document(path)
    with located(path):
        known = [*campaign_options(), "target", *_AS_IN_SCENARIOS]
        for key in table:
            if key not in known:
                raise unknown("key", key, dict.fromkeys(known))
        if isinstance(table.get("target"), dict) and "command" not in table["target"]:
            raise InputError("[target] needs a `command`. For several targets, write [targets.NAME].")
        table = {key: value for key, value in table.items() if key not in overrides}
        shared = {key: table.pop(key) for key in (*TARGET_OPTIONS, *_AS_IN_SCENARIOS) if key in table}
        written = table.pop("targets", [shared["target"]] if "target" in shared else None)
        if not written or not isinstance(written, list | dict):
            raise InputError('A campaign needs targets, such as targets = ["nsga2", "solver.py:run"].')
        targets = {}
        for label, entry in written.items() if isinstance(written, dict) else enumerate(written):
            own = _own_keys(label, entry)
            arguments = scenario_arguments(shared | own, path.parent)
            # What all targets share is read with the first.
            table |= {
                key: arguments.pop(key) for key in _AS_IN_SCENARIOS if shared.pop(key, None) is not None
            }
            targets[label] = arguments
    table["targets"] = targets if isinstance(written, dict) else list(targets.values())
    return {"out": Path("runs", path.stem)} | table | dict(overrides)


def _own_keys(label: str | int, entry: Any) -> dict[str, Any]:
    if not isinstance(entry, dict):
        return {"target": entry}
    if "command" in entry:
        own = {key: value for key, value in entry.items() if key not in COMMAND_KEYS}
        entry = own | {"target": {key: value for key, value in entry.items() if key not in own}}
    for key in entry:
        if key in (*campaign_options(), *_AS_IN_SCENARIOS) and key not in TARGET_OPTIONS:
            raise InputError(f"`{key}` is the same for all targets. Move it above the first [heading].")
    return ({"target": label} if isinstance(label, str) else {}) | entry
