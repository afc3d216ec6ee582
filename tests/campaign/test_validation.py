import enum
import json
import shutil
import sys

import numpy as np
import pytest
from toy_campaign import campaign, counting
from toy_job import SPACE, configure, story, toy

import moaac
from moaac.campaign.held_out import read_validation
from moaac.cli import main
from moaac.space.sources import as_space

UNSEEN = ["i7", "i8", "i9"]


@pytest.fixture
def result(tmp_path):
    return configure(configurator="random", out=tmp_path / "out")


def test_the_front_is_checked_on_three_unseen_instances_with_five_seeds(result):
    calls = []
    found = moaac.validate(result.folder, UNSEEN, seeds=5, target=counting(calls))
    assert [each.config for each in found.incumbents] == [each.config for each in result.incumbents]
    assert found.default.config == SPACE.default and found.seen == []
    (pairs,) = {
        tuple(zip(each.instance, each.seed, strict=True)) for _, each in found.trials.groupby("config_id")
    }
    assert len(set(pairs)) == 15 and {name for name, _ in pairs} == set(UNSEEN)
    for each in [*found.incumbents, found.default]:
        assert each.performance["err"] == pytest.approx(np.mean([toy(each.config, *p)["err"] for p in pairs]))
    assert len(calls) == len(found.trials) == 15 * found.means["config_id"].nunique()

    later = moaac.load(result.folder)
    assert read_validation(later).trials.equals(found.trials) and later.incumbents == result.incumbents


def test_more_seeds_run_only_the_new_trials(result):
    calls = []
    moaac.validate(result, UNSEEN, seeds=2, target=counting(calls))
    more = moaac.validate(result, UNSEEN, seeds=3, target=counting(calls))
    fewer = moaac.validate(result, UNSEEN[:1], seeds=1, target=counting(calls))
    assert len(calls) == len(more.trials) == 9 * len(fewer.trials)


def test_a_validation_has_no_bearing_on_a_search_that_goes_on(result, tmp_path):
    moaac.validate(result, UNSEEN, target=toy)
    configure(configurator="random", out=tmp_path / "other")
    extended = [configure(configurator="random", out=tmp_path / name, trials=60) for name in ("out", "other")]
    assert story(extended[0])[1:] == story(extended[1])[1:]


def test_a_result_without_a_folder_and_without_instances():
    def noisy(config, instance, seed):
        return toy(config, "i0", seed)

    result = configure(noisy, instances=None, configurator="random")
    found = moaac.validate(result, target=noisy, seeds=4)
    assert found.trials["seed"].nunique() == 4 and not set(found.trials["seed"]) & set(result.trials["seed"])


def test_instances_that_the_search_used_are_pointed_out(result):
    found = moaac.validate(result, ["i1", "i7"], target=toy)
    assert found.seen == ["i1"] and "not unseen" in str(found)


def test_other_data_under_the_same_name_gets_trials_of_its_own(tmp_path):
    def size(config, instance, seed):
        return {"err": config["x"] + len(instance), "hv": 1}

    result = configure(size, instances={"a": [1]}, configurator="random", out=tmp_path)
    errors = [moaac.validate(result, {"b": [0] * n}, target=size).default.performance["err"] for n in (2, 3)]
    assert errors == [2.5, 3.5]


def test_what_is_missing_or_wrong_is_named(result, tmp_path):
    with pytest.raises(moaac.InputError, match=r"target=toy\), or --target FILE.py:toy"):
        moaac.validate(result.folder, UNSEEN)
    with pytest.raises(moaac.InputError, match="Name the unseen instances"):
        moaac.validate(result, target=toy)
    with pytest.raises(moaac.InputError, match="The search tuned"):
        moaac.validate(result, UNSEEN, target=print)
    with pytest.raises(moaac.InputError, match="validates each of its folds"):
        moaac.validate(campaign(tmp_path / "campaign", folds=0), UNSEEN)


def test_a_validation_in_which_all_fails_is_not_kept(result):
    with pytest.raises(moaac.TargetError, match="ZeroDivisionError"):
        moaac.validate(result, UNSEEN, target=counting([], lambda *_: 1 / 0))
    assert moaac.validate(result, UNSEEN, target=toy).trials["status"].eq("ok").all()


