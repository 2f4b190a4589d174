"""Some of a cluster's documents as a cluster of their own."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import analyses_of
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Ints, ranges
from relis_gym.text.document import Sentence


class Origin(NamedTuple):
    """Where a part's cluster was taken from, so that it is counted as the whole is."""

    whole: Cluster
    documents: Ints
    sentences: Ints


def origin_of(cluster: Cluster) -> Origin | None:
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
