"""Carrying columns of numbers from sentences to their grams, and back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relis_gym.support.arrays import Bags, Floats, Ints
from relis_gym.support.jit import lean_kernel, unsigned

Columns = dict[str, NDArray[Any]]


class Pooled(NamedTuple):
    total: Columns  # over every use
    most: Columns  # at least 0


@lean_kernel
def _pool(bags: Bags, rows: Ints, values: Floats, total: Floats, most: Floats) -> None:
    for i in range(len(rows)):
        for j in range(unsigned(bags.start[rows[i]]), unsigned(bags.start[rows[i] + 1])):
            item, uses = unsigned(bags.item[j]), np.float32(bags.uses[j])
            for column in range(values.shape[1]):
                total[i, column] += uses * values[item, column]
                most[i, column] = max(most[i, column], values[item, column])


class Poolable:
    """Columns with one value per item, to be summed over the items of any rows of bags."""

    def __init__(self, columns: Columns) -> None:
        self._names = list(columns)
        self._values = np.ascontiguousarray(as_matrix(columns, len(columns[self._names[0]])))

    def over(self, bags: Bags, rows: Ints | None = None) -> Pooled:
        rows = np.arange(bags.n_rows) if rows is None else rows.astype(np.int64, copy=False)
        total, most = np.zeros((2, len(rows), len(self._names)), np.float32)
        _pool(bags, rows, self._values, total, most)
        return Pooled(*(dict(zip(self._names, part.T, strict=True)) for part in (total, most)))


def as_matrix(columns: Mapping[str, Floats | float], n_rows: int) -> Floats:
    matrix = np.empty((len(columns), n_rows), np.float32)
    for row, values in zip(matrix, columns.values(), strict=True):
        row[:] = values
    return matrix.T


def window_means(values: Floats, first: Ints, end: Ints, before: int, after: int) -> Floats:
    """The mean of each value's neighbours, where its document runs from `first` to `end`."""
    running, own = np.append(0, np.cumsum(values, dtype=float)), np.arange(len(values))
    low, high = np.maximum(own - before, first), np.minimum(own + after + 1, end)
    return (running[high] - running[low] - values).clip(0) / (before + after)


def relative(values: NDArray[Any]) -> Floats:
    """As shares of the largest."""
    return values / max(values.max(initial=0), 1e-9)
