"""The parts of `gp-mei`, `motpe` and `gp-motpe` against independent answers."""

from functools import partial
from itertools import product

import moocore
import numpy as np
import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial.hermite_e import hermegauss
from optuna.distributions import FloatDistribution, IntDistribution
from optuna.samplers._tpe.parzen_estimator import _ParzenEstimator
from optuna.samplers._tpe.sampler import _split_complete_trials_multi_objective, default_weights
from pymoo.problems.many.wfg import WFG4
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern

from experiments.noisy.problems import wfg4
from moaac.gaussian_process import Embedding
from moaac.search.hypervolume import Boxes, psi
from moaac.search.noisy.acquisition import expected_gain, gauss_hermite
from moaac.search.noisy.kriging import Kriging
from moaac.search.noisy.methods import swarm
from moaac.search.noisy.parzen import Bins, fading
from moaac.search.noisy.selection import good_set
from moaac.space import Categorical, Integer, OneOf, Real, Space

PLANE = Space([Real("x", 0, 1), Real("y", 0, 1)])
CENTRES = (np.arange(384) + 0.5) / 384
FRONT, REFERENCE = np.array([[1.0, 3.0], [2.0, 2.0], [3.0, 1.0]]), np.array([4.0, 4.0])


def test_kriging_matches_scikit_learn_given_each_means_variance():
    rng, embed = np.random.default_rng(0), Embedding(PLANE)
    rows = PLANE.sample(30, rng)
    points, running, new = embed(rows), embed(PLANE.sample(2, rng)), embed(PLANE.sample(9, rng))
    replicates = 5 + 3 * np.sin(5 * rows[:, :1]) + rng.normal(size=(30, 8)) * 2 * rows[:, 1:]
    model = Kriging(embed)
    posterior, kernel = model.posterior(points, replicates, running), model.kernel

    # The Matérn part reads the first two columns only, and the quadratics read all.
    lengths = np.exp(kernel.logs[kernel.owners])
    local = kernel.amplitude * Matern([1, 1] + [1e9] * 4, nu=2.5)
    covariance = local + 5 * kernel.additive * DotProduct(0, "fixed") + 4.0 * RBF(1e9)
    means = replicates.mean(axis=1)
    alpha = replicates.var(axis=1, ddof=1) / 8 / means.var() + kernel.nugget
    noisy = GaussianProcessRegressor(covariance, alpha=alpha, optimizer=None, normalize_y=True)
    noisy.fit(points / lengths, means)
    jitter = kernel.without_nugget().nugget
    exact = GaussianProcessRegressor(covariance, alpha=jitter, optimizer=None)
    exact.fit(np.vstack([points, running]) / lengths, np.zeros(32))

    predicted, sds = posterior.predict(new)
    np.testing.assert_allclose(predicted, noisy.predict(new / lengths), atol=1e-3)
    np.testing.assert_allclose(posterior.observed_means(), noisy.predict(points / lengths), atol=1e-6)
    expected = means.std() * np.sqrt(exact.predict(new / lengths, return_std=True)[1] ** 2 + jitter)
    np.testing.assert_allclose(sds, expected, rtol=1e-4)
    assert posterior.predict(np.vstack([points, running]))[1].max() < 0.005 * means.std()


@pytest.mark.parametrize(
    ("nodes", "value"), [(None, 0.932719), (3, 0.9168), (5, 0.8978), (8, 0.9508), (15, 0.9076)]
)
def test_expected_gain_matches_known_values(nodes, value):
    reach = partial(gauss_hermite, nodes=nodes) if nodes else psi
    gain = expected_gain(Boxes(FRONT, REFERENCE), np.array([[2.0, 1.5]]), np.array([[0.7, 0.6]]), reach)
    assert gain[0] == pytest.approx(value, abs=5e-5)


def added(points, front, reference):
    volume = moocore.Hypervolume(reference)
    return np.array([volume(np.vstack([front, point])) for point in points]) - volume(front)


@given(st.integers(2, 4), st.integers(0, 2**32))
def test_quadrature_is_the_sum_over_the_whole_grid(objectives, seed):
    rng, (places, weights) = np.random.default_rng(seed), hermegauss(3)
    front, reference = rng.random((6, objectives)), np.ones(objectives)
    mean, sd = rng.random((2, 1, objectives))
    grid = np.array(list(product(range(3), repeat=objectives)))
    total = (weights / weights.sum())[grid].prod(axis=1) @ added(mean + sd * places[grid], front, reference)
    gain = expected_gain(Boxes(front, reference), mean, sd, partial(gauss_hermite, nodes=3))
    assert gain[0] == pytest.approx(total, abs=1e-12)


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_expected_gain_matches_monte_carlo(objectives):
    rng = np.random.default_rng(objectives)
    front, reference = rng.dirichlet(np.ones(objectives), 8), np.ones(objectives)
    mean, sd = np.full((1, objectives), 0.8 / objectives), rng.uniform(0.1, 0.2, (1, objectives))
    sampled = added(rng.normal(mean, sd, (10_000, objectives)), front, reference)
    boxes, error = Boxes(front, reference), 3 * sampled.std() / 100
    assert expected_gain(boxes, mean, sd, psi)[0] == pytest.approx(sampled.mean(), abs=error)
    by_quadrature = expected_gain(boxes, mean, sd, partial(gauss_hermite, nodes=15))[0]
    assert by_quadrature == pytest.approx(sampled.mean(), abs=error + 0.03 * sampled.mean())


