import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from moaac.analysis.statistics import difference, estimate, holm, signed_rank_p, with_verdicts


@pytest.mark.parametrize("count", [1, 2, 7, 33, 100, 150])
def test_signed_rank_test_matches_scipy(count):
    differences = np.random.default_rng(count).normal(0.3, 1, count)
    expected = stats.wilcoxon(differences, method="exact" if count <= 100 else "approx").pvalue
    assert signed_rank_p(differences) == pytest.approx(expected)


@given(st.lists(st.integers(-3, 3), max_size=9))
def test_signed_rank_test_counts_every_assignment_of_signs_despite_ties_and_zeros(differences):
    signed = np.array([each for each in differences if each])
    ranks = stats.rankdata(np.abs(signed))
    sums = (np.arange(2 ** len(signed))[:, None] >> np.arange(len(signed)) & 1) @ ranks
    middle = ranks.sum() / 2
    as_extreme = np.abs(sums - middle) >= abs(ranks[signed > 0].sum() - middle)
    assert signed_rank_p(differences) == pytest.approx(as_extreme.mean())


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]) == pytest.approx([1, 1])


def test_interval_matches_scipys_bootstrap_at_the_expanded_level():
    sample = np.random.default_rng(1).exponential(size=33)
    level = 1 - 2 * stats.norm.sf(np.sqrt(33 / 32) * 2.0369)  # Student's quantile for 32 degrees of freedom
    expected = stats.bootstrap([sample], np.mean, confidence_level=level, method="percentile", random_state=0)
    assert estimate(sample) == pytest.approx((sample.mean(), *expected.confidence_interval), rel=0.03)
    assert estimate(sample[::-1]) == pytest.approx(estimate(sample))


def test_interval_of_ten_values_covers_the_true_mean_as_often_as_it_says():
    intervals = np.array([estimate(each)[1:] for each in np.random.default_rng(2).normal(size=(600, 10))])
    assert 0.92 < np.mean((intervals[:, 0] < 0) & (intervals[:, 1] > 0)) < 0.98


def test_few_values_get_no_interval_and_many_get_students():
    assert estimate([1, 2, 6]) == pytest.approx((3, np.nan, np.nan), nan_ok=True)
    sample = np.random.default_rng(3).normal(size=2_000)
    assert estimate(sample)[1:] == pytest.approx(stats.ttest_1samp(sample, 0).confidence_interval())


def test_differences_are_paired_by_unit_and_follow_the_direction():
    first = pd.Series([10.0, 20, 30, 40, 50, 60, 999])
    second = (first.head(6) + 1)[::-1]
    assert difference(first, second, 1) == pytest.approx((1, 1, 1, 2 / 64, 6))
    assert difference(first, second, -1).gain == -1


def test_a_verdict_needs_the_corrected_test_and_the_interval():
    rows = [("a", 0.03, 1, 2), ("a", 0.04, 1, 2), ("b", 0.03, 1, 2), ("c", 0.03, -2, -1), ("d", 0.01, -1, 1)]
    table = with_verdicts(pd.DataFrame(rows, columns=["family", "p", "low", "high"]), ["family"])
    assert table["verdict"].tolist() == ["unclear", "unclear", "better", "worse", "unclear"]
