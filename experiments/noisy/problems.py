"""The talk's first experiment: noisy ZDT1, WFG4 and DTLZ7 with 5 variables.

    python -m experiments.noisy.problems

A search returns its whole measured front, which is scored by its hypervolume without noise. With 7,700 trials
`gp-mei` and `gp-motpe` have the talk's 50 replicates, 54 initial configurations and 100 proposals.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import optuna
from scipy.stats import mannwhitneyu

import moaac.instances
from experiments.noisy.tables import fill
from moaac.arrays import Floats
from moaac.indicators import hypervolume
from moaac.pareto import front_of
from moaac.scenario import build_scenario
from moaac.search.configurators import make_configurator
from moaac.search.history import History
from moaac.search.noisy.replication import replicates_for
from moaac.space import Real, Space

N_VAR, REPLICATES, TALKS_TRIALS = 5, 50, 7700
SPACE = Space([Real(f"x{at}", 0, 1) for at in range(N_VAR)])
REFERENCES = {"ZDT1": (1.0, 10.0), "WFG4": (3.0, 5.0), "DTLZ7": (1.0, 23.0)}
BOTH = (500, TALKS_TRIALS)
# Each method's budgets and number of seeds.
PLANS = {
    "motpe": (BOTH, 20),
    "optuna-tpe": (BOTH, 20),
    "gp-motpe": (BOTH, 10),
    "random": (BOTH, 10),
    "gp-mei": ([TALKS_TRIALS], 3),
    "motpe:initial=54,candidates=1000,gamma=0.3": ([TALKS_TRIALS], 3),
    "gp-motpe:acquisition=ehvi": ([TALKS_TRIALS], 3),
}

Measure = Callable[[dict[str, float]], Floats]


def wfg4(X: Floats, positions: int = 1) -> Floats:
    """WFG4 of Huband, Hingston, Barone and While, with two objectives. Variable i is divided by 2i."""
    offset = np.abs(X - 0.35) / (2 * (np.floor(0.35 - X) + 0.35))
    shifted = (1 + np.cos(122 * np.pi * (0.5 - offset)) + 40 * offset**2) / 12
    angle, distance = np.pi / 2 * shifted[:, :positions].mean(axis=1), shifted[:, positions:].mean(axis=1)
    return distance[:, None] + np.column_stack([2 * np.sin(angle), 4 * np.cos(angle)])


def with_moaac(name: str, measure: Measure, trials: int, seed: int) -> list[dict[str, float]]:
    """Drives the configurator itself, since storing trials this cheap would take most of the time."""
    scenario = build_scenario(
        lambda config, instance, seed: measure(config),
        space=SPACE,
        objectives={"f1": "min", "f2": "min"},
        seed=seed,
        max_incumbents=200,
    )
    history = History(scenario, trials)
    configurator = make_configurator(name, history)
    for _ in range(trials):
        config, pair = configurator.ask()
        history.finish(config, pair, measure(history.configs[config]))
        configurator.tell(config, pair)
    return [history.configs[each] for each in configurator.incumbents()]


def with_optuna(measure: Measure, trials: int, seed: int) -> list[dict[str, float]]:
    """The default sampler, with as many replicates as `motpe` has."""
    replicates = replicates_for(trials, N_VAR)

    def objective(trial: optuna.Trial) -> list[float]:
        config = {name: trial.suggest_float(name, 0, 1) for name in SPACE.names}
        return np.mean([measure(config) for _ in range(replicates)], axis=0).tolist()

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(directions=["minimize"] * 2, sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(SPACE.default)
    study.optimize(objective, n_trials=trials // replicates)
    return [study.trials[at].params for at in front_of(np.array([each.values for each in study.trials]))]


def run(seed: int, problem: str, trials: int, method: str) -> dict[str, Any]:
    function = wfg4 if problem == "WFG4" else moaac.instances.get(problem, n_var=N_VAR).evaluate
    reference, rng = np.array(REFERENCES[problem]), np.random.default_rng(seed)
    known: dict[tuple[float, ...], Floats] = {}

    def true(config: dict[str, float]) -> Floats:
        x = tuple(config[name] for name in SPACE.names)
        if x not in known:
            known[x] = function(np.array([x]))[0]
        return known[x]

    def measure(config: dict[str, float]) -> Floats:
        costs = true(config)
        return costs + rng.standard_normal(2) * (0.01 * reference + 0.49 * costs) / REPLICATES**0.5

    search = with_optuna if method == "optuna-tpe" else partial(with_moaac, method)
    front = np.array([true(config) for config in search(measure, trials, seed)])
    return {"hypervolume": hypervolume(front, reference), "returned": len(front)}


def main() -> None:
    jobs = (
        (*job, method)
        for method, (budgets, seeds) in PLANS.items()
        for job in product(range(seeds), REFERENCES, budgets)
    )
    rows = fill("problems.csv", ("seed", "problem", "trials", "method"), jobs, run)
    print(
        "Seeds, mean hypervolume ± standard error, and Mann-Whitney's two-sided p against random and Optuna"
    )
    for (trials, problem), cell in rows.groupby(["trials", "problem"], sort=False):
        volumes = dict(list(cell.groupby("method", sort=False).hypervolume))
        for method, own in volumes.items():
            tests = [f"{mannwhitneyu(own, volumes[rival]).pvalue:.4f}" for rival in ("random", "optuna-tpe")]
            print(
                f"{trials:5} {problem:6} {method:32} {len(own):2} {own.mean():7.3f} ± {own.sem():.3f}", *tests
            )


if __name__ == "__main__":
    main()
