"""A chosen configuration or portfolio as a file: for programs, a command line, or as the new defaults."""

import json
import logging
import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from pprint import pformat
from textwrap import fill
from typing import Any, NamedTuple

from moaac.analysis.portfolios import portfolios
from moaac.campaign.held_out import read_validation
from moaac.campaign.loading import load
from moaac.campaign.records import LAST_FIT
from moaac.campaign.results import Campaign
from moaac.errors import InputError, match_name
from moaac.execution.command import Command
from moaac.origin import registered_target, stored_command
from moaac.results.picking import TRADEOFF, rule_provenance
from moaac.results.result import Incumbent, Result
from moaac.space import Config, Space
from moaac.space.parameters import plain
from moaac.space.pcs_writer import write_pcs
from moaac.space.space import as_tuples
from moaac.target import Call, Instance

_ENDINGS = {".toml": "toml", ".yaml": "yaml", ".yml": "yaml", ".args": "args", ".pcs": "pcs", ".py": "python"}
_log = logging.getLogger("moaac")


class _Choice(NamedTuple):
    document: dict[str, Any]  # JSON
    space: Space
    identity: Mapping[str, Any]

    @property
    def configs(self) -> list[Config]:
        """The one configuration, or a portfolio's members."""
        return [self.space.restore(each["config"]) for each in self.document.get("configs", [self.document])]


def export(
    source: Result | Campaign | str | os.PathLike[str],
    pick: str | None = None,
    format: str | None = None,
    *,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    target: str | None = None,
    configurator: str | None = None,
    out: str | os.PathLike[str] | None = None,
    portfolio: int | None = None,
    objective: str | None = None,
    cost: str | None = None,
    max_nodes: int | None = None,
    max_seconds: float | None = None,
) -> str:
    """The text of one configuration or portfolio from a search, or from a campaign's last fit.

    Args:
        source: a `Result`, a `Campaign` or the folder of one.
        pick: "tradeoff", "chosen" or an objective, among the incumbents that keep `at_least` and `at_most`.
            By default "tradeoff", and for a portfolio its objective.
        format: "json", "toml", "yaml", "args", "pcs" or "python". By default as `out` ends, or "json".
        target: which of a campaign's targets, if it has several.
        configurator: choose only among this one's selection, and not among those of all.
        out: a file to write the text to.
        portfolio: choose at most so many configurations, which together serve the instances best.
        objective, cost, max_nodes, max_seconds: for a portfolio, as in `moaac.portfolios`.
    """
    format = match_name("format", format or _ENDINGS.get(Path(out or "").suffix.lower(), "json"), _WRITERS)
    found = load(source) if isinstance(source, str | os.PathLike) else source
    bounds = {"at_least": dict(at_least or {}), "at_most": dict(at_most or {})}
    given = {"objective": objective, "cost": cost, "max_nodes": max_nodes, "max_seconds": max_seconds}
    options = {name: each for name, each in given.items() if each is not None}
    if not isinstance(found, Result | Campaign):
        raise InputError(f"export takes a result, a campaign or a folder, not {source!r:.100}.")
    if isinstance(found, Result) and (target or configurator):
        raise InputError("`target` and `configurator` choose within a campaign, and this is a single search.")
    if portfolio is not None:
        if format == "pcs":
            raise InputError("A PCS file has one default per parameter, so it cannot hold a portfolio.")
        choice = _from_portfolio(found, portfolio, pick, bounds, target, configurator, options)
    elif options:
        raise InputError(f"`{next(iter(options))}` is about a portfolio. Give its size as `portfolio`.")
    elif isinstance(found, Campaign):
        choice = _from_campaign(found, pick or TRADEOFF, bounds, target, configurator)
    else:
        choice = _from_search(found, pick or TRADEOFF, bounds)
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
    return _of_search(result, document, config_id=picked.config_id, **rule_provenance(rule, result.subject))


def _of_search(result: Result, document: dict[str, Any], **more: Any) -> _Choice:
    scenario = result.scenario
    document["provenance"] = {
        "target": scenario["target"],
        "configurator": scenario["configurator"],
        "instances": len(scenario["instances"]),
        "trials": result.statuses.total(),
        "seed": scenario["seed"],
        "versions": result.versions,
        **more,
    }
    return _Choice(plain(document), result.space, scenario["target"])


