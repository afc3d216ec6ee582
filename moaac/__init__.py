"""Tune an algorithm's parameters for several objectives at once, over a set of instances."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from moaac.analysis.export import export as export
    from moaac.analysis.tables import analyse as analyse
    from moaac.api import Search as Search
    from moaac.api import configure as configure
    from moaac.campaign.api import run_campaign as run_campaign
    from moaac.campaign.held_out import Validation as Validation
    from moaac.campaign.results import Campaign as Campaign
    from moaac.campaign.validation import validate as validate
    from moaac.decoupled.api import configure_decoupled as configure_decoupled
    from moaac.decoupled.functions import Functions as Functions
    from moaac.errors import InputError as InputError
    from moaac.errors import MoaacError as MoaacError
    from moaac.errors import TargetError as TargetError
    from moaac.estimators.target import Estimator as Estimator
    from moaac.execution.command import Command as Command
    from moaac.execution.interrupts import Interrupted as Interrupted
    from moaac.loading import load as load
    from moaac.preference.dialogue import Choice as Choice
    from moaac.preference.dialogue import choose as choose
    from moaac.preference.dialogue import choose_in_space as choose_in_space
    from moaac.problem import Problem as Problem
    from moaac.report.page import write_report as write_report
    from moaac.result import Incumbent as Incumbent
    from moaac.result import Result as Result
    from moaac.target import Target as Target

# Imported on first use, so that `moaac --help` loads no numerical library.
_HOMES = {
    "configure": "moaac.api",
    "configure_decoupled": "moaac.decoupled.api",
    "Functions": "moaac.decoupled.functions",
    "InputError": "moaac.errors",
    "MoaacError": "moaac.errors",
    "TargetError": "moaac.errors",
    "Command": "moaac.execution.command",
    "Estimator": "moaac.estimators.target",
    "Interrupted": "moaac.execution.interrupts",
    "Problem": "moaac.problem",
    "Incumbent": "moaac.result",
    "Result": "moaac.result",
    "load": "moaac.loading",
    "Campaign": "moaac.campaign.results",
    "Validation": "moaac.campaign.held_out",
    "Search": "moaac.api",
    "run_campaign": "moaac.campaign.api",
    "validate": "moaac.campaign.validation",
    "export": "moaac.analysis.export",
    "Choice": "moaac.preference.dialogue",
    "choose": "moaac.preference.dialogue",
    "choose_in_space": "moaac.preference.dialogue",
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
