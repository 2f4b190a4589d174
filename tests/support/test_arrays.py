from collections import Counter

import numpy as np
import pytest

from relis_gym.support.arrays import Bags, distinct


@pytest.mark.parametrize("size", [0, 1, 500])
@pytest.mark.parametrize("scale", [1, 2**56])
def test_distinct_equals_numpys_unique(size, scale):
    keys = scale * np.random.default_rng(0).integers(100, size=size)
    np.testing.assert_equal(distinct(keys), np.unique(keys, return_inverse=True))


@pytest.mark.parametrize("size", [0, 1, 500])
@pytest.mark.parametrize("scale", [1, 2**26])
def test_bags_count_pairs_whether_or_not_they_fit_in_32_bits(size, scale):
    rows, items = np.random.default_rng(0).integers(20, size=(2, size)) * [[1], [scale]]
    bags = Bags.of(rows, items, 22)
    counted = sorted(Counter(zip(rows, items, strict=True)).items())
    assert list(zip(zip(bags.row, bags.item, strict=True), bags.uses, strict=True)) == counted
    assert bags.n_rows == 22
