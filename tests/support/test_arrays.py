from collections import Counter

import numpy as np
import pytest

from relis_gym.support.arrays import Bags, distinct, stable_order


@pytest.mark.parametrize("size", [0, 1, 500])
@pytest.mark.parametrize("scale", [1, 2**56])
def test_distinct_and_stable_order_equal_numpys_own(size, scale):
    keys = scale * np.random.default_rng(0).integers(100, size=size)
    np.testing.assert_equal(distinct(keys), np.unique(keys, return_inverse=True))
    np.testing.assert_equal(stable_order(keys), np.argsort(keys, kind="stable"))


@pytest.mark.parametrize("size", [0, 1, 500])
@pytest.mark.parametrize("scale", [1, 2**26])
def test_bags_count_pairs_whether_or_not_they_fit_in_32_bits(size, scale):
    rows, items = np.random.default_rng(0).integers(20, size=(2, size)) * [[1], [scale]]
    bags = Bags.of(rows, items, 22)
    counted = sorted(Counter(zip(rows, items, strict=True)).items())
    assert list(zip(zip(bags.row, bags.item, strict=True), bags.uses, strict=True)) == counted
    assert bags.n_rows == 22


def dense(bags, width):
    table = np.zeros((bags.n_rows, width), int)
    table[bags.row, bags.item] = bags.uses
    return table


def test_keeping_and_transposing_agree_with_a_dense_table():
    bags = Bags.of(*np.random.default_rng(0).integers(1, 9, size=(2, 60)), 10)
    table = dense(bags, 11)
    np.testing.assert_equal(dense(bags.keep(bags.uses > 1), 11), table * (table > 1))
    np.testing.assert_equal(dense(bags.transposed(11), 10), table.T)
