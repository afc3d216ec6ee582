"""The tuned defaults. experiments/tuned_defaults.py takes them from the study's last fit."""

import json
from importlib.resources import files

from moaac.errors import InputError, match_name
from moaac.space import Config


def tuned_config(optimiser: str, kind: str = "tuned") -> Config:
    """`kind` is "tuned", the best compromise, or "tuned:hv" or "tuned:sp", the best in one objective."""
    shipped = json.loads(files("moaac.targets").joinpath("tuned.json").read_bytes())
    if optimiser not in shipped:
        raise InputError(f"{optimiser} has no tuned defaults. These have: {', '.join(shipped)}.")
    return shipped[optimiser][match_name("tuned configuration", kind, shipped[optimiser])]
