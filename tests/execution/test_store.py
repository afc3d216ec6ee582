import json
import shutil
import sqlite3
from collections import Counter

import pytest
from toy_job import INSTANCES, OBJECTIVES, SPACE, configure, run_script, story, toy

import moaac
from moaac.errors import StoreError
from moaac.space import Categorical, Space
from moaac.store import Store
from moaac.target import FunctionTarget, Outcome


def test_fifty_kills_lose_no_trial_count_none_twice_and_change_nothing(tmp_path):
    # Each run is a fork of one warm process. It is killed at a random moment after its first trial has
    # started, or in every fifth run while it opens the store.
    code = """
        import json, signal, sqlite3, threading

        def saved():
            return moaac.load("out").statuses.total()

        def logged(config, instance, seed):
            if killer.ident is None:
                killer.start()
            os.write(log, json.dumps([run, config, instance, seed]).encode() + b"\\n")
            time.sleep(0.002)
            return toy(config, instance, seed)

        logged.__name__ = "toy"
        configure(trials=150, out="unbroken")
        log = os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        moments, counts = random.Random(1), []
        for run in range(50):
            moment = moments.uniform(0, 0.006)
            if os.fork() == 0:
                killer = threading.Timer(moment, os.kill, [os.getpid(), signal.SIGKILL])
                if run % 5 == 4:
                    killer.start()
                configure(logged, trials=150, out="out")
                os._exit(0)
            assert os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGKILL
            counts.append(saved())
        print(counts)
    """
    counts = json.loads(run_script(tmp_path, code, OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1"))
    started = Counter(json.loads(line)[0] for line in (tmp_path / "log").read_text().splitlines())
    for run, (before, after) in enumerate(zip([0, *counts], counts, strict=False)):
        assert started[run] - (after - before) in (0, 1)  # only the running trial is lost
    assert counts[-1] > 0
    assert story(configure(trials=150, out=tmp_path / "out")) == story(moaac.load(tmp_path / "unbroken"))


def test_a_search_interrupted_during_a_trial_resumes_to_the_unbroken_result(tmp_path):
    calls = []

    def target(*call):
        calls.append(call)
        if len(calls) == 18:
            raise KeyboardInterrupt
        return toy(*call)

    with pytest.raises(KeyboardInterrupt):
        configure(target, out=tmp_path)
    assert moaac.load(tmp_path).statuses == {"ok": 17}
    assert story(configure(target, out=tmp_path)) == story(configure())
    assert len(calls) == 41 and calls[17] == calls[18]


def test_a_very_long_search_resumes_without_asking_for_its_trials_again(tmp_path, monkeypatch):
    calls = []

    def target(*call):
        calls.append(call)
        if len(calls) == 31:
            raise KeyboardInterrupt
        return toy(*call)

    with pytest.raises(KeyboardInterrupt):
        configure(target, out=tmp_path)
    before = moaac.load(tmp_path).trials
    monkeypatch.setattr("moaac.search.session.MOST_ASKED_AGAIN", 29)
    result = configure(target, out=tmp_path)
    assert result.stored.planned_from == 30 and len(calls) == 41
    assert result.trials[:30].equals(before) and result.statuses == {"ok": 40} and result.incumbents


def test_the_same_seed_gives_the_same_search_whatever_the_hash_seed_and_threads(tmp_path):
    run_script(tmp_path, "configure(out='out')", PYTHONHASHSEED="77", OPENBLAS_NUM_THREADS="2")
    assert story(moaac.load(tmp_path / "out")) == story(configure()) != story(configure(seed=1))


def test_a_larger_budget_runs_only_the_new_trials_and_a_finished_search_runs_nothing(tmp_path):
    events = []

    class Counted(FunctionTarget):
        def warm_up(self, instances, objectives):
            events.append("warm up")

    target = Counted(lambda *call: events.append("trial") or toy(*call))
    first = configure(target, out=tmp_path)
    events.clear()
    assert story(configure(target, out=tmp_path, workers=2)) == story(first)
    assert story(configure(target, out=tmp_path, trials=10)) == story(first) and not events
    trials = configure(target, out=tmp_path, trials=60).trials
    assert events == ["warm up"] + ["trial"] * 20
    assert trials[:40].equals(first.trials) and not trials.duplicated(["config_id", "instance", "seed"]).any()


def test_an_exhausted_search_says_so_and_runs_nothing_again(tmp_path):
    calls = []
    options = {"space": Space([Categorical("m", tuple("abcd"))]), "deterministic": True, "out": tmp_path}
    for _ in range(2):
        result = configure(lambda *call: calls.append(call) or {"err": 1, "hv": 1}, **options)
        assert result.stopped == "exhausted" and len(calls) == 20


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"objectives": {"err": "min", "hv": "min"}}, "objectives.hv was 'max' and is now 'min'"),
        ({"objectives": {"hv": "max", "err": "min"}}, "in the order err, hv"),
        ({"instances": INSTANCES[1:]}, "instances.i0 was removed"),
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"timeout": 5}, "timeout was None"),
        ({"configurator": "random"}, "configurator was 'mosmac'"),
        ({"fixed": {"x": 0.1}}, "space.fixed.x was added"),
        ({"target": lambda *call: None}, "target.name was 'toy'"),
    ],
)
def test_another_scenario_is_refused_by_name_and_overwrites_nothing(change, words, tmp_path):
    first = configure(out=tmp_path, trials=6)
    with pytest.raises(StoreError, match=words):
        configure(out=tmp_path, **change)
    assert story(moaac.load(tmp_path)) == story(first)


