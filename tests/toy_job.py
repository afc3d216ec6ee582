"""A small job with a conditional space, and tools for watching processes, for the tests of execution."""

import os
import random
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

import moaac
from moaac.space import Categorical, Integer, OneOf, Real, Space

SPACE = Space(
    [Real("x", 0, 1, 0.5), Real("y", 0, 1, 0.5), Categorical("m", ("a", "b"), "a"), Integer("k", 1, 9, 3)],
    {"k": OneOf("m", ("b",))},
)
OBJECTIVES = {"err": "min", "hv": "max"}
INSTANCES = ["i0", "i1", "i2", "i3", "i4"]


def toy(config, instance, seed):
    noise = 0.01 * random.Random(seed).random()
    penalty = (config["y"] - 0.3) ** 2 + 0.01 * config.get("k", 2) + 0.02 * int(instance[1:])
    return {"err": config["x"] ** 2 + penalty + noise, "hv": 1 + config["x"] - penalty}


def configure(target=toy, **options):
    defaults = {"space": SPACE, "objectives": OBJECTIVES, "instances": INSTANCES, "trials": 40}
    return moaac.configure(target, **defaults | options)


def story(result):
    """All that must be the same in two runs of one search."""
    return result.trials.drop(columns="seconds").to_csv(), result.configs, result.incumbents


def first_time(marker):
    """True for exactly one caller, in whatever process."""
    try:
        Path(marker).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def note_pid(folder, pid=None):
    Path(folder, f"{pid or os.getpid()}.pid").touch()


def noted_pids(folder):
    return [int(file.stem) for file in Path(folder).glob("*.pid")]


def start_daemon(folder):
    """A sleeping grandchild with a session of its own, whose parent has gone."""
    subprocess.run(["sh", "-c", 'sleep 600 & touch "$0/$!.pid"', folder], start_new_session=True, check=True)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def script(folder, code, **environment):
    """A user's script, with no `__main__` guard and this module's names, running in `folder`."""
    Path(folder, "script.py").write_text("from toy_job import *\n" + textwrap.dedent(code))
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)} | environment
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "script.py"], cwd=folder, env=environment, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def run_script(folder, code, **environment):
    with script(folder, code, **environment) as process:
        output, errors = process.communicate()
    assert process.returncode == 0, errors
    return output
