import json

import numpy as np
import pytest

import moaac
from moaac.cli import main
from moaac.targets import score, solve, tuned_config

STUDIED = ["nsga2", "omni", "sms-emoa", "moead", "higa-mo", "mole", "mogsa"]


def means(name, config):
    problems = moaac.instances.get_set("study33")
    runs = [solve(name, problem, config, seed=2**32 + at) for at, problem in enumerate(problems)]
    return np.mean([list(score(run).values()) for run in runs], axis=0)


@pytest.mark.parametrize("name", STUDIED)
def test_each_kind_is_a_whole_configuration(name):
    for kind in ("tuned", "tuned:hv", "tuned:sp"):
        assert solve(name, "MMF1", kind, evaluations=500).config == tuned_config(name, kind)
    assert tuned_config(name, "TUNED:SP") != tuned_config(name, "tuned:hv")


@pytest.mark.parametrize("name", ["nsga2", "omni", "moead", "mogsa"])  # whose gains one seed can show
def test_they_beat_the_default_on_fresh_seeds(name):
    hv, sp = means(name, None)
    assert means(name, "tuned:sp")[1] > 1.1 * sp
    assert means(name, "tuned:hv")[0] > hv - 0.002


def test_the_command_line_starts_from_one(capsys):
    line = "solve nsga2 MMF1 --config tuned:sp --set mutator=mutUniform --evaluations 300 --json"
    assert main(line.split()) == 0
    config = json.loads(capsys.readouterr().out)["config"]
    assert config["mutator"] == "mutUniform"
    assert config["p_mutation"] == tuned_config("nsga2", "tuned:sp")["p_mutation"]


@pytest.mark.parametrize(
    ("name", "kind", "hint"), [("s-nsga2", "tuned", "These have: nsga2"), ("omni", "tuned:hw", "tuned:hv")]
)
def test_one_that_is_not_shipped_is_refused(name, kind, hint):
    with pytest.raises(moaac.InputError, match=hint):
        solve(name, "MMF1", kind)
