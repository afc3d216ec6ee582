"""How well searches use several workers. Run it on a quiet machine with two cores or more.

python experiments/parallel_speed.py [--seeds 3] [--trials 600] [--cluster-trials 4000]
"""

import argparse
import random
import statistics
import time
from functools import partial

import moocore
import numpy as np
from distributed import Client, LocalCluster

import moaac
from moaac.space import Real, Space

NAMES = [f"x{number}" for number in range(6)]
SPACE = Space([Real(name, 0, 1, 0.9) for name in NAMES])
REFERENCE = (1.1, 1.1)
CPU_SECONDS = 0.05
SLEEP_SECONDS = (0.2, 5.0)
DASK_PROCESSES, DASK_THREADS = 4, 16


def truth(config):
    """ZDT1 with its optimum moved off the bounds. The best front is f2 = 1 - sqrt(f1)."""
    first, *rest = (config[name] for name in NAMES)
    distance = 1 + 9 * statistics.fmean((each - 0.3) ** 2 for each in rest)
    return first, distance * (1 - (first / distance) ** 0.5)


def instant(config, instance, seed):
    rng = random.Random(repr((config, instance, seed)))
    first, second = (value + 0.05 * instance + rng.gauss(0, 0.05) for value in truth(config))
    return {"f1": first, "f2": second}


def computing(*call):
    until = time.thread_time() + CPU_SECONDS
    while time.thread_time() < until:
        pass
    return instant(*call)


def sleeping(*call):
    time.sleep(random.Random(repr(call)).uniform(*SLEEP_SECONDS))
    return instant(*call)


def timed_search(target, trials, seed, **options):
    """The call's seconds, those spent in trials, and the front's share of the best hypervolume."""
    started = time.perf_counter()
    objectives = {"f1": "min", "f2": "min"}
    result = moaac.configure(
        target, SPACE, objectives, list(range(10)), trials=trials, seed=seed, progress=False, **options
    )
    seconds = time.perf_counter() - started
    assert result.statuses == {"ok": trials}
    front = np.array([truth(each.config) for each in result.incumbents])
    best = REFERENCE[0] * REFERENCE[1] - 1 / 3
    return seconds, result.trials.seconds.sum(), moocore.hypervolume(front, ref=REFERENCE) / best


def means(search, seeds):
    return np.mean([search(seed) for seed in range(seeds)], axis=0)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--trials", type=int, default=600)
    parser.add_argument("--cluster-trials", type=int, default=3000)
    options = parser.parse_args()
    seeds, trials = options.seeds, options.trials
    timed_search(instant, 100, 0)  # loads the configurator, or the first row alone would pay for it

    row("Trials", "Workers", "Seconds", "Speed-up", "Busy", "Front", "One worker's front")
    row(*["---"] * 7)
    one, two = (means(partial(timed_search, computing, trials, workers=count), seeds) for count in (1, 2))
    for count, (seconds, busy, front) in enumerate([one, two], 1):
        figures = f"{seconds:.1f}", f"{one[0] / seconds:.2f}x", f"{busy / seconds / count:.1%}"
        row(f"{trials} of 50 ms, computing", count, *figures, f"{front:.1%}", f"{one[2]:.1%}")

    trials, count = options.cluster_trials, DASK_PROCESSES * DASK_THREADS
    *_, alone = means(partial(timed_search, instant, trials), seeds)  # sleeping would not change its front
    local = {
        "host": "127.0.0.1",
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=DASK_PROCESSES, threads_per_worker=DASK_THREADS, **local) as cluster,
        Client(cluster) as client,
    ):
        seconds, busy, front = means(partial(timed_search, sleeping, trials, scheduler=client), seeds)
    figures = f"{seconds:.1f}", f"{busy / seconds:.1f}x", f"{busy / seconds / count:.1%}"
    row(f"{trials} of 0.2–5 s, sleeping", f"{count} on Dask", *figures, f"{front:.1%}", f"{alone:.1%}")
    print(f"\nMeans of {seeds} seeds. Seconds and busy shares cover the whole call, start and end included.")
    print("A front is given as its true hypervolume, as a share of the best possible.")


if __name__ == "__main__":
    main()
