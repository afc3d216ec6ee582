"""The configurators' common interface. They are found through the entry points `moaac.configurators`."""

from typing import Protocol

from moaac.configurator_names import tunes_for
from moaac.configurator_settings import read_settings
from moaac.registry import entries
from moaac.search.history import History, Pair


class Configurator(Protocol):
    """Proposes trials and hears of results, which it reads from its `History`. It runs nothing.

    Given the same calls in the same order, it gives the same answers: that is how a search resumes.
    """

    def ask(self) -> tuple[int, Pair] | None:
        """A configuration's id and a pair that it has neither run nor started.

        None means "wait" while trials are running, and "nothing is left to try" when none is.
        """

    def tell(self, config: int, pair: Pair) -> None:
        """A result has entered the history. Results come in any order, and some were never asked for."""

    def incumbents(self) -> list[int]:
        """The configurations to return if the search ended now. Cheap, and changes nothing."""


def make_configurator(name: str, history: History) -> Configurator:
    """After the history, its entry point gets an objective's position, or settings as keywords."""
    family, _, argument = name.partition(":")
    if tunes_for(name):
        return entries("configurators")[f"{family}:"].load()(history, history.objectives.index(argument))
    settings = read_settings(family, argument) if argument else {}
    return entries("configurators")[family].load()(history, **settings)
