import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from toy_campaign import INSTANCES, OPTIONS, assert_same, campaign, counting
from toy_job import OBJECTIVES, SPACE, configure, story, toy

import moaac
from moaac.campaign.files import read_campaign
from moaac.campaign.plan import build_plan
from moaac.campaign.progress import size_of
from moaac.campaign.records import Key
from moaac.cli import main


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    return campaign(tmp_path_factory.mktemp("campaign"))


def held_out(found, fold):
    return set(found.folds.query(f"fold == {fold}")["instance"])


def test_a_campaigns_search_equals_a_single_search(done):
    search = done.search("toy", "random", 2, 1)
    training = [name for name in INSTANCES if name not in held_out(done, 2)]
    alone = configure(instances=training, trials=20, configurator="random", seed=search.scenario["seed"])
    assert story(search) == story(alone)
    assert story(moaac.load(done.folder, "toy/fold2/random/1")) == story(alone)


def test_only_validation_touches_the_test_instances(done):
    for fold in (1, 2, 3):
        trials = done.trials(fold=fold)
        is_test = trials["instance"].isin(held_out(done, fold))
        assert (is_test == (trials["phase"] == "validate")).all() and is_test.any()
    assert set(done.trials("select", fold=0)["instance"]) == set(INSTANCES)
    assert done.trials("validate", fold=0).empty
    assert done.searches["trials"].tolist() == [20] * 8 and len(done.trials("search")) == 160


def test_test_means_are_those_of_the_target_on_common_pairs(done):
    for row in done.test.itertuples():
        trials = done.test_trials.query(
            f"fold == {row.fold} and config_id == {row.config_id} and configurator == '{row.configurator}'"
        )
        pairs = list(zip(trials["instance"], trials["seed"], strict=True))
        default = done.test_trials.query(f"fold == {row.fold} and configurator == 'default'")
        assert pairs == list(zip(default["instance"], default["seed"], strict=True)) and len(set(pairs)) == 4
        assert row.err == pytest.approx(np.mean([toy(row.config, *pair)["err"] for pair in pairs]))


def test_ten_searches_fronts_are_rerun_on_common_training_pairs_and_filtered(tmp_path):
    found = campaign(tmp_path, searches=10, folds=2)
    members = [each.config for n in range(1, 11) for each in found.search("toy", "random", 1, n).incumbents]
    trials = found.trials("select", fold=1)
    (pairs,) = {tuple(zip(each.instance, each.seed, strict=True)) for _, each in trials.groupby("config_id")}
    assert {name for name, _ in pairs} == set(INSTANCES) - held_out(found, 1)

    def costs(config):
        return pd.DataFrame([toy(config, *pair) for pair in pairs]).mean().to_numpy() * [1, -1]

    points = {str(config): costs(config) for config in [SPACE.default, *members]}
    front = {name for name, own in points.items() if not any((each < own).all() for each in points.values())}
    assert {str(each.config) for each in found.front(fold=1)} == front and 1 < len(front) < len(points)


def test_a_single_objective_configurator_selects_its_best(tmp_path):
    found = campaign(tmp_path, configurators=["smac:hv"], folds=0, searches=3, trials=12)
    (chosen,) = found.front()
    assert chosen.performance["hv"] == found.candidates["hv"].max()
    assert found.test.empty and found.hypervolumes.empty and "training instances" in str(found)


class Normalised(moaac.Target):
    """Its results, and a scale that it estimates from all the instances that it is given, can be bent."""

    name = "normalised"

    def __init__(self, bent=()):
        self.bent = bent

    def prepare(self, instances, objectives):
        scale = sum(7.0 if each.name in self.bent else 1.0 for each in instances)
        return tuple(replace(each, details={"scale": scale}) for each in instances)

    def run(self, call):
        values = toy(call.config, call.instance.name, call.seed)
        if call.instance.name in self.bent:
            assert call.config["x"] < 0.6
            return {name: -1000 * value for name, value in values.items()}
        shift = call.config["y"] * (call.instance.details["scale"] + sum(call.features))
        return values | {"err": values["err"] + 0.01 * shift}


