import math

import numpy as np
import pandas as pd
import pytest

from experiments.quality.evidence import BEST_RIVAL, Evidence, trials_to_reach
from experiments.quality.results import read_results
from experiments.quality.runner import BUDGETS, Job, Row, jobs_for, run_job, run_jobs
from experiments.quality.scenarios import SCENARIOS, load
from experiments.quality.scoring import hypervolume, scored_costs, yardstick
from experiments.quality.searches import Meter


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_frozen_configurations_still_reach_the_best_known_hypervolume(name):
    frozen = yardstick(name)
    volume = hypervolume(scored_costs(name, frozen["configs"]), np.array(frozen["reference"]))
    # Another machine's rounding can send a real optimiser down another path.
    assert volume == pytest.approx(frozen["hypervolume"], rel=0.1 if "sp" in load(name).objectives else 1e-4)


def test_failures_and_points_beyond_the_reference_add_no_volume():
    costs = np.array([[1, 3], [2, 1], [np.nan, np.nan], [0, 5]])
    assert hypervolume(costs, np.array([4, 4])) == 3 + 4
    assert hypervolume(costs[2:], np.array([4, 4])) == 0


def test_a_look_at_a_longer_search_equals_a_shorter_one():
    short, long = (run_job(Job("random", "families", budgets, 1))[0] for budgets in [(60,), (60, 125)])
    assert short.hypervolume == long.hypervolume > 0


def test_only_planning_configurators_run_once_per_budget():
    jobs = jobs_for(["mosmac", "mosmac-paper", "smac:first", "smac3:first"], ["families"], [60, 125], [0])
    assert [job.budgets for job in jobs] == [(60,), (125,), (60, 125)] * 2


def test_a_second_run_adds_only_what_is_missing(tmp_path):
    path = tmp_path / "results.csv"
    for seeds in ([0], [0, 1]):
        run_jobs(jobs_for(["random"], ["controller"], [60], seeds), path, "trial")
    assert pd.read_csv(path)[["configurator", "seed"]].to_numpy().tolist() == [
        ["random@trial", 0],
        ["random@trial", 1],
    ]


def test_optuna_gets_its_budget_and_runs_only_valid_configurations():
    pytest.importorskip("optuna")
    from experiments.quality.optuna_search import search_with_optuna

    space, seen = load("switches").space, []

    class Watcher(Meter):
        def __call__(self, config, instance, seed):
            seen.append(config)
            return super().__call__(config, instance, seed)

    (returned,) = search_with_optuna("optuna-nsga2/3", Watcher(load("switches")), [125], 0)
    assert len(seen) == 123
    assert seen[0] == space.default
    assert all(space.complete(config) == config for config in seen)
    assert 0 < len(returned) <= 10


def stored(tmp_path, missed):
    """Results on one scenario, from {configurator: missed(budget, seed)}."""
    best = yardstick("families")["hypervolume"]
    rows = [
        Row(name, "families", budget, seed, best * (1 - each(budget, seed) / 100), 0, 1, 1)
        for name, each in missed.items()
        for budget in BUDGETS
        for seed in range(4)
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "results.csv", index=False)
    return read_results([tmp_path / "results.csv"])


def test_optuna_keeps_its_best_number_of_instances_for_each_budget(tmp_path):
    rows = stored(tmp_path, {"optuna-tpe/3": lambda n, _: 10, "optuna-tpe/10": lambda n, _: 2000 / n})
    assert set(rows.configurator) == {"optuna-tpe"}
    assert rows.groupby("budget").missed.mean().tolist() == pytest.approx([10, 10, 8, 4, 2])


def test_the_factor_of_two_power_laws(tmp_path):
    missed = {"mosmac": lambda n, _: 100 / math.sqrt(3 * n), "parego": lambda n, _: 100 / math.sqrt(n)}
    evidence = Evidence(stored(tmp_path, missed | {"random": lambda n, _: 50}))
    assert evidence.factor("mosmac", BEST_RIVAL, ["families"], 250) == pytest.approx(3)
    assert evidence.factor("mosmac", BEST_RIVAL, ["families"], 500)[0] == math.inf
    assert trials_to_reach(9, np.array([5, 4, 3, 2, 1])) == 0


def test_a_loss_is_clear_only_beyond_the_noise(tmp_path):
    missed = {
        "mosmac": lambda n, seed: 10 + seed,
        "parego": lambda n, seed: 9.5 + seed,
        "random": lambda n, seed: seed + (2 if n == 125 else 20),
    }
    losses = Evidence(stored(tmp_path, missed)).losses("mosmac")
    assert [loss[:3] for loss in losses] == [("families", 125, "random")]
