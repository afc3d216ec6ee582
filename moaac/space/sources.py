"""A space from whatever users give."""

from typing import Any

from moaac.errors import InputError
from moaac.space.space import Space


def as_space(source: Any) -> Space:
    if isinstance(source, Space):
        return source
    raise InputError(f"Cannot make a space from {source!r}.")
