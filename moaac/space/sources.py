"""A space from whatever users give."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from moaac.errors import InputError
from moaac.space.configspace import read_configspace
from moaac.space.inline import read_inline
from moaac.space.irace import is_irace, read_irace
from moaac.space.pcs import read_pcs
from moaac.space.space import Space
from moaac.text import MAX_DOCUMENT_MEGABYTES, read_document, read_text


def as_space(source: Any) -> Space:
    """From a ConfigSpace object, a dict, or a PCS, irace, JSON, YAML or TOML file."""
    if isinstance(source, Space):
        return source
    if isinstance(source, str | os.PathLike):
        return _from_file(Path(source))
    if hasattr(source, "to_serialized_dict"):
        try:
            document = source.to_serialized_dict()
        except ValueError as error:
            raise InputError(f"The space has a part that is not ConfigSpace's own: {error!s:.150}") from None
        return read_configspace(document, "The space")
    if isinstance(source, Mapping):
        return _from_document(source, "The space")
    raise InputError(f"A space is a ConfigSpace object, a dict or a file, not {source!r:.100}.")


def _from_file(path: Path) -> Space:
    if path.suffix.lower() not in (".json", ".yaml", ".yml", ".toml"):
        text = read_text(path, MAX_DOCUMENT_MEGABYTES)
        return (read_irace if is_irace(text) else read_pcs)(text, path)
    document = read_document(path)
    # YAML reads `on` and `no` as truth values and `1e-5` as text, so it is no place to write a space by hand.
    is_yaml = path.suffix.lower().startswith(".y")
    if not isinstance(document, Mapping) or (is_yaml and "hyperparameters" not in document):
        raise InputError(f"{path} is not a ConfigSpace file: it has no `hyperparameters`.")
    return _from_document(document, path)


def _from_document(document: Mapping[str, Any], source: object) -> Space:
    return (read_configspace if "hyperparameters" in document else read_inline)(document, source)
