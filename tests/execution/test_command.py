import json
import os
import re
import shlex
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_job import OBJECTIVES, SPACE, configure, is_running, noted_pids

import moaac
from moaac import Command
from moaac.execution.check import check_trials
from moaac.execution.protocols import PROTOCOLS, as_text
from moaac.scenario import build_scenario
from moaac.target import Call, Instance

CALL = Call({"op": "swap", "pop": 40}, Instance("data/a.cnf", "data/a.cnf"), 77, ("a", "b"), timeout=30.0)
PYTHON = [sys.executable, "-I", "-S", "-c"]


def run(script, protocol="json", objectives=("a", "b"), timeout=30.0, memory_limit=None, **options):
    call = replace(CALL, objectives=objectives, timeout=timeout, memory_limit=memory_limit)
    return Command(["sh", "-c", script, "wrapper"], protocol, **options).run(call)


def printing(*lines):
    return f"printf '%s\\n' {shlex.join(lines)}"


@pytest.mark.parametrize(
    ("protocol", "options", "line"),
    [
        ("json", {}, "--op=swap --pop=40"),
        ("smac2", {}, "data/a.cnf 0 30 2147483647 77 -op swap -pop 40"),
        ("aclib", {}, "--instance data/a.cnf --cutoff 30 --seed 77 --config -op swap -pop 40"),
        ("smac3", {}, "--seed=77 --instance=data/a.cnf --instance_features=[0.3] --op=swap --pop=40"),
        ("irace", {"switches": {"op": "--op ", "pop": "--pop="}}, "12 3 77 data/a.cnf --op swap --pop=40"),
        ("irace", {"switches": {"op": "", "pop": "-p"}, "bound": True}, "12 3 77 data/a.cnf 30 swap -p40"),
    ],
)
def test_wrappers_are_called_as_their_own_tools_call_them(protocol, options, line):
    call = replace(CALL, config_id=11, instance_index=2, features=(0.3,))
    assert Command("algo --obj 'a b'", protocol, **options).arguments(call) == [
        "algo",
        "--obj",
        "a b",
        *line.split(),
    ]


def test_placeholders_styles_and_flags():
    argv = [
        "p",
        "-r={rate}",
        "-k={k}",
        "{params}",
        "{instance}:{seed}",
        "{{rate}}",
        "${HOME}",
        '{"a": {"b": 1}}',
    ]
    command = Command(argv, style="-{name}={value}", flags=("-{name}", "-no-{name}"))
    call = replace(CALL, config={"rate": 1e-5, "luby": True, "elim": "off", "mode": 1})
    wanted = ["p", "-r=0.00001", "-luby", "-no-elim", "-mode=1", "data/a.cnf:77", "{rate}", *argv[-2:]]
    assert command.arguments(call) == wanted


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_real_reaches_the_program_exactly_and_without_an_exponent(value):
    assert float(as_text(value)) == value and "e" not in as_text(value)


def test_users_text_stays_one_argument(tmp_path):
    text = "a b; touch gone $(touch gone) '{seed}\" {value}"
    call = replace(CALL, config={"op": text}, instance=Instance(text, text))
    command = Command(
        [*PYTHON, "import sys, json; print(json.dumps(sys.argv[1:]))", "{instance}"], cwd=tmp_path
    )
    assert json.loads(command.run_with_output(call)[1]) == [text, f"--op={text}"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("protocol", "line"),
    [
        ("json", '{"a": -0.83, "b": 12, "note": "x"}'),
        (
            "aclib",
            'Result of this algorithm run: {"status": "SUCCESS", "cost": [-0.83, 12.0], "runtime": 1.25}',
        ),
        ("smac2", "Result: SUCCESS, 1.25, [-0.83, 12.0], 77"),
        ("aclib", "Result for SMAC3v2: status=SUCCESS;cost=-0.83,12.0;runtime=1.25;additional_info="),
        ("smac3", "Result for SMAC3v2: status=SUCCESS;cost=-0.83,12.0;runtime=1.25;additional_info="),
        ("smac3", "cost=-0.83,12.0; runtime=1.25; status=SUCCESS"),
        ("smac3", "cost = -0.83, 12;\nstatus=SUCCESS"),
    ],
)
def test_the_result_line_is_found_among_other_output(protocol, line):
    noise = ["starting solver", "Result: pending", "{'a': 1}", '{"broken": ']
    outcome = run(printing(line.replace("83", "99"), *noise[:1], line, *noise[2:], "bye"), protocol)
    assert (outcome.status, outcome.values) == ("ok", (-0.83, 12.0))
    assert run(printing(*noise), protocol).message.startswith("There is no result line such as")


