"""Moving between sentences and their n-grams, and between the n-grams of two texts."""

from collections.abc import Mapping
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from relis_gym.support.arrays import Bags, Floats, Ints, stable_order
from relis_gym.support.jit import lean_kernel, unsigned
from relis_gym.text.ngrams import NGrams

# Finding the grams of one text among those of another.

ABSENT = -1


def pair_keys(ngrams: NGrams, stem_rows: Ints, n_stems: int) -> Ints:
    """One number for each bigram, given one below `n_stems` for each stem."""
    n = len(ngrams.stems)
    first = stem_rows.take(ngrams.first[n:])
    last = stem_rows.take(ngrams.last[n:])
    return np.where((first >= 0) & (last >= 0), first * n_stems + last, ABSENT)


def find_grams(ngrams: NGrams, stems: Mapping[str, int], pairs: Ints) -> Ints:
    """Each gram's row in a table of `stems` and then of `pairs`, which are rising keys."""
    rows = np.fromiter(map(stems.get, ngrams.stems, repeat(ABSENT)), np.int64, len(ngrams.stems))
    keys = pair_keys(ngrams, rows, len(stems))
    # Searching in rising order reads the table once from end to end.
    sought = np.flatnonzero(keys != ABSENT) if len(pairs) else keys[:0]
    sought = sought[stable_order(keys[sought])]
    place = np.searchsorted(pairs, keys[sought]).clip(max=len(pairs) - 1)
    pair_rows = np.full(len(keys), ABSENT)
    pair_rows[sought] = np.where(pairs[place] == keys[sought], len(stems) + place, ABSENT)
    return np.append(rows, pair_rows)


def shared_grams(ngrams: NGrams, other: NGrams) -> Ints:
    """Each gram's number in `other`."""
    return find_grams(ngrams, other.stem_numbers, other.pair_keys)


# Carrying columns of numbers from sentences to their grams, and back.

Columns = dict[str, NDArray[Any]]


class Pooled(NamedTuple):
    total: Columns  # over every use
    most: Columns  # at least 0


@lean_kernel
def _pool(bags: Bags, rows: Ints, values: Floats, total: Floats, most: Floats) -> None:
    for i in range(len(rows)):
        for j in range(unsigned(bags.start[rows[i]]), unsigned(bags.start[rows[i] + 1])):
            item = unsigned(bags.item[j])
            uses = np.float32(bags.uses[j])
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
    """The columns side by side. A single number fills its column."""
    matrix = np.empty((len(columns), n_rows), np.float32)
    for row, values in zip(matrix, columns.values(), strict=True):
        row[:] = values
    return matrix.T


def window_means(values: Floats, first: Ints, end: Ints, before: int, after: int) -> Floats:
    """The mean of each value's neighbours, where its document runs from `first` to `end`."""
    running = np.append(0, np.cumsum(values, dtype=float))
    own = np.arange(len(values))
    low = np.maximum(own - before, first)
    high = np.minimum(own + after + 1, end)
    return (running[high] - running[low] - values).clip(0) / (before + after)


def relative(values: NDArray[Any]) -> Floats:
    """As shares of the largest."""
    return values / max(values.max(initial=0), 1e-9)