def test_a_maximised_objective_keeps_its_sign_everywhere(tmp_path):
    configure(out=tmp_path)
    result = moaac.load(tmp_path)
    assert (result.trials.hv > 0).all() and (result.front.hv > 0).all()
    assert result.pick("hv").performance["hv"] == result.front.hv.max()
    with sqlite3.connect(tmp_path / "moaac.sqlite") as db:
        stored = [hv for (hv,) in db.execute("SELECT objectives ->> 1 FROM trials ORDER BY position")]
    assert stored == pytest.approx(list(result.trials.hv))


def test_a_full_disk_gives_a_clear_error_and_a_store_that_opens_and_resumes(tmp_path):
    code = """
        import resource
        from moaac.errors import StoreError

        def toy(*call, toy=toy, calls=[]):
            calls.append(call)
            if len(calls) == 12:
                resource.setrlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
            return toy(*call)

        try:
            configure(toy, out="out", configurator="random")
        except StoreError as error:
            print(error)
        print(moaac.load("out").statuses.total())
    """
    message, count = run_script(tmp_path, code).splitlines()
    assert "Is the disk full?" in message and count == "11"
    resumed = configure(out=tmp_path / "out", configurator="random")
    assert story(resumed) == story(configure(configurator="random"))


def test_a_write_that_fails_leaves_the_writer_as_it_was():
    with Store(None) as store:
        store.create("one", {})
        writer, good = store.writer(store.read("one")), Outcome("ok", (1.0,))
        with pytest.raises(StoreError):
            writer.add("search", [({"x": 1}, None, 0, good), ({"x": 2}, None, None, good)])
        writer.add("search", [({"x": 2}, None, 0, good)], [{"x": 2}])
        stored = store.read("one")
    assert (list(stored.configs), stored.incumbents, stored.trials[0].config_id) == ([{"x": 2}], [0], 0)


def test_a_second_writer_is_refused_while_readers_are_welcome(tmp_path):
    with moaac.Search(SPACE, OBJECTIVES, INSTANCES, out=tmp_path) as search:
        search.tell(search.ask(), {"err": 1, "hv": 2})
        with pytest.raises(StoreError, match="Another search is writing"):
            configure(out=tmp_path)
        assert moaac.load(tmp_path).statuses == {"ok": 1}


def test_a_moved_folder_loads_and_resumes(tmp_path):
    first = configure(out=tmp_path / "here", trials=10)
    moved = shutil.move(tmp_path / "here", tmp_path / "there #1?")
    assert story(moaac.load(moved)) == story(first)
    assert len(configure(out=moved, trials=15).trials) == 15


def test_a_folder_that_holds_something_else_is_refused_and_left_alone(tmp_path):
    with pytest.raises(StoreError, match="holds no search"):
        moaac.load(tmp_path)
    file = tmp_path / "moaac.sqlite"
    file.write_text("Not a database. " * 100)
    for attempt in (
        lambda: moaac.load(tmp_path),
        lambda: configure(out=tmp_path),
        lambda: configure(out=file),
    ):
        with pytest.raises(StoreError, match="Cannot open the store"):
            attempt()
    assert file.read_text() == "Not a database. " * 100
    file.unlink()
    sqlite3.connect(file).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(StoreError, match="newer moaac"):
        configure(out=tmp_path)


def test_ask_and_tell_gives_the_search_that_configure_gives():
    with moaac.Search(SPACE, OBJECTIVES, INSTANCES, trials=40) as search:
        while trial := search.ask():
            search.tell(trial, toy(trial.config, trial.instance, trial.seed))
    assert search.done and story(search.result()) == story(configure())


def test_results_are_told_once_in_any_order_and_untold_trials_are_not_charged(tmp_path):
    with moaac.Search(SPACE, OBJECTIVES, INSTANCES, trials=10, out=tmp_path) as search:
        first, second, third = search.ask(), search.ask(), search.ask()
        search.tell(third, {"err": 1, "hv": 2}, seconds=3)
        search.tell(first, MemoryError("too large"))
        with moaac.Search(SPACE, OBJECTIVES, INSTANCES, seed=5) as other:
            strangers = [other.ask(), other.ask()]
        for wrong in (third, strangers[1]):
            with pytest.raises(moaac.InputError, match="not running"):
                search.tell(wrong, {"err": 1, "hv": 2})
    with pytest.raises(moaac.InputError, match="not running"):
        search.tell(second, {"err": 1, "hv": 2})
    assert list(search.result().trials.message) == ["", "MemoryError: too large"]
    with moaac.Search(SPACE, OBJECTIVES, INSTANCES, trials=10, out=tmp_path) as search:
        while trial := search.ask():
            search.tell(trial, {"err": 1, "hv": 2})
    assert search.result().statuses == {"ok": 9, "failed": 1}


def test_a_mistyped_option_gets_a_suggestion():
    with pytest.raises(moaac.InputError, match="Did you mean 'workers'"):
        configure(worker=2)
    with pytest.raises(moaac.InputError, match="Did you mean 'trials'"):
        moaac.Search(SPACE, OBJECTIVES, n_trials=2)
