import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from known_answers import INSTANCES, SMOOTH_SPACE, VALUES, campaign, search, solver

import moaac
from moaac.space import Categorical, OneOf, Real, Space
from moaac.store import FILE_NAME


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return campaign(tmp_path_factory.mktemp("campaign"), configurators=["random", "smac:seconds"]).folder


@pytest.fixture(scope="module")
def analysis(folder):
    return moaac.analyse(folder)


def where(table, **wanted):
    return table[(table[list(wanted)] == list(wanted.values())).all(axis=1)]


def edited(folder, copy, statement):
    shutil.copytree(folder, copy)
    with closing(sqlite3.connect(copy / FILE_NAME)) as db, db:
        assert db.execute(statement).rowcount
    return moaac.analyse(copy)


def test_the_recommendation_is_the_better_targets_compromise(analysis, folder):
    target, chosen = analysis.recommendation
    assert (target, chosen.config) == ("solver", {"kind": "even"})
    assert chosen == moaac.load(folder).pick(target="solver")
    fronts = where(analysis.fronts, target="solver")
    assert fronts["picked_by"].tolist() == [["seconds"], ["tradeoff"], ["rank"]]
    assert fronts["objective_seconds"].tolist() == [9, 18, 40.5]
    assert analysis.fronts["on_joint_front"].tolist() == [False] * 3 + [True] * 3


def test_gains_are_positive_when_better_in_either_direction(analysis):
    rows = where(analysis.gains, target="solver", configurator="all", rule="tradeoff")
    assert rows[["tuned", "default", "gain", "units"]].to_numpy().tolist() == [
        [18, 45, 27, 8],
        [72, 45, 27, 8],
    ]
    assert rows["p_holm"].tolist() == [2 * 2 / 2**8] * 2
    assert set(rows["verdict"]) == {"better"}
    by_instance = where(
        analysis.per_instance, target="solver", configurator="all", rule="rank", objective="rank"
    )
    assert dict(by_instance[["instance", "gain"]].to_numpy()) == {f"i{at}": 8 * (at + 1) for at in range(8)}


def test_extremes_meet_the_single_objective_searches(analysis):
    means = where(analysis.extremes, target="solver").set_index(["configurator", "objective"])["mean"]
    assert means["random"].to_dict() == {"seconds": 9, "rank": 81}
    assert means["smac:seconds"].to_dict() == {"seconds": 9, "rank": 49.5}
    assert means["default"].to_dict() == {"seconds": 45, "rank": 45}
    tests = analysis.extreme_tests[["target", "objective", "configurator", "against", "gain", "p"]]
    assert tests.to_numpy().tolist() == [
        [target, "seconds", "random", "smac:seconds", 0, 1] for target in ("slower", "solver")
    ]


def test_hv_star_is_the_area_of_the_staircase_from_the_recorded_point(analysis, folder):
    loaded = moaac.load(folder)
    seconds, rank = loaded.plan["reference"].values()
    areas = []
    for _, instances in loaded.folds.groupby("fold")["instance"]:
        scale = np.mean([int(name[1:]) + 1 for name in instances])
        steps = (2, 11 * scale - rank), (4, 5 * scale), (9, 2 * scale)
        areas.append(sum((seconds - left * scale) * height for left, height in steps))
    row = where(analysis.hypervolumes, target="solver", configurator="random")
    assert row["mean"].item() == pytest.approx(np.mean(areas))


def test_a_terrible_trial_in_a_search_earns_it_no_hypervolume(analysis, folder, tmp_path):
    statement = "UPDATE trials SET objectives = '[1e9, -1e9]' WHERE position = 3 AND phase = 'search'"
    terrible = edited(folder, tmp_path / "copy", statement)
    pd.testing.assert_frame_equal(terrible.hypervolumes, analysis.hypervolumes)


def test_test_results_change_no_choice(analysis, folder, tmp_path):
    statement = "UPDATE trials SET objectives = json_array(-config_id, config_id) WHERE phase = 'validate'"
    other = edited(folder, tmp_path / "copy", statement)
    assert other.gains["tuned"].tolist() != analysis.gains["tuned"].tolist()
    assert other.recommendation == analysis.recommendation
    pd.testing.assert_frame_equal(other.fronts, analysis.fronts)
    for pick, scores in analysis.evidence.scores.items():
        assert other.evidence.scores[pick]["config_id"].tolist() == scores["config_id"].tolist()


