"""A real scheduler and worker processes, all on 127.0.0.1."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from toy_job import (
    configure,
    first_time,
    is_running,
    note_pid,
    noted_pids,
    script,
    start_daemon,
    story,
    toy,
    wait_until,
)

import moaac

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://", "silence_logs": 50}
LOCAL |= {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}


@pytest.fixture(scope="module")
def client():
    with (
        dask.config.set(
            {"distributed.scheduler.allowed-failures": 1, "distributed.deploy.lost-worker-timeout": "1h"}
        ),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOCAL) as cluster,
        distributed.Client(cluster) as client,
    ):
        family = [psutil.Process(), *psutil.Process().children()]
        listening = {
            each.laddr.ip for one in family for each in one.net_connections() if each.status == "LISTEN"
        }
        assert listening == {"127.0.0.1"}
        yield client


def kill_dask_worker():
    os.kill(psutil.Process().parent().ppid(), signal.SIGKILL)  # above the trial is its supervisor
    time.sleep(600)


def test_a_worker_killed_midway_costs_no_trial(client, tmp_path):
    def target(*call):
        note_pid(tmp_path)
        if not any(first_time(tmp_path / f"{number}.trial") for number in range(10)) and first_time(
            tmp_path / "kill"
        ):
            kill_dask_worker()
        return toy(*call)

    before = set(client.run(os.getpid).values())
    result = configure(target, scheduler=client.scheduler.address)
    assert result.statuses == {"ok": 40} and not all(map(is_running, before))
    assert not result.trials.duplicated(["config_id", "instance", "seed"]).any()
    wait_until(lambda: not any(map(is_running, noted_pids(tmp_path))))


def test_crashes_timeouts_and_a_trial_that_kills_workers_are_one_trial_each(client, tmp_path):
    def target(config, instance, seed):
        note_pid(tmp_path)
        {0.125: os.abort, 0.25: lambda: time.sleep(600), 0.375: kill_dask_worker}.get(config["x"], int)()
        return toy(config, "i0", seed)

    options = {"instances": None, "deterministic": True, "configurator": "random", "trials": 6}
    result = configure(
        target, scheduler=client, timeout=1, start=[{"x": 0.125}, {"x": 0.25}, {"x": 0.375}], **options
    )
    assert result.statuses == {"ok": 3, "failed": 2, "timeout": 1}
    assert "Each Dask worker that ran this trial died." in set(result.trials.message)
    assert client.submit(abs, -1).result() == 1  # the caller's client stays open


def test_a_repeatable_search_is_the_same_on_a_cluster_as_on_local_workers(client):
    options = {"workers": 2, "repeatable": True, "trials": 20}
    assert story(configure(scheduler=client, **options)) == story(configure(**options))


def test_running_trials_end_when_the_search_is_killed(client, tmp_path):
    code = f"""
        def target(*call):
            start_daemon({str(tmp_path)!r})
            time.sleep(600)

        configure(target, scheduler={client.scheduler.address!r}, configurator="random")
    """
    with script(tmp_path, code):
        wait_until(lambda: noted_pids(tmp_path))
    wait_until(lambda: not any(map(is_running, noted_pids(tmp_path))))


def test_the_time_limit_cuts_trials_on_the_cluster(client, tmp_path):
    def target(*call):
        start_daemon(tmp_path)
        time.sleep(600)

    result = configure(target, scheduler=client, time_limit=2)
    assert result.stopped == "time_limit" and result.trials.empty
    assert not any(map(is_running, noted_pids(tmp_path)))


def test_a_search_follows_a_cluster_that_grows_and_sends_its_target_once(tmp_path):
    class Target:
        sent = 0

        def __reduce__(self):
            Target.sent += 1
            return lambda: meet, ()

        __call__ = None

    def meet(*call):
        note_pid(tmp_path)
        wait_until(lambda: len(noted_pids(tmp_path)) >= 2)  # so one worker alone would never finish
        return toy(*call)

    cluster = distributed.LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **LOCAL)
    with cluster, ThreadPoolExecutor() as threads:
        search = threads.submit(configure, Target(), scheduler=cluster, trials=10)
        cluster.scale(1)
        wait_until(lambda: noted_pids(tmp_path) or search.done())
        cluster.scale(2)
        assert search.result().statuses == {"ok": 10} and Target.sent == 1


def test_a_lost_scheduler_is_an_error_that_blames_no_trial(tmp_path):
    def target(*call):
        note_pid(tmp_path)
        time.sleep(600)

    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **LOCAL) as cluster,
        distributed.Client(cluster) as client,
        ThreadPoolExecutor() as threads,
    ):
        search = threads.submit(configure, target, scheduler=client, out=tmp_path / "out")
        wait_until(lambda: noted_pids(tmp_path) or search.done())
        cluster.sync(cluster.scheduler.close)
        with pytest.raises(moaac.MoaacError, match="Dask cluster"):
            search.result()
    assert moaac.load(tmp_path / "out").trials.empty


def test_something_that_is_no_scheduler_is_refused():
    with pytest.raises(moaac.InputError, match="Cannot connect to the Dask scheduler"):
        configure(scheduler=5)
