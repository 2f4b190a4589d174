"""The topics of articles, reports and papers: documents that use the same words.

Weights come from the words themselves and not from how many documents hold them, because inverse
document frequency erases the very words that keep a folder on one topic together.
"""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.linkage import average_linkage, labels_after
from relis_gym.grouping.terms import document_stems, subject_stems, token_documents
from relis_gym.grouping.vectors import (
    UNPLACED,
    Vectors,
    averaging,
    largest_first,
    sample_of,
)
from relis_gym.support.arrays import Floats, Ints

# Mean cosines, chosen on mixtures of TAC 2009 and DUC 2001 and 2002.
SAME_TOPIC = 0.22
NEAR_TOPIC = 0.12  # enough for a stray document to join an established topic
_LONE_PAIR = 0.27  # among many documents, some two are alike by chance
_ESTABLISHED = 3  # documents
_USUAL_WORDS = (300, 1000)
_FEWEST_WORDS = 40
_ROUNDS = 4  # of sampling, in a folder too large to compare pair by pair


def story_vectors(cluster: Cluster) -> Vectors:
    """Long words count more, being rarer in any language, and so do a document's first lines."""
    ngrams, n_stems = cluster.ngrams, len(cluster.ngrams.stems)
    document = token_documents(cluster)
    kept = cluster.derived(subject_stems)[ngrams.token_stem]
    entry = np.unique((document * n_stems + ngrams.token_stem)[kept], return_inverse=True)[1]
    earliness = 0.5 + 2 / np.sqrt(cluster.positions)
    uses = np.bincount(entry, earliness[ngrams.token_sentence[kept]])
    rarity = np.minimum(np.fromiter(map(len, ngrams.stems), int, n_stems), 7) ** 0.7
    terms = cluster.derived(document_stems)
    # Any two long documents of one genre share many words, and two short ones on one topic few.
    words = np.maximum(np.bincount(document, minlength=len(cluster.documents)), _FEWEST_WORDS)
    unusual = np.clip(words, *_USUAL_WORDS) / words
    lengths = unusual ** np.where(unusual > 1, 0.15, 0.25)
    return Vectors(terms, uses * rarity[terms.item], n_stems).scaled_to(lengths)


def find_stories(cluster: Cluster, near: float = NEAR_TOPIC) -> Ints:
    """Each document's topic, largest first. Only in a very large folder are some `UNPLACED`."""
    vectors = story_vectors(cluster)
    labels = np.full(len(cluster.documents), UNPLACED)
    waiting = np.unique(cluster.document_of)
    for _ in range(_ROUNDS):
        sample = sample_of(waiting)
        terms = vectors.shared_terms(sample)
        matrix = vectors.dense(sample, terms)
        found = _group(matrix @ matrix.T, near)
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
            close = similarity.max(axis=1) >= (SAME_TOPIC + near) / 2
            labels[rows[close]] = first_label + topics[similarity.argmax(axis=1)[close]]
        grouped = np.isin(found, topics)
        labels[sample[grouped]] = first_label + found[grouped]
        waiting = waiting[labels[waiting] == UNPLACED]
        if not len(waiting):
            break
    return largest_first(labels)


def _group(similarity: Floats, near: float) -> Ints:
    """Average linkage, then small groups join a near one twice their size, and weak pairs part."""
    labels = labels_after(average_linkage(similarity, SAME_TOPIC), len(similarity))
    mean, sizes = averaging(labels), np.bincount(labels)
    may_join = sizes >= np.maximum(2 * sizes, _ESTABLISHED)[:, None]
    between = may_join * (mean @ similarity @ mean.T)
    host = np.where(between.max(axis=1) >= near, between.argmax(axis=1), np.arange(len(sizes)))
    while (host != host[host]).any():
        host = host[host]
    labels = host[labels]
    for group in np.flatnonzero(np.bincount(labels) == 2):
        first, second = np.flatnonzero(labels == group)
        if similarity[first, second] < _LONE_PAIR:
            labels[second] = labels.max() + 1
    return largest_first(labels)
