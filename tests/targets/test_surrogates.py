"""MO-CMA-ES, S-NSGA-II and their surrogates, against moocore, SciPy and the formulas written out."""

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, pdist

from moaac import InputError, instances
from moaac.ranking import gram_matrix
from moaac.target import Call, Instance
from moaac.targets import mo_cma_es, s_nsga2, score, solve
from moaac.targets.asm import Asm
from moaac.targets.hypervolume_selection import contributions, select
from moaac.targets.randomness import seeded
from moaac.targets.rasm import Rasm, _most_violated, _nearest_dominated
from moaac.targets.scoring import TO_TARGET
from moaac.targets.sorting import lexsort
from moaac.targets.surrogate import Surrogate

seeds = st.integers(0, 10**6)


def settings(surrogate, **changes):
    return s_nsga2.TARGET.space.complete({"surrogate": surrogate, **changes})


def sample(count, seed=0):
    X = np.random.default_rng(seed).random((count, 4))
    return X, instances.get("ZDT1-n4").evaluate(X)


def moocores_contributions(F):
    extent = np.ptp(F, axis=0)
    volumes = moocore.hv_contributions(F, ref=F.max(axis=0) + 10 * np.where(extent > 0, extent, 1))
    if F.shape[1] == 2:
        volumes[F.argmin(axis=0)] = np.inf
    return volumes


@given(seeds, st.integers(2, 4), st.integers(4, 30))
def test_selection_drops_the_least_contributor_of_the_worst_front(seed, n_obj, mu):
    rng = np.random.default_rng(seed)
    F = rng.dirichlet(np.ones(n_obj), 40) + 0.1 * rng.random((40, 1))
    ranks, alive = moocore.pareto_rank(F), np.arange(len(F))
    survivors, starts = select(seeded(seed), F, mu)
    while len(alive) > mu:
        front = alive[ranks[alive] == ranks[alive].max()]
        volumes = moocores_contributions(F[front])
        tied = front[volumes == volumes.min()]
        alive = np.setdiff1d(alive, tied[np.isin(tied, survivors).argmin()])
    assert sorted(survivors) == alive.tolist()
    assert np.diff(starts).tolist() == np.bincount(ranks[survivors]).tolist()
    expected = [moocores_contributions(front) for front in np.split(F[survivors], starts[1:-1])]
    np.testing.assert_allclose(contributions(F[survivors], starts), np.concatenate(expected), 1e-6, 1e-9)


@pytest.mark.parametrize("rate", [0.1, 0.6], ids=["moving", "stalled"])
def test_strategies_follow_the_formulas(rate):
    rng, n, target = np.random.default_rng(0), 4, 1 / 5.5
    U, path, y, sigma = np.triu(rng.random((n, n))) + np.eye(n), rng.normal(size=n), rng.normal(size=n), 0.3
    old, new = np.zeros((2, 2, n + 2, n + 1))
    old[:, :n, :n], old[:, n, :n], old[:, n + 1, :2] = U, path, (sigma, rate)
    X = np.array([np.zeros(n), np.ones(n), sigma * y, np.ones(n)])
    mo_cma_es._inherit(X, np.array([1, 2]), old, new, target)  # the second parent, and the first one's child

    c_p, c_c, c_cov, C = target / (2 + target), 2 / (n + 2), 2 / (n**2 + 6), U.T @ U
    for success, strategy in enumerate(new):
        smoothed = (1 - c_p) * rate + c_p * success
        step = sigma * np.exp((smoothed - target) / ((1 + n / 2) * (1 - target)))
        np.testing.assert_allclose(strategy[n + 1, :2], [step, smoothed])
    np.testing.assert_array_equal(new[0, : n + 1], old[1, : n + 1])
    path = (1 - c_c) * path + (rate < 0.44) * np.sqrt(c_c * (2 - c_c)) * y
    C = (1 - c_cov) * C + c_cov * (np.outer(path, path) + (rate > 0.44) * c_c * (2 - c_c) * C)
    np.testing.assert_allclose(new[1, n, :n], path)
    np.testing.assert_allclose(new[1, :n, :n].T @ new[1, :n, :n], C)
    children = mo_cma_es._sample(seeded(1), X[:2], new, 2, 20_000)[1::2]
    np.testing.assert_allclose(np.cov(children.T), step**2 * C, atol=0.03 * step**2 * C.max())


@pytest.mark.parametrize("penalty", [1.0, 1000.0])
def test_asm_solves_its_primal_problem(penalty):
    (X, F), epsilon = sample(20), 0.01
    gram, front = gram_matrix(X, 0.6)[0], moocore.is_nondominated(F)
    changes = {"asm_penalty": penalty, "asm_epsilon": epsilon, "asm_iterations": 100}
    scores = gram @ Asm(settings("asm", **changes)).fit(gram, F)

    features = np.linalg.cholesky(gram)

    def margins(v):  # of the weights, the slacks and the level
        above, slack = features @ v[:20] - v[-1], v[20:-1]
        return np.r_[
            slack, slack - above + np.where(front, epsilon, -epsilon), (slack + above + epsilon)[front]
        ]

    cost = np.r_[np.zeros(20), np.full(20, penalty), 1.0]
    primal = minimize(
        lambda v: (v[:20] @ v[:20] / 2 + cost @ v, cost + np.r_[v[:20], np.zeros(21)]),
        np.zeros(41),
        jac=True,
        constraints={"type": "ineq", "fun": margins},
        tol=1e-10,
    )
    np.testing.assert_allclose(scores, features @ primal.x[:20], atol=0.3 * epsilon)


