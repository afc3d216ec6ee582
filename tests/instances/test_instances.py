"""The values in tests/data come from the R package smoof and from the study's own software."""

import csv
import json
import pickle
import subprocess
import sys
from pathlib import Path

import cocoex
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymoo.problems import get_problem
from pymoo.problems.multi.omnitest import OmniTest
from pymoo.problems.multi.sympart import SYMPARTRotated

from moaac import InputError, registry
from moaac.indicators import hypervolume, igd_plus, non_dominated
from moaac.instances import CATALOGUE, get, get_set
from moaac.instances.peaks import generate

DATA = Path(__file__).parents[1] / "data"
STUDY = CATALOGUE.sets["study33"]


def rows_of(file, name, columns):
    rows = csv.DictReader((DATA / file).read_text().splitlines())
    wanted = name.removesuffix("-smoof")
    return np.array([[float(row[each]) for each in columns] for row in rows if row["instance"] == wanted])


def uniform(problem, count=200):
    return np.random.default_rng(0).uniform(problem.lower, problem.upper, (count, problem.n_var))


@pytest.mark.parametrize("name", STUDY)
def test_study_problem_matches_the_original(name):
    problem = get(name)
    values = rows_of("problem_values.csv", name, ["x1", "x2", "f1", "f2"])
    assert len(values) == 40
    np.testing.assert_allclose(problem.evaluate(values[:, :2]), values[:, 2:], rtol=0, atol=1e-9)
    [row] = rows_of("problems.csv", name, ["lower1", "lower2", "upper1", "upper2", "ref1", "ref2", "best_hv"])
    np.testing.assert_allclose(
        [*problem.lower, *problem.upper, *problem.reference, problem.best_hv], row, 1e-15
    )


def test_the_study_has_its_families_and_one_pair_of_twins():
    problems = get_set("Study33")
    for family, count in {"ZDT": 5, "DTLZ": 7, "MMF": 18, "BBOB": 3}.items():
        members = [each.name for each in problems if each.family == family]
        assert len(members) == count
        assert members == [each.name for each in get_set(family)]
    assert {"ZDT4-smoof", "MMF6-smoof"} <= set(STUDY)
    X = np.random.default_rng(0).random((20, 2))
    for a in problems:
        for b in problems:
            same_box = (a.lower == b.lower).all() and (a.upper == b.upper).all()
            inside = a.lower + X * (a.upper - a.lower)
            assert (a.same_as == b.same_as) == (
                same_box and np.allclose(a.evaluate(inside), b.evaluate(inside))
            )
    assert get("DTLZ5-n7").same_as == "DTLZ2-n7"
    assert get("DTLZ5-n7-m3").same_as == "DTLZ5-n7-m3"


def pymoo_twins():
    for n_var in (2, 30):
        for name in ("zdt1", "zdt2", "zdt3", "zdt4", "zdt6"):
            yield f"{name}-n{n_var}", get_problem(name, n_var=n_var)
    for n_var, n_obj in ((2, 2), (3, 3), (12, 3), (14, 5)):
        for number in range(1, 8):
            yield f"dtlz{number}-n{n_var}-m{n_obj}", get_problem(f"dtlz{number}", n_var=n_var, n_obj=n_obj)
    yield "omni-test", OmniTest(2)
    yield "omni-test-n5", OmniTest(5)


@pytest.mark.parametrize(("name", "oracle"), list(pymoo_twins()), ids=lambda each: str(each)[:16])
def test_problem_matches_pymoo(name, oracle):
    problem = get(name)
    np.testing.assert_array_equal([problem.lower, problem.upper], oracle.bounds())
    X = uniform(problem)
    np.testing.assert_allclose(problem.evaluate(X), oracle.evaluate(X), rtol=1e-12, atol=1e-9)


@pytest.mark.parametrize(("name", "angle"), [("simple", 0.0), ("rotated", -np.pi / 4)])
def test_sym_part_matches_pymoo(name, angle):
    problem, oracle = get(f"SYM-PART-{name}"), SYMPARTRotated(angle=angle)
    X = uniform(problem)
    X = X[abs(abs(X @ oracle.IRM[0]) - 5.5) > 0.5]  # pymoo's middle tiles end at 6, not 5
    np.testing.assert_allclose(problem.evaluate(X), oracle.evaluate(X), atol=1e-9)


