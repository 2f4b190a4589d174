"""The topics of articles, reports and papers: documents that use the same words.

Average linkage joins groups down to a fixed cosine, so one topic and all-different are both
possible answers. The cosine of long documents is discounted, so papers mostly get a topic each.
"""

from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.labels import UNPLACED, averaging, largest_first, sample_of
from relis_gym.grouping.linkage import average_linkage
from relis_gym.meaning.rarity import COUNTED_LANGUAGE
from relis_gym.meaning.vectors import story_vectors
from relis_gym.support.arrays import Floats, Ints


class Bars(NamedTuple):
    """Mean cosines, chosen on mixtures of TAC 2009 and of DUC 2001, 2002 and 2006."""

    same: float  # for two groups to be one topic
    near: float  # for a stray document to join an established topic
    pair: float  # for a topic of two, since among many documents some two are alike by chance
    surely: float  # for two groups to be one topic however close-knit each is


_COUNTED = Bars(same=0.125, near=0.06, pair=0.19, surely=0.3)
# In a language whose common words are unknown, all documents seem more alike.
_UNCOUNTED = Bars(same=0.22, near=0.12, pair=0.27, surely=0.4)
_DISTINCT = 0.55  # the cosine between two topics is under this share of that within them
_STRAYS = 3  # documents, at most
_ESTABLISHED = 3  # documents, at least
SAMPLE = 600  # documents that are compared pair by pair; the rest are compared with groups
_ROUNDS = 4  # of sampling, in a folder too large to compare pair by pair


@once_per_cluster
def find_stories(cluster: Cluster, *, join_strays: bool = True) -> Ints:
    """Each document's topic, largest first. Only in a very large folder are some `UNPLACED`."""
    bars = _COUNTED if cluster.language == COUNTED_LANGUAGE else _UNCOUNTED
    bars = bars if join_strays else bars._replace(near=bars.same)
    vectors = story_vectors(cluster)
    labels = np.full(len(cluster.documents), UNPLACED)
    waiting = np.unique(cluster.document_of)
    for _ in range(_ROUNDS):
        sample = sample_of(waiting, SAMPLE)
        terms = vectors.shared_terms(sample)
        matrix = vectors.dense(sample, terms)
        found = _group(matrix @ matrix.T, bars)
        first_label = labels.max() + 1
        if len(sample) == len(waiting):
            labels[sample] = first_label + found
            break
        # A document that is alone in the sample may yet have company, so it waits.
        topics = np.flatnonzero(np.bincount(found) > 1)
        if not len(topics):
            break
        centroids = (averaging(found) @ matrix)[topics]
        for rows, dense in vectors.dense_chunks(waiting, terms):
            similarity = dense @ centroids.T
            close = similarity.max(axis=1) >= (bars.same + bars.near) / 2
            labels[rows[close]] = first_label + topics[similarity.argmax(axis=1)[close]]
        grouped = np.isin(found, topics)
        labels[sample[grouped]] = first_label + found[grouped]
        waiting = waiting[labels[waiting] == UNPLACED]
        if not len(waiting):
            break
    return largest_first(labels)


def _group(similarity: Floats, bars: Bars) -> Ints:
    labels = _join_strays(_link(similarity, bars), similarity, bars)
    for group in np.flatnonzero(np.bincount(labels) == 2):
        first, second = np.flatnonzero(labels == group)
        if similarity[first, second] < bars.pair:
            labels[second] = labels.max() + 1
    return largest_first(labels)


def _link(similarity: Floats, bars: Bars) -> Ints:
    """Average linkage, except that two close-knit groups stay two, as two earthquakes should."""
    groups = [[document] for document in range(len(similarity))]
    labels = np.arange(len(similarity))
    for kept, absorbed in average_linkage(similarity, bars.same):
        smaller, larger = sorted((groups[kept], groups[absorbed]), key=len)
        if len(smaller) > _STRAYS and _are_distinct(similarity, smaller, larger, bars):
            groups[kept] = larger
        else:
            groups[kept] = larger + smaller
            labels[smaller] = labels[larger[0]]
    return largest_first(labels)


def _are_distinct(similarity: Floats, these: list[int], those: list[int], bars: Bars) -> bool:
    def within(group: list[int]) -> float:
        return similarity[np.ix_(group, group)][np.triu_indices(len(group), 1)].mean()

    between = similarity[np.ix_(these, those)].mean()
    return between < min(_DISTINCT * np.sqrt(within(these) * within(those)), bars.surely)


def _join_strays(labels: Ints, similarity: Floats, bars: Bars) -> Ints:
    """A few documents join the nearest established topic of at least twice their number."""
    mean, sizes = averaging(labels), np.bincount(labels)
    may_join = (sizes <= _STRAYS)[:, None] & (sizes >= np.maximum(2 * sizes, _ESTABLISHED)[:, None])
    between = may_join * (mean @ similarity @ mean.T)
    host = np.where(between.max(axis=1) >= bars.near, between.argmax(axis=1), np.arange(len(sizes)))
    return host[host[labels]]  # a host of three may itself have joined another
