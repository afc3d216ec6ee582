import json
import re
import subprocess
import sys
from contextlib import suppress

import ConfigSpace as CS
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moaac.errors import InputError
from moaac.space import Categorical, Integer, Ordinal, Real
from moaac.space.irace import read_irace
from moaac.space.pcs import read_pcs
from moaac.space.sources import as_space

PCS = """\
pop integer [4, 4e2] [40] log  # a comment
rate [0.,1.][.5]
@1:op {+,x, 1}[+]
use_categorical ordinal {lo, hi} [lo]
n [1,100][10]li
big [1000000, 100000000000000] [1000000000000] log
Conditionals:
rate | @1:op in {+, 1} && pop > 10
n|@1:op in {+,x}
n | use_categorical == hi
{@1:op=x, use_categorical=hi}
{n > pop || rate == 1}"""

IRACE = """\
op    "--op "   c     (swap, flip, "a,b#c")  # a comment
pop   "--pop="  i,log (4, 400) | op != "flip"
elite "-e "     i     (1, "min(pop - 1, 50)")
depth ""        o     ("", "--deep")
rate  "--rate " r     (0, 1) | op %in% c("swap", "flip")
[forbidden]
(op == "swap") & (rate < 0.6)
[global]
digits = 2
"""


def configs_of(space, count=400):
    return [space.decode(row) for row in space.sample(count, np.random.default_rng(0))]


def test_pcs_in_both_syntaxes_as_windows_saves_it(tmp_path):
    (tmp_path / "a.pcs").write_bytes(PCS.replace("\n", "\r\n").encode("utf-8-sig"))
    space = as_space(str(tmp_path / "a.pcs"))
    assert space.parameters == (
        Integer("pop", 4, 400, 40, log=True),
        Real("rate", 0, 1, 0.5),
        Categorical("@1:op", ["+", "x", "1"]),
        Ordinal("use_categorical", ["lo", "hi"]),
        Integer("n", 1, 100, 10, log=True),
        Real("big", 1e6, 1e14, 1e12, log=True),
    )
    for c in configs_of(space):
        assert ("rate" in c) == (c["@1:op"] != "x" and c["pop"] > 10)
        assert ("n" in c) == (c["@1:op"] != "1" and c["use_categorical"] == "hi")
        assert (c["@1:op"], c["use_categorical"]) != ("x", "hi")
        assert c.get("n", 0) <= c["pop"]


@pytest.mark.parametrize(
    "line",
    [
        "x real [0.1,10] [1]l",
        "x real [0.1,10] [1] LOG",
        "x [1,100] [10] i l",
        "x real 0 1 0.5",
        "x real (0,1) (0.5)",
        "x real [0,1] [0.5] log",
        "x real [0,1,2] [1]",
        "x real [0,1] [2]",
        "x real {0,1} [1]",
        "x integer [0,1.5] [1]",
        "x categorical {a#1,b} [b]",
        "x categorical {a,,b} [b]",
        "x categorical {a,a} [a]",
        "k {a} [a]",
        "x | k in {a}",
        "k | k in {c}",
        "{k=c}",
        "{k=a",
        "{}",
    ],
)
def test_pcs_refuses_a_bad_line_by_number(line):
    with pytest.raises(InputError, match=r"^a\.pcs, line 3: "):
        read_pcs(f"k {{a, b}} [a]\n\n{line}", "a.pcs")


@given(
    st.from_regex(r"[a-z@_][\w@:.+/-]{0,8}", fullmatch=True),
    st.lists(st.floats(1e-20, 1e20), min_size=3, max_size=3).map(sorted),
    st.lists(st.from_regex(r"[a-zA-Z0-9@:.+/-]{1,5}", fullmatch=True), min_size=1, unique=True),
    st.sampled_from(["", " ", "\t "]),
    st.booleans(),
)
def test_pcs_reads_back_what_was_written(name, numbers, choices, gap, new):
    lower, default, upper = numbers
    text = (
        f"{name}{' real' * new}{gap}[{lower},{gap}{upper}]{gap}[{default}]{gap}{'log' if new else 'l'}\n"
        f"K{' categorical' * new}{gap}{{{(',' + gap).join(choices)}}}{gap}[{choices[-1]}]\n"
        f"{name}{gap}|{gap}K in{gap}{{{choices[0]}}}"
    )
    space = read_pcs(text, "a.pcs")
    assert space.parameters == (
        Real(name, lower, upper, default, True),
        Categorical("K", choices, choices[-1]),
    )
    assert (name in space.default) == (len(choices) == 1)


@pytest.mark.parametrize(("read", "text"), [(read_pcs, PCS), (read_irace, IRACE)], ids=["pcs", "irace"])
@settings(max_examples=150)
@given(data=st.data())
def test_a_damaged_file_gives_a_sound_space_or_a_message(read, text, data):
    at, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 4))
    with suppress(InputError):
        space = read(text[:at] + data.draw(st.text('[]{}(),|"-0e\n ', max_size=2)) + text[at + length :], "a")
        assert all(space.complete(config) == config for config in configs_of(space, 5))


