import inspect
import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import moaac
from moaac.cli import COMMANDS, main
from moaac.scenario_file import OPTIONS


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def cli(line, status=0):
        found, printed = main(line.split()), capsys.readouterr()
        assert found == status, printed
        return printed

    return cli


def test_help_loads_no_numerical_library():
    code = (
        "import sys; from moaac.cli import main; main(['--help']); main(['run', '-h']); print(*sys.modules)"
    )
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "--trials" in words
    assert not {"numpy", "scipy", "numba", "pandas"} & set(words)


def test_run_has_every_option_of_configure():
    spelled = {"target": "scenario", "fixed": "fix", "options": "option"}
    assert {spelled.get(name, name) for name in OPTIONS} <= set(inspect.signature(COMMANDS["run"]).parameters)


@pytest.mark.parametrize("kind", ["", "--command"])
def test_the_starter_checks_runs_extends_and_shows(cli, kind):
    cli(f"init job {kind}")
    assert "error = " in cli("check job/scenario.toml --trials 1").out
    cli("run job/scenario.toml --trials 2 --configurator random --fix patience=7")
    assert "4 trials" in cli("run job/scenario.toml --trials 4 --configurator random --fix patience=7").out
    assert "patience = 7" in cli("show job/runs/first --configs").out
    shown = cli("show job/runs/first --json").out
    assert json.loads(shown)["incumbents"][0]["config"] == moaac.load("job/runs/first").incumbents[0].config
    Path("known.json").write_text(shown)
    cli("run job/scenario.toml --trials 1 --configurator random --start known.json --out second")


def test_init_never_overwrites(cli):
    Path("algorithm.py").write_text("mine")
    assert "exists" in cli("init", status=2).err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"algorithm.py": "mine"}


def test_a_run_without_out_keeps_its_trials_and_says_where(cli):
    printed = cli(
        "run nsga2 --instances ZDT1,zdt2 --trials 4 --evaluations 200 --objectives hv --configurator random"
    )
    (folder,) = Path("runs").iterdir()
    assert f"--out {folder}" in printed.err
    result = moaac.load(folder)
    assert (set(result.trials.instance), result.objectives) == ({"ZDT1", "ZDT2"}, {"hv": "max"})
    assert result.scenario["target"]["evaluations"] == 200


def test_check_fails_if_a_trial_does(cli):
    cli("init")
    printed = cli("check scenario.toml --objectives loss:min --trials 1", status=1)
    assert "lacks the objective 'loss'" in printed.out


def test_solve_equals_the_python_call(cli):
    printed = cli("solve nsga2 zdt1 --set mu=20 --evaluations 200 --seed 3 --out points.csv --json")
    run = moaac.targets.solve("nsga2", "ZDT1", {"mu": 20}, evaluations=200, seed=3)
    assert json.loads(printed.out)["performance"] == moaac.targets.score(run)
    assert (np.loadtxt("points.csv", delimiter=",", skiprows=1, ndmin=2) == np.hstack([run.X, run.F])).all()
    assert "exists" in cli("solve nsga2 zdt1 --out points.csv", status=2).err


def test_list_and_version(cli):
    assert {"nsga2", "study33", "mosmac,"} <= set(cli("list").out.split())
    assert len(cli("list study33").out.split()) == 33
    assert "held unless --free mu" in cli("list NSGA2").out
    assert cli("--version").out == f"moaac {moaac.__version__}\n"


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("rnu", "run"),
        ("run nsga3", "nsga2"),
        ("run nsga2 --trails 5", "--trials"),
        ("run nsga2 --trials many", "integer"),
        ("run nsga2 --trials 0", "from 1"),
        ("run nsga2 --workers 0", "workers"),
        ("run nsga2 --instances stdy33", "study33"),
        ("run nsga2 --fix muu=3", "'mu'"),
        ("run nsga2 --fix mu", "NAME=VALUE"),
        ("run nsga2 --objectives hvv", "'hv'"),
        ("run nsga2 --configurator mosmak", "mosmac"),
        ("run gone.toml", "no file"),
        ("solve nsga2 ZDT1 --set mutator=mutGaus", "mutGauss"),
        ("list targts", "targets"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(cli, line, hint):
    (message,) = cli(line, status=2).err.splitlines()
    assert hint in message
    assert not list(Path().iterdir())


CAMPAIGN = """
instances = ["a.dat", "b.dat"]
objectives = { size = "min" }
folds = 0
searches = 1
trials = 4
[targets.sizer]
command = ["sh", "size.sh", "{params}"]
style = "{value}"
space = { n = { integer = [1, 9] } }
"""


def write_campaign(text=CAMPAIGN):
    files = {"job.toml": text, "a.dat": "", "b.dat": "", "size.sh": """echo '{"size":' $1 '}'"""}
    for name, contents in files.items():
        Path(name).write_text(contents)


def test_a_campaign_of_a_program_shows_what_to_ship(cli):
    write_campaign()
    cli("campaign job.toml --out out")
    best = moaac.load("out").pick("size")
    assert best.performance == {"size": best.config["n"]}
    assert f"last fit, config {best.config_id}\n  n = {best.config['n']}" in cli("show out --configs").out
    assert "sizer/last-fit/mosmac/1" in cli("show out --search sizer/last-fit", status=2).err
    assert "4 trials" in cli("show out --search sizer/last-fit/mosmac/1").out


@pytest.mark.parametrize(
    ("command", "written", "slip", "hint"),
    [
        ("campaign", '"b.dat"', '"bb.dat"', "Did you mean b.dat?"),
        ("campaign", "[targets.", "[target.", "[targets.NAME]"),
        ("campaign", 'command = ["sh", "size.sh", "{params}"]\nstyle', "target", "as a list"),
        ("run", "", "", "moaac campaign"),
    ],
)
def test_a_slip_in_a_campaign_file_is_named(cli, command, written, slip, hint):
    write_campaign(CAMPAIGN.replace(written, slip))
    assert hint in cli(f"{command} job.toml", status=2).err


def test_kernels_run_where_no_cache_can_be_written():
    code = """
import numba.core.caching as caching

def refuse(locator):
    raise PermissionError

caching._CacheLocator.ensure_cache_path = refuse  # root could write anywhere
import moaac
print(moaac.indicators.solow_polasky([[0.0], [100.0]]))
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert float(ended.stdout) == pytest.approx(2) and "NUMBA_CACHE_DIR" in ended.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_shows_the_front_and_sets_the_status(cli, number):
    cli("init")
    Path("algorithm.py").write_text(
        "import signal\ncalls = []\n"
        "def run(config, instance, seed):\n"
        "    calls.append(seed)\n"
        f"    len(calls) == 8 and signal.raise_signal({number:d})\n"
        "    return {'error': config['rate'], 'steps': 1}\n"
    )
    command = [sys.executable, "-m", "moaac", "run", "scenario.toml", "--configurator", "random"]
    ended = subprocess.run(
        command, capture_output=True, text=True, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    )
    assert ended.returncode == 128 + number
    assert "7 trials" in ended.stderr
    assert "Traceback" not in ended.stderr