@pytest.mark.parametrize(("number", "functions"), [(1, (15, 15)), (2, (15, 17)), (3, (17, 17))])
def test_bbob_matches_coco(number, functions):
    problem = get(f"BiObjBBOB{number}")
    oracles = [cocoex.BareProblem("bbob", *each) for each in zip(functions, (2, 2), (3, 4), strict=True)]
    X = np.vstack([1.2 * uniform(problem, 500), *(oracle.best_parameter() for oracle in oracles)])
    expected = [[oracle(x) for oracle in oracles] for x in X]
    np.testing.assert_allclose(problem.evaluate(X), expected, rtol=0, atol=1e-9)


def test_the_standard_mmf6_has_two_whole_pareto_sets_and_smoofs_does_not():
    x1 = np.linspace(1.001, 2.999, 100)
    wave, front = np.sin(6 * np.pi * abs(x1 - 2) + np.pi), 1 - np.sqrt(abs(x1 - 2))
    for shift in (0, 1):
        np.testing.assert_allclose(get("MMF6").evaluate(np.c_[x1, wave + shift])[:, 1], front, atol=1e-12)
    on_front = np.isclose(get("MMF6-smoof").evaluate(np.c_[x1, wave + 1])[:, 1], front)
    np.testing.assert_array_equal(on_front, wave > 0)


def test_mmf13_is_mmf11_of_a_sum():
    X = uniform(get("MMF13"))
    expected = get("MMF11").evaluate(np.c_[X[:, 0], X[:, 1] + np.sqrt(X[:, 2])])
    np.testing.assert_allclose(get("MMF13").evaluate(X), expected, rtol=1e-12)


@pytest.mark.parametrize("name", [name for name in STUDY if "BBOB" not in name])
def test_front_has_the_studys_best_hypervolume(name):
    problem = get(name)
    assert hypervolume(problem.front(), problem.reference) == pytest.approx(problem.best_hv, rel=1e-3)


@pytest.mark.parametrize(
    "name",
    [
        *("ZDT3-n3", "ZDT6-n3", "MMF13", "MMF14a-n3", "MMF15-m3", "MMF15a-m3", "Omni-test-n3"),
        *("SYM-PART-rotated", "Peak-A-Boo-random-p8-s3", "Peak-A-Boo-funnel-p4-s3-n3"),
        *(f"DTLZ{number}-m3" for number in (1, 2, 3, 5, 6, 7)),
    ],
)
def test_a_grid_search_nears_the_front_and_never_passes_it(name):
    problem = get(name)
    axes = np.linspace(problem.lower, problem.upper, 61 if problem.n_var == 3 else 401).T
    F = problem.evaluate(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, problem.n_var))
    F, front = F[non_dominated(F)], problem.front()
    assert 0.93 < hypervolume(F, problem.reference) / problem.best_hv < 1 + 1e-4
    assert igd_plus(F / np.ptp(front, axis=0), front / np.ptp(front, axis=0)) < 0.03
    assert non_dominated(np.vstack([front - 1e-5, F]))[: len(front)].all()


@pytest.mark.parametrize(
    ("name", "reference", "best_hv"),
    [
        ("ZDT1-n30", [1.1, 1.1], 0.21 + 2 / 3),
        ("ZDT2-n30", [1.1, 1.1], 0.21 + 1 / 3),
        ("DTLZ1-n7-m3", [0.55] * 3, 0.55**3 - 1 / 48),
        ("DTLZ2-n12-m3", [1.1] * 3, 1.1**3 - np.pi / 6),
        ("DTLZ4-n12-m4", [1.1] * 4, 1.1**4 - np.pi**2 / 32),
        ("Omni-test", [0.2, 0.2], 0.84 + np.pi),
    ],
)
def test_other_sizes_are_scaled_by_the_true_front(name, reference, best_hv):
    np.testing.assert_allclose(get(name).reference, reference)
    assert get(name).best_hv == pytest.approx(best_hv, rel=2e-5)


