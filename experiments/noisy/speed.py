"""CPU time per proposal of the three methods and of Optuna's TPE, through their public ask and tell.

    python -m experiments.noisy.speed [--proposals 20]

Each search first runs the same number of random configurations, once each, in memory. Then the proposals
that follow are timed, with the telling of their results.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import optuna
from threadpoolctl import threadpool_limits

import moaac
from moaac.space import Real, Space

SIZES = ((5, 2, 100), (20, 3, 300), (70, 5, 1000))  # parameters, objectives, earlier configurations
NAMES = ("motpe", "gp-motpe", "gp-mei")


def costs(values: list[float], n_objectives: int) -> list[float]:
    """A spherical front, as in DTLZ2."""
    direction, rest = np.array(values[:n_objectives]) + 0.01, np.array(values[n_objectives:])
    return (direction / np.linalg.norm(direction) * (1 + np.sum((rest - 0.3) ** 2))).tolist()


def milliseconds(step: Callable[[], None], untimed: int, proposals: int) -> float:
    for _ in range(untimed + 1):  # the first proposal loads code
        step()
    start = time.process_time()
    for _ in range(proposals):
        step()
    return 1000 * (time.process_time() - start) / proposals


def time_moaac(name: str, n_parameters: int, n_objectives: int, earlier: int, proposals: int) -> float:
    space = Space([Real(f"x{at}", 0, 1) for at in range(n_parameters)])
    objectives = {f"f{at}": "min" for at in range(n_objectives)}
    name = f"{name}:replicates=1,initial={earlier}"
    with moaac.Search(space, objectives, configurator=name, trials=earlier + proposals + 1) as search:

        def step() -> None:
            trial = search.ask()
            values = costs(list(trial.config.values()), n_objectives)
            search.tell(trial, dict(zip(objectives, values, strict=True)))

        return milliseconds(step, earlier, proposals)


def time_optuna(n_parameters: int, n_objectives: int, earlier: int, proposals: int) -> float:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        directions=["minimize"] * n_objectives, sampler=optuna.samplers.TPESampler(seed=0)
    )
    space = {f"x{at}": optuna.distributions.FloatDistribution(0, 1) for at in range(n_parameters)}
    for row in np.random.default_rng(0).random((earlier, n_parameters)).tolist():
        params = dict(zip(space, row, strict=True))
        study.add_trial(
            optuna.trial.create_trial(params=params, distributions=space, values=costs(row, n_objectives))
        )

    def step() -> None:
        trial = study.ask(space)
        study.tell(trial, costs(list(trial.params.values()), n_objectives))

    return milliseconds(step, 0, proposals)


def main() -> None:
    parser = argparse.ArgumentParser(description="Milliseconds of CPU per proposal.")
    parser.add_argument("--proposals", type=int, default=20)
    proposals = parser.parse_args().proposals
    print(
        f"| Parameters, objectives, configurations | Optuna {optuna.__version__} | `",
        "` | `".join(NAMES),
        "` |",
        sep="",
    )
    print("|---" + "|--:" * (1 + len(NAMES)) + "|")
    with threadpool_limits(1):
        for size in SIZES:
            times = [time_optuna(*size, proposals), *(time_moaac(name, *size, proposals) for name in NAMES)]
            print("|", ", ".join(map(str, size)), *(f"| {each:.1f}" for each in times), "|", flush=True)


if __name__ == "__main__":
    main()
