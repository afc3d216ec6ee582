"""A chosen configuration or portfolio as a file: for programs, a command line, or as the new defaults."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from moaac.analysis.export_formats import ENDINGS, WRITERS, Exported
from moaac.analysis.portfolios import portfolios
from moaac.campaign.held_out import read_validation
from moaac.campaign.loading import Source, opened
from moaac.campaign.records import LAST_FIT
from moaac.campaign.results import Campaign
from moaac.errors import InputError, match_name
from moaac.results.picking import TRADEOFF, rule_provenance
from moaac.results.result import Incumbent, Result
from moaac.space.parameters import plain


def export(
    source: Source,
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
    format = match_name("format", format or ENDINGS.get(Path(out or "").suffix.lower(), "json"), WRITERS)
    found = opened(source, target, configurator)
    bounds = {"at_least": dict(at_least or {}), "at_most": dict(at_most or {})}
    given = {"objective": objective, "cost": cost, "max_nodes": max_nodes, "max_seconds": max_seconds}
    options = {name: each for name, each in given.items() if each is not None}
    if portfolio is not None:
        if format == "pcs":
            raise InputError("A PCS file has one default per parameter, so it cannot hold a portfolio.")
        exported = _from_portfolio(found, portfolio, pick, bounds, target, configurator, options)
    elif options:
        raise InputError(f"`{next(iter(options))}` is about a portfolio. Give its size as `portfolio`.")
    elif isinstance(found, Campaign):
        exported = _from_campaign(found, pick or TRADEOFF, bounds, target, configurator)
    else:
        exported = _from_search(found, pick or TRADEOFF, bounds)
    text = WRITERS[format](exported)
    if out is not None:
        path = Path(out).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return text


def _from_search(result: Result, rule: str, bounds: dict[str, Any]) -> Exported:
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


def _of_search(result: Result, document: dict[str, Any], **more: Any) -> Exported:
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
    return Exported(_as_json(document), result.space, scenario["target"])


def _from_campaign(
    campaign: Campaign, rule: str, bounds: dict[str, Any], target: str | None, configurator: str | None
) -> Exported:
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
) -> Exported:
    scenario, plan = campaign.scenario(target), campaign.plan
    document["provenance"] = {
        "target": scenario["target"],
        "configurators": [configurator] if configurator else campaign.configurators,
        "instances": len(plan["instances"]),
        **{entry: plan[entry] for entry in ("folds", "searches", "trials", "seed")},
        "versions": campaign.search(campaign.target(target), campaign.configurators[0], LAST_FIT, 1).versions,
        **more,
    }
    return Exported(_as_json(document), campaign.space(target), scenario["target"])


def _from_portfolio(
    found: Result | Campaign,
    k: int,
    rule: str | None,
    bounds: dict[str, Any],
    target: str | None,
    configurator: str | None,
    options: dict[str, Any],
) -> Exported:
    if rule and rule.casefold() in map(str.casefold, found.objectives):
        options = {"objective": rule} | options
    front = portfolios(found, k, target=target, configurator=configurator, **options)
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


def _as_json(document: dict[str, Any]) -> dict[str, Any]:
    """`plain` alone keeps the members of an `IntEnum` or `StrEnum`, which only JSON can write."""
    return json.loads(json.dumps(plain(document)))
