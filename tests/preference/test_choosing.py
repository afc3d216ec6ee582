import io
import json
import shlex
import shutil
import sqlite3
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_campaign import campaign
from toy_job import toy
from toy_searches import TINY, TOY

import moaac
from moaac.cli import main
from moaac.errors import InputError, StoreError
from moaac.space.sources import as_space

OBJECTIVES = {"time": "min", "quality": "max"}


def line(out=None, size=9, objectives=OBJECTIVES, **options):
    """A search in which each value of `x` trades the objectives off."""

    def target(config, instance, seed):
        return dict(zip(objectives, (config["x"] ** 2, config["x"]), strict=False))

    options = {"trials": 50, "configurator": "random", "deterministic": True} | options
    return moaac.configure(target, {"x": {"ordinal": list(range(size))}}, objectives, out=out, **options)


def likes(x, asked=None, replies=()):
    """A person who wants `x`, but first gives some other replies; `...` stands for a true one."""
    replies = iter(replies)

    def ask(*options):
        configs = [getattr(each, "config", each) for each in options]
        if asked is not None:
            asked.append(configs)
        truth = options[abs(configs[0]["x"] - x) > abs(configs[1]["x"] - x)]
        reply = next(replies, ...)
        return truth if reply is ... else options[options[0] is truth] if reply == "slip" else reply

    return ask


def never(first, second):
    raise AssertionError("There should be no question.")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def cli(command, typed="", status=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed) if isinstance(typed, str) else typed)
        found, printed = main(shlex.split(command)), capsys.readouterr()
        assert found == status, printed
        return printed.err if status in (1, 2) else printed.out

    return cli


@pytest.mark.parametrize("x", range(9))
def test_a_steady_person_gets_their_favourite(x):
    result = line()
    choice = moaac.choose(result, likes(x))
    assert (choice.config, choice.answers) == ({"x": x}, 10)
    assert result.pick("Chosen") == choice.incumbent


def test_export_gives_the_choice_with_its_answers_and_keeps_bounds(tmp_path):
    line(tmp_path)
    store = (tmp_path / "moaac.sqlite").read_bytes()
    with pytest.raises(InputError, match="moaac choose"):
        moaac.export(tmp_path, "chosen")
    moaac.choose(tmp_path, likes(7))
    document = tomllib.loads(moaac.export(tmp_path, "chosen", "toml"))
    assert document["config"] == {"x": 7}
    assert len(document["provenance"]["answers"]) == 10
    for answer in document["provenance"]["answers"]:
        assert abs(answer["better"]["quality"] - 7) <= abs(answer["worse"]["quality"] - 7)
    assert "answers" not in json.loads(moaac.export(tmp_path))["provenance"]
    assert moaac.load(tmp_path).pick("chosen", at_most={"time": 30}).config == {"x": 5}
    assert (tmp_path / "moaac.sqlite").read_bytes() == store


@pytest.mark.parametrize("options", [{"size": 1}, {"objectives": {"time": "min"}}])
def test_one_incumbent_needs_no_question(options):
    result = line(**options)
    assert moaac.choose(result, never).incumbent == result.pick("chosen") == result.incumbents[0]


@pytest.mark.parametrize("x", [0, 1])
def test_two_incumbents_need_one_question(x):
    choice = moaac.choose(line(size=2), likes(x))
    assert (choice.config, choice.answers) == ({"x": x}, 1)


def test_an_objective_keeps_the_name_chosen():
    result = line(objectives={"Chosen": "min", "quality": "max"})
    choice = moaac.choose(result, likes(8))
    assert (result.pick("chosen").config, result.pick(choice.rule).config) == ({"x": 0}, {"x": 8})


def test_answers_still_count_after_the_search_is_extended(tmp_path):
    before = line(tmp_path, 30, trials=6, max_incumbents=30)
    moaac.choose(before, likes(29), questions=5)
    after = line(tmp_path, 30, trials=30, max_incumbents=4)
    assert {each.config_id for each in before.incumbents} - {each.config_id for each in after.incumbents}
    assert after.pick("chosen") == after.pick("quality") != after.pick("tradeoff")
    assert moaac.choose(after, likes(29), questions=5).answers > 5


def test_each_target_of_a_campaign_has_its_own_answers(tmp_path):
    found = campaign(tmp_path, {"one": toy, "two": toy}, folds=2, searches=1)
    with pytest.raises(InputError, match="several targets"):
        moaac.choose(found, never)
    for target, x, rule in (("one", 0, "err"), ("TWO", 1, "hv")):
        assert moaac.choose(tmp_path, likes(x), target=target).incumbent == found.pick(rule, target=target)
    document = json.loads(moaac.export(tmp_path, "chosen", target="one"))
    assert document["config"] == found.pick("err", target="one").config
    assert document["provenance"]["answers"] and document["cross_validation"]["folds"] == 2


@pytest.fixture(params=["front", "space"])
def choose(request):
    def on_front(folder, ask, **options):
        if not folder.exists():
            line(folder)
        return moaac.choose(folder, ask, **{"questions": 7} | options)

    def in_space(folder, ask, **options):
        return moaac.choose_in_space(TOY, ask, out=folder, **{"questions": 7} | options)

    return on_front if request.param == "front" else in_space