@pytest.mark.parametrize(
    "prefix",
    ["Result for SMAC", "Final Result for ParamILS", "Result of HAL", "Result of this algorithm run"],
)
@pytest.mark.parametrize("status", ["SAT", "UNSATISFIABLE", "SUCCESS"])
def test_a_classic_line_gives_quality_and_run_time(prefix, status):
    script = printing(f"{prefix}: {status}, 1.25, 0, -0.83, 77, optional, text") + "; exit 1"
    assert run(script, "smac2", ("runtime", "quality")).values == (1.25, -0.83)
    assert run(script, "smac2", ("runtime",)).values == (1.25,)


def test_an_irace_runner_gives_a_cost_and_perhaps_a_time():
    assert run(printing("starting", " 1e3 2.5"), "irace", ("cost",)).values == (1000.0,)
    assert run(printing("1e3 2.5"), "irace", ("cost", "time")).values == (1000.0, 2.5)
    assert run(printing("7"), "irace", ("time",)).values == (7.0,)
    assert "not a finite number" in run(printing("Inf"), "irace", ("cost",)).message
    assert "1 costs for the objectives a, b" in run(printing("1 2"), "irace").message


def test_a_negated_cost_gets_its_sign_back():
    assert run(printing("cost=-0.83,12"), "smac3", negated=["a"]).values == (0.83, 12.0)


@pytest.mark.parametrize(
    ("line", "status", "values", "abort"),
    [
        ("Result for SMAC: CRASHED, 0, 0, 0, 77", "failed", None, False),
        ("Result for SMAC: MEMOUT, 1, 0, 0, 77", "failed", None, False),
        ("Result for SMAC: ABORT, 0, 0, 0, 77", "failed", None, True),
        ("Result for SMAC: TIMEOUT, 30.1, 0, 0, 77", "timeout", (300.0,), False),
        ("Result for SMAC: SAT, 30.5, 0, 0, 77", "timeout", (300.0,), False),
    ],
)
def test_a_wrappers_status_decides(line, status, values, abort):
    outcome = run(printing(line), "smac2", ("runtime",))
    assert (outcome.status, outcome.values, outcome.abort) == (status, values, abort)


PIECES = ["Result for SMAC:", "cost=", "status=", "SAT", "null", '"cost"', *'1-.e\n ,;[]{}":']


@given(st.sampled_from(list(PROTOCOLS)), st.lists(st.sampled_from(PIECES), max_size=20))
def test_no_output_breaks_a_reader(protocol, pieces):
    lines = PROTOCOLS[protocol].result_line.findall(("\n" + "".join(pieces)).encode())
    report = PROTOCOLS[protocol].read([line.decode() for line in lines])
    assert report is None or isinstance(report.costs, dict | list)


def test_exit_codes_and_signals():
    result = printing('{"a": 1, "b": 2}')
    assert run(f"{result}; exit 10", success=[10, 20]).values == (1.0, 2.0)
    assert re.search(
        r"(?s)exited with code 10.*no licence", run(f"{result}; echo no licence >&2; exit 10").message
    )
    assert "signal 11" in run("kill -SEGV $$").message
    assert "signal 11" in run("kill -SEGV $$", objectives=("memory",), measure="memory").message


def test_huge_and_binary_output_is_harmless():
    noise = "head -c 3000000 /dev/urandom; head -c 20000000 /dev/zero; echo"
    assert run(f"{noise}; printf '50%%\\r'; " + printing('{"a": 1, "b": 2}') + f"; {noise}").values == (
        1.0,
        2.0,
    )
    message = run("head -c 3000000 /dev/urandom >&2; exit 1").message
    assert len(message) < 1200 and "\x1b" not in message and "\0" not in message


def test_the_peak_memory_is_the_programs_own_even_from_a_large_parent():
    ballast = b"x" * 100_000_000
    call = replace(CALL, config={}, objectives=("memory",))
    small, large = (
        Command([*PYTHON, f"b'x' * int('{megabytes}') * 2**10 * 2**10"], measure="memory").run(call).values[0]
        for megabytes in (0, 50)
    )
    assert small < 25 < len(ballast) / 2**20 and large - small == pytest.approx(50, abs=5)


