import sys
from pathlib import Path

import pytest

import moaac
from moaac.scenario_file import read_scenario, read_test_instances

FUNCTION = """
def run(config, instance, seed):
    with open(instance) as file:
        return {"error": config["x"] * int(file.read())}
"""
SCENARIO = """
target = "{target}"
instances = "data/*.num"
test_instances = ["held.num"]
trials = 4
configurator = "random"
out = "out"
objectives = {{ error = "min" }}
space = {{ x = {{ real = [0, 1] }} }}
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    return write


@pytest.mark.parametrize(
    ("file", "target"),
    [("my_solver.py", "my_solver.py:run"), ("json.py", "json.py:run"), ("my_module.py", "my_module:run")],
)
def test_a_function_runs_in_workers_and_resumes_from_another_folder(write, monkeypatch, file, target):
    write({f"job/{file}": FUNCTION, "job/s.toml": SCENARIO.format(target=target), "job/data/a.num": "4"})
    result = moaac.configure(**read_scenario("job/s.toml", {"timeout": 60}))
    assert result.default.performance == {"error": 2.0}
    assert [each.name for each in read_test_instances("job/s.toml")] == ["held.num"]
    monkeypatch.chdir("job")
    assert (
        list(moaac.configure(**read_scenario("s.toml", {"timeout": 60})).trials.instance)
        == ["data/a.num"] * 4
    )


def test_an_irace_runner_gets_its_switches(write):
    scenario = """
        space = "parameters.txt"
        instances = ["a"]
        objectives = { cost = "min" }
        [target]
        command = ["sh", "runner.sh"]
        protocol = "irace"
    """
    runner = 'test "$5 $6 $7" = "-n 3 --k=u" && echo 1.5'
    write(
        {
            "job/s.toml": scenario,
            "job/parameters.txt": 'n "-n " i (3, 3)\nk "--k=" c (u)',
            "job/runner.sh": runner,
        }
    )
    result = moaac.configure(**read_scenario("job/s.toml"), trials=1, configurator="random")
    assert result.default.performance == {"cost": 1.5}


def test_an_aclib_scenario_runs_as_it_is_and_never_sees_its_test_instances(write, monkeypatch):
    scenario = """
        algo = sh wrapper.sh --mode=fast
        execdir = .
        deterministic = 1
        runObj = RUNTIME
        overall_obj = mean10
        cutoff_time = 30
        cutoff_length = max
        wallclock-limit = 172800
        runcount_limit = 4
        pcs-file = ./target/a.pcs
        instance_file = sets/train.txt
        test_instance_file = sets/test.txt
        feature_file = sets/features.csv
    """
    write(
        {
            "aclib/scenarios/sat/scenario.txt": scenario,
            "aclib/wrapper.sh": 'test $2 = easy && s=SAT || s=TIMEOUT; echo "Result: $s, $4, 0, 0, $6"',
            "aclib/target/a.pcs": "x [0,1][0.5]",
            "aclib/sets/train.txt": "easy\nhard",
            "aclib/sets/test.txt": "unseen",
            "aclib/sets/features.csv": "name,f\neasy,1\nhard,2\nunseen,3",
        }
    )
    path = "aclib/scenarios/sat/scenario.txt"
    arguments = read_scenario(path, {"configurator": "random"})
    assert arguments["time_limit"] == 172800
    trials = moaac.configure(**arguments).trials
    assert (
        sorted(zip(trials.instance, trials.runtime, strict=True)) == [("easy", 30)] * 2 + [("hard", 300)] * 2
    )
    assert [each.name for each in read_test_instances(path)] == ["unseen"]


def test_aclib_objectives_come_from_the_wrappers_options(write):
    write(
        {"s.txt": "algo = w --obj HV --obj SP\nparamfile = a.pcs\nrun_obj = quality", "a.pcs": "x [0,1][0]"}
    )
    assert read_scenario("s.txt")["objectives"] == {"HV": "min", "SP": "min"}


def test_overrides_add_to_fixed_values(write):
    write({"s.toml": 'target = "nsga2"\ntrials = 5\ninstances = "gone.txt"\nfixed = {a = 1, b = 2, c = 3}'})
    arguments = read_scenario("s.toml", {"trials": 9, "fixed": {"b": 0}, "free": ["c"], "instances": "zdt"})
    assert (arguments["trials"], arguments["fixed"]) == (9, {"a": 1, "b": 0})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("s.toml", 'target = "x"\ntrails = 3', "Did you mean 'trials'"),
        ("s.toml", 'target = "x"\ntrials = ', "line 2|end of document"),
        ("s.toml", "trials = 3", "needs a target"),
        ("s.toml", 'target = "x"\nfixed = 3', "`fixed` must be a table"),
        ("s.toml", 'target = "x"\n[space]\ntrials = 3', "Move it above"),
        ("s.toml", '[target]\ncommand = "x"\nprotocl = "irace"', "Did you mean 'protocol'"),
        ("s.toml", 'target = "good.py:rn"', "Did you mean 'run'"),
        ("s.toml", 'target = "broken.py:run"', "broken.py, line 2: ZeroDivisionError"),
        ("s.txt", "algo = x\ncutof_time = 3", "line 2: .*Did you mean 'cutoff_time'"),
        ("s.txt", "cutoff = 3\ncutoffTime = 4", "line 2: `cutoff_time` is set twice"),
        ("s.txt", 'parameterFile = "p.txt"', "irace's scenario"),
    ],
)
def test_bad_scenarios(write, name, text, message):
    write({name: text, "good.py": FUNCTION, "broken.py": "\n1 / 0"})
    with pytest.raises(moaac.InputError, match=f"^{name}.*({message})"):
        read_scenario(name)
