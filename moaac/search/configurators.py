"""The configurators' common interface, and their names."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from moaac.errors import InputError, match_name
from moaac.search.noisy.settings import SETTINGS, read_settings

if TYPE_CHECKING:
    from moaac.search.history import History, Pair

# A name that ends in a colon takes an objective, whose position is passed after the history.
# Those in SETTINGS may be followed by a colon and settings, which are passed as keywords.
CONFIGURATORS = {
    "mosmac": "moaac.search.mosmac:MoSmac",
    "smac:": "moaac.search.mosmac:MoSmac",
    "mosmac-paper": "moaac.search.paper_models:mosmac_paper",
    "parego": "moaac.search.paper_models:parego",
    "mo-paramils": "moaac.search.paramils:mo_paramils",
    "gp-mei": "moaac.search.noisy.methods:gp_mei",
    "motpe": "moaac.search.noisy.methods:motpe",
    "gp-motpe": "moaac.search.noisy.methods:gp_motpe",
    "random": "moaac.search.random_search:random_search",
    "smac3:": "moaac.search.smac3:smac3",
    "smac3-parego": "moaac.search.smac3:smac3_parego",
}


class Configurator(Protocol):
    """Proposes trials and hears of results, which it reads from its `History`. It runs nothing.

    Given the same calls in the same order, it gives the same answers: that is how a search resumes.
    """

    def ask(self) -> "tuple[int, Pair] | None":
        """A configuration's id and a pair that it has neither run nor started.

        None means "wait" while trials are running, and "nothing is left to try" when none is.
        """

    def tell(self, config: int, pair: "Pair") -> None:
        """A result has entered the history. Results come in any order, and some were never asked for."""

    def incumbents(self) -> list[int]:
        """The configurations to return if the search ended now. Cheap, and changes nothing."""


def configurator_name(written: object, objectives: Sequence[str]) -> str:
    """The checked name, such as "mosmac", "smac:hv" or "motpe:replicates=10"."""
    family, colon, objective = str(written).partition(":")
    family = match_name("configurator", family, [name.removesuffix(":") for name in CONFIGURATORS])
    if colon and family in SETTINGS:
        settings = read_settings(family, objective)
        return f"{family}:" + ",".join(f"{key}={value}" for key, value in settings.items())
    if family in CONFIGURATORS:
        if colon:
            raise InputError(
                f"The configurator {family!r} takes no objective, so write it without {written!r}."
            )
        return family
    if not objective and len(objectives) > 1:
        raise InputError(
            f"The configurator {family!r} tunes for one objective, as in '{family}:{objectives[0]}'."
        )
    return f"{family}:{match_name('objective', objective or objectives[0], objectives)}"


def make_configurator(name: str, history: "History") -> Configurator:
    family, colon, argument = name.partition(":")
    module, _, factory = (CONFIGURATORS.get(family) or CONFIGURATORS[family + colon]).partition(":")
    make = getattr(import_module(module), factory)
    if not colon:
        return make(history)
    if family in SETTINGS:
        return make(history, **read_settings(family, argument))
    return make(history, history.objectives.index(argument))