def test_an_unknown_front_gives_no_scale():
    problem = get("DTLZ5-n10-m5")
    assert problem.front() is problem.reference is problem.best_hv is None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("funnel-p1-s1", 0.7984965376264762),
        ("random-p4-s1", 0.621217485112123),
        ("funnel-p8-s1", 0.5451901330076709),
        ("random-p32-s3", 0.7063790024472809),
        ("funnel-p32-s1", 0.4396868967689955),
        ("funnel-p16-s2-n5", 0.8939075076606815),
    ],
)
def test_peaks_match_the_original_generator(name, value):
    problem = get(f"Peak-A-Boo-{name}")
    assert problem.evaluate(np.full(problem.n_var, 0.5))[0] == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "published"),
    [("funnel-p1", 0.082099), ("funnel-p8", 0.70166), ("random-p8", 0.708133), ("random-p32", 0.928726)],
)
def test_peak_a_boo_has_the_published_hypervolume(name, published):
    assert get(f"Peak-A-Boo-{name}-s1").best_hv == pytest.approx(published, rel=1e-4)


def test_peak_a_boo_skips_no_peak_that_matters():
    problem = get("Peak-A-Boo-random-p32-s4-n3")
    X = uniform(problem, 1000)
    both = [generate(32, 3, False, seed) for seed in (4, 1004)]
    expected = np.column_stack([1 - each.level(each.fall(X[:, None])).max(axis=1) for each in both])
    np.testing.assert_allclose(problem.evaluate(X), expected, atol=1e-12)


@pytest.mark.parametrize("name", [*CATALOGUE.names, "DTLZ7-n22-m3", "MMF15a-n30-m30"])
def test_a_problem_is_finite_and_survives_its_name_and_a_pickle(name):
    problem = get(name)
    X = np.vstack([uniform(problem), problem.lower, problem.upper, (problem.lower + problem.upper) / 2])
    F = problem.evaluate(X)
    assert np.isfinite(F).all()
    for other in (registry.find_instance(problem.name.swapcase()), pickle.loads(pickle.dumps(problem))):
        assert other.identity() == json.loads(json.dumps(problem.identity()))
        np.testing.assert_array_equal(other.evaluate(X), F)


@given(st.integers(1, 7), st.integers(2, 6), st.integers(0, 5))
def test_sizes_are_part_of_the_name(number, n_obj, extra):
    problem = get(f"dtlz{number}", n_var=n_obj + extra, n_obj=n_obj)
    assert (problem.n_var, problem.n_obj) == (n_obj + extra, n_obj)
    assert get(problem.name).identity() == problem.identity()


def test_changing_a_problem_leaves_the_next_alone():
    for name in ("ZDT1", "Peak-A-Boo-random-p2-s1"):
        before, problem = get(name).identity(), get(name)
        problem.lower[:] = problem.reference[:] = 7
        assert get(name).identity() == before


@pytest.mark.parametrize(
    ("name", "sizes", "message"),
    [
        ("MMF44", {}, "Did you mean 'MMF4'"),
        ("study3", {}, "Did you mean 'study33'"),
        ("sym-part", {}, "is a set.*SYM-PART-simple"),
        ("MMF4", {"n_var": 3}, "n_var must be 2"),
        ("ZDT1", {"n_obj": 3}, "n_obj must be 2"),
        ("ZDT1", {"n_var": 2.5}, "from 2 to 10,000"),
        ("ZDT1-n0", {}, "from 2 to 10,000"),
        ("ZDT1-n999999999", {}, "from 2 to 10,000"),
        ("ZDT1-n5", {"n_var": 6}, "says n_var=5"),
        ("DTLZ2-n3-m4", {}, "at least 4 variables"),
        ("Peak-A-Boo-random-p0-s1", {}, "from 1 to 256 peaks"),
    ],
)
def test_a_wrong_name_or_size_is_explained(name, sizes, message):
    with pytest.raises(InputError, match=message):
        get(name, **sizes)


def test_instances_load_no_target_and_compile_nothing():
    script = (
        "import sys, moaac.instances, moaac.functions; moaac.instances.get_set('study33');"
        "print('moaac.targets' in sys.modules, moaac.functions._compile.cache_info().currsize)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "0"]
