"""Finding the grams of one text among those of another."""

from collections.abc import Mapping
from itertools import repeat

import numpy as np

from relis_gym.support.arrays import Ints, stable_order
from relis_gym.text.ngrams import NGrams

ABSENT = -1


def pair_keys(ngrams: NGrams, stem_rows: Ints, n_stems: int) -> Ints:
    """One number for each bigram, given one below `n_stems` for each stem."""
    n = len(ngrams.stems)
    first, last = stem_rows.take(ngrams.first[n:]), stem_rows.take(ngrams.last[n:])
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