def optunas_density(values, weights, distribution, at):
    parameters = optuna.samplers.TPESampler(multivariate=False)._parzen_estimator_parameters
    estimator = _ParzenEstimator({"x": values}, {"x": distribution}, parameters, weights)
    return np.exp(estimator.log_pdf({"x": at}))


@pytest.mark.parametrize(
    ("values", "misplaced"),
    [
        (np.array([0.05, 0.4, 0.95]), 0.005),
        (np.random.default_rng(0).permutation(CENTRES)[:100], 0.005),
        (np.random.default_rng(0).beta(2, 5, 150), 0.025),  # moved to the centres of their cells
    ],
    ids=["few", "on centres", "many"],
)
def test_density_of_a_real_matches_optuna(values, misplaced):
    weights = fading(len(values))
    masses = Bins(Space([Real("x", 0, 1)])).masses(values[:, None], weights)
    expected = optunas_density(values, weights, FloatDistribution(0, 1), CENTRES) / 384
    assert np.abs(masses - expected).sum() / 2 < misplaced


def test_density_of_an_integer_matches_optuna():
    space, values = Space([Integer("x", 1, 8)]), np.random.default_rng(0).binomial(7, 0.3, 120) + 1
    weights = np.ones(120)  # equal, since which of two equal values gets the wider kernel is arbitrary
    masses = Bins(space).masses(space["x"].encode(values)[:, None], weights)
    expected = optunas_density(values.astype(float), weights, IntDistribution(1, 8), np.arange(1.0, 9))
    np.testing.assert_allclose(masses, expected, atol=0.002)


@pytest.mark.parametrize("count", [0, 3, 25, 26, 90])
def test_weights_match_optuna(count):
    np.testing.assert_allclose(fading(count), default_weights(count))


def test_draws_follow_the_density_of_rows_in_which_a_parameter_is_active():
    space = Space(
        [Categorical("kind", "abc"), Integer("k", 1, 4), Categorical("flag", "yn")],
        {"k": OneOf("kind", ("c",)), "flag": OneOf("kind", ("b",))},
    )
    configs = [{"kind": "a"}, {"kind": "a"}, {"kind": "b", "flag": "n"}]
    bins, rng = Bins(space), np.random.default_rng(0)
    masses = bins.masses(np.array([space.encode(each) for each in configs]), np.ones(3))
    codes = space.codes(bins.positions(bins.draw(masses, rng.random(9), rng.random((20_000, 3))), rng))
    shares = [np.unique(column, return_counts=True)[1] / 20_000 for column in codes.T]
    np.testing.assert_allclose(shares[0], (np.array([1.8, 0.9, 0]) + 1.3 / 3) / 4, atol=0.01)
    np.testing.assert_allclose(shares[1], [0.2422, 0.2578, 0.2578, 0.2422], atol=0.01)  # the prior alone
    np.testing.assert_allclose(shares[2], [0.275, 0.725], atol=0.01)


def test_a_power_of_one_quantile_gives_the_best_of_several_draws():
    bins, rng = Bins(Space([Categorical("kind", "abcde")])), np.random.default_rng(0)
    masses, merits = np.array([0.5, 0.05, 0.2, 0.15, 0.1]), np.array([0.0, 4.0, 1.0, 3.0, 2.0])
    best = merits[rng.choice(5, (20_000, 6), p=masses)].max(axis=1)
    drawn = merits[bins.draw(masses, merits, rng.random((20_000, 1)) ** (1 / 6))]
    np.testing.assert_allclose(*(np.histogram(each, range(6))[0] for each in (drawn, best)), atol=400)


@pytest.mark.parametrize(("objectives", "size"), [(2, 5), (2, 30), (3, 10), (3, 60), (5, 12)])
def test_split_matches_optuna(objectives, size):
    rng = np.random.default_rng(size)
    costs = rng.dirichlet(np.ones(objectives), 120) * rng.uniform(1, 2, (120, 1))
    study = optuna.create_study(directions=["minimize"] * objectives)
    study.add_trials([optuna.trial.create_trial(values=row) for row in costs.tolist()])
    theirs = [each.number for each in _split_complete_trials_multi_objective(study.trials, study, size)[0]]
    ours, ranks = good_set(costs, size), moocore.pareto_rank(costs)
    assert sorted(ranks[ours]) == sorted(ranks[theirs])
    tied = ranks == ranks[ours].max()
    volume = moocore.Hypervolume(1.1 * costs[tied].max(axis=0))
    assert volume(costs[ours & tied]) > 0.97 * volume(costs[theirs][tied[theirs]])


@given(st.sampled_from([1, 2, 3, 12]), st.integers(1, 40), st.integers(0, 2**32))
def test_good_set_has_its_size_and_no_poor_row_dominates_a_good_one(objectives, size, seed):
    costs = np.random.default_rng(seed).integers(3, size=(40, objectives)).astype(float)
    good = good_set(costs, size)
    assert good.sum() == size
    differences = costs[~good, None] - costs[good]
    assert not ((differences <= 0).all(axis=2) & (differences < 0).any(axis=2)).any()


def test_swarm_beats_as_many_random_rows():
    space, rng = Space([Real(f"x{at}", 0, 1) for at in range(6)]), np.random.default_rng(0)

    def score(rows):
        return -np.square(rows - 0.8).sum(axis=1)

    assert score(swarm(space, score, 1000, rng))[0] > score(space.sample(1000, rng)).max() / 4


def test_wfg4_matches_pymoo():
    X, problem = np.random.default_rng(0).random((50, 9)), WFG4(n_var=9, n_obj=2, k=4)
    np.testing.assert_allclose(wfg4(X, positions=4), problem.evaluate(X * problem.xu))