def test_broken_moved_and_corrected_runs_equal_an_unbroken_one(choose, tmp_path):
    whole, resumed, corrected, restarted = [], [], [], []
    expected = choose(tmp_path / "whole", likes(0.8, whole))

    assert choose(tmp_path / "first", likes(0.8, None, [..., ..., " QUIT "])).answers == 2
    with pytest.raises(InputError, match="must return"):
        choose(tmp_path / "first", likes(0.8, None, [..., 1]))
    folder = Path(shutil.move(tmp_path / "first", tmp_path / "moved"))
    assert choose(folder, likes(0.8, resumed)) == expected
    assert resumed == whole[3:]
    assert choose(folder, never) == expected

    assert choose(folder, likes(0.8, corrected, ["slip", "Undo"]), undo=3) == expected
    assert corrected[:1] + corrected[3:] == whole[4:]
    assert choose(folder, likes(0.8, restarted, ["u"]), restart=True) == expected
    assert restarted[1:] == whole


def test_a_wrong_argument_drops_no_answer(choose, tmp_path):
    choose(tmp_path / "run", likes(1), questions=2)
    with pytest.raises(InputError, match="questions must be"):
        choose(tmp_path / "run", never, questions=-1, restart=True)
    assert choose(tmp_path / "run", never, questions=0).answers == 2


def test_there_is_one_writer_and_a_newer_format_is_refused(choose, tmp_path):
    folder = tmp_path / "run"
    with pytest.raises(StoreError, match="already answering"):
        choose(folder, lambda *_: choose(folder, never))
    with closing(sqlite3.connect(folder / "answers.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(StoreError, match="newer moaac"):
        choose(folder, never, restart=True)


def test_another_space_is_refused_until_a_restart(tmp_path):
    moaac.choose_in_space({"x": (0, 5)}, likes(1), questions=2, out=tmp_path)
    with pytest.raises(StoreError, match=r"x\.upper was 5 and is now 9"):
        moaac.choose_in_space({"x": (0, 9)}, never, out=tmp_path)
    assert moaac.choose_in_space({"x": (0, 9)}, likes(8), out=tmp_path, restart=True).config == {"x": 8}


@settings(max_examples=20, deadline=None)
@given(
    st.sampled_from(
        [
            TOY,
            TINY,
            TOY.fix({"x": 0.5, "y": 0.1, "size": "small"}),
            as_space({"only": "one"}),
            as_space({"layers": [(8,), (8, 8), None], "kind": {"categorical": [int, float]}}),
            as_space({"n": {"integer": [1, 300], "log": True}}),
        ]
    ),
    st.lists(st.sampled_from(["a", "B", None, "no preference"]), min_size=8, max_size=8),
    st.integers(0, 2**63 - 1),
)
def test_questions_in_a_space_are_valid_and_never_repeat(space, replies, seed):
    asked = []

    def ask(first, second):
        assert first != second and {str(first), str(second)} not in asked
        assert first == space.complete(first) and second == space.complete(second)
        asked.append({str(first), str(second)})
        return replies[len(asked) - 1]

    choice = moaac.choose_in_space(space, ask, questions=8, seed=seed)
    assert choice.answers == len(asked) == {1: 0, 2: 6}.get(len(space) if space.sizes.max() < 3 else 0, 8)
    assert str(choice.config) in set().union(*asked) or (not asked and choice.config == space.default)


def test_the_command_keeps_answers_and_names_the_export(cli):
    line("my run", objectives={"[bold]time[/]": "min", "\x1b[2Jquality": "max"})
    printed = cli("choose 'my run'", "A\n\nwhat\n  No  Preference\nb")
    assert "[bold]time[/] (min)" in printed and "\x1b" not in printed
    assert "'what' is not one of the answers" in printed and "After 3 answers" in printed
    exported = json.loads(cli(printed.split("To use it: moaac ")[1]))
    assert [answer["tied"] for answer in exported["provenance"]["answers"]] == [False, True, False]
    assert json.loads(cli("choose 'my run' --json", "Q\n"))["config"] == exported["config"]
    assert "Question 3 of 10" in cli("choose 'my run' --undo")
    assert "--pick tradeoff" in cli("choose 'my run' --restart")
    assert "within a campaign" in cli("choose 'my run' --target a", status=2)
    assert "holds no search" in cli("choose elsewhere", status=1)


def test_the_side_that_is_typed_is_the_side_that_was_shown(cli):
    line("run", size=2)
    for side in "AB":
        printed = cli("choose run --restart", side)
        assert "Question 1 of 1" in printed
        shown = printed.split(f"{side} (config ")[1][0]
        assert f"recommendation is config {shown}" in printed


def test_ctrl_c_prints_the_recommendation(cli):
    class Keyboard(io.StringIO):
        def readline(self):
            if text := super().readline():
                return text
            raise KeyboardInterrupt

    line("run")
    assert "After 2 answers" in cli("choose run", Keyboard("a\nb\n"), status=130)


def test_the_command_searches_a_space_and_resumes_without_its_file(cli):
    Path("space.toml").write_text('x = { real = [0, 1] }\n"[red]" = ["[/]", "b"]')
    whole = cli("choose whole --space space.toml --questions 4 --json", "a\nb\nn\na\n")
    assert "[red]" in cli("choose parts --space space.toml", "a\nb\n")
    assert cli("choose parts --questions 4 --json", "n\na\n") == whole
    line("run")
    assert "another folder" in cli("choose run --space space.toml", status=2)
