"""`gp-mei`, `motpe` and `gp-motpe` as searches: settings, plans and results."""

from collections import Counter

import numpy as np
import pytest
from toy_searches import TOY, search, toy_scenario, toy_target

from experiments.noisy.problems import run
from moaac.configurator_names import configurator_name
from moaac.errors import InputError, StoreError
from moaac.files.starts import EarlierTrial
from moaac.search.configurators import make_configurator
from moaac.search.history import History
from moaac.search.noisy.replication import initial_for, replicates_for
from moaac.search.session import Session
from moaac.store import Store
from moaac.target import Outcome


def trials_per_config(result):
    return list(Counter(result.trials.config_id).values())


def test_settings_have_one_spelling():
    written = "GP-MOTPE: acquisition=EHVI, initial=54, gamma=.30, Replicates = 5e1"
    assert configurator_name(written, ["f"]) == "gp-motpe:replicates=50,initial=54,gamma=0.3,acquisition=ehvi"


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("motpe:error", "takes settings"),
        ("motpe:", "takes settings"),
        ("motpe:replicate=3", "Did you mean 'replicates'"),
        ("motpe:acquisition=ehvi", "Unknown motpe setting"),
        ("gp-mei:acquisition=ucb", "Choose from mei, ehvi"),
        ("motpe:initial=3,initial=4", "twice"),
        ("motpe:replicates=many", "must be a number"),
        ("motpe:replicates=0", "from 1 to 10,000"),
        ("motpe:replicates=2.5", "whole number"),
        ("motpe:candidates=inf", "whole number"),
        ("motpe:gamma=nan", "between 0 and 1"),
    ],
)
def test_bad_settings_are_refused(written, message):
    with pytest.raises(InputError, match=message):
        configurator_name(written, ["error"])


def test_other_settings_refuse_a_resume(tmp_path):
    search(toy_scenario("motpe:replicates=2", trials=6), tmp_path)
    with pytest.raises(StoreError, match="replicates=2"):
        search(toy_scenario("motpe:replicates=4", trials=12), tmp_path)


@pytest.mark.parametrize(
    ("budget", "replicates", "initial"), [(60, 3, 7), (1540, 10, 54), (7700, 50, 54), (10**6, 50, 54)]
)
def test_plan_shrinks_from_the_talks(budget, replicates, initial):
    assert replicates_for(budget, 5) == replicates
    assert initial_for(budget // replicates, 5) == initial


def test_replicates_are_the_instances_and_then_new_seeds():
    result, asked = search(toy_scenario("motpe:replicates=7", trials=70))
    assert trials_per_config(result) == [7] * 10
    assert len({trial[1:] for trial in asked}) == 7
    assert {instance for _, instance, _ in asked[:5]} == set(range(5))


def test_initial_design_ends_where_results_begin_to_count():
    def mirrored(config, instance, seed):
        return {name: -value for name, value in toy_target(config, instance, seed).items()}

    name = "gp-motpe:replicates=1,initial=9"
    one, other = (search(toy_scenario(name, each, trials=10))[1] for each in (toy_target, mirrored))
    assert one[:9] == other[:9] and one[9] != other[9]


def test_an_extended_search_keeps_its_replicates(tmp_path):
    search(toy_scenario("motpe", trials=30), tmp_path)
    result, _ = search(toy_scenario("motpe", trials=3000), tmp_path, stop_after=30)
    assert trials_per_config(result) == [3] * 20


def test_a_time_limit_sets_the_replicates_after_the_first_trials():
    with Store(None, write=True) as store:
        session = Session(toy_scenario("motpe", time_limit=1000), store)
        for told in range(30):
            trial = session.ask()
            session.tell(trial, toy_target(trial.config, trial.instance, trial.seed))
            session.expect(100 - told)
        assert trials_per_config(session.result()) == [3] * 10


def test_a_failed_configuration_gets_no_more_replicates():
    def target(config, instance, seed):
        return 1 / 0 if config["x"] > 0.6 else toy_target(config, instance, seed)

    result, _ = search(toy_scenario("motpe:replicates=5", target, trials=100))
    failures = Counter(result.trials.query("status != 'ok'").config_id)
    assert set(failures.values()) == {1}


def test_only_promising_imports_get_replicates():
    good, poor = TOY.complete({"x": 0.1}), TOY.complete({"x": 0.2})
    earlier = [
        EarlierTrial(poor, 0, 7, Outcome("ok", (1.0, 0.0))),
        EarlierTrial(good, 0, 7, Outcome("ok", (0.0, 1.0))),
    ]
    configs = [config for config, _, _ in search(toy_scenario("motpe", earlier=earlier, trials=15))[1]]
    assert configs[3:6] == [good] * 3 and poor not in configs


@pytest.mark.parametrize("name", ["gp-mei", "gp-motpe"])
@pytest.mark.parametrize("objectives", [1, 2, 4])
def test_hypervolume_acquisition_with_failures_and_workers(name, objectives):
    def target(config, instance, seed):
        return 1 / 0 if config["x"] > 0.8 else toy_target(config, instance, seed)

    directions = {f"f{at}": ("min", "max")[at % 2] for at in range(objectives)}
    scenario = toy_scenario(
        f"{name}:acquisition=ehvi,candidates=100", target, objectives=directions, trials=45
    )
    result, asked = search(scenario, workers=5)
    assert len(asked) == 45 and result.incumbents


@pytest.mark.parametrize("acquisition", ["mei", "ehvi"])
def test_more_configurations_than_a_model_holds(acquisition):
    history = History(toy_scenario("gp-motpe", instances=None, deterministic=True), 400)
    for row in TOY.sample(300, np.random.default_rng(0)):
        config = history.register_row(row)
        history.finish(
            config, history.pair(0, 0), list(toy_target(history.configs[config], 0, 0).values())[:2]
        )
    history.finish(history.default, history.pair(0, 0), [1.0, -1.0])
    config, _ = make_configurator(f"gp-motpe:acquisition={acquisition}", history).ask()
    assert history.configs[config]["mode"] != "a" and history.configs[config]["y"] < 0.1


@pytest.mark.parametrize("name", ["gp-mei", "motpe", "gp-motpe", "gp-motpe:acquisition=ehvi"])
def test_beats_random_search_on_noisy_zdt1(name):
    ours, chance = (
        np.mean([run(seed, "ZDT1", 150, each)["hypervolume"] for seed in range(2)])
        for each in (name, "random")
    )
    assert ours > chance + 0.3
