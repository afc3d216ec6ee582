import importlib.util
import os
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psutil
import pytest
from toy_job import (
    OBJECTIVES,
    SPACE,
    configure,
    first_time,
    is_running,
    note_pid,
    noted_pids,
    run_script,
    script,
    story,
    toy,
    wait_until,
)

import moaac
from moaac.execution.jobs import Cut, Job
from moaac.execution.loop import run_search
from moaac.execution.pool import Pool
from moaac.execution.shipping import pack
from moaac.scenario import build_scenario
from moaac.search.session import Session
from moaac.store import Store


class Calls:
    """Work whose jobs are functions."""

    def __init__(self, warm_up=lambda: None):
        self.warm_up = warm_up

    def __call__(self, function):
        return function()


def pool_of(size, *warm_up):
    return closing(Pool(pack(Calls(*warm_up)), size))


def test_one_worker_without_limits_runs_in_the_callers_process():
    pids = []
    configure(lambda *call: pids.append(os.getpid()) or toy(*call), trials=5)
    assert pids == [os.getpid()] * 5


def test_workers_are_reused_give_the_targets_own_values_and_end_with_the_search(tmp_path):
    before = psutil.Process().children(recursive=True)
    result = configure(lambda *call: note_pid(tmp_path) or toy(*call), workers=2)
    assert 1 <= len(noted_pids(tmp_path)) <= 2 and os.getpid() not in noted_pids(tmp_path)
    assert psutil.Process().children(recursive=True) == before
    assert len(result.trials) == 40
    for row in result.trials.itertuples():
        assert {"err": row.err, "hv": row.hv} == toy(result.configs[row.config_id], row.instance, row.seed)


def test_a_script_needs_no_main_guard_and_may_use_modules_on_its_own_path(tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library" / "mine.py").write_text("def shift(): return 7")
    code = """
        print("once")
        sys.path.append("library")
        from mine import shift

        def target(config, instance, seed):
            return {"err": shift(), "hv": int(os.environ["OPENBLAS_NUM_THREADS"])}

        for name in [name for name in os.environ if name.endswith("_THREADS")]:
            del os.environ[name]
        print(configure(target, workers=2, trials=5, configurator="random").incumbents[0].performance)
    """
    assert run_script(tmp_path, code) == "once\n{'err': 7.0, 'hv': 1.0}\n"


def test_a_users_own_thread_count_is_kept(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    with pool_of(1) as pool:
        seen = pool.submit(Job(lambda: dict(os.environ))).result()
    assert seen["OMP_NUM_THREADS"] == "3" and "MKL_NUM_THREADS" not in seen


def test_a_module_that_was_loaded_from_a_file_reaches_the_workers(tmp_path, monkeypatch):
    (tmp_path / "loose.py").write_text("def helper(): return 5\ndef answer(): return helper()")
    spec = importlib.util.spec_from_file_location("loose", tmp_path / "loose.py")
    monkeypatch.setitem(sys.modules, "loose", module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    with pool_of(1) as pool:
        assert pool.submit(Job(module.answer)).result() == 5


def test_a_target_that_cannot_be_pickled_is_refused_with_the_reason():
    lock = threading.Lock()
    with pytest.raises(moaac.TargetError, match=r"cannot be sent to a worker process.*lock"):
        configure(lambda *call: lock, workers=2)


@pytest.mark.parametrize(
    ("warm_up", "words"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os._exit(5), "code 5")]
)
def test_work_that_cannot_start_in_a_worker_is_an_error_and_no_failed_job(warm_up, words):
    with pool_of(1, warm_up) as pool, pytest.raises(moaac.TargetError, match=words):
        pool.submit(Job(int)).result()


def test_warming_up_is_outside_the_timeout_and_not_repeated_for_a_replacement(tmp_path):
    with pool_of(1, lambda: note_pid(tmp_path) or time.sleep(1.1)) as pool:
        assert pool.submit(Job(int, timeout=1)).result() == 0
        assert pool.submit(Job(lambda: time.sleep(600), timeout=0.05)).result().cause == "timeout"
        assert pool.submit(Job(int)).result() == 0
    assert len(noted_pids(tmp_path)) == (1 if sys.platform == "linux" else 2)


def test_work_with_threads_of_its_own_is_loaded_afresh_in_each_worker():
    def warm_up():
        threading.Thread(target=time.sleep, args=[600], daemon=True).start()

    with pool_of(1, warm_up) as pool:
        assert pool.submit(Job(threading.active_count)).result() == 2
        assert pool.submit(Job(lambda: os._exit(3))).result().message.endswith("code 3.")
        assert pool.submit(Job(threading.active_count)).result() == 2


def test_workers_do_not_share_unseeded_random_numbers():
    def draw():
        return random.random(), np.random.random()

    with pool_of(1, draw) as pool:
        first = pool.submit(Job(draw)).result()
        assert isinstance(pool.submit(Job(os.abort)).result(), Cut)
        assert not set(first) & set(pool.submit(Job(draw)).result())


def test_a_slow_trial_leaves_no_other_worker_idle(tmp_path):
    def target(config, instance, seed):
        if first_time(tmp_path / "slow"):
            wait_until(lambda: len(list(tmp_path.iterdir())) > 30)
        (tmp_path / str(time.monotonic_ns())).touch()
        return toy(config, instance, seed)

    assert configure(target, workers=2, trials=100).statuses == {"ok": 100}


@pytest.mark.parametrize("victim", [os.getpid, os.getppid], ids=["worker", "supervisor"])
def test_the_trial_of_a_killed_process_is_repeated_and_not_blamed(victim, tmp_path):
    def target(*call):
        if first_time(tmp_path / "killed"):
            os.kill(victim(), signal.SIGKILL)
            time.sleep(600)
        return toy(*call)

    assert configure(target, workers=2, trials=15).statuses == {"ok": 15}


def test_repeatable_results_do_not_depend_on_run_times():
    def uneven(*call):
        time.sleep(random.SystemRandom().choice([0, 0, 0.03]))
        return toy(*call)

    first, second = (story(configure(uneven, workers=2, repeatable=True)) for _ in range(2))
    assert first == second


def test_a_search_runs_off_the_main_thread():
    with ThreadPoolExecutor() as threads:
        results = [threads.submit(configure, trials=8, workers=count) for count in (1, 2)]
    assert [each.result().statuses for each in results] == [{"ok": 8}] * 2


@pytest.mark.parametrize("workers", [0, -1, 1.5, "2", True, None, 10**6])
def test_a_bad_number_of_workers_is_refused_before_anything_is_written(workers, tmp_path):
    with pytest.raises(moaac.InputError, match="workers must be a whole number"):
        configure(workers=workers, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_configurator_hears_how_many_trials_the_time_limit_leaves():
    class Watched(Session):
        def expect(self, more_trials):
            expected.append(more_trials)
            super().expect(more_trials)
            if len(expected) == 5:
                self.stop("interrupted")

    expected = []
    options = {"space": SPACE, "objectives": OBJECTIVES, "instances": ["i0"], "time_limit": 1000}
    scenario = build_scenario(lambda *call: time.sleep(0.02) or toy(*call), **options)
    with Store(None) as store:
        run_search(Watched(scenario, store))
    assert len(expected) == 5 and all(0 < each < 1000 / 0.02 for each in expected)


STALLING = """
    def target(config, instance, seed):
        if not any(first_time(f"{{number}}.trial") for number in range(17)):
            note_pid(".")
            child = subprocess.Popen(["sh", "-c", 'sleep 600 & touch "$!.pid" stalled; wait'])
            note_pid(".", child.pid)
            time.sleep(600)
        return toy(config, instance, seed)

    try:
        configure(target, out="out", workers={workers}, configurator="random")
    except KeyboardInterrupt as stop:
        print(stop.signal.name, dict(stop.result.statuses), stop.result.stopped)
"""


def stalled(folder):
    return (folder / "stalled").exists() and len(moaac.load(folder / "out").trials) == 17


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGINT, 2), (signal.SIGTERM, 1)])
def test_a_signal_shows_the_front_and_neither_blames_nor_charges_the_cut_trial(number, workers, tmp_path):
    with script(tmp_path, STALLING.format(workers=workers)) as process:
        wait_until(lambda: stalled(tmp_path))
        process.send_signal(number)
        output, errors = process.communicate()
    assert output == f"{number.name} {{'ok': 17}} interrupted\n"
    assert "It was interrupted" in errors and "hv (max)" in errors
    assert not any(map(is_running, noted_pids(tmp_path)))

    def target(*call):
        return toy(*call)

    assert configure(target, out=tmp_path / "out", configurator="random").statuses == {"ok": 40}


