import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.svm import SVC

from moaac.ranking import fit, gram_matrix, score


def noisy_pairs(seed, count=25, pairs=40):
    """Points, and pairs of which some contradict the others."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 3))
    first = rng.integers(count, size=pairs)
    second = (first + rng.integers(1, count, size=pairs)) % count
    values = (points**2).sum(axis=1)
    first_wins = values[first] + rng.normal(size=pairs) < values[second]
    return points, np.where(first_wins, first, second), np.where(first_wins, second, first)


def gaussian(first, second, width):
    return np.exp(-cdist(first, second, "sqeuclidean") / (2 * width**2))


def test_the_width_is_a_multiple_of_the_mean_distance():
    points, _, _ = noisy_pairs(0)
    gram, width = gram_matrix(points, 0.7)
    assert width == pytest.approx(0.7 * pdist(points).mean())
    np.testing.assert_allclose(gram, gaussian(points, points, width))


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 10_000), st.sampled_from([0.1, 1.0, 30.0]))
def test_scores_agree_with_a_classifier_of_mirrored_pairs(seed, penalty):
    points, better, worse = noisy_pairs(seed)
    rng = np.random.default_rng(seed + 1)
    pairs, new = len(better), rng.normal(size=(10, 3))
    penalties = penalty * rng.uniform(0.5, 2, pairs)
    gram, width = gram_matrix(points, 0.5)
    weights = fit(gram, better, worse, penalties, np.zeros(pairs), 10**7, 1e-9)

    differences = np.eye(len(points))[better] - np.eye(len(points))[worse]
    mirrored = np.vstack([differences, -differences])
    classifier = SVC(kernel="precomputed", tol=1e-5).fit(
        mirrored @ gaussian(points, points, width) @ mirrored.T,
        np.repeat([1, -1], pairs),
        sample_weight=np.tile(penalties / 2, 2),
    )
    expected = classifier.decision_function(gaussian(new, points, width) @ mirrored.T) - classifier.intercept_
    np.testing.assert_allclose(score(new, points, weights, width), expected, atol=1e-3)


def test_a_warm_start_with_more_pairs_ends_where_a_cold_one_does():
    points, better, worse = noisy_pairs(1)
    gram, _ = gram_matrix(points, 0.5)
    penalties, alpha = np.ones(40), np.zeros(40)
    cold = fit(gram, better, worse, penalties, alpha.copy(), 10**7, 1e-10)
    fit(gram, better[:30], worse[:30], penalties[:30], alpha[:30], 500, 1e-10)
    assert alpha[:30].any()
    warm = fit(gram, better, worse, penalties, alpha, 10**15, 1e-10)  # only convergence can end this
    np.testing.assert_allclose(gram @ warm, gram @ cold, atol=1e-7)


@pytest.mark.parametrize("pairs", [0, 1])
def test_no_pairs_or_coincident_points_give_a_flat_score(pairs):
    points = np.ones((2, 3))
    gram, width = gram_matrix(points, 1.0)
    first = np.zeros(pairs, dtype=np.int64)
    weights = fit(gram, first, first + 1, np.ones(pairs), np.ones(pairs), 100, 0.0)
    assert score(np.eye(3), points, weights, width).tolist() == [0, 0, 0]
