"""The configurators' own time per trial, beside SMAC3's.

    python experiments/configurator_overhead.py [--trials 500]

Each search runs once, in a process of its own on one core, after a short one that loads its code. The time
is that of ask and tell, the in-memory store included; the target's is left out.
"""

import argparse
import multiprocessing
import os
import platform
import resource
import sys
import time
from importlib.metadata import version
from typing import Any

import numpy as np

import moaac
from moaac.space import Categorical, Integer, Real, Space

INSTANCES = list(range(30))
SPACE = Space(
    [
        *(Real(f"x{at}", 0, 1, 0.7) for at in range(5)),
        Real("rate", 1e-4, 1, 0.5, log=True),
        Integer("size", 1, 100),
        Categorical("kind", ["a", "b", "c"]),
    ]
)
# Each configurator with the use of SMAC3 that does the same job.
PEERS = {"mosmac": "smac3-parego", "mosmac-paper": "smac3-parego", "smac:error": "smac3:error"}
WARM_UP_TRIALS = 40
LONG_FACTOR = 10


def target(config: dict[str, Any], instance: int, rng: np.random.Generator) -> dict[str, float]:
    """Like ZDT1, with noise and instances of different difficulty."""
    distance = sum((config[f"x{at}"] - 0.3) ** 2 for at in range(1, 5)) + (config["size"] / 100 - 0.2) ** 2
    height = 1 + distance + (np.log10(config["rate"]) + 2) ** 2 / 4 + 0.2 * (config["kind"] != "b")
    costs = np.array([height - np.sqrt(config["x0"] * height), config["x0"]])
    error, effort = costs + instance / len(INSTANCES) + rng.normal(0, 0.05, 2)
    return {"error": error, "effort": effort}


def own_seconds(configurator: str, trials: int) -> float:
    rng, in_target = np.random.default_rng(0), 0.0
    objectives = {"error": "min", "effort": "min"}
    started = time.process_time()
    with moaac.Search(SPACE, objectives, INSTANCES, trials=trials, configurator=configurator) as search:
        while trial := search.ask():
            called = time.process_time()
            values = target(trial.config, trial.instance, rng)
            in_target += time.process_time() - called
            search.tell(trial, values)
    if search.spent != trials:
        raise RuntimeError(f"{configurator} stopped after {search.spent} of {trials} trials.")
    return time.process_time() - started - in_target


def measure(configurator: str, trials: int) -> tuple[float, float]:
    """Milliseconds of CPU per trial, and the process's peak memory in megabytes."""
    own_seconds(configurator, min(trials, WARM_UP_TRIALS))
    milliseconds = 1000 * own_seconds(configurator, trials) / trials
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return milliseconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description="The configurators' own time per trial, beside SMAC3's.")
    parser.add_argument("--trials", type=int, default=500)
    trials = parser.parse_args().trials
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    print(f"moaac {version('moaac')}, SMAC3 {version('smac')}, Python {platform.python_version()}\n")
    print("| Configurator | Trials | ms per trial | Peak MB | Compared |\n|---|--:|--:|--:|---|")
    searches = [(name, trials) for name in (*dict.fromkeys(PEERS.values()), *PEERS)]
    times: dict[str, float] = {}
    for name, count in [*searches, ("mosmac", LONG_FACTOR * trials)]:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            milliseconds, megabytes = pool.apply(measure, (name, count))
        if name in times:
            compared = f"{milliseconds / times[name]:.1f}× its time per trial at {trials:,}"
        else:
            compared = (
                f"{times[PEERS[name]] / milliseconds:.0f}× below `{PEERS[name]}`" if name in PEERS else ""
            )
        times[name] = milliseconds
        print(f"| `{name}` | {count:,} | {milliseconds:.2f} | {megabytes:.0f} | {compared} |", flush=True)


if __name__ == "__main__":
    main()
