import math

import numpy as np
import pytest
from scipy import stats

from relis_gym import RelisError
from relis_gym.metrics.statistics import bootstrap_intervals, format_p, paired_test


@pytest.mark.parametrize("n", [2, 5, 50])
def test_paired_test_equals_scipy(n):
    scores, baseline = np.random.default_rng(n).normal([[0.3], [0]], size=(2, n))
    ours, theirs = paired_test(scores, baseline), stats.ttest_rel(scores, baseline)
    assert ours.p == pytest.approx(theirs.pvalue)
    assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()))
    assert (ours.difference, ours.n) == pytest.approx((scores.mean() - baseline.mean(), n))


def test_rounding_is_no_difference_and_one_pair_is_no_evidence():
    assert paired_test([0.1 + 0.2] * 9, [0.3] * 9).p == 1
    assert math.isnan(paired_test([2], [1]).p)
    assert list(map(format_p, [math.nan, 1e-9, 0.0314])) == ["n/a", "<0.001", "0.031"]
    with pytest.raises(RelisError, match="same length"):
        paired_test([1, 2], [1])


def test_bootstrap_intervals_approach_the_normal_ones():
    scores = np.random.default_rng(0).normal([10, 50], [1, 4], size=(400, 2))
    low, high = bootstrap_intervals(scores, np.random.default_rng(1)).T
    assert (high - low) / 2 == pytest.approx(1.96 * stats.sem(scores), rel=0.1)
    assert (high + low) / 2 == pytest.approx(scores.mean(axis=0), rel=0.005)


def test_rows_of_one_source_count_as_one():
    rng = np.random.default_rng(0)
    scores = rng.normal(0.3, 1, (12, 1)) + rng.normal(0, 0.2, (12, 5))
    sources = np.arange(12).repeat(5).tolist()
    test = paired_test(scores.ravel(), np.zeros(60), sources)
    assert (test.p, test.n) == pytest.approx((stats.ttest_1samp(scores.mean(axis=1), 0).pvalue, 12))
    intervals = [
        bootstrap_intervals(rows, np.random.default_rng(0), *given)
        for rows, *given in ([scores.reshape(-1, 1), sources], [scores.mean(axis=1)[:, None]])
    ]
    np.testing.assert_allclose(*intervals)