def test_irace(tmp_path):
    (tmp_path / "parameters.txt").write_text(IRACE)
    space = as_space(tmp_path / "parameters.txt")
    assert space.fix({"depth": ""}).switches == {
        "op": "--op ",
        "pop": "--pop=",
        "elite": "-e ",
        "depth": "",
        "rate": "--rate ",
    }
    assert space["op"].choices == ("swap", "flip", "a,b#c")
    assert (space["elite"].lower, space["elite"].upper) == (1, 50)
    for c in [space.default, *configs_of(space)]:
        assert ("pop" in c) == ("elite" in c) == (c["op"] != "flip")
        assert c.get("elite", 0) < c.get("pop", 1)
        assert c.get("rate", 0) == round(c.get("rate", 0), 2)
        assert c["op"] != "swap" or c["rate"] >= 0.6


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('y "" r (0.00001, 1)', "line 2: .*Raise `digits`"),
        ('y "" f (0, 1)', "line 2: Unknown type"),
        ('y "" r (0, "z")', "line 2: Unknown parameter 'z'"),
        ('y "" r (0, "1 / x")', "line 2: .*not finite"),
        ('y "" r (0, "y")', "cycle"),
        ('y "" r (0, 1) x > 1', "line 2: Cannot read"),
    ],
)
def test_irace_refusals(line, message):
    with pytest.raises(InputError, match=message):
        read_irace(f'x "" r (0, 1)\n{line}', "a")


def configspace():
    theirs = CS.ConfigurationSpace(seed=0)
    kind = CS.Categorical("kind", ["a", "b", "c"], weights=[3, 2, 1])
    other = CS.Categorical("other", ["c", "b"])
    level = CS.OrdinalHyperparameter("level", ["low", "mid", "high"])
    x = CS.Float("x", (1e6, 1e14), default=1e12, log=True)
    y = CS.Float("y", (0, 1), distribution=CS.Normal(0.5, 0.2))
    m = CS.Integer("m", (1, 9), distribution=CS.Beta(2, 2), default=2)
    n = CS.Integer("n", (1, 9), default=4)
    constant = CS.Constant("constant", "on")
    theirs.add(kind, other, level, x, y, m, n, constant)
    theirs.add(
        CS.OrConjunction(CS.InCondition(x, kind, ["a", "b"]), CS.GreaterThanCondition(x, level, "mid")),
        CS.AndConjunction(CS.NotEqualsCondition(y, kind, "b"), CS.LessThanCondition(y, n, 7)),
        CS.EqualsCondition(constant, other, "b"),
        CS.ForbiddenGreaterThanRelation(m, n),
        CS.ForbiddenEqualsRelation(kind, other),
        CS.ForbiddenAndConjunction(CS.ForbiddenInClause(kind, ["b"]), CS.ForbiddenEqualsClause(level, "mid")),
        CS.ForbiddenOrConjunction(
            CS.ForbiddenGreaterThanEqualsClause(n, 9), CS.ForbiddenLessThanClause(y, 0.1)
        ),
    )
    return theirs


@pytest.mark.parametrize("form", ["object", "json", "yaml"])
def test_configspace_agrees_on_what_is_valid(form, tmp_path):
    theirs, path = configspace(), tmp_path / f"space.{form}"
    if form != "object":
        getattr(theirs, f"to_{form}")(path)
    space = as_space(theirs if form == "object" else path)
    assert space.default["x"] == 1e12
    for config in theirs.sample_configuration(200):
        assert space.complete(config) == dict(config)
    rows, allowed = space.rows(np.random.default_rng(0).random((300, len(space))))
    for row, is_allowed in zip(rows, allowed, strict=True):
        if is_allowed:
            CS.Configuration(theirs, space.decode(row)).check_valid_configuration()
        else:
            with pytest.raises(CS.exceptions.ForbiddenValueError):
                CS.Configuration(theirs, space.decode(row))


def test_old_configspace_json_without_importing_configspace(tmp_path):
    document = {
        "hyperparameters": [
            {
                "name": "a",
                "type": "uniform_int",
                "lower": 0,
                "upper": 20,
                "default": 10,
                "log": False,
                "q": 10,
            },
            {"name": "b", "type": "uniform_float", "lower": 0, "upper": 30, "default": 15, "log": False},
            {
                "name": "k",
                "type": "categorical",
                "choices": [1, None],
                "default": None,
                "probabilities": None,
            },
        ],
        "forbiddens": [{"type": "RELATION", "lambda": "GREATER", "left": "a", "right": "b"}],
        "json_format_version": 0.4,
    }
    (tmp_path / "old.json").write_text(json.dumps(document))
    space = as_space(tmp_path / "old.json")
    assert space.default == {"a": 10, "b": 15.0, "k": None}
    assert {c["a"] for c in configs_of(space)} == {0, 10, 20}
    assert all(c["a"] <= c["b"] for c in configs_of(space))
    code = "import sys; from moaac.space.sources import as_space; as_space('old.json'); print(*sys.modules)"
    assert "ConfigSpace" not in subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"hyperparameters": [\n{]}', "line 2"),
        ("a.json", '{"hyperparameters": [{"name": "x"}]}', "entry 1 of hyperparameters: It lacks 'type'"),
        ("a.json", '{"hyperparameters": [], "forbidden": []}', "Did you mean 'forbiddens'"),
        ("a.json", '{"x": 1, "x": 2}', "given twice"),
        ("a.json", "[" * 100_000, "nested more than 50"),
        ("a.yaml", "hyperparameters: &a [*a]", "nested more than 50"),
        ("a.yaml", "hyperparameters: !!python/name:os.getcwd", "line 1"),
        ("a.toml", "x = [0.0, 1.0]", "could be a range or two choices"),
        ("a.toml", "x = {real = [0, 1], defualt = 1}", "Did you mean 'default'"),
        ("a.toml", "x = {real = [0, 1], when = 'x > 0'}", "cycle"),
        ("a.toml", "x = {lower = 0}", "exactly one of real"),
        ("a.pcs", "# nothing", "needs 1 to 10,000 parameters"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_files(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{re.escape(name)}.*{message}"):
        as_space(tmp_path / name)


def test_a_range_with_the_word_log_is_not_taken_for_three_choices():
    with pytest.raises(InputError, match='"log": True'):
        as_space({"rate": (0.1, 1, "log")})
