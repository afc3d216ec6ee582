import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moaac.errors import InputError
from moaac.space import Categorical, Integer, Ordinal, Real, Space
from moaac.space.sources import as_space


def configs_of(space, count=300):
    return [space.decode(row) for row in space.sample(count, np.random.default_rng(0))]


@st.composite
def parameters(draw, name):
    kind, log = draw(st.sampled_from([Real, Integer, Categorical, Ordinal])), draw(st.booleans())
    if kind in (Categorical, Ordinal):
        choices = st.sampled_from([1, 1.0, True, "1", None, "a", "A", (2, 3), 0.1])
        return kind(name, draw(st.lists(choices, min_size=1, unique_by=repr)))
    if kind is Integer:
        numbers = st.integers(1 if log else -(10**9), 10**9)
    else:
        numbers = st.floats(1e-30, 1e30) if log else st.floats(-1e9, 1e9).map(lambda x: round(x, 20))
    lower, default, upper = sorted(draw(numbers) for _ in range(3))
    return kind(name, lower, upper, default, log)


@given(st.tuples(*map(parameters, "abcd")))
def test_rows_decode_to_valid_configurations_that_encode_to_themselves(declared):
    space = Space(declared)
    positions = np.vstack([np.zeros(4), np.ones(4), np.random.default_rng(0).random((8, 4))])
    assert repr(space.decode(space.encode(space.default))) == repr({p.name: p.default for p in declared})
    for row in space.rows(positions)[0]:
        config = space.decode(row)
        assert repr(space.complete(config)) == repr(config)
        for name, value in space.decode(space.encode(config)).items():
            assert value == (pytest.approx(config[name], rel=1e-11) if type(value) is float else config[name])
        discrete = np.isfinite(space.sizes)
        assert (space.encode(config) == row)[discrete].all()
        assert (space.rows(space.positions(row[None]))[0] == row).all()
    for copy in (Space.from_description(space.describe()), pickle.loads(pickle.dumps(space))):
        assert copy.describe() == space.describe()


def test_a_relation_applies_only_while_both_sides_are_active():
    space = as_space(
        {
            "pop": {"integer": [1, 10], "default": 2},
            "elitist": ["no", "yes"],
            "elite": {"integer": [1, 10], "default": 9, "when": "elitist == yes"},
            "forbidden": "elite > pop",
        }
    )
    assert space.default == {"pop": 2, "elitist": "no"}
    assert len(space.enumerate(1000)) == 10 + 55
    configs = configs_of(space)
    assert all(config.get("elite", 0) <= config["pop"] for config in configs)
    assert any("elite" in config for config in configs)
    with pytest.raises(InputError, match=r"forbidden by the rule \{elite > pop\}"):
        space.complete({"elitist": "yes"})


def test_each_child_follows_its_own_condition():
    flag, real = [False, True], {"real": [0, 1]}
    space = as_space({"a": flag, "b": flag, "c": real | {"when": "a and b"}, "d": real | {"when": "a or b"}})
    neighbours = space.positions(space.sample(100, np.random.default_rng(1)))
    neighbours[:, 0] = 1 - neighbours[:, 0]
    checked = [space.complete({"a": a, "b": b, "c": 0.1, "d": 0.1}) for a in flag for b in flag]
    for config in [*configs_of(space), *map(space.decode, space.rows(neighbours)[0]), *checked]:
        assert ("c" in config) == (config["a"] and config["b"])
        assert ("d" in config) == (config["a"] or config["b"])


def test_a_forbidden_default_names_its_rule(tmp_path):
    (tmp_path / "a.pcs").write_text("p integer [1,5] [2]\nq integer [1,5] [2]\n{p == 5}\n{p == q}")
    with pytest.raises(InputError, match=r"a.pcs, line 4: The default .* forbidden by the rule \{p == q\}"):
        as_space(tmp_path / "a.pcs")


def test_a_default_that_was_not_stated_moves_out_of_the_forbidden_region():
    space = as_space({"p": {"integer": [1, 5], "default": 3}, "q": (1, 5), "forbidden": "p == q"})
    assert space.default in ({"p": 3, "q": 2}, {"p": 3, "q": 4})


@pytest.mark.parametrize("log", [False, True])
def test_small_bounds_and_defaults_are_exact(log):
    space = Space([Real("x", 2e-6, 0.3, 1e-5, log)])
    assert space.decode(space.encode(space.default)) == {"x": 1e-5}
    assert [space.decode(np.array([code]))["x"] for code in (0.0, 1.0)] == [2e-6, 0.3]
    assert all(2e-6 <= config["x"] <= 0.3 for config in configs_of(space))


@pytest.mark.parametrize("log", [False, True])
def test_a_value_on_a_threshold_is_judged_alike_in_rows_and_configurations(log):
    for threshold in (0.3, 0.7, 1.1, 2.9):
        space = as_space(
            {"x": {"real": [0.1, 3], "log": log}, "y": {"real": [0, 1], "when": f"x > {threshold}"}}
        )
        row = space.rows(space.positions(space.encode({"x": threshold})[None]))[0][0]
        assert space.decode(row) == space.complete({"x": threshold}) == {"x": threshold}


def test_samples_are_uniform_over_what_is_allowed():
    space = as_space({"a": (1, 4), "b": (1, 4), "forbidden": "a > b"})
    _, counts = np.unique(space.sample(20_000, np.random.default_rng(0)), axis=0, return_counts=True)
    assert counts == pytest.approx([2000] * 10, rel=0.1)


def test_many_independent_clauses_do_not_stall_sampling():
    entries = {f"{side}{at}": (0.0, 1.0) for at in range(60) for side in "ab"}
    space = as_space(entries | {"forbidden": [f"a{at} > b{at}" for at in range(60)]})
    rows = space.sample(200, np.random.default_rng(0))
    assert rows.shape == (200, 120)
    assert (rows[:, ::2] <= rows[:, 1::2]).all()


def test_a_tiny_allowed_region_is_still_sampled():
    names = [f"x{at}" for at in range(12)]  # one ordering in 479 million
    space = as_space(
        dict.fromkeys(names, (0.0, 1.0)) | {"forbidden": [f"{a} >= {b}" for a, b in pairwise(names)]}
    )
    rows = space.sample(100, np.random.default_rng(0))
    assert len(np.unique(rows, axis=0)) == 100
    assert (np.diff(rows) > 0).all()


def test_fixed_parameters_decide_their_children():
    space = as_space({"k": ["a", "b"], "x": {"real": [0, 1], "when": "k == b"}, "y": (0.0, 1.0)})
    configs = configs_of(space.fix({"K": "b", "y": "0.123456789012345"}))
    assert {(each["k"], each["y"], "x" in each) for each in configs} == {("b", 0.123456789012345, True)}
    with pytest.raises(InputError, match="fixed at b"):
        space.fix({"k": "b"}).complete({"k": "a"})


def test_a_long_chain_of_conditions():
    chain = {f"p{at}": {"categorical": [1], "when": f"p{at - 1} == 1"} for at in range(2000, 0, -1)}
    space = as_space(chain | {"p0": [1, 0, 2]})
    assert {len(config) for config in configs_of(space, 20)} == {1, 2001}
