"""`moaac init`."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from moaac.errors import InputError

_SCENARIO = """\
# Paths are relative to this file.
target = {target}
instances = [10, 20, 30] # or a glob such as "data/*.cnf", a folder, or a list file
trials = 200
out = "runs/first" # running again resumes; a larger budget extends
# timeout = 60 # seconds per trial
# workers = 4

[objectives]
error = "min"
steps = "min"

[space]
rate = {{ real = [0.001, 1.0], default = 0.01, log = true }}
patience = {{ integer = [1, 50], default = 10 }}
method = {{ categorical = ["plain", "momentum"], default = "plain" }}
decay = {{ real = [0.0, 0.95], default = 0.5, when = "method == momentum" }}
"""

_FUNCTION = '''\
"""Noisy gradient descent on a bowl. Put your own algorithm in its place."""

import random


def run(config, instance, seed):
    """One trial. `config` holds the active parameters; the result has a number for each objective."""
    rng = random.Random(seed)
    x, velocity = float(instance), 0.0
    best, steps, stalled = abs(x), 0, 0
    while stalled < config["patience"] and steps < 1000:
        velocity = config.get("decay", 0.0) * velocity - config["rate"] * (x + rng.gauss(0, 1))
        x += velocity
        steps += 1
        stalled = 0 if abs(x) < best else stalled + 1
        best = min(best, abs(x))
    return {"error": abs(x), "steps": steps}
'''

_MAIN = """

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("instance")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--rate", type=float)
    parser.add_argument("--patience", type=int)
    parser.add_argument("--method")
    parser.add_argument("--decay", type=float, default=0.0)
    arguments = parser.parse_args()
    # The last line of output that is a JSON object holds the objectives.
    print(json.dumps(run(vars(arguments), arguments.instance, arguments.seed)))
"""


def init(
    folder: Annotated[Path, Argument(metavar="[FOLDER]", help="Where to write it.")] = Path(),
    command: Annotated[bool, Option("--command", help="Tune a program, and not a Python function.")] = False,
) -> None:
    """Write a small scenario that works, to adapt to your algorithm."""
    target, code = '"algorithm.py:run"', _FUNCTION
    if command:
        python = "python3" if shutil.which("python3") else sys.executable
        target = json.dumps([python, "algorithm.py", "{instance}", "--seed={seed}", "{params}"])
        code = _FUNCTION.replace("import random", "import argparse\nimport json\nimport random") + _MAIN
    scenario = folder / "scenario.toml"
    files = {scenario: _SCENARIO.format(target=target), folder / "algorithm.py": code}
    for path in files:
        if os.path.lexists(path):
            raise InputError(f"{path} exists, so nothing was written. Name a new folder: moaac init FOLDER")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
    print(f"Wrote {' and '.join(map(str, files))}. Next:")
    for step in ("check", "run"):
        print(f"  moaac {step} {shlex.quote(str(scenario))}")
