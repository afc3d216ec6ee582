"""What a person types, or a callback returns."""

from enum import Enum
from typing import Any

from moaac.errors import InputError


class Reply(Enum):
    """Each with its spellings."""

    FIRST = ("a", "1")
    SECOND = ("b", "2")
    NEITHER = ("n", "none", "no preference", "=")
    UNDO = ("u", "undo")
    QUIT = ("q", "quit", "exit")


def typed_reply(text: str) -> Reply | None:
    words = " ".join(text.casefold().split())
    return next((reply for reply in Reply if words in reply.value), None)


def as_reply(returned: Any, first: object, second: object) -> Reply:
    """Numbers and truth values are refused: 1 could mean either option."""
    if returned is None:
        return Reply.NEITHER
    if returned is first or returned is second:
        return Reply.FIRST if returned is first else Reply.SECOND
    if isinstance(returned, str) and (reply := typed_reply(returned)):
        return reply
    raise InputError(
        'ask must return one of its two arguments, None, "a", "b", "none", "undo" or "quit", '
        f"not {returned!r:.100}."
    )
