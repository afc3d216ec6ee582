"""The scenario.txt of AClib, SMAC 2 and SMAC3 1.x, as the table that a TOML scenario would hold."""

import math
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from moaac.errors import InputError, match_name, unknown
from moaac.files.instance_lists import read_instance_list
from moaac.text import MAX_DOCUMENT_MEGABYTES, located, numbered_lines, read_text

_KEYS = {
    "algo": ("algo_exec", "ta"),
    "execdir": ("algo_exec_dir",),
    "paramfile": ("pcs_file", "pcs_fn"),
    "instance_file": ("instances", "instance_seed_file", "train_inst_fn"),
    "test_instance_file": ("test_instances", "test_instance_seed_file", "test_inst_fn"),
    "feature_file": ("feature_fn",),
    "run_obj": ("run_objective",),
    "overall_obj": ("intra_obj", "intra_instance_obj"),
    "cutoff_time": ("cutoff", "target_run_cputime_limit", "algo_cutoff_time"),
    "wallclock_limit": ("runtime_limit",),
    "cputime_limit": ("tuner_timeout", "algo_runs_timelimit"),
    "runcount_limit": ("ta_run_limit", "total_num_runs_limit"),
    "memory_limit": (),
    "deterministic": ("algo_deterministic",),
    "multi_objectives": (),
    "mo": (),
    "seed": (),
    # These steer the other tools' own workings, and mean nothing here.
    "ignored": (
        *("cutoff_length", "outdir", "output_dir", "cost_for_crash", "validation", "rungroup"),
        *("use_instances", "check_instances_exist", "abort_on_first_run_crash", "initial_incumbent"),
    ),
}
_LINE = re.compile(r"([\w-]+)\s*=(.*)")
_PENALTY = re.compile(r"(?:mean|par)([0-9]{0,9})", re.IGNORECASE)
_TRUTHS = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}
_UNLIMITED = 2**31 - 1
_IRACE_KEYS = ("parameterfile", "targetrunner", "maxexperiments", "traininstancesdir", "traininstancesfile")


def _folded(key: str) -> str:
    return re.sub("[-_]", "", key).lower()


_BY_SPELLING = {_folded(each): key for key, aliases in _KEYS.items() for each in (key, *aliases)}


def read_aclib(path: Path) -> tuple[dict[str, Any], Path]:
    """The table, and the folder that its paths start from."""
    settings = _settings(path)
    with located(path):
        for key in ("algo", "paramfile"):
            if key not in settings:
                raise InputError(f"An AClib scenario needs `{key}`.")
        objectives = _objectives(settings)
    # They start from where the configurator is run, which is usually AClib's root, above the file.
    folders = [Path(), *path.absolute().parents]
    root = next((each for each in folders if os.path.isfile(each / settings["paramfile"])), Path())
    cwd = settings.get("execdir", ".")
    penalty = settings.get("overall_obj", 10)
    table = {
        "target": {"command": settings["algo"], "protocol": "smac2", "cwd": cwd, "par": penalty},
        "space": settings["paramfile"],
        "objectives": dict.fromkeys(objectives, "min"),
        "features": settings.get("feature_file"),
        "timeout": settings.get("cutoff_time"),
        "trials": settings.get("runcount_limit"),
        "time_limit": min(
            filter(None, map(settings.get, ("wallclock_limit", "cputime_limit"))), default=None
        ),
    } | {key: settings.get(key) for key in ("memory_limit", "deterministic", "seed")}
    for key, file in (("instances", "instance_file"), ("test_instances", "test_instance_file")):
        if file in settings:  # wrappers look instances up by name, so each gets the text of its line
            table[key] = partial(read_instance_list, root / settings[file], root / cwd, verbatim=True)
    return {key: value for key, value in table.items() if value is not None}, root


def _settings(path: Path) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for number, line in numbered_lines(read_text(path, MAX_DOCUMENT_MEGABYTES)):
        with located(path, number):
            if not (found := _LINE.fullmatch(line)):
                raise InputError(f"Expected `key = value`, not {line[:100]!r}.")
            if _folded(found[1]) in _IRACE_KEYS:
                raise InputError("This is irace's scenario. Name its files in a TOML scenario instead.")
            if (key := _BY_SPELLING.get(_folded(found[1]))) is None:
                raise unknown("key", found[1], _KEYS.keys() - {"ignored"})
            text = re.split(r"\s#", found[2], maxsplit=1)[0].strip()
            if key != "ignored" and text:
                value = _value(key, text)
                if settings.setdefault(key, value) != value:
                    raise InputError(f"`{key}` is set twice.")
    return settings


def _value(key: str, text: str) -> Any:
    if quoted := re.fullmatch(r'"([^"]*)"', text):
        text = quoted[1]
    if key in ("deterministic", "mo"):
        return _TRUTHS[match_name(f"value of {key}:", text, _TRUTHS)]
    if key == "run_obj":
        return match_name("run_obj", text, ("runtime", "quality"))
    if key == "overall_obj":
        if not (penalty := _PENALTY.fullmatch(text)):
            raise unknown("overall_obj", text, ("mean", "mean10", "mean1000", "par10"))
        return int(penalty[1] or 1)
    if key.endswith("_limit") or key in ("cutoff_time", "seed"):
        try:
            number = math.inf if text.lower() == "max" else float(text)
        except ValueError:
            raise InputError(f"`{key}` must be a number, not {text!r}.") from None
        if not number > 0 and key != "seed":
            raise InputError(f"`{key}` must be above 0, not {text}.")
        return None if number >= _UNLIMITED and key != "seed" else number
    return text


def _objectives(settings: dict[str, Any]) -> list[str]:
    """Wrappers minimise everything. Multi-objective ones are told their objectives by `--obj`."""
    names = re.findall(r"[^\s,\[\]\"']+", settings.get("multi_objectives", ""))
    names = names or re.findall(r"--obj[= ]\s*(\S+)", settings["algo"])
    if len(names) > 1:
        return names
    if settings.get("mo"):
        raise InputError("Name the objectives, in the wrapper's order: multi_objectives = first, second")
    if "run_obj" not in settings and not names:
        raise InputError("An AClib scenario needs `run_obj`, which is runtime or quality.")
    return ["runtime"] if settings.get("run_obj") == "runtime" else names or ["quality"]