@given(seeds, st.integers(2, 3))
def test_primary_pairs_are_the_nearest_dominated_points(seed, n_obj):
    F = np.random.default_rng(seed).integers(9, size=(40, n_obj)) * 10.0 ** np.arange(n_obj)
    dominates = (F[:, None] <= F).all(axis=2) & (F[:, None] < F).any(axis=2)
    distances = np.where(dominates, cdist(*[F / np.ptp(F, axis=0)] * 2), np.inf)
    partners = _nearest_dominated(F, lexsort(F))
    np.testing.assert_array_equal(partners >= 0, dominates.any(axis=1))
    np.testing.assert_allclose(distances[np.arange(40), partners], distances.min(axis=1))


@given(seeds)
def test_secondary_pairs_are_the_worst_ranked_across_fronts(seed):
    rng = np.random.default_rng(seed)
    ranks, (better, worse) = rng.integers(5, size=20), np.zeros((2, 8), int)
    scores = (rng.normal(size=20) - 2 * ranks).astype(np.float32)
    found = _most_violated(scores, ranks, np.ones(20, bool), better, worse)
    margins = np.where(ranks[:, None] < ranks, scores[:, None] - scores, np.inf)
    for pair in zip(better[:found], worse[:found], strict=True):
        assert margins[pair] == margins.min() < 1
        margins[pair, :] = margins[:, pair] = np.inf
    assert found == 8 or margins.min() >= 1


def test_rasm_ranks_its_fronts_and_better_with_secondary_pairs():
    X, F = sample(200)
    gram, ranks = gram_matrix(X, 1.0)[0], moocore.pareto_rank(F)
    errors = []
    for share in (0, 0.3):
        scores = gram @ Rasm(settings("rasm", rasm_iterations=200, rasm_secondary=share)).fit(gram, F)
        errors.append((scores[:, None] <= scores)[ranks[:, None] < ranks].mean())
    assert errors[1] < min(errors[0], 0.1)


def test_the_kernel_matrix_follows_the_latest_points():
    surrogate = Surrogate(instances.get("ZDT1-n4"), settings("asm", training_points=50))
    X, F = sample(300)
    X[150:] *= 0.3
    widths = set()
    for end in range(30, 301, 30):
        surrogate.remember(X[end - 30 : end], F[end - 30 : end])
        points = surrogate.points[:end]
        assert sorted(map(tuple, points)) == sorted(map(tuple, X[:end][-50:]))
        assert surrogate.width == pytest.approx(pdist(points).mean(), rel=0.1)
        np.testing.assert_allclose(
            surrogate.gram, np.exp(-0.5 * (cdist(points, points) / surrogate.width) ** 2)
        )
        widths.add(surrogate.width)
    assert len(widths) < 10


@pytest.mark.parametrize("surrogate", ["asm", "rasm"])
def test_ten_prechildren_save_a_third_of_the_evaluations(surrogate):
    target = s_nsga2.TARGET
    (instance,) = target.prepare([Instance("ZDT1-n30")], [TO_TARGET])
    plain, filtered = (
        target.run(Call(config, instance, 1, (TO_TARGET,)))[TO_TARGET]
        for config in (settings("none"), settings(surrogate, prechildren=10))
    )
    assert filtered < 2 / 3 * plain < 2 / 3 * target.evaluations


def test_only_mo_cma_es_learns_a_rotated_problem():
    learned, fixed = (
        score(solve(name, "IHR2-n4", None, 40_000), ["hv"])["hv"] for name in ("mo-cma-es", "s-nsga2")
    )
    assert learned > max(0.98, fixed)


@pytest.mark.parametrize("name", ["mo-cma-es", "s-nsga2"])
def test_three_objectives_come_as_near_the_front_as_with_sms_emoa(name):
    ours, theirs = (
        score(solve(each, "DTLZ2-n5-m3", None, 8000), ["hv"])["hv"] for each in (name, "sms-emoa")
    )
    assert ours > 0.97 * theirs


@pytest.mark.parametrize(
    ("name", "instance", "message"),
    [
        *((name, "DTLZ2-m11", "at most 10 objectives") for name in ("sms-emoa", "mo-cma-es", "s-nsga2")),
        ("mo-cma-es", "ZDT1-n301", "at most 300 variables"),
    ],
)
def test_problems_beyond_the_limits_are_refused(name, instance, message):
    with pytest.raises(InputError, match=message):
        solve(name, instance)