def test_no_process_lingers_when_the_search_is_killed(tmp_path):
    with script(tmp_path, STALLING.format(workers=2)) as process:
        wait_until(lambda: stalled(tmp_path))
        family = [each.pid for each in psutil.Process(process.pid).children(recursive=True)]
        process.kill()
        assert len(family) >= 4
        wait_until(lambda: not any(map(is_running, family)))


def test_a_signal_during_a_write_waits_for_it(monkeypatch):
    from moaac.store import SearchWriter

    def add(self, phase, *rest, add=SearchWriter.add):
        if phase == "search":
            signal.raise_signal(signal.SIGINT)
        add(self, phase, *rest)

    handler = signal.getsignal(signal.SIGTERM)
    monkeypatch.setattr(SearchWriter, "add", add)
    with pytest.raises(KeyboardInterrupt) as stop:
        configure()
    assert stop.value.result.statuses == {"ok": 1}
    assert signal.getsignal(signal.SIGTERM) == handler


def test_a_target_that_swallows_ctrl_c_stops_the_search_and_its_result_is_dropped():
    def target(*call):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            return toy(*call)

    with pytest.raises(KeyboardInterrupt) as stop:
        configure(target)
    assert stop.value.result.trials.empty


def test_a_target_may_be_annotated_with_names_that_only_type_checkers_know():
    def halve(config: Unseen, instance, seed, *, depth=2) -> Unseen:  # noqa: F821
        return (
            {"error": config["x"] / 2 ** (2 - depth)} if not depth else halve(config, 0, 0, depth=depth - 1)
        )

    result = moaac.configure(halve, {"x": (0.0, 1.0)}, {"error": "min"}, trials=3, workers=2)
    assert result.statuses == {"ok": 3} and result.default.performance == {"error": 0.125}
