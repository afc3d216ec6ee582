import enum
import json
import runpy
import subprocess
import tomllib
import warnings

import numpy as np
import pytest
import yaml
from toy_campaign import campaign
from toy_job import SPACE, configure, toy

import moaac
from moaac.cli import main
from moaac.space import Categorical, Real, Space
from moaac.space.pcs import read_pcs
from moaac.space.pcs_writer import write_pcs
from moaac.space.sources import as_space

READERS = {"json": json.loads, "toml": tomllib.loads, "yaml": yaml.safe_load}
AWKWARD = ['it\'s "$(touch x)"; `id` \\', "no", "1e3", "a\nb = 1 # é\x7f", "'''", "*", ""]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return configure(configurator="random", trials=200, out=tmp_path_factory.mktemp("search"))


def tuned(space, target=lambda config, instance, seed: 1.0, **options):
    return moaac.configure(target, space, {"cost": "min"}, trials=1, configurator="random", **options)


def test_one_default_is_chosen_by_a_stated_rule_and_exported_as_plain_values(result, capsys):
    assert main(["export", str(result.folder), "--pick", "hv", "--at-most", "err=0.4"]) == 0
    exported = json.loads(capsys.readouterr().out)
    within = [each for each in result.incumbents if each.performance["err"] <= 0.4]
    best = max(within, key=lambda each: each.performance["hv"])
    assert (exported["config"], exported["performance"]) == (best.config, best.performance)
    assert exported["pick"] == {"rule": "hv", "at_most": {"err": 0.4}} and len(within) < len(
        result.incumbents
    )
    assert ("k" in exported["config"]) == (exported["config"]["m"] == "b")
    assert json.loads(moaac.export(result))["config"] == result.pick("tradeoff").config


def test_no_configuration_qualifies(result, capsys, tmp_path):
    assert main(["export", str(result.folder), "--at-most", "err=-1", "--out", str(tmp_path / "x.json")]) == 2
    assert "No incumbent has err at most -1" in capsys.readouterr().err and not (tmp_path / "x.json").exists()
    assert main(["export", str(result.folder), "--at-least", "hv=much"]) == 2
    assert "needs a number for 'hv'" in capsys.readouterr().err


@pytest.mark.parametrize("format", READERS)
def test_a_document_starts_another_search(result, tmp_path, format):
    file = tmp_path / f"best.{format}"
    assert READERS[format](moaac.export(result, "err", out=file)) == json.loads(moaac.export(result, "err"))
    assert result.pick("err").config in configure(start=file, configurator="random", trials=10).configs


def test_users_text_stays_text(tmp_path):
    space = Space([Categorical(f'p{at}" $x', [each, "other"]) for at, each in enumerate(AWKWARD)])
    found = tuned(space)
    for format, read in READERS.items():
        assert read(moaac.export(found, format=format))["config"] == space.default
    moaac.export(found, out=tmp_path / "best.py")
    assert runpy.run_path(str(tmp_path / "best.py"))["config"] == space.default
    line = "printf '%s\\0' " + moaac.export(found, format="args")
    printed = subprocess.run(["sh", "-c", line], capture_output=True, text=True, cwd=tmp_path).stdout
    assert printed.split("\0")[:-1] == [f"--{name}={value}" for name, value in space.default.items()]
    with pytest.raises(moaac.InputError, match="PCS cannot hold this space"):
        moaac.export(found, format="pcs")


def test_choices_that_a_format_lacks_come_back(tmp_path):
    space = Space([Categorical("a", [None, 1]), Categorical("b", [(8, 8), (4,)]), Real("c", 1e-9, 1, 1e-5)])
    for format, read in READERS.items():
        assert space.complete(read(moaac.export(tuned(space), format=format))["config"]) == space.default
    moaac.export(tuned(space), out=tmp_path / "best.py")
    assert runpy.run_path(str(tmp_path / "best.py"))["config"] == space.default


def test_infinity_and_the_members_of_enumerations_are_written_as_values(tmp_path):
    level = enum.IntEnum("Level", ["low", "high"])
    found = tuned(Space([Categorical("p", [np.inf, 2.0]), Categorical("level", list(level))]))
    for format, read in READERS.items():
        assert read(moaac.export(found, format=format))["config"] == {"p": np.inf, "level": 1}
    moaac.export(found, out=tmp_path / "best.py")
    assert runpy.run_path(str(tmp_path / "best.py"))["config"] == {"p": np.inf, "level": 1}


