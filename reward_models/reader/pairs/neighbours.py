"""The sentences that share most rare words with each of some others, in near-linear time."""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Bags, Bools, Ints, distinct, offsets, ranges

_MOST_VISITS = 1_000_000  # entries of the inverted index, for all the sentences together
_FEWEST_VISITS = 48  # for each of them, however many they are
_CHUNK = 10_000  # sentences or pairs that are worked on at once, which bounds the memory


def in_chunks(rows: Ints) -> list[Ints]:
    """Pieces that are small enough to work on. There is at least one."""
    return np.split(rows, range(_CHUNK, len(rows), _CHUNK))


def neighbours(cluster: Cluster, sentences: Ints, among: Bools, count: int) -> Ints:
    """(pairs, 2): each of `sentences` with up to `count` others from `among`, the nearest first."""
    ngrams = cluster.ngrams
    others = np.flatnonzero(among)
    holders = ngrams.bags.take(others).transposed(len(ngrams))
    holders = holders._replace(item=others[holders.item])
    visits = max(_MOST_VISITS // max(len(sentences), 1), _FEWEST_VISITS)
    chunks = in_chunks(sentences)
    return np.vstack([_nearest(cluster, chunk, holders, visits, count) for chunk in chunks])


def _nearest(cluster: Cluster, sentences: Ints, holders: Bags, visits: int, count: int) -> Ints:
    """Each sentence visits the holders of its grams, the rarest first, until its visits run out."""
    size = len(cluster.sentences)
    grams = cluster.ngrams.bags.take(sentences)
    n_holders = holders.start[grams.item + 1] - holders.start[grams.item]
    order = np.lexsort((n_holders, grams.row))
    n_holders = n_holders[order]
    spent = offsets(n_holders)
    left = visits - (spent[:-1] - spent[grams.start[grams.row]])
    taken = left.clip(0, n_holders)
    other = holders.item[ranges(holders.start[grams.item[order]], taken)]
    own = sentences[grams.row].repeat(taken).astype(np.int64)
    rarity = np.log1p(size / n_holders.clip(1)) * cluster.ngrams.has_content[grams.item[order]]

    keys, place = distinct(own * size + other)
    own, other = np.divmod(keys, size)
    # Or else a long sentence would be near to everything.
    votes = np.bincount(place, rarity.repeat(taken), len(keys))
    votes = votes / np.sqrt(cluster.lengths[own] + cluster.lengths[other]) * (own != other)
    order = np.lexsort((-votes, own))
    rank = np.arange(len(own)) - np.searchsorted(own, own)
    return np.column_stack([own, other])[order[(rank < count) & (votes[order] > 0)]]