def test_ranks_and_their_corrected_tests(analysis):
    def ranks(**contest):
        return dict(where(analysis.ranks, **contest)[["name", "rank"]].to_numpy())

    assert ranks(within="random", measure="seconds") == {"solver": 1, "slower": 2}
    assert ranks(within="random", measure="rank") == {"solver": 1.5, "slower": 1.5}
    assert ranks(within="solver", measure="HV*") == {"random": 1, "smac:seconds": 2, "default": 3}
    tests = where(analysis.rank_tests, within="solver", measure="rank")
    assert tests[["name", "against", "gain", "p_holm"]].to_numpy().tolist() == [
        ["random", "smac:seconds", 31.5, 3 * 2 / 2**8],
        ["random", "default", 36, 3 * 2 / 2**8],
        ["smac:seconds", "default", 4.5, 3 * 2 / 2**8],
    ]


def test_counts(analysis):
    counts = where(analysis.counts, target="solver", fold=0).set_index("configurator")
    assert counts.loc["random", ["configurations", "unique", "non_dominated"]].tolist() == [6, 3, 3]
    assert counts.loc["smac:seconds", ["configurations", "unique", "non_dominated"]].tolist() == [2, 1, 1]


def test_training_values_get_no_test_until_a_validation_shows_the_gap(tmp_path):
    def overfitted(config, instance, seed):
        seconds, rank = VALUES[config["kind"]]
        return {"seconds": seconds + (instance != "i0") * 5 * (config["kind"] == "even"), "rank": rank}

    result = search(overfitted, instances=["i0"], out=tmp_path)
    before = moaac.analyse(result)
    assert set(before.gains["verdict"]) == {"untested"} and before.gap.empty
    moaac.validate(result, INSTANCES[1:], target=overfitted)
    after = moaac.analyse(tmp_path)
    assert after.recommendation == before.recommendation
    gap = where(after.gap, rule="tradeoff", objective="seconds")
    assert gap[["training", "test", "training_gain", "test_gain", "gap"]].to_numpy().tolist() == [
        [4, 9, 6, 1, 5]
    ]


def test_a_validation_of_other_incumbents_is_left_out(tmp_path):
    moaac.validate(search(trials=1, out=tmp_path), ["i8"], target=solver)
    evidence = moaac.analyse(search(out=tmp_path)).evidence
    assert evidence.outdated and evidence.basis == "training"


def test_failed_test_trials_count_as_the_worst_and_are_listed_by_cause(tmp_path):
    def fragile(config, instance, seed):
        if instance in ("i8", "i9") and config["kind"] == "even":
            raise ValueError(f"no memory at {instance}")
        return solver(config, instance, seed)

    validation = moaac.validate(search(fragile, out=tmp_path), ["i8", "i9", "i10"], target=fragile)
    analysis = moaac.analyse(tmp_path)
    gains = where(analysis.gains, rule="tradeoff")
    (even,) = (each for each in validation.incumbents if each.config == {"kind": "even"})
    assert (
        gains["tuned"].tolist()
        == list(even.performance.values())
        == [(110 + 110 + 44) / 3, (90 + 90 + 176) / 3]
    )
    assert gains["failures"].tolist() == [2, 2]
    (cause,) = analysis.failures.to_dict("records")
    assert (cause["phase"], cause["trials"], cause["instances"], cause["share"]) == ("validate", 2, 2, 2 / 12)
    assert cause["message"].startswith("ValueError: no memory")


def test_progress_without_noise_is_the_running_best():
    result = search(
        lambda config, instance, seed: {"a": config["x"], "b": config["y"]},
        space=SMOOTH_SPACE,
        objectives={"a": "min", "b": "max"},
        instances=None,
    )
    progress = moaac.analyse(result).progress
    assert where(progress, objective="a")["best"].tolist() == pytest.approx(
        result.trials["a"].cummin().tolist()
    )
    assert where(progress, objective="b")["best"].tolist() == pytest.approx(
        result.trials["b"].cummax().tolist()
    )


def test_importance_sees_through_unlike_instances():
    def target(config, instance, seed):
        size = 3 ** int(instance[1:])
        return {"a": size * (5 + config["x"]), "b": size * (5 + config["y"])}

    options = {"objectives": {"a": "min", "b": "max"}, "instances": INSTANCES[:4], "trials": 200}
    importance = moaac.analyse(search(target, space=SMOOTH_SPACE, **options)).importance
    shares = importance.set_index(["objective", "parameter"])["importance"]
    assert min(shares["a", "x"], shares["b", "y"]) > 0.8
    assert shares.drop([("a", "x"), ("b", "y")]).max() < 0.1


def test_a_conditional_parameter_takes_no_importance_from_its_parent():
    space = Space(
        [Categorical("switch", ("on", "off"), "on"), Real("child", 0, 1, 0.5), Real("x", 0, 1, 0.5)],
        {"child": OneOf("switch", ("on",))},
    )
    result = search(
        lambda config, instance, seed: float(config["switch"] == "on"),
        space=space,
        objectives={"a": "min"},
        instances=None,
    )
    shares = moaac.analyse(result).importance.set_index("parameter")["importance"]
    assert shares["switch"] > 0.8 and shares["child"] < 0.1
