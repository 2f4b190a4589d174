"""Finding the grams of one text among those of another."""

from collections.abc import Mapping, Sequence
from itertools import repeat

import numpy as np

from relis_gym.support.arrays import Ints
from relis_gym.text.ngrams import NGrams

ABSENT = -1


def number_stems(stems: Sequence[str]) -> dict[str, int]:
    return dict(zip(stems, range(len(stems)), strict=True))


def pair_keys(ngrams: NGrams, stem_rows: Ints, n_stems: int) -> Ints:
    """One number for each bigram, given one below `n_stems` for each stem."""
    n = len(ngrams.stems)
    first, last = stem_rows[ngrams.first[n:]], stem_rows[ngrams.last[n:]]
    return np.where((first >= 0) & (last >= 0), first * n_stems + last, ABSENT)


def find_grams(ngrams: NGrams, stems: Mapping[str, int], pairs: Ints) -> Ints:
    """Each gram's row in a table of `stems` and then of `pairs`, which are rising keys."""
    rows = np.fromiter(map(stems.get, ngrams.stems, repeat(ABSENT)), np.int64, len(ngrams.stems))
    keys = pair_keys(ngrams, rows, len(stems))
    if not len(pairs):
        return np.append(rows, np.full(len(keys), ABSENT))
    place = np.searchsorted(pairs, keys).clip(max=len(pairs) - 1)
    return np.append(rows, np.where(pairs[place] == keys, len(stems) + place, ABSENT))


def shared_grams(ngrams: NGrams, other: NGrams) -> Ints:
    """Each gram's number in `other`."""
    return find_grams(ngrams, other.stem_numbers, other.pair_keys)
