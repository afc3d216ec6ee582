"""One chosen configuration as a file: for programs to read, for a command line, or as the new defaults."""

import json
import os
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from pprint import pformat
from typing import Any, NamedTuple

from moaac.analysis.picking import TRADEOFF
from moaac.campaign.held_out import read_validation
from moaac.campaign.origin import registered_target, stored_command
from moaac.campaign.records import LAST_FIT
from moaac.campaign.results import Campaign
from moaac.errors import InputError, match_name
from moaac.execution.command import Command
from moaac.loading import load
from moaac.result import Incumbent, Result
from moaac.space import Space
from moaac.space.parameters import plain
from moaac.space.pcs_writer import write_pcs
from moaac.space.space import as_tuples
from moaac.target import Call, Instance

_ENDINGS = {".toml": "toml", ".yaml": "yaml", ".yml": "yaml", ".args": "args", ".pcs": "pcs", ".py": "python"}


class _Choice(NamedTuple):
    document: dict[str, Any]  # JSON
    space: Space
    identity: Mapping[str, Any]


def export(
    source: Result | Campaign | str | os.PathLike[str],
    pick: str = TRADEOFF,
    format: str | None = None,
    *,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    target: str | None = None,
    configurator: str | None = None,
    out: str | os.PathLike[str] | None = None,
) -> str:
    """The text of one configuration from a search, or from a campaign's last fit.

    Args:
        source: a `Result`, a `Campaign` or the folder of one.
        pick: "tradeoff" or an objective, among the incumbents that keep `at_least` and `at_most`.
        format: "json", "toml", "yaml", "args", "pcs" or "python". By default as `out` ends, or "json".
        target: which of a campaign's targets, if it has several.
        configurator: choose only among this one's selection, and not among those of all.
        out: a file to write the text to.
    """
    format = match_name("format", format or _ENDINGS.get(Path(out or "").suffix.lower(), "json"), _WRITERS)
    found = load(source) if isinstance(source, str | os.PathLike) else source
    bounds = {"at_least": dict(at_least or {}), "at_most": dict(at_most or {})}
    if isinstance(found, Campaign):
        choice = _from_campaign(found, pick, bounds, target, configurator)
    elif not isinstance(found, Result):
        raise InputError(f"export takes a result, a campaign or a folder, not {source!r:.100}.")
    elif target or configurator:
        raise InputError("`target` and `configurator` choose within a campaign, and this is a single search.")
    else:
        choice = _from_search(found, pick, bounds)
    text = _WRITERS[format](choice)
    if out is not None:
        path = Path(out).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return text


def _from_search(result: Result, rule: str, bounds: dict[str, Any]) -> _Choice:
    picked, scenario = result.pick(rule, **bounds), result.scenario
    document = _document(picked, result.default, scenario, rule, bounds)
    validation = read_validation(result)
    for each in validation.incumbents if validation else ():
        if validation and each.config_id == picked.config_id:
            document["validation"] = {
                "performance": each.performance,
                "default": validation.default.performance,
                "instances": len(validation.instances),
                "seen_instances": len(validation.seen),
                "trials": each.trials,
                "failures": each.failures,
            }
    document["provenance"] = {
        "target": scenario["target"],
        "configurator": scenario["configurator"],
        "instances": len(scenario["instances"]),
        "trials": result.statuses.total(),
        "seed": scenario["seed"],
        "config_id": picked.config_id,
        "versions": result.versions,
    }
    return _Choice(plain(document), result.space, scenario["target"])


