from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel

from experiments.decoupled import equal_costs, searches, unequal_costs
from experiments.decoupled.testbed import LENGTHSCALES, NO_POINTS, posterior, sobol
from moaac.decoupled.allocation import Doubt, cost_aware, coupled, printed
from moaac.decoupled.hypercubes import augmenting, maximin
from moaac.gaussian_process import Embedding, Kernel, Noise, Process
from moaac.search.objective_model import simulate
from moaac.space import Real, Space

GRID = sobol(32)
START = maximin(NO_POINTS, 4, np.random.default_rng(0))


def doubts(grid=GRID):
    return [Doubt(posterior(grid, START, at)[1]) for at in range(2)]


def imspe(added, objective):
    """Directly, from the whole design."""
    return posterior(GRID, np.vstack([START, GRID[added]]), objective)[1].diagonal().mean()


def test_the_joint_posterior_matches_scikit_learn_and_keeps_an_observed_nugget():
    space = Space([Real(name, 0, 1) for name in "xyz"])
    rng, embed = np.random.default_rng(0), Embedding(space)
    known, new, values, lengths = (
        space.sample(25, rng),
        space.sample(9, rng),
        rng.normal(size=25),
        [0.3, 0.8, 2],
    )
    logs = np.log([*lengths, 1, 1, 1.7, 1e-18, 0.05, 0.2, 1, 1])
    kernel = replace(Kernel.prior(embed), logs=logs)
    noisy, exact = (Process(kernel, embed(known), Noise(np.full(25, share))) for share in (1.0, 0.0))
    prior = 1.7 * Matern(lengths, nu=2.5) + 4.0 + WhiteKernel(0.05)
    expected = (
        GaussianProcessRegressor(prior, alpha=0.2, optimizer=None)
        .fit(known, values)
        .predict(new, return_cov=True)
    )
    for ours, theirs in zip(noisy.joint(noisy.solve(values), embed(new)), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)
    mean, covariance = exact.joint(exact.solve(values), embed(known[:5]))
    np.testing.assert_allclose(mean, values[:5], atol=1e-9)
    np.testing.assert_allclose(covariance, 0, atol=1e-6)


def test_draws_have_the_covariance_even_if_it_is_singular():
    root = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, 2.0], [1.0, 0.0]])
    draws = simulate(np.arange(4.0), root @ root.T, 40_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(draws.T), root @ root.T, atol=0.08)
    np.testing.assert_allclose(draws.mean(axis=0), range(4), atol=0.04)
    assert (simulate(np.ones(2), np.zeros((2, 2)), 3, np.random.default_rng(0)) == 1).all()


@given(st.integers(1, 9), st.integers(1, 3), st.integers(1, 4), st.integers(0, 99))
def test_augmenting_by_a_multiple_gives_a_latin_hypercube(count, multiple, width, seed):
    rng = np.random.default_rng(seed)
    old = augmenting(np.empty((0, width)), count, rng)
    for points in (old, np.vstack([old, augmenting(old, multiple * count, rng)])):
        assert (np.arange(len(points)) == np.sort((points * len(points)).astype(int), axis=0).T).all()


def test_maximin_keeps_points_further_apart():
    rng = np.random.default_rng(0)
    usual = np.quantile([pdist(augmenting(NO_POINTS, 10, rng)).min() for _ in range(200)], 0.8)
    assert all(pdist(maximin(NO_POINTS, 10, rng)).min() > usual for _ in range(5))


def test_each_cost_aware_step_is_the_best_by_direct_imspe():
    costs, added, found = np.array([1.0, 3.0]), ([], []), doubts()
    for objective, candidate in cost_aware(found, costs, 100):
        gains = [
            [imspe(added[at], at) - imspe([*added[at], each], at) for each in range(32)] for at in range(2)
        ]
        assert (objective, candidate) == divmod((gains / costs[:, None]).argmax(), 32)
        added[objective].append(candidate)
        assert found[objective].imspe == pytest.approx(imspe(added[objective], objective))
        if len(added[1]) == 2:
            break
    assert len(added[0]) > 2


@given(st.floats(0.1, 10), st.floats(0, 30), st.sampled_from([cost_aware, coupled, printed]))
def test_no_rule_exceeds_its_funds_or_repeats_itself(price, funds, rule):
    costs = np.array([1.0, price])
    steps = list(rule(doubts(), costs, funds, *[[4, 4]] * (rule is printed)))
    assert funds - costs.sum() < sum(costs[at] for at, _ in steps) <= funds + 1e-9 or len(steps) >= 32
    assert len(set(steps)) == len(steps)


@pytest.mark.parametrize(("ratio", "expected"), [(1, 16), (5, 20), (10, 22)])
def test_the_printed_rule_minimises_equation_1(ratio, expected):
    grid, costs, terms = sobol(256), np.array([1.0, ratio]), []
    for at, doubt in enumerate(doubts(grid)):
        errors = [doubt.imspe, *(doubt.imspe for _ in cost_aware([doubt], np.ones(1), 26))]
        terms.append(errors / (costs[at] * np.arange(4, 31)))
    best = 4 + np.argmin(terms[0] + terms[1][::-1])
    chosen = [at for at, _ in printed(doubts(grid), costs, 200, [4, 4])]
    assert 4 + chosen[:26].count(0) == best == pytest.approx(expected, abs=1)


def test_at_costs_1_and_10_the_cheap_objectives_imspe_is_at_most_half_the_coupled_designs():
    ends = unequal_costs.one_start(0).query("ratio == 10").groupby("design").last()
    assert ends.loc[["cost-aware", "coupled"], "cost"].tolist() == [88, 88]
    assert ends.loc["cost-aware", "f1"] < ends.loc["coupled", "f1"] / 2
    assert ends.loc["cost-aware", ["f1", "f2"]].tolist() == pytest.approx([0.018, 0.163], rel=0.2)


def test_so_is_its_models_real_error_with_learned_lengthscales():
    problems = [searches.Problem(LENGTHSCALES, seed) for seed in range(3)]
    ours, theirs = (
        sum(each.model_errors(name)["f1"] for each in problems) for name in ("cost-aware", "coupled")
    )
    assert ours < theirs / 2


def test_no_front_is_in_doubt_when_every_point_is_measured():
    rng, points = np.random.default_rng(0), equal_costs.GRID
    found = equal_costs.measures(points, rng.normal(size=(128, 2)), [np.arange(128)] * 2, rng)
    assert max(found.values()) < 0.02
