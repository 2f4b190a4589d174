"""Groups of a cluster's documents: as labels, as clusters of their own, and as counts."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import analyses_of, once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Bools, Floats, Ints, frozen, ranges
from relis_gym.text.document import Sentence

# Groups as labels: one number for each member.

UNPLACED = -1  # the label of a member of no group


def sample_of(rows: Ints, most: int) -> Ints:
    """At most so many rows, drawn at random because tables are often sorted or periodic."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def averaging(labels: Ints) -> Floats:
    """The (groups, members) matrix whose product with members' rows is each group's mean."""
    member = labels == np.arange(labels.max(initial=UNPLACED) + 1)[:, None]
    return (member / member.sum(axis=1, keepdims=True)).astype(np.float32)


def largest_first(labels: Ints) -> Ints:
    """The same groups numbered from 0 by size, and among equals by their first member."""
    placed = labels != UNPLACED
    _, first, group, sizes = np.unique(
        labels[placed], return_index=True, return_inverse=True, return_counts=True
    )
    ranked = np.full(len(labels), UNPLACED)
    ranked[placed] = np.argsort(np.lexsort((first, -sizes)))[group]
    return ranked


def members(labels: Ints) -> list[Ints]:
    """The rows of group 0, of group 1 and so on."""
    ends = np.cumsum(np.bincount(labels - UNPLACED))
    order: Ints = np.argsort(labels, kind="stable")
    return np.split(order, ends[:-1])[1:]


# Counts of documents, in the words that a reader would use. Rows and prose are counted apart.


@once_per_cluster
def is_row(cluster: Cluster) -> Bools:
    """For each document, whether it is a row of a table."""
    return frozen(np.array([document.row is not None for document in cluster.documents]))


def is_table(cluster: Cluster) -> bool:
    """Whether every document is a row."""
    return bool(is_row(cluster).all())


def kinds_of(cluster: Cluster) -> list[Ints]:
    """The rows of tables, then the other documents, as far as there are any."""
    rows = is_row(cluster)
    return [np.flatnonzero(kind) for kind in (rows, ~rows) if kind.any()]


def share_of(count: int, total: int, of_rows: bool) -> str:
    """Such as "13 of 98 rows"."""
    return f"{count:,} of {total:,} {'row' if of_rows else 'document'}{'' if total == 1 else 's'}"


def size_of(cluster: Cluster, documents: Ints) -> str:
    """The share that these are of the cluster's rows, of its other documents, or of both."""
    rows = is_row(cluster)
    counts = {kind: int(np.sum(rows[documents] == kind)) for kind in (True, False)}
    shares = (share_of(n, int(np.sum(rows == kind)), kind) for kind, n in counts.items() if n)
    return " and ".join(shares)


# Some of a cluster's documents as a cluster of their own.


class Origin(NamedTuple):
    """Where a part's cluster was taken from, so that it is counted as the whole is."""

    whole: Cluster
    documents: Ints
    sentences: Ints


def origin_of(cluster: Cluster) -> Origin | None:
    """The cluster that this one was cut from, if it was."""
    return analyses_of(cluster.unasked).get(Origin)


class Part(NamedTuple):
    """`documents` and `sentences` give the whole cluster's number for each of the part's."""

    cluster: Cluster
    documents: Ints
    sentences: Ints

    @classmethod
    def of(cls, whole: Cluster, documents: Ints) -> "Part":
        """`documents` must be in rising order."""
        starts = np.searchsorted(whole.document_of, documents)
        sizes = np.searchsorted(whole.document_of, documents, side="right") - starts
        indices = ranges(starts, sizes)
        if len(documents) == len(whole.documents):
            return cls(whole, documents, indices)
        numbers = np.repeat(np.arange(len(documents)), sizes).tolist()
        originals = map(whole.sentences.__getitem__, indices.tolist())
        sentences = tuple(
            Sentence(s.text, s.source, s.start, s.end, number)
            for s, number in zip(originals, numbers, strict=True)
        )
        own = tuple(map(whole.documents.__getitem__, documents.tolist()))
        cluster = replace(whole, documents=own, sentences=sentences)
        analyses_of(cluster.unasked)[Origin] = Origin(whole.unasked, documents, indices)
        return cls(cluster, documents, indices)

    def within(self, outer: "Part") -> "Part":
        """A part of `outer.cluster`, numbered in the cluster that `outer` was taken from."""
        return Part(self.cluster, outer.documents[self.documents], outer.sentences[self.sentences])

    def own_indices(self, indices: Iterable[int] | Ints) -> list[int]:
        """The part's numbers for those of the whole cluster's sentences that it holds."""
        return np.flatnonzero(np.isin(self.sentences, np.asarray(indices, np.int64))).tolist()
