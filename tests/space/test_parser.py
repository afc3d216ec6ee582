from contextlib import suppress
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moaac.errors import InputError
from moaac.space import Categorical, Integer, Ordinal, Real, Space
from moaac.space.parser import parse_clause

DECLARED = [
    Integer("a", 0, 3),
    Integer("b", 0, 3),
    Categorical("op", ["+", "x-y", "none"]),
    Categorical("other", ["none", "+"]),
    Ordinal("depth", ["low", "mid", "high"]),
    Categorical("@1:del-grow", ["1", "10"]),
]
PARAMETERS = {each.name: each for each in DECLARED}


def truths(text, declared=DECLARED, conditions=None):
    """Every configuration, with whether the clause holds in it."""
    clause = parse_clause(text, {each.name: each for each in declared})
    space = Space([*declared, Categorical("child", [1])], {"child": clause} | (conditions or {}))
    space = Space.from_description(space.describe())
    return [(config, "child" in config) for config in map(space.decode, space.enumerate(10_000))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a == 1 && b == 1 || a == 0", lambda c: (c["a"] == 1 and c["b"] == 1) or c["a"] == 0),
        ("a==0|b==1&a==2", lambda c: c["a"] == 0 or (c["b"] == 1 and c["a"] == 2)),
        ("not a == 1 and b in [1, 2]", lambda c: c["a"] != 1 and c["b"] in (1, 2)),
        ("a-b-1>0", lambda c: c["a"] - c["b"] > 1),
        ("-a^2 < -3", lambda c: c["a"] >= 2),
        ("2 <= a %% 3", lambda c: c["a"] == 2),
        ("op == +", lambda c: c["op"] == "+"),
        ("op != x-y", lambda c: c["op"] != "x-y"),
        ("'none' == op", lambda c: c["op"] == "none"),
        ('op %in% c("+", "none")', lambda c: c["op"] != "x-y"),
        ("op not in {+}", lambda c: c["op"] != "+"),
        ("op == other", lambda c: c["op"] == c["other"]),
        ("depth > low", lambda c: c["depth"] != "low"),
        ("@1:del-grow-a > 8", lambda c: int(c["@1:del-grow"]) - c["a"] > 8),
        ("as.numeric(`@1:del-grow`) < max(a, b, 1)", lambda c: int(c["@1:del-grow"]) < max(c["a"], c["b"])),
        ("(a > 1) + (op == none) == 2", lambda c: c["a"] > 1 and c["op"] == "none"),
        ("FALSE", lambda c: False),
    ],
)
def test_meaning(text, expected):
    assert all(holds == expected(config) for config, holds in truths(text))


@pytest.mark.parametrize(
    ("text", "while_inactive"),
    [
        ("op != none", False),
        ("!(op == none)", False),
        ("op != other", False),
        ("op == none || a == 0", True),
        ("is.na(op)", True),
        ("!(op %in% c('none'))", True),  # as in R
    ],
)
def test_an_inactive_parameter(text, while_inactive):
    found = truths(text, conditions={"op": parse_clause("a > 0", PARAMETERS)})
    assert {holds for config, holds in found if "op" not in config} == {while_inactive}


def _joined(parts, operators):
    return st.tuples(parts, st.sampled_from(operators), parts, st.booleans()).map(
        lambda each: ("({} {} {})" if each[3] else "{} {} {}").format(*each[:3])
    )


NUMBERS = st.recursive(
    st.sampled_from(["a", "b", "2", "-1", "0.5"]), lambda n: _joined(n, "+-*"), max_leaves=5
)
CLAUSES = st.recursive(
    _joined(NUMBERS, ["<", "<=", "==", "!=", ">", ">="]),
    lambda clause: _joined(clause, ["and", "or"]) | clause.map("not {}".format),
    max_leaves=5,
)


@settings(max_examples=150)
@given(CLAUSES)
def test_clauses_mean_what_they_do_in_python(text):
    expected = {(a, b): bool(eval(text, {"a": a, "b": b})) for a, b in product(range(4), repeat=2)}
    for spelling in (
        text,
        text.replace("and", "&&").replace("or", "||").replace("not", "!").replace(" ", ""),
    ):
        assert {(c["a"], c["b"]): holds for c, holds in truths(spelling, DECLARED[:2])} == expected


WORDS = [*PARAMETERS, *"(){},\"'`!<=+-*^%|&1 ", "in", "%in%", "min(", "is.na(", "none", "low", "1e999", "c("]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS), max_size=8).map("".join))
def test_any_text_works_or_is_refused(text):
    with suppress(InputError):
        assert truths(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dept == low", "Did you mean 'depth'"),
        ("depth == lwo", "Did you mean 'low'"),
        ("op > 1", "not numbers"),
        ("a == none", "Unknown parameter 'none'"),
        ("0 < a < 2", "Expected an operator or the end at '< 2'"),
        ("(a == 1", "Expected `\\)` at the end"),
        ("a in {7}", "must lie in"),
        ("exec('1')", "Unknown function"),
        ("(" * 10_000, "nested at most 30"),
        ("!" * 10_000, "nested at most 30"),
        ("a" + "+1-1" * 10_000, "nested at most 30"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        parse_clause(text, PARAMETERS)


def test_a_long_flat_clause():
    clause = parse_clause(" || ".join(f"x > {at}" for at in range(3000)), {"x": Real("x", 0, 1)})
    assert Space([Real("x", 0, 1, 0)], forbidden=[clause]).default == {"x": 0}