def test_a_built_in_is_found_again_with_its_options(tmp_path, capsys):
    options = {"options": {"evaluations": 300}, "configurator": "random", "trials": 6, "out": tmp_path}
    moaac.configure("nsga2", instances=["ZDT1"], **options)
    assert main(["validate", str(tmp_path), "--instances", "MMF1,ZDT2", "--seeds", "1", "--json"]) == 0
    trials = read_validation(moaac.load(tmp_path)).trials.query("config_id == 0")
    runs = [moaac.targets.solve("nsga2", row.instance, None, 300, row.seed) for row in trials.itertuples()]
    printed = json.loads(capsys.readouterr().out)["default"]["performance"]
    assert printed["hv"] == pytest.approx(np.mean([moaac.targets.score(run)["hv"] for run in runs]))


def test_a_command_is_found_again_after_its_project_has_moved(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "solver.sh").write_text('echo "{\\"err\\": $1, \\"hv\\": $2}"')
    command = moaac.Command(["sh", "solver.sh", "{x}", "{instance}"], cwd=tmp_path / "old")
    configure(command, instances=[1, 2], trials=5, configurator="random", out=tmp_path / "old" / "out")
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert moaac.validate(tmp_path / "new" / "out", [7], seeds=1).default.performance == {"err": 0.5, "hv": 7}


def test_a_scenario_file_gives_its_target_and_its_test_instances(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "validated.py").write_text("def run(config, instance, seed): return config['x'] + instance")
    (tmp_path / "scenario.toml").write_text(
        'target = "validated.py:run"\ninstances = [1, 2]\ntest_instances = [100]\n'
        'objectives = { cost = "min" }\n'
        'configurator = "random"\ntrials = 10\nout = "out"\n[space]\nx = { real = [0, 1] }'
    )
    assert main(["run", str(tmp_path / "scenario.toml")]) == 0
    assert main(["validate", str(tmp_path / "out")]) == 0
    assert "100.5" in capsys.readouterr().out


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


@pytest.mark.parametrize("choices", [[min, max], [(int, 1), (str, 2)], [{0: 1}, {0: 2}], list(Level)])
def test_names_never_stand_in_for_the_objects_of_a_space(choices, tmp_path):
    def is_a_choice(config, instance, seed):
        return any(config["how"] is each for each in choices)

    space = {"how": {"categorical": choices}, "layers": [(1, 2), (3,)]}
    first = moaac.configure(is_a_choice, space, {"real": "max"}, ["a"], trials=2, out=tmp_path)
    loaded = moaac.load(tmp_path)
    for search, given in [(tmp_path, None), (loaded, None), (tmp_path, loaded.space)]:
        with pytest.raises(moaac.InputError, match="choices of 'how' were Python objects"):
            moaac.validate(search, UNSEEN, target=is_a_choice, space=given)
    assert len(moaac.load(tmp_path).trials) == 2
    for search, given, seeds in [(tmp_path, space, 1), (first, None, 2)]:
        found = moaac.validate(search, UNSEEN, target=is_a_choice, space=given, seeds=seeds)
        assert found.trials["real"].eq(1).all()


def test_a_target_with_its_own_space_brings_the_objects_back(tmp_path):
    class Reducing(moaac.Target):
        name, space = "reducing", as_space({"how": [min, max]})

        def run(self, call):
            return call.config["how"](1, 2)

    moaac.configure(Reducing(), None, {"value": "max"}, ["a"], trials=2, out=tmp_path)
    assert moaac.validate(tmp_path, UNSEEN, target=Reducing()).default.performance == {"value": 1}


def test_a_broken_instance_is_left_out_of_the_means_as_in_the_analysis(result):
    def picky(config, instance, seed):
        assert instance != "i9"
        return toy(config, instance, seed)

    sound = moaac.validate(result, UNSEEN[:2], seeds=2, target=toy)
    found = moaac.validate(result, UNSEEN, seeds=2, target=counting([], picky))
    assert found.means.drop(columns="failures").equals(sound.means.drop(columns="failures"))
    assert found.means["failures"].eq(2).all()
    assert moaac.analyse(result).gains["default"][0] == pytest.approx(found.default.performance["err"])
