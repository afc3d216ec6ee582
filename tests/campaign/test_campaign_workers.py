import os
import signal
import time
from contextlib import closing
from pathlib import Path

import pytest
from toy_campaign import assert_same, campaign
from toy_job import note_pid, noted_pids, script, toy, wait_until

import moaac
from moaac.campaign import records, work
from moaac.execution.jobs import Job
from moaac.execution.pool import Pool
from moaac.execution.shipping import pack
from moaac.store import Store


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return campaign(tmp_path_factory.mktemp("alone"))


def sometimes_dear(config, instance, seed):
    """Its searches take several spells."""
    if int(1000 * config["x"] + seed) % 12 == 0:
        time.sleep(work.DEAR_SECONDS)
    return toy(config, instance, seed)


def test_results_do_not_depend_on_the_workers(tmp_path, alone):
    assert_same(campaign(tmp_path, {"toy": sometimes_dear}, workers=3), alone)


def test_a_lane_stays_with_its_worker(tmp_path):
    class Identify:
        def warm_up(self):
            pass

        def __call__(self, folder):
            note_pid(folder)
            wait_until(lambda: len(noted_pids(folder)) == 2)
            return os.getpid()

    with closing(Pool(pack(Identify()), 2)) as pool:
        pids = [each.result() for each in [pool.submit(Job(tmp_path, lane=lane)) for lane in (0, 1)]]
        for lane in (1, 1, 0, 1, 0):
            assert pool.submit(Job(tmp_path, lane=lane)).result() == pids[lane]


def test_results_are_the_same_on_dask(tmp_path, alone):
    from distributed import LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "processes": False, "protocol": "tcp://"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        assert_same(campaign(tmp_path, {"toy": sometimes_dear}, scheduler=cluster), alone)


def test_a_search_that_lands_on_another_worker_is_rebuilt_there(tmp_path, alone, monkeypatch):
    call = work.Work.__call__

    def forgetful(self, job):
        self._search = None
        return call(self, job)

    monkeypatch.setattr(work, "SPELL_SECONDS", 0.0)
    monkeypatch.setattr(work.Work, "__call__", forgetful)
    assert_same(campaign(tmp_path), alone)


def test_cheap_trials_are_saved_in_batches(tmp_path, monkeypatch):
    saves, merge = [], records.merge
    monkeypatch.setattr(work, "SPELL_SECONDS", 1000.0)
    monkeypatch.setattr(work, "DEAR_SECONDS", 1000.0)
    monkeypatch.setattr(records, "merge", lambda *arguments: saves.append(merge(*arguments)))
    assert len(campaign(tmp_path).searches) == len(saves)


def test_a_crash_fails_only_its_own_trial(tmp_path):
    def crashing(config, instance, seed):
        return os._exit(3) if config["x"] > 0.85 else toy(config, instance, seed)

    def raising(config, instance, seed):
        assert config["x"] <= 0.85
        return toy(config, instance, seed)

    options = {"folds": 2, "searches": 1, "start": [{"x": 0.9}]}
    crashed = campaign(tmp_path / "crashed", {"toy": crashing}, workers=2, **options)
    raised = campaign(tmp_path / "raised", {"toy": raising}, **options)
    assert crashed.trials()["status"].tolist() == raised.trials()["status"].tolist()
    assert crashed.searches["failures"].min() > 0 and crashed.test.equals(raised.test)


def test_a_timeout_cuts_only_its_own_trial(tmp_path):
    def hanging(config, instance, seed):
        time.sleep(600 if config["x"] == 0.9 and instance == "i0" else 0)
        return toy(config, instance, seed)

    found = campaign(
        tmp_path, hanging, timeout=2, folds=0, searches=1, start=[{"x": 0.9}], instances=["i0", "i1"]
    )
    assert set(found.trials()["status"]) == {"ok", "timeout"}
    assert all(each.config["x"] != 0.9 for each in found.front())


@pytest.mark.parametrize(("number", "after"), [(signal.SIGKILL, 7), (signal.SIGKILL, 24), (signal.SIGINT, 7)])
def test_a_killed_campaign_loses_no_dear_trial_and_goes_on_as_if_unbroken(tmp_path, number, after):
    options = {"folds": 2, "searches": 1}
    code = f"""
        from toy_campaign import campaign
        calls = []
        def dear(config, instance, seed):
            calls.append(1)
            if len(calls) > {after}:
                Path("waiting").touch()
                time.sleep(600)
            time.sleep({work.DEAR_SECONDS})
            return toy(config, instance, seed)
        dear.__name__ = "toy"
        campaign("out", dear, **{options})
    """
    with script(tmp_path, code) as process:
        wait_until(lambda: Path(tmp_path, "waiting").exists() or process.poll() is not None)
        process.send_signal(number)
        process.wait()
    broken = moaac.load(tmp_path / "out")
    assert len(broken.trials()) == after and not broken.finished and "not finished" in str(broken)
    assert_same(campaign(tmp_path / "out", **options), campaign(tmp_path / "unbroken", **options))


def test_a_second_writer_is_refused(alone):
    with Store(alone.folder, write=True), pytest.raises(moaac.MoaacError, match="is writing"):
        campaign(alone.folder)
