"""Reading users' files, with errors that name the file and the line."""

import json
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from moaac.errors import InputError

MAX_MEGABYTES = 500
MAX_DOCUMENT_MEGABYTES = 20  # spaces and scenarios
MAX_NESTING = 50
MAX_VALUES = 2_000_000

PathLike = str | os.PathLike[str]


@contextmanager
def located(where: object, line: int | None = None) -> Iterator[None]:
    """Put the place in front of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place(where, line)}: {error}") from None


def place(where: object, line: int | None = None) -> str:
    return f"{where}" if line is None else f"{where}, line {line}"


def read_text(path: PathLike, most_megabytes: int = MAX_MEGABYTES) -> str:
    path = Path(path).expanduser()
    try:
        if path.stat().st_size > most_megabytes * 1e6:
            raise InputError(f"{path} is larger than {most_megabytes} MB, the limit for this kind of file.")
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise missing_file(path) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def missing_file(path: Path) -> InputError:
    siblings = os.listdir(path.parent) if os.path.isdir(path.parent) else []
    close = get_close_matches(path.name, siblings[:10_000], n=1)
    return InputError(
        f"There is no file {path}." + (f" Did you mean {path.parent / close[0]}?" if close else "")
    )


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that hold more than blanks or a comment, stripped, numbered as an editor does."""
    for number, line in enumerate(text.split("\n"), start=1):
        if (line := line.strip()) and not line.startswith("#"):
            yield number, line


def read_document(path: PathLike) -> Any:
    """The contents of a JSON, YAML or TOML file, told apart by the ending of its name."""
    text, suffix = read_text(path, MAX_DOCUMENT_MEGABYTES), Path(path).suffix.lower()
    with located(path):
        try:
            if suffix == ".json":
                document = json.loads(text, object_pairs_hook=_without_repeats)
            else:
                document = _yaml(text) if suffix in (".yaml", ".yml") else tomllib.loads(text)
        except RecursionError:
            raise InputError(f"It is nested more than {MAX_NESTING} levels deep.") from None
        except ValueError as error:
            raise InputError(" ".join(str(error).split())) from None
        check_size(document)
    return document


def check_size(document: Any) -> None:
    """YAML's aliases can make a short file huge, or circular."""
    level, total = [document], 0
    for _ in range(MAX_NESTING):
        holders = [each for each in level if isinstance(each, dict | list | tuple)]
        total += sum(map(len, holders))
        if total > MAX_VALUES:
            raise InputError(f"It holds more than {MAX_VALUES:,} values.")
        if not holders:
            return
        level = [value for each in holders for value in (each.values() if isinstance(each, dict) else each)]
    raise InputError(f"It is nested more than {MAX_NESTING} levels deep.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise InputError(f"The key {key!r} is given twice.")
        table[key] = value
    return table


def _yaml(text: str) -> Any:
    import yaml

    loader: Any = type("Loader", (yaml.SafeLoader,), {})
    # ConfigSpace writes tuples with a tag of Python's.
    loader.add_constructor("tag:yaml.org,2002:python/tuple", loader.construct_sequence)
    try:
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        raise ValueError(str(error).replace('in "<unicode string>", ', "at ")) from None
