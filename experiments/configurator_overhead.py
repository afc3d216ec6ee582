"""The configurators' own time per trial, beside SMAC3's.

    python experiments/configurator_overhead.py [--trials 500]

Each search runs in a process of its own on one core, after a short one that loads its code. The target's
time is left out. SMAC3 runs twice: in its own loop, which saves every trial as moaac does here, and behind
moaac's ask and tell, where it saves nothing itself.
"""

import argparse
import multiprocessing
import os
import platform
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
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
OBJECTIVES = {"error": "min", "effort": "min"}
# Each configurator with the uses of SMAC3 that do the same job.
SMAC3_ALONE = {"SMAC3 with ParEGO": ["error", "effort"], "SMAC3, one objective": ["error"]}
PEERS = {
    "mosmac": ["SMAC3 with ParEGO", "smac3-parego"],
    "mosmac-paper": ["SMAC3 with ParEGO", "smac3-parego"],
    "smac:error": ["SMAC3, one objective", "smac3:error"],
}
WARM_UP_TRIALS = 40
LONG_FACTOR = 10


def target(config: dict[str, Any], instance: int, rng: np.random.Generator) -> dict[str, float]:
    """Like ZDT1, with noise and instances of different difficulty."""
    distance = sum((config[f"x{at}"] - 0.3) ** 2 for at in range(1, 5)) + (config["size"] / 100 - 0.2) ** 2
    height = 1 + distance + (np.log10(config["rate"]) + 2) ** 2 / 4 + 0.2 * (config["kind"] != "b")
    costs = np.array([height - np.sqrt(config["x0"] * height), config["x0"]])
    error, effort = costs + instance / len(INSTANCES) + rng.normal(0, 0.05, 2)
    return {"error": error, "effort": effort}


def search_with_smac3(objectives: list[str], timed: Callable[..., Any], trials: int, folder: str) -> int:
    from smac import AlgorithmConfigurationFacade, Scenario
    from smac.multi_objective.parego import ParEGO

    from moaac.search.configspace import Translation

    def run(config: Any, instance: str, seed: int = 0) -> Any:
        values = timed(config, int(instance))
        return values if len(objectives) > 1 else values[objectives[0]]

    scenario = Scenario(
        Translation(SPACE).configspace,
        output_directory=Path(folder),
        objectives=objectives if len(objectives) > 1 else objectives[0],
        instances=list(map(str, INSTANCES)),
        n_trials=trials,
    )
    weights = ParEGO(scenario) if len(objectives) > 1 else None
    facade = AlgorithmConfigurationFacade(scenario, run, multi_objective_algorithm=weights, logging_level=40)
    facade.optimize()
    return facade.runhistory.finished


def own_seconds(configurator: str, trials: int) -> float:
    rng, in_target = np.random.default_rng(0), 0.0

    def timed(config: dict[str, Any], instance: int, seed: int = 0) -> dict[str, float]:
        nonlocal in_target
        called = time.process_time()
        values = target(config, instance, rng)
        in_target += time.process_time() - called
        return values

    with TemporaryDirectory() as folder:
        started = time.process_time()
        if configurator in SMAC3_ALONE:
            spent = search_with_smac3(SMAC3_ALONE[configurator], timed, trials, folder)
        else:
            options = {"trials": trials, "configurator": configurator, "out": folder, "progress": False}
            spent = moaac.configure(timed, SPACE, OBJECTIVES, INSTANCES, **options).statuses.total()
        seconds = time.process_time() - started - in_target
    if spent != trials:
        raise RuntimeError(f"{configurator} stopped after {spent} of {trials} trials.")
    return seconds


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
    searches = [(name, trials) for name in (*PEERS["mosmac"], *PEERS["smac:error"], *PEERS)]
    times: dict[str, float] = {}
    for name, count in [*searches, ("mosmac", LONG_FACTOR * trials)]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            milliseconds, megabytes = pool.submit(measure, name, count).result()
        if name in times:
            compared = f"{milliseconds / times[name]:.1f}× its time per trial at {trials:,}"
        else:
            ratios = (f"{times[peer] / milliseconds:.0f}× below `{peer}`" for peer in PEERS.get(name, ()))
            compared = "; ".join(ratios)
        times[name] = milliseconds
        print(f"| `{name}` | {count:,} | {milliseconds:.2f} | {megabytes:.0f} | {compared} |", flush=True)


if __name__ == "__main__":
    main()