def _from_campaign(
    campaign: Campaign, rule: str, bounds: dict[str, Any], target: str | None, configurator: str | None
) -> _Choice:
    among: dict[str, Any] = {"target": target, "configurator": configurator} | bounds
    picked, scenario, plan = campaign.pick(rule, **among), campaign.scenario(target), campaign.plan
    document = _document(picked, campaign.default(target), scenario, rule, bounds)
    folds = campaign.estimate(rule, **among).dropna()
    if len(folds):
        picks, defaults = (
            {name: float(rows[column].mean()) for name, column in campaign.columns.items()}
            for rows in (folds[folds["selected"]], folds[~folds["selected"]])
        )
        document["cross_validation"] = {"performance": picks, "default": defaults, "folds": len(folds) // 2}
    document["provenance"] = {
        "target": scenario["target"],
        "configurators": [configurator] if configurator else campaign.configurators,
        "instances": len(plan["instances"]),
        **{entry: plan[entry] for entry in ("folds", "searches", "trials", "seed")},
        "config_id": picked.config_id,
        "versions": campaign.search(campaign.target(target), campaign.configurators[0], LAST_FIT, 1).versions,
    }
    return _Choice(plain(document), campaign.space(target), scenario["target"])


def _document(
    picked: Incumbent,
    default: Incumbent | None,
    scenario: Mapping[str, Any],
    rule: str,
    bounds: dict[str, Any],
) -> dict[str, Any]:
    document = {
        "config": picked.config,
        "performance": picked.performance,
        "trials": picked.trials,
        "objectives": scenario["objectives"],
        "pick": {"rule": rule} | {name: each for name, each in bounds.items() if each},
    }
    if default is not None:
        document["default"] = {
            "config": default.config,
            "performance": default.performance,
            "trials": default.trials,
        }
    return document


def _json(choice: _Choice) -> str:
    return json.dumps(choice.document, indent=2, ensure_ascii=False) + "\n"


def _toml(choice: _Choice) -> str:
    import tomli_w

    return tomli_w.dumps(_without_none(choice.document))


def _without_none(value: Any) -> Any:
    """TOML has no such value. As a choice, the text "None" is read back as it."""
    if isinstance(value, dict):
        return {key: _without_none(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_none(each) for each in value]
    return "None" if value is None else value


def _yaml(choice: _Choice) -> str:
    import yaml

    return yaml.safe_dump(choice.document, sort_keys=False)


def _args(choice: _Choice) -> str:
    """The parameters as a command target got them, or else as --name=value, quoted for a POSIX shell."""
    tuned = stored_command(choice.identity, None) or Command("target", switches=choice.space.switches)
    argv = ["target"]
    for before, argument in zip(tuned.argv, tuned.argv[1:], strict=False):
        if argument == "{params}" or any(f"{{{name}}}" in argument for name in _placeable(choice.space)):
            is_value = argument != "{params}" and not argument.startswith("-")
            argv += [before] * (is_value and before.startswith("-") and "{" not in before) + [argument]
    bare = Command(argv, style=tuned.style, flags=tuned.flags, switches=tuned.switches)
    call = Call(choice.space.restore(choice.document["config"]), Instance(None), 0, ())
    return shlex.join(bare.arguments(call)[1:]) + "\n"


def _placeable(space: Space) -> set[str]:
    return set(space.names) - {"instance", "seed", "timeout", "memory_limit"}


def _pcs(choice: _Choice) -> str:
    return write_pcs(choice.space, choice.space.restore(choice.document["config"]))


def _python(choice: _Choice) -> str:
    config = choice.space.restore(choice.document["config"])
    literal = {name: as_tuples(value) for name, value in choice.document["config"].items()}
    source = getattr(registered_target(choice.identity), "python_source", None)
    parts = [
        '"""A configuration tuned by moaac."""\n',
        *([source(config) + "\n"] if source else []),
        f"config = {pformat(literal, sort_dicts=False)}",
        f"performance = {choice.document['performance']!r}\n",
    ]
    return "\n".join(parts)


_WRITERS: dict[str, Callable[[_Choice], str]] = {
    "json": _json,
    "toml": _toml,
    "yaml": _yaml,
    "args": _args,
    "pcs": _pcs,
    "python": _python,
}
