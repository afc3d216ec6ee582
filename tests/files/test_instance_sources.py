import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moaac.errors import InputError
from moaac.files.features import as_features
from moaac.files.instance_lists import read_instance_list
from moaac.files.instances import as_instances


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("data/b.cnf", "data/a.cnf", "data/more/c d.cnf", "data/.hidden"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    return tmp_path / "data"


def names(source):
    return [each.name for each in as_instances(source)]


def test_the_target_gets_the_very_objects():
    values = [
        "a",
        Path("b"),
        3,
        (1, "x"),
        {"name": "big", "n": 1},
        np.ones(3),
        object(),
        np.ones(3),
        len,
        len,
    ]
    instances = as_instances(values)
    assert all(each.value is value for each, value in zip(instances, values, strict=True))
    assert names(values) == [
        "a",
        "b",
        "3",
        "(1, 'x')",
        "big",
        "ndarray-6",
        "object-7",
        "ndarray-8",
        "len",
        "len#2",
    ]


def test_names_and_fingerprints_are_the_same_in_every_process():
    code = (
        "import numpy as np; from moaac.files.instances import as_instances\n"
        "class Graph: pass\n"
        "g = Graph(); g.edges = {'a', 'b', 'c'}; g.me = g\n"
        "for source in [g, (np.eye(2), object()), np.array([g])], {'x', 'y', 'z'}:\n"
        "    print([(each.name, each.details) for each in as_instances(source)])"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


@pytest.mark.parametrize("wrap", [np.array, lambda x: (np.array(x), 1), pd.DataFrame, lambda x: {"x": x}])
def test_changed_data_changes_the_details(wrap):
    before, same, after = (
        as_instances({"d": wrap([0.0] * 2000 + [last] + [0.0] * 9)})[0] for last in (1, 1, 2)
    )
    assert before.details == same.details != after.details


def test_built_in_names():
    assert len(names("Study33")) == 33
    assert names("zdt1") == ["ZDT1"]
    with pytest.raises(InputError, match="Did you mean 'study33'"):
        names("stdy33")


def test_globs_folders_and_lists(data):
    assert names("data/*.cnf") == ["data/a.cnf", "data/b.cnf"]
    assert names(Path("data")) == ["data/a.cnf", "data/b.cnf", "data/more/c d.cnf"]
    (data / "train.txt").write_text("instance\n# mine\nb.cnf \n\nmore/c d.cnf\nb.cnf")
    assert [each.value for each in as_instances("data/train.txt")] == [
        f"{data}/b.cnf",
        f"{data}/more/c d.cnf",
    ]


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        ("data/*.mps", "", "no instances"),
        ("data/a.cnf", "", "put it in a list"),
        ("lists.txt", "", "Did you mean list.txt"),
        ("list.txt", "data/a.cnf\ndata/z.cnf", "line 2: There is no file"),
        ("list.txt", "1 a\nb", "line 2: Either every line"),
        ("list.txt", "a x\na y", "line 2: 'a' is also on line 1"),
    ],
)
def test_bad_instances(data, source, text, message):
    Path("list.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        as_instances(source)


@given(
    st.dictionaries(
        st.from_regex(r"x[a-z0-9./_-]{0,9}", fullmatch=True), st.sampled_from(["", "SAT", "1 2"]), min_size=1
    ),
    st.lists(st.integers(0, 2**31), unique=True, max_size=3),
    st.sampled_from([" ", ",", "\t", ", "]),
)
def test_lists_read_back_what_was_written(tmp_path_factory, specifics, seeds, separator):
    path = tmp_path_factory.getbasetemp() / "written.txt"
    fronts = [f"{seed}{separator}" for seed in seeds] or [""]
    path.write_text(
        "\n".join(f"{front}{name}{separator}{specifics[name]}" for front in fronts for name in specifics)
    )
    found = [(each.name, each.specifics, each.seeds) for each in read_instance_list(path, path.parent)]
    assert found == [(name, text, tuple(seeds)) for name, text in specifics.items()]


INSTANCES = as_instances(["data/a.cnf", "data/b.cnf", "data/c.cnf"])
EXPECTED = [[1, 10], [2, 20], [3, 30]]


@pytest.mark.parametrize(
    "text",
    [
        "INSTANCE, n , m\ndata/c.cnf,3,30\nother,x,x\ndata/a.cnf,1,10\ndata/b.cnf,2,20",
        "n,m\na.cnf,1,10\nb.cnf,2,20\nc.cnf,3,30",
        'Features;;\n\nname;n;m\n"a";1;1e1\nb;-512;NA\nc;3;30\n;;',
        "n,Instance,note,m\n1,a,easy,10\n2,b,,20\n3,c,hard,30",
        "a\t1\t10\nb\t2\nc\t3\t30",
    ],
)
def test_features_from_csv(text, tmp_path):
    (tmp_path / "f.csv").write_text(text)
    assert as_features(tmp_path / "f.csv", INSTANCES).tolist() == EXPECTED


@pytest.mark.parametrize(
    "source",
    [
        np.array(EXPECTED),
        pd.DataFrame(EXPECTED),
        pd.DataFrame(EXPECTED[::-1], index=["c", "b", "a"]),
        pd.DataFrame({"n": [3, 1, 2], "instance": ["c", "a", "b"], "m": [30, 10, None]}),
        {"a": {"n": 1, "m": 10}, "b": {"m": 20, "n": 2}, "c": {"n": 3, "m": 30}},
    ],
)
def test_features_from_memory(source):
    assert as_features(source, INSTANCES).tolist() == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("i,n\na,1\nb,2", "no row for the instance 'data/c.cnf'"),
        ("i;n\na;1,5\nb;2\nc;3", "line 2: '1,5' is not a number"),
        ("i,n\na,1,5\nb,2\nc,3", "line 2: There are 2 features here, but 1"),
    ],
)
def test_bad_features(text, message, tmp_path):
    (tmp_path / "f.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        as_features(tmp_path / "f.csv", INSTANCES)


@pytest.mark.parametrize("text", ["instance,seed\na,1\n", "seed,instance\n1.0,a\n"])
def test_seeds_that_a_header_names_are_never_taken_for_other_text(tmp_path, text):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(InputError, match="line 2: The header names a seed"):
        as_instances(tmp_path / "list.csv")
