"""The formats in which a chosen configuration or portfolio is written."""

import json
import logging
import re
import shlex
from collections.abc import Callable, Mapping
from pprint import pformat
from textwrap import fill
from typing import Any, NamedTuple

from moaac.errors import InputError
from moaac.execution.command import Command
from moaac.origin import registered_target, stored_command
from moaac.space import Config, Space
from moaac.space.pcs_writer import write_pcs
from moaac.space.space import as_tuples
from moaac.target import Call, Instance

ENDINGS = {".toml": "toml", ".yaml": "yaml", ".yml": "yaml", ".args": "args", ".pcs": "pcs", ".py": "python"}
_log = logging.getLogger("moaac")


class Exported(NamedTuple):
    document: dict[str, Any]  # JSON
    space: Space
    identity: Mapping[str, Any]

    @property
    def configs(self) -> list[Config]:
        """The one configuration, or a portfolio's members."""
        return [self.space.restore(each["config"]) for each in self.document.get("configs", [self.document])]


def _json(exported: Exported) -> str:
    return json.dumps(exported.document, indent=2, ensure_ascii=False) + "\n"


def _toml(exported: Exported) -> str:
    import tomli_w

    return tomli_w.dumps(_without_none(exported.document))


def _without_none(value: Any) -> Any:
    """TOML has no such value. As a choice, the text "None" is read back as it."""
    if isinstance(value, dict):
        return {key: _without_none(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_none(each) for each in value]
    return "None" if value is None else value


def _yaml(exported: Exported) -> str:
    import yaml

    return yaml.safe_dump(exported.document, sort_keys=False)


def _args(exported: Exported) -> str:
    """The parameters as a command target got them, or else as --name=value, quoted for a POSIX shell."""
    tuned = stored_command(exported.identity, None) or Command("target", switches=exported.space.switches)
    argv = ["target"]
    for before, argument in zip(tuned.argv, tuned.argv[1:], strict=False):
        if argument == "{params}" or any(f"{{{name}}}" in argument for name in _placeable(exported.space)):
            is_value = argument != "{params}" and not argument.startswith("-")
            argv += [before] * (is_value and before.startswith("-") and "{" not in before) + [argument]
    bare = Command(argv, style=tuned.style, flags=tuned.flags, switches=tuned.switches)
    lines = [shlex.join(bare.arguments(Call(each, Instance(None), 0, ()))[1:]) for each in exported.configs]
    if search := exported.document.get("search"):
        if any("\n" in line for line in lines):
            raise InputError("`args` gives each member one line, and a value has a line break. Use json.")
        if search["gap"]:  # the lines have no room for it
            _log.warning(f"The search stopped early, with a hypervolume gap of {100 * search['gap']:.2g}%.")
    return "".join(f"{line}\n" for line in lines)


def _placeable(space: Space) -> set[str]:
    return set(space.names) - {"instance", "seed", "timeout", "memory_limit"}


def _pcs(exported: Exported) -> str:
    return write_pcs(exported.space, exported.configs[0])


def _python(exported: Exported) -> str:
    document = exported.document
    if "configs" in document:
        values = {
            "configs": [_literal(each["config"]) for each in document["configs"]],
            "serves": [each["serves"] for each in document["configs"]],
            **{name: document[name] for name in ("unserved", "performance", "search")},
        }
        about = f"A portfolio tuned by moaac.\n\n{fill(document['note'], 80)}\n"
        code = "".join(
            f"{name} = {pformat(each, sort_dicts=False, compact=True)}\n" for name, each in values.items()
        )
    else:
        source = getattr(registered_target(exported.identity), "python_source", None)
        about = "A configuration tuned by moaac."
        code = f"{source(exported.configs[0])}\n\n" if source else ""
        code += f"config = {pformat(_literal(document['config']), sort_dicts=False)}\n"
        code += f"performance = {document['performance']!r}\n"
    imports = "from math import inf, nan\n\n" if re.search(r"\b(inf|nan)\b", code) else ""
    return f'"""{about}"""\n\n{imports}{code}'


def _literal(config: Config) -> Config:
    return {name: as_tuples(value) for name, value in config.items()}


WRITERS: dict[str, Callable[[Exported], str]] = {
    "json": _json,
    "toml": _toml,
    "yaml": _yaml,
    "args": _args,
    "pcs": _pcs,
    "python": _python,
}