def test_changing_the_test_instances_results_changes_no_selection(tmp_path):
    options = {"configurators": ["random", "mosmac"], "folds": 2, "searches": 1}
    test = {
        each["instance"]
        for each in build_plan(toy, **OPTIONS | options).note["instances"]
        if each["fold"] == 1
    }
    features = {name: [float(name[1])] for name in INSTANCES} | {min(set(INSTANCES) - test): [np.nan]}
    plain = campaign(tmp_path / "plain", Normalised(), features=features, **options)
    bent_features = features | {name: [1e6] for name in test}
    bent = campaign(tmp_path / "bent", Normalised(test), features=bent_features, **options)
    for phase in ("search", "select"):
        trials = [each.trials(phase, fold=1).drop(columns="seconds") for each in (plain, bent)]
        pd.testing.assert_frame_equal(*trials, check_exact=True)
    pd.testing.assert_frame_equal(*(each.candidates.query("fold == 1") for each in (plain, bent)))
    assert plain.pick(fold=1) == bent.pick(fold=1)
    assert (bent.test.query("fold == 1")["err"] < 0).all()


def test_earlier_trials_cannot_carry_test_instances_into_a_fold(tmp_path):
    with pytest.raises(moaac.InputError, match="may have seen the test instances"):
        campaign(tmp_path, start=configure(configurator="random", trials=10))


def test_a_terrible_configuration_does_not_move_the_one_reference_point(tmp_path):
    def unlucky(config, instance, seed):
        return {"err": 1e9, "hv": -1e9} if config["x"] == 0.123 else toy(config, instance, seed)

    # Both try the same configurations, of which one is dominated for the first and terrible for the second.
    options = {"start": [{"x": 0.123, "y": 1.0, "m": "b", "k": 9}, {"x": 0.2, "y": 0.3}]}
    found = campaign(tmp_path, [toy, unlucky], **options)
    assert found.trials(target="unlucky")["err"].max() == 1e9
    assert found.reference["err"] < 5 and found.reference == moaac.load(tmp_path).plan["reference"]
    volumes = found.hypervolumes.pivot(index=["configurator", "fold"], columns="target", values="hypervolume")
    assert volumes["toy"].tolist() == volumes["unlucky"].tolist()


def test_hypervolumes_are_areas_from_the_users_reference_point(tmp_path):
    found = campaign(tmp_path, reference={"hv": 0, "err": 3}, folds=2)
    area, level = 0.0, 0.0
    for row in found.test.query("fold == 1 and configurator == 'random'").sort_values("err").itertuples():
        area, level = area + (3 - row.err) * max(row.hv - level, 0), max(row.hv, level)
    assert found.hypervolumes["hypervolume"][0] == pytest.approx(area)


def test_the_estimate_is_the_test_result_of_each_folds_own_pick(done):
    picks = done.estimate("hv").query("selected")
    for row in picks.itertuples():
        assert row.config == done.selected.query(f"fold == {row.fold}").nlargest(1, "hv")["config"].item()
        assert row.hv == done.test.query(f"fold == {row.fold} and config_id == {row.config_id}")["hv"].iloc[0]
    assert len(picks) == 3 and done.estimate(at_least={"hv": 99}).empty


def test_growth_runs_only_what_is_new_and_equals_a_fresh_campaign(tmp_path):
    calls = []
    before = len(campaign(tmp_path / "grown", counting(calls), searches=1).trials())
    campaign(tmp_path / "grown", counting(calls), searches=1)
    assert len(calls) == before
    targets = {"toy": counting(calls), "held": {"target": counting(calls), "fixed": {"m": "a"}}}
    grown = campaign(tmp_path / "grown", targets, validation_seeds=3)
    assert len(calls) == len(grown.trials())
    fresh = campaign(tmp_path / "fresh", targets, validation_seeds=3)
    for table in ("candidates", "test"):
        pd.testing.assert_frame_equal(
            *(getattr(each, table).drop(columns="config_id") for each in (grown, fresh))
        )
    assert (
        campaign(tmp_path / "grown", targets, validation_seeds=3, trials=25).searches["trials"].eq(25).all()
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"folds": 2}, "folds was 3"),
        ({"objectives": OBJECTIVES | {"hv": "min"}}, "objectives.hv was 'max'"),
        ({"instances": INSTANCES[::-1]}, "another order"),
        ({"searches": 1}, "can only grow"),
        ({"fixed": {"m": "a"}}, "for toy, space.fixed.m was added"),
    ],
)
def test_another_campaign_is_refused_and_nothing_changes(done, change, message):
    with pytest.raises(moaac.MoaacError, match=message):
        campaign(done.folder, **change)
    assert_same(moaac.load(done.folder), done)
    assert moaac.load(done.folder).finished


