import numpy as np
import pytest
import scipy.stats

from relis_gym.metrics.statistics import ndcg, spearman


def test_ranking_measures():
    a, b = np.random.default_rng(0).integers(9, size=(2, 50)).astype(float)
    assert spearman(a, b) == pytest.approx(scipy.stats.spearmanr(a, b).statistic)
    expected = (0 + 10 + 5 / np.log2(3)) / (10 + 5 + 2 / np.log2(3))
    assert ndcg(np.array([4.0, 3, 2, 1]), np.array([0.0, 10, 5, 2]), 0.75) == pytest.approx(
        expected
    )
