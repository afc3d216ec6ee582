"""How a configurator is written: "mosmac", with an objective as in "smac:hv", or with settings."""

from collections.abc import Sequence

from moaac.configurator_settings import SETTINGS, read_settings
from moaac.errors import InputError, match_name
from moaac.registry import entries


def configurator_name(written: object, objectives: Sequence[str]) -> str:
    """The checked name. An entry point whose name ends in a colon takes an objective."""
    known = entries("configurators")
    family, colon, argument = str(written).partition(":")
    family = match_name("configurator", family, [name.removesuffix(":") for name in known])
    if colon and family in SETTINGS:
        settings = read_settings(family, argument)
        return f"{family}:" + ",".join(f"{key}={value}" for key, value in settings.items())
    if family in known:
        if colon:
            raise InputError(
                f"The configurator {family!r} takes no objective, so write it without {written!r}."
            )
        return family
    if not argument and len(objectives) > 1:
        raise InputError(
            f"The configurator {family!r} tunes for one objective, as in '{family}:{objectives[0]}'."
        )
    return f"{family}:{match_name('objective', argument or objectives[0], objectives)}"


def tunes_for(name: str) -> str:
    """The objective of a single-objective configurator, and otherwise nothing."""
    family, _, argument = name.partition(":")
    return "" if family in SETTINGS else argument
