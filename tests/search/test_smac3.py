import sys

import numpy as np
import pytest
import smac
from joblib import parallel_config
from smac.runhistory import TrialValue
from toy_searches import TOY, search, shrink_smac3, toy_scenario

from moaac.errors import InputError
from moaac.search.configspace import Translation
from moaac.space import Apply, Categorical, Integer, Name, Number, OneOf, Ordinal, Real, Space


def apply(operator, *operands):
    kinds = {str: Name, int: Number, float: Number}
    return Apply(operator, tuple(kinds.get(type(each), lambda same: same)(each) for each in operands))


A, B = OneOf("a", ("on",)), OneOf("b", (True,))
PARAMETERS = [
    Categorical("a", ["on", "off"]),
    Categorical("b", [False, True]),
    Ordinal("level", [1, 5, 9]),
    Real("x", 0, 1, 0.2),
    Integer("n", 1, 100_000, 10, log=True),
    Integer("c", 1, 5),
    Real("d", 1, 2),
]
EXPRESSIBLE = {
    "toy": TOY,
    "never active": TOY.fix({"mode": "a", "pop": 7}),
    "and beside or": Space(PARAMETERS, {"c": apply("&&", A, B), "d": apply("||", A, B)}),
    "negation": Space(PARAMETERS, {"c": A, "d": apply("!", apply("||", B, apply(">", "c", 3)))}),
    "bounds": Space(PARAMETERS, {"c": apply(">=", "n", 50), "d": apply(">", 0.5, "x")}),
    "forbidden": Space(
        PARAMETERS,
        {"c": B},
        [apply("&&", apply(">", "x", 0.5), apply("!=", "level", 5)), apply(">=", "c", "n")],
    ),
}
ARITHMETIC = Space(
    PARAMETERS, {"c": apply(">", apply("*", "x", "d"), 1)}, [apply(">", apply("+", "x", "d"), 2.1)]
)


@pytest.mark.parametrize("space", EXPRESSIBLE.values(), ids=EXPRESSIBLE)
def test_configspace_holds_the_same_configurations(space):
    translation = Translation(space)
    translation.configspace.seed(0)
    assert translation.config(translation.configspace.get_default_configuration()) == space.default
    for theirs in translation.configspace.sample_configuration(100):
        assert set(translation.config(theirs)) == set(theirs)
    for ours in map(space.decode, space.sample(100, np.random.default_rng(0))):
        theirs = translation.configuration(ours)
        theirs.check_valid_configuration()
        assert translation.config(theirs) == pytest.approx(ours)


def test_smac3_can_save_a_space_with_conjunctions():
    scenario = toy_scenario("smac3:f0", lambda *_: {"f0": 0, "f1": 0}, EXPRESSIBLE["and beside or"], trials=2)
    assert search(scenario)[0].stopped == "budget"


def test_rules_that_configspace_lacks_still_hold(monkeypatch):
    shrink_smac3(monkeypatch)

    def target(config, instance, seed):
        return {"f0": -config["x"], "f1": config["d"]}

    result, asked = search(toy_scenario("smac3:f0", target, ARITHMETIC, trials=30))
    assert len(asked) == 30 and len(result.configs) > 2
    for config in result.configs:
        assert config["x"] + config["d"] <= 2.1
        assert ("c" in config) == (config["x"] * config["d"] > 1)


def test_trials_are_those_of_smac3_with_its_defaults_and_no_file_is_left(tmp_path, monkeypatch):
    space = Space([Real("x", 0, 1)])
    scenario = smac.Scenario(
        Translation(space).configspace, output_directory=tmp_path / "own", instances=list("012"), seed=3
    )
    facade, expected = smac.AlgorithmConfigurationFacade(scenario, logging_level=False), []
    for _ in range(10):
        with parallel_config(backend="sequential"):
            info = facade.ask()
        facade.tell(info, TrialValue(info.config["x"]))
        expected.append((pytest.approx(info.config["x"]), int(info.instance)))

    def target(config, instance, seed):
        return {"f0": 0, "f1": -config["x"]}

    (folder := tmp_path / "user").mkdir()
    monkeypatch.chdir(folder)
    _, asked = search(toy_scenario("smac3:f1", target, space, instances=range(3), trials=10, seed=3))
    assert [(config["x"], instance) for config, instance, _ in asked] == expected
    assert not list(folder.iterdir())


def test_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "smac", None)
    monkeypatch.delitem(sys.modules, "moaac.search.smac3", raising=False)
    with pytest.raises(InputError, match="pip install smac"):
        search(toy_scenario("smac3-parego", trials=3))