def test_args_are_written_as_the_command_got_them():
    space = Space([Real("x", 0, 1), Real("y", 0, 1, 0.25), Categorical("fast", ["off", "on"])])
    argv = ["true", "--seed", "{seed}", "-x", "{x}"]
    command = moaac.Command(
        argv, style="-{name} {value}", flags=("-{name}", "-no-{name}"), measure={"cost": "time"}
    )
    assert moaac.export(tuned(space, command), format="args") == "-x 0.5 -y 0.25 -no-fast\n"


def test_pcs_is_the_space_with_new_defaults_also_for_another_reader(result):
    with warnings.catch_warnings(action="ignore"):
        from ConfigSpace.read_and_write import pcs_new

        theirs = pcs_new.read(moaac.export(result, "hv", "pcs").splitlines())
    assert dict(theirs.get_default_configuration()) == pytest.approx(result.pick("hv").config)
    assert len(theirs) == len(SPACE) and len(theirs.conditions) == 1


RULES = """
a {u, v, w} [u]
b ordinal {low, mid, high} [low]
c {u, v} [v]
n [1, 50] [5]il
m [1, 50] [9]i
x [0, 1] [0.5]
y [1e-6, 1] [1e-5]l
x | a != w && n > 3 || b > mid
y | (a == u || a == v) && b in {low, mid}
{a=w, b=high}
{a in {v, w} && b == mid && c == u}
{n + m > 70 && x < 0.5}
{a == c && b == high}
"""


@pytest.mark.parametrize("name", ["rules", "nsga2", "omni", "sms-emoa", "moead", "higa-mo", "mole", "mogsa"])
def test_pcs_keeps_every_condition_and_forbidden_clause(name):
    from moaac.registry import find_target

    space = read_pcs(RULES, "rules") if name == "rules" else find_target(name).space
    rng = np.random.default_rng(0)
    config = space.decode(space.sample(1, rng)[0])
    read = read_pcs(write_pcs(space, config), "exported")
    assert {key: str(value) for key, value in read.default.items()} == {k: str(v) for k, v in config.items()}
    for ours, theirs in ((space, read), (read, space)):
        for row in ours.sample(100, rng):
            config = ours.decode(row)
            assert theirs.complete({key: str(value) for key, value in config.items()}).keys() == config.keys()


def test_python_for_a_pymoo_target_builds_the_algorithm(tmp_path):
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    options = {"options": {"evaluations": 100}, "fixed": {"mu": 20}, "configurator": "random", "trials": 1}
    found = moaac.configure("pymoo:nsga2", objectives=["hv"], instances=["ZDT1"], **options)
    assert "import moaac" not in moaac.export(found, out=tmp_path / "best.py")
    problem = get_problem("zdt1")
    algorithm = runpy.run_path(str(tmp_path / "best.py"))["algorithm"](problem)
    assert len(minimize(problem, algorithm, ("n_gen", 2), seed=1).pop) == 20


def test_a_validated_search_exports_its_held_out_result(tmp_path):
    result = configure(configurator="random", out=tmp_path)
    best = moaac.validate(result, ["i9"], target=toy).incumbents[0]
    assert json.loads(moaac.export(tmp_path, "err"))["validation"]["performance"] == best.performance


def test_a_campaign_exports_its_last_fit_with_the_cross_validated_estimate(tmp_path):
    found = campaign(tmp_path, {"one": toy, "two": toy})
    with pytest.raises(moaac.InputError, match="Name one of one, two"):
        moaac.export(tmp_path)
    exported = json.loads(moaac.export(tmp_path, "err", target="two"))
    assert exported["config"] == found.last_fit.query("target == 'two'").nsmallest(1, "err")["config"].item()
    picks = found.selected.query("target == 'two'").groupby("fold")["err"].idxmin()
    assert exported["cross_validation"]["performance"]["hv"] == pytest.approx(found.test["hv"][picks].mean())
    moaac.export(found, "err", target="two", out=tmp_path / "new.pcs")
    assert as_space(tmp_path / "new.pcs").default == exported["config"]
