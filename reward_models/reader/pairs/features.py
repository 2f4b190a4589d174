"""What the comparison reads of two sentences. Nothing depends on which of them is given first.

The shipped weights depend on the columns and their order.
"""

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.data.timeline import timeline
from relis_gym.meaning.word_vectors import alignment, meanings
from relis_gym.reward_models.reader.pairs.subjects import of_documents
from relis_gym.reward_models.reader.pairs.tokens import (
    NAME,
    NUMBER,
    STOP_WORD,
    WORD,
    differences,
    tokens_of,
)
from relis_gym.support.arrays import Bags, Bools, Floats, Ints

_AROUND_A_FIGURE = 3  # tokens
_HALF_RARE = 0.5  # a gram counts half if this many times √sentences others hold it too


def describe(cluster: Cluster, first: Ints, second: Ints) -> Floats:
    """(pairs, columns)"""
    document = cluster.document_of
    columns = [
        *_of_sense(cluster, first, second),
        *_of_grams(cluster, first, second),
        *_of_tokens(cluster, first, second),
        *_of_places(cluster, first, second),
        of_documents(cluster, document[first], document[second]),
    ]
    return np.column_stack(columns).astype(np.float32)


def cosines(cluster: Cluster, first: Ints, second: Ints) -> Floats:
    """Of each pair's static vectors."""
    vectors = meanings(cluster).sentences
    return np.einsum("ij,ij->i", vectors[first], vectors[second])


def held_shares(cluster: Cluster, these: Ints, those: Ints) -> tuple[Floats, Floats]:
    """How much of each of these its partner holds: in the same words, and in like ones."""
    known = meanings(cluster)
    return alignment(known, known.words, these.astype(np.int64), those.astype(np.int64))


def _of_sense(cluster: Cluster, first: Ints, second: Ints) -> list[Floats]:
    both_ways = np.array([np.append(first, second), np.append(second, first)], np.int64)
    counted = alignment(meanings(cluster), _around_figures(cluster), *both_ways)
    shares = *held_shares(cluster, *both_ways), counted[1]
    in_order = [np.sort(share.reshape(2, -1).T, axis=1) for share in shares]
    return [2 * column for column in (cosines(cluster, first, second), *in_order)]


@once_per_cluster
def _around_figures(cluster: Cluster) -> Bags:
    """Each sentence's words that stand near a number, and so tell what it counts."""
    _, stem, kind = tokens_of(cluster)
    sentence = cluster.ngrams.token_sentence
    figure = np.flatnonzero(kind == NUMBER)[:, None]
    near = (figure + np.arange(-_AROUND_A_FIGURE, _AROUND_A_FIGURE + 1)).clip(0, len(stem) - 1)
    is_word = (kind[near] != NUMBER) & (meanings(cluster).weights[stem[near]] > 0)
    near = near[is_word & (sentence[near] == sentence[figure])]
    return Bags.of(sentence[near], stem[near], len(cluster.sentences))


def _of_grams(cluster: Cluster, first: Ints, second: Ints) -> list[Floats]:
    """What they share, where the words that the whole input keeps using count for little."""
    ngrams = cluster.ngrams
    ours = ngrams.bags.take(first)
    theirs = ngrams.bags.take(second)
    keys = [bags.row.astype(np.int64) * len(ngrams) + bags.item for bags in (ours, theirs)]
    place = np.searchsorted(keys[1], keys[0])
    is_shared = np.append(keys[1], -1)[place] == keys[0]
    rarity = _rarity(cluster)
    columns = []
    for weight in (rarity * ~ngrams.is_bigram, rarity * ngrams.is_bigram):
        shared = np.bincount(ours.row, weight[ours.item] * is_shared, len(first))
        totals = [np.bincount(bags.row, weight[bags.item], len(first)) for bags in (ours, theirs)]
        columns += [np.log1p(shared), 3 * shared[:, None] / np.sort(totals, axis=0).T.clip(1)]
    return columns


@once_per_cluster
def _rarity(cluster: Cluster) -> Floats:
    ngrams = cluster.ngrams
    others = (np.bincount(ngrams.bags.item, minlength=len(ngrams)) - 2).clip(0)
    return ngrams.has_content / (1 + others / np.sqrt(len(cluster.sentences)) / _HALF_RARE)


def _of_tokens(cluster: Cluster, first: Ints, second: Ints) -> list[Floats]:
    total, lacking, unaligned, swapped = differences(cluster, first, second)
    sizes = total.sum(axis=2).clip(1)
    aligned = np.sort(1 - unaligned.sum(axis=2) / sizes, axis=1)
    shared = (total - lacking).min(axis=1)
    in_frame = aligned[:, :1] ** 2  # a swap means most where all else is the same
    moved = (unaligned - lacking).clip(0).min(axis=1)
    return [
        np.log(np.sort(sizes, axis=1)) - 2.5,
        2 * aligned,
        np.log1p(shared[:, STOP_WORD + 1 :].sum(axis=1)),
        np.log1p(shared[:, [WORD, NAME, NUMBER]]),
        np.log1p(lacking.min(axis=1)),
        np.log1p(lacking.max(axis=1)),
        2 * in_frame * (swapped.max(axis=1) > 0),
        in_frame * np.log1p(moved[:, NAME:].sum(axis=1, keepdims=True)),
    ]


def _of_places(cluster: Cluster, first: Ints, second: Ints) -> list[Floats | Bools]:
    places = layout(cluster)
    times = timeline(cluster)
    document = cluster.document_of
    is_item = places.list_item | places.table_row
    together = document[first] == document[second]

    def differ(values: Ints) -> Bools:
        return (values[first] != values[second]) & (values[first] > 0) & (values[second] > 0)

    return [
        together,
        together / np.abs(first - second).clip(1),
        times.in_conversation[first] & times.in_conversation[second],
        differ(places.section),
        differ(places.speaker),
        is_item[first] & is_item[second],
    ]
