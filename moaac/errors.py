"""Errors meant for users. The command line prints them as one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 12


class MoaacError(Exception):
    """A problem that the user can act on."""


class InputError(MoaacError, ValueError):
    """A name, value, option or file is wrong."""


class StoreError(MoaacError):
    """The output folder cannot be read, written or resumed."""


class TargetError(MoaacError):
    """The target cannot be run, or fails whatever its configuration."""


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a mistyped name, with the closest known one or a list of them."""
    names = [str(each) for each in known]
    by_folded = {each.casefold(): each for each in names}
    close = get_close_matches(str(name).casefold(), by_folded, n=1)
    if close:
        hint = f"Did you mean {by_folded[close[0]]!r}?"
    elif names:
        more = ", ..." if len(names) > _MOST_LISTED else "."
        hint = f"Choose from {', '.join(names[:_MOST_LISTED])}{more}"
    else:
        hint = "There are none to choose from."
    return InputError(f"Unknown {kind} {name!r}. {hint}")


def match_name(kind: str, name: object, known: Iterable[str]) -> str:
    """The known name that `name` spells, in any letter case as long as only one does."""
    names = list(known)
    if name in names:
        return str(name)
    matches = [each for each in names if each.casefold() == str(name).strip().casefold()]
    if len(matches) != 1:
        raise unknown(kind, name, names)
    return matches[0]