def test_time_is_measured_by_the_clock_or_by_the_processor():
    wall, cpu = run("sleep 0.2", measure={"a": "time", "b": "cpu_time"}).values
    assert cpu < 0.2 <= wall


def test_a_timeout_is_penalised_where_every_objective_has_a_value():
    outcome = run("sleep 600", timeout=0.2, measure={"a": "time", "b": "memory"}, par=2)
    assert outcome.status == "timeout" and outcome.values[0] == 0.4 and outcome.values[1] > 0
    assert run("sleep 600", timeout=0.05, measure={"a": "time"}).values is None


def test_a_memory_limit_ends_a_program_and_its_children():
    hog = shlex.join([*PYTHON, "import time; held = b'x' * int(9e7); time.sleep(600)"])
    assert run(f"{hog}; true", memory_limit=50).message.startswith("The memory limit of 50 MB")


@pytest.mark.parametrize("workers", [1, 2])
def test_a_timeout_ends_a_script_and_a_child_in_a_session_of_its_own(workers, tmp_path):
    daemon = shlex.join([*PYTHON, "import os, time; os.setsid(); time.sleep(600)"])
    script = (
        f'({daemon} & touch $!.pid); [ {{x}} = 0.875 ] && sleep 600; echo \'{{"err": {{x}}, "hv": {{y}}}}\''
    )
    options = {"instances": None, "deterministic": True, "start": [{"x": 0.875}], "trials": 4}
    result = configure(
        Command(["sh", "-c", script], cwd=tmp_path),
        timeout=1,
        workers=workers,
        configurator="random",
        **options,
    )
    assert result.statuses == {"ok": 3, "timeout": 1}
    assert len(noted_pids(tmp_path)) == 4 and not any(map(is_running, noted_pids(tmp_path)))


def test_a_wrapper_can_stop_the_search_and_the_error_shows_the_call(tmp_path):
    wrapper = tmp_path / "wrapper.sh"
    wrapper.write_text("#!/bin/sh\necho 'Result for SMAC: ABORT, 0, 0, 0, 1, no licence'")
    with pytest.raises(moaac.InputError, match="not executable"):
        configure(Command("./wrapper.sh", "smac2", tmp_path))
    wrapper.chmod(0o755)
    with pytest.raises(
        moaac.TargetError, match=r"(?s)no licence.*&& ./wrapper.sh i\d 0 .* -x 0.5 -y 0.5 -m a"
    ):
        configure(Command("./wrapper.sh", "smac2", tmp_path))


def test_a_check_shows_a_programs_output():
    command = Command(["sh", "-c", 'echo starting; echo \'{"err": {x}, "hv": 2}\''])
    (trial,) = check_trials(build_scenario(command, space=SPACE, objectives=OBJECTIVES), 1)
    assert trial.output == 'starting\n{"err": 0.5, "hv": 2}' and trial.outcome.values == (0.5, 2.0)
    assert os.popen(trial.description).read().strip() == trial.output


@pytest.mark.parametrize(
    ("argv", "options", "words"),
    [
        ([], {}, "A command is a list"),
        ("echo 'open", {}, "Cannot split"),
        (["no-such-program"], {}, "Cannot find the program"),
        (["echo"], {"cwd": "no-such-folder"}, "does not exist"),
        (["echo"], {"protocol": "smac"}, "Did you mean 'smac"),
        (["echo"], {"measure": ["memroy"]}, "Did you mean 'memory'"),
        (["echo"], {"par": 0}, "par must be"),
        (["echo"], {"success": "10"}, "exit codes"),
        (["echo"], {"style": "-{name}"}, "must hold"),
        (["echo"], {"flags": "-{name}"}, "a pair"),
        (["echo"], {"switches": {"z": "-z"}}, "Unknown parameter"),
        (["echo"], {"negated": ["HV"]}, "Did you mean 'hv'"),
        (["echo", "{instnace}"], {}, "Did you mean 'instance'"),
        (["echo", "--all={params}"], {}, "an argument of its own"),
        (["echo", "-k", "{k}"], {}, "without a value"),
    ],
)
def test_a_command_that_cannot_work_is_refused_before_any_trial(argv, options, words):
    with pytest.raises(moaac.InputError, match=words):
        configure(Command(argv, **options))
