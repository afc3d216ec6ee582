import pandas as pd
import pytest

import moaac
from moaac.files.instances import as_instances
from moaac.files.starts import as_starts
from moaac.space.sources import as_space

SPACE = {"n": (1, 3), "m": ["a", "NA"], "k": {"integer": [1, 2], "when": "m == NA"}}
OBJECTIVES = {"err": "min", "hv": "max"}


def search(calls, **options):
    def target(config, instance, seed):
        calls.append((config, instance))
        return {"err": config["n"], "hv": config["n"] + config.get("k", 0)}

    settings = {"space": SPACE, "objectives": OBJECTIVES, "instances": ["i", "j"], "trials": 100}
    return moaac.configure(target, deterministic=True, configurator="random", **settings | options)


def starts(source, **options):
    return as_starts(source, as_space(SPACE), OBJECTIVES, as_instances(["i", "j"]), **options)


def test_known_configurations_are_tried_right_after_the_default():
    calls, known = [], [{"n": 3, "m": "NA", "k": 1}, {"n": 1, "m": "a"}]
    search(calls, start=known, trials=6)
    assert [config for config, _ in calls[2::2]] == known


@pytest.mark.parametrize("form", ["result", "folder", "frame", "csv"])
def test_known_results_are_not_paid_for_again(form, tmp_path):
    earlier, later = [], []
    result = search(earlier, trials=8, out=tmp_path / "first")
    table = result.trials.join(pd.DataFrame(result.configs), on="config_id")
    table.to_csv(tmp_path / "trials.csv")
    sources = {"result": result, "folder": tmp_path / "first", "frame": table, "csv": tmp_path / "trials.csv"}
    search(later, start=sources[form])
    assert len(later) == 9 * 2 - 8
    assert not any(call in earlier for call in later)


def test_a_narrower_search_takes_the_trials_that_fit(caplog):
    result = search([])
    narrower = as_space(SPACE | {"n": (1, 2)})
    _, trials = as_starts(result, narrower, {"hv": "max"}, as_instances(["j"]))
    assert len(trials) == 6
    assert all(each.outcome.values == (each.config["n"] + each.config.get("k", 0),) for each in trials)
    assert "12 trials outside" in caplog.text


def test_another_targets_trials_are_refused_but_its_incumbents_serve():
    result = search([])
    with pytest.raises(moaac.InputError, match="another target"):
        starts(result, conditions={"target": {"name": "other"}})
    with pytest.raises(moaac.InputError, match="another timeout"):
        starts(result, conditions={"timeout": 5.0})
    for source in (result.incumbents, result.front):
        assert starts(source) == (tuple(each.config for each in result.incumbents), ())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '[{"n": 3}]'),
        ("a.toml", "[[configs]]\nn = 3"),
        ("a.csv", "n,m,k\n3,a,"),
        ("a.txt", 'n  m    k\n3  "a"  NA'),
    ],
)
def test_files_of_configurations(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    assert starts(tmp_path / name) == (({"n": 3, "m": "a"},), ())


def test_failures_in_a_table_keep_no_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("n,m,instance,err,hv,status\n1,a,i,0,0,CRASHED\n2,a,i,nan,1,ok")
    outcomes = [each.outcome for each in starts(tmp_path / "a.csv")[1]]
    assert [(each.status, each.values) for each in outcomes] == [("failed", None)] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n,m\n4,a", "line 2: Parameter 'n' must lie in"),
        ("n,mm\n1,a", "line 1: .*Did you mean 'm'"),
        ("n,instance,err,hv\n1,i,0,0", "line 2: The trial has no value for 'm'"),
        ("n,m,instance,err\n1,a,i,0", "no column for the objective 'hv'"),
        ("n,m,instance,err,hv\n1,a,z,0,0", "line 2: Unknown instance 'z'"),
    ],
)
def test_tables_are_checked(text, message, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(moaac.InputError, match=message):
        starts(tmp_path / "a.csv")
