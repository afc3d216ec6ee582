"""Tune an algorithm's parameters for several objectives at once, over a set of instances."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from moaac.analysis.choosing import Choice as Choice
    from moaac.analysis.choosing import choose as choose
    from moaac.analysis.choosing import choose_in_space as choose_in_space
    from moaac.analysis.export import export as export
    from moaac.analysis.portfolios import portfolios as portfolios
    from moaac.analysis.tables import analyse as analyse
    from moaac.api import Search as Search
    from moaac.api import configure as configure
    from moaac.campaign.api import run_campaign as run_campaign
    from moaac.campaign.held_out import Validation as Validation
    from moaac.campaign.loading import load as load
    from moaac.campaign.results import Campaign as Campaign
    from moaac.campaign.validation import validate as validate
    from moaac.decoupled.api import configure_decoupled as configure_decoupled
    from moaac.decoupled.functions import Functions as Functions
    from moaac.errors import InputError as InputError
    from moaac.errors import MoaacError as MoaacError
    from moaac.errors import StoreError as StoreError
    from moaac.errors import TargetError as TargetError
    from moaac.estimators.target import Estimator as Estimator
    from moaac.execution.command import Command as Command
    from moaac.execution.interrupts import Interrupted as Interrupted
    from moaac.problem import Problem as Problem
    from moaac.report.page import write_report as write_report
    from moaac.results.result import Incumbent as Incumbent
    from moaac.results.result import Result as Result
    from moaac.target import Target as Target

# Imported on first use, so that `moaac --help` loads no numerical library.
_HOMES = {
    "configure": "moaac.api",
    "configure_decoupled": "moaac.decoupled.api",
    "Functions": "moaac.decoupled.functions",
    "InputError": "moaac.errors",
    "MoaacError": "moaac.errors",
    "StoreError": "moaac.errors",
    "TargetError": "moaac.errors",
    "Command": "moaac.execution.command",
    "Estimator": "moaac.estimators.target",
    "Interrupted": "moaac.execution.interrupts",
    "Problem": "moaac.problem",
    "Incumbent": "moaac.results.result",
    "Result": "moaac.results.result",
    "load": "moaac.campaign.loading",
    "Campaign": "moaac.campaign.results",
    "Validation": "moaac.campaign.held_out",
    "Search": "moaac.api",
    "run_campaign": "moaac.campaign.api",
    "validate": "moaac.campaign.validation",
    "portfolios": "moaac.analysis.portfolios",
    "export": "moaac.analysis.export",
    "Choice": "moaac.analysis.choosing",
    "choose": "moaac.analysis.choosing",
    "choose_in_space": "moaac.analysis.choosing",
    "Target": "moaac.target",
    "analyse": "moaac.analysis.tables",
    "write_report": "moaac.report.page",
}
_SUBPACKAGES = ("indicators", "instances", "space", "targets")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in _SUBPACKAGES:
        return import_module(f"moaac.{name}")
    raise AttributeError(f"module 'moaac' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES, "__version__"]