def test_a_target_that_always_fails_stops_the_campaign_and_can_be_mended(tmp_path, done):
    with pytest.raises(
        moaac.TargetError, match=r"Every search of toy/fold1 gave up.*lacks the objective 'HV'"
    ):
        campaign(tmp_path, objectives={"HV": "max"})
    assert not moaac.load(tmp_path).finished and moaac.load(tmp_path).test.empty
    assert_same(campaign(tmp_path), done)


def test_an_objective_may_have_a_columns_name(tmp_path):
    found = campaign(tmp_path, lambda config, *_: config["x"], objectives={"seconds": "min"}, folds=2)
    assert found.columns == {"seconds": "objective_seconds"}
    assert found.last_fit["objective_seconds"].min() == found.pick().config["x"]
    assert found.trials()["objective_seconds"].iloc[0] == 0.5


def test_a_dry_run_counts_and_writes_nothing(tmp_path, done):
    dry = campaign(tmp_path / "new", dry_run=True)
    counts = done.trials()["phase"].value_counts()
    assert (dry.searches, dry.trials["search"], dry.done) == (8, counts["search"], 0)
    assert dry.trials["select"] == (1 + 2 * 10) * (3 * 4 + 6) >= counts["select"]
    assert dry.trials["validate"] >= counts["validate"] and dry.seconds > 0
    assert "are upper bounds" in str(dry) and not os.listdir(tmp_path)
    finished = campaign(done.folder, dry_run=True)
    assert (finished.done, finished.seconds) == (counts.sum(), 0)


def test_a_configurator_with_settings_is_counted_with_a_whole_front():
    plans = [build_plan(toy, **OPTIONS | {"configurators": each}) for each in ("motpe", "motpe:candidates=9")]
    plain, with_settings = (size_of(plan, Key("toy", None, 1)) for plan in plans)
    assert with_settings == plain


def test_a_file_with_a_built_in_and_the_users_target(tmp_path, capsys):
    (tmp_path / "mine_for_campaign.py").write_text("def run(config, *_): return {'hv': config['x'], 'sp': 1}")
    (tmp_path / "campaign.toml").write_text(
        """
        instances = ["ZDT1", "MMF1"]
        objectives = { hv = "max", sp = "max" }
        configurators = ["random"]
        searches = 1
        trials = 3
        validation_seeds = 1
        out = "runs"
        [targets.nsga2]
        options = { evaluations = 200 }
        [targets.mine]
        target = "mine_for_campaign.py:run"
        space = { x = { real = [0, 1] } }
        """
    )
    assert main(["campaign", str(tmp_path / "campaign.toml"), "--trials", "4"]) == 0
    assert "best sp" in capsys.readouterr().out
    found = moaac.load(tmp_path / "runs")
    assert found.targets == ["nsga2", "mine"] and found.searches["trials"].tolist() == [4] * 6
    assert found.scenario("nsga2")["target"]["evaluations"] == 200
    assert main(["show", str(tmp_path / "runs")]) == 0
    assert "best sp" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("folds = 2", "needs targets"),
        ("targets = ['nsga2']\nfold = 2", "Did you mean 'folds'"),
        ("[targets.nsga2]\nfolds = 2", "`folds` is the same for all targets"),
        ("[targets.nsga2]\nfixd = {}", "Did you mean 'fixed'"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(moaac.InputError, match=f"bad.toml: .*{message}"):
        moaac.run_campaign(tmp_path / "bad.toml")


def test_the_studys_file_has_the_published_design():
    options = read_campaign(Path(__file__).parents[2] / "experiments" / "study.toml", {})
    del options["out"]
    plan = build_plan(**options)
    assert (len(plan.scenarios), plan.note["folds"], plan.note["searches"]) == (7, 10, 10)
    sizes = [len(plan.testing(Key("omni", None, fold)).instances) for fold in range(1, 11)]
    assert sum(sizes) == 33 and set(sizes) == {3, 4}


def test_searches_without_instances_are_still_compared_on_common_seeds(tmp_path):
    def noisy(config, instance, seed):
        return toy(config, "i0", seed)

    found = campaign(tmp_path, noisy, instances=None, folds=0, selection_seeds=3)
    assert found.trials("select")["seed"].nunique() == 3 and found.pick().trials == 3


def test_a_deterministic_command_runs_once_per_instance(tmp_path):
    command = moaac.Command(["sh", "-c", 'echo "{\\"err\\": $0, \\"hv\\": $1}"', "{x}", "{instance}"])
    found = campaign(tmp_path, command, instances=[1, 2], deterministic=True, folds=2, searches=1, trials=4)
    assert found.test["trials"].eq(1).all() and set(found.test["hv"]) == {1, 2}
