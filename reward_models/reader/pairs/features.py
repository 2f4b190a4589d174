"""What the comparison reads of two sentences. Nothing depends on which of them is given first.

The shipped weights depend on the columns and their order.
"""

import numpy as np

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
)
from relis_gym.support.arrays import Floats, Ints


def describe(cluster: Cluster, first: Ints, second: Ints) -> Floats:
    """(pairs, columns)"""
    document = cluster.document_of
    columns = [
        *_of_sense(cluster, first, second),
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
    """How much of each of these its partner holds: in the same words, and in words of like sense."""
    known = meanings(cluster)
    return alignment(known, known.words, these.astype(np.int64), those.astype(np.int64))


def _of_sense(cluster: Cluster, first: Ints, second: Ints) -> list[Floats]:
    shares = held_shares(cluster, np.append(first, second), np.append(second, first))
    in_order = [np.sort(share.reshape(2, -1).T, axis=1) for share in shares]
    return [2 * column for column in (cosines(cluster, first, second), *in_order)]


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
        2 * in_frame * (swapped.min(axis=1) > 0),
        in_frame * np.log1p(moved[:, NAME:].sum(axis=1, keepdims=True)),
    ]


def _of_places(cluster: Cluster, first: Ints, second: Ints) -> list[Floats]:
    places = layout(cluster)
    times = timeline(cluster)
    document = cluster.document_of
    together = document[first] == document[second]

    def differ(values: Ints) -> Floats:
        return (values[first] != values[second]) & (values[first] > 0) & (values[second] > 0)

    return [
        together,
        together / np.abs(first - second).clip(1),
        times.in_conversation[first] & times.in_conversation[second],
        differ(places.section),
        differ(places.speaker),
        (places.list_item | places.table_row)[[first, second]].all(axis=0),
    ]