def _from_campaign(
    campaign: Campaign, rule: str, bounds: dict[str, Any], target: str | None, configurator: str | None
) -> _Choice:
    among: dict[str, Any] = {"target": target, "configurator": configurator} | bounds
    picked, scenario = campaign.pick(rule, **among), campaign.scenario(target)
    document = _document(picked, campaign.default(target), scenario, rule, bounds)
    folds = campaign.estimate(rule, **among).dropna()
    if len(folds):
        picks, defaults = (
            {name: float(rows[column].mean()) for name, column in campaign.columns.items()}
            for rows in (folds[folds["selected"]], folds[~folds["selected"]])
        )
        document["cross_validation"] = {"performance": picks, "default": defaults, "folds": len(folds) // 2}
    more = {"config_id": picked.config_id, **rule_provenance(rule, campaign.subject(target))}
    return _of_campaign(campaign, target, configurator, document, **more)


def _of_campaign(
    campaign: Campaign, target: str | None, configurator: str | None, document: dict[str, Any], **more: Any
) -> _Choice:
    scenario, plan = campaign.scenario(target), campaign.plan
    document["provenance"] = {
        "target": scenario["target"],
        "configurators": [configurator] if configurator else campaign.configurators,
        "instances": len(plan["instances"]),
        **{entry: plan[entry] for entry in ("folds", "searches", "trials", "seed")},
        "versions": campaign.search(campaign.target(target), campaign.configurators[0], LAST_FIT, 1).versions,
        **more,
    }
    return _Choice(plain(document), campaign.space(target), scenario["target"])


def _from_portfolio(
    found: Result | Campaign,
    k: int,
    rule: str | None,
    bounds: dict[str, Any],
    target: str | None,
    configurator: str | None,
    options: dict[str, Any],
) -> _Choice:
    if rule and rule.casefold() in map(str.casefold, found.objectives):
        options = {"objective": rule} | options
    among = {"target": target, "configurator": configurator} if isinstance(found, Campaign) else {}
    front = portfolios(found, k, **among, **options)
    picked, default = front.pick(rule, **bounds), front.default
    served = defaultdict(list)
    for instance, config_id in picked.serves.items():
        served[config_id].append(instance)
    document = {
        "note": front.note,
        "configs": [vars(each) | {"serves": served[each.config_id]} for each in picked.members],
        "performance": picked.performance,
        "unserved": served[None],
        "objectives": front.objectives,
        "pick": {"portfolio": front.k} | _pick(rule or front.objective, bounds),
        "default": {"config": default.members[0].config, "performance": default.performance},
        "search": {"nodes": front.nodes, "gap": front.gap, "bound": front.bound},
    }
    if isinstance(found, Campaign):
        return _of_campaign(found, target, configurator, document)
    return _of_search(found, document)


def _pick(rule: str, bounds: dict[str, Any]) -> dict[str, Any]:
    return {"rule": rule} | {name: each for name, each in bounds.items() if each}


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
        "pick": _pick(rule, bounds),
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
    lines = [shlex.join(bare.arguments(Call(each, Instance(None), 0, ()))[1:]) for each in choice.configs]
    if search := choice.document.get("search"):
        if any("\n" in line for line in lines):
            raise InputError("`args` gives each member one line, and a value has a line break. Use json.")
        if search["gap"]:  # the lines have no room for it
            _log.warning(f"The search stopped early, with a hypervolume gap of {100 * search['gap']:.2g}%.")
    return "".join(f"{line}\n" for line in lines)


def _placeable(space: Space) -> set[str]:
    return set(space.names) - {"instance", "seed", "timeout", "memory_limit"}


def _pcs(choice: _Choice) -> str:
    return write_pcs(choice.space, choice.configs[0])


def _python(choice: _Choice) -> str:
    if "configs" in choice.document:
        return _python_portfolio(choice.document)
    (config,), literal = choice.configs, _literal(choice.document["config"])
    source = getattr(registered_target(choice.identity), "python_source", None)
    parts = [
        '"""A configuration tuned by moaac."""\n',
        *([source(config) + "\n"] if source else []),
        f"config = {pformat(literal, sort_dicts=False)}",
        f"performance = {choice.document['performance']!r}\n",
    ]
    return "\n".join(parts)


def _python_portfolio(document: dict[str, Any]) -> str:
    values = {
        "configs": [_literal(each["config"]) for each in document["configs"]],
        "serves": [each["serves"] for each in document["configs"]],
        **{name: document[name] for name in ("unserved", "performance", "search")},
    }
    lines = [f"{name} = {pformat(each, sort_dicts=False, compact=True)}\n" for name, each in values.items()]
    return f'"""A portfolio tuned by moaac.\n\n{fill(document["note"], 80)}\n"""\n\n' + "".join(lines)


def _literal(config: Config) -> Config:
    return {name: as_tuples(value) for name, value in config.items()}


_WRITERS: dict[str, Callable[[_Choice], str]] = {
    "json": _json,
    "toml": _toml,
    "yaml": _yaml,
    "args": _args,
    "pcs": _pcs,
    "python": _python,
}
