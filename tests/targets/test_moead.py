"""Whole runs of MOEA/D."""

import numpy as np
import pytest

from moaac import indicators, instances
from moaac.errors import InputError
from moaac.problem import Problem
from moaac.targets import solve
from moaac.targets.moead import SPACE

COMPONENTS = [
    {"decomp": "Uniform"},
    {"neighbor": "x"},
    {"deltap": 0.5},
    {"aggfunction": "awt"},
    {"aggfunction": "pbi"},
    {"update": "restricted"},
    {"update": "best"},
    {"varop1": "diffmut"},
    {"varop1": "diffmut", "varop1diffmut": "mean"},
    {"varop1": "diffmut", "varop1diffmut": "wgi"},
    {"varop1": "diffmut", "neighbor": "x"},
    {"varop3": "binrec"},
    {"varop4": "localsearch", "lstype": "tpqa"},
    {"varop4": "localsearch", "lstype": "dvls"},
]


def zdt1_hypervolume(config, evaluations):
    """The median of five runs. The true front has 0.877."""
    runs = [solve("moead", "ZDT1", config, evaluations, seed) for seed in range(5)]
    return np.median([indicators.hypervolume(run.F, ref=[1.1, 1.1]) for run in runs])


@pytest.mark.parametrize("config", COMPONENTS, ids=str)
def test_every_component_nears_the_front_of_zdt1(config):
    assert zdt1_hypervolume(config, 20_000) > 0.85


@pytest.mark.parametrize("config", [{"update": "best"}, {"varop1": "diffmut", "varop1diffmut": "wgi"}])
def test_the_corrected_components_get_there_quickly(config):
    assert zdt1_hypervolume(config, 3000) > 0.85  # MOEADr's reach 0.75 and 0.45


def test_every_parameter_changes_the_run():
    for parameter in SPACE.parameters:
        condition = SPACE.conditions.get(parameter.name)
        needed = {condition.name: condition.values[0]} if condition else {}
        values = getattr(parameter, "choices", None) or (parameter.lower, parameter.upper)
        runs = [solve("moead", "MMF1", {**needed, parameter.name: value}, 2000) for value in values]
        assert len({run.X.tobytes() for run in runs}) == len(values), parameter.name


def test_a_child_is_offered_to_no_more_subproblems_than_a_neighbourhood_has():
    with pytest.raises(InputError, match="Tr > T"):
        solve("moead", "ZDT1", {"update": "best", "T": 10, "Tr": 11})


def test_with_one_copy_of_each_child_incumbents_stay_distinct():
    config = {"update": "restricted", "nr": 1, "varop2polymutpm": 1}
    restricted, standard = solve("moead", "MMF1", config), solve("moead", "MMF1")
    assert len(np.unique(restricted.X, axis=0)) == len(restricted.X)
    assert len(np.unique(standard.X, axis=0)) < len(standard.X)


@pytest.mark.parametrize("decomp", ["SLD", "Uniform"])
@pytest.mark.parametrize("n_obj", [3, 5, 10])
def test_it_reaches_the_front_with_many_objectives(n_obj, decomp):
    problem = instances.get("DTLZ2", n_var=n_obj + 4, n_obj=n_obj)
    run = solve("moead", problem, {"decomp": decomp, "aggfunction": "pbi", "update": "restricted"})
    assert len(run.F) > 40
    assert np.median(np.linalg.norm(run.F, axis=1)) < 1.05


@pytest.mark.parametrize("config", COMPONENTS, ids=str)
@pytest.mark.parametrize(("n_obj", "evaluations"), [(2, 4), (3, 101), (6, 5), (6, 101)])
def test_the_smallest_population_spends_any_budget_exactly(config, n_obj, evaluations):
    problem = instances.get("DTLZ2", n_var=n_obj, n_obj=n_obj)
    run = solve("moead", problem, {**config, "mu": 4}, evaluations)
    assert run.evaluations == evaluations
    np.testing.assert_allclose(run.F, problem.evaluate(run.X))


def test_the_units_of_variables_and_objectives_do_not_matter():
    zdt1, units = instances.get("ZDT1"), np.array([2.0**-70, 2.0**40])
    scaled = Problem(lambda X: zdt1.evaluate(X / units) * units, [0, 0], units)
    expected = solve("moead", zdt1, evaluations=2000).X
    np.testing.assert_array_equal(solve("moead", scaled, evaluations=2000).X / units, expected)
