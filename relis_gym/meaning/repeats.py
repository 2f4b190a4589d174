"""Text that says the same thing again, by the words that it shares.

There are two tests, because a mistake costs something else in each:

- A document is a *copy* if most of its text stands in an earlier one, letter for letter.
- A sentence *retells* another if they share most of the shorter one's words. Two such sentences
  never stand in one summary, even if their figures differ: the reader would take them for a repeat.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Bags, Bools, Ints
from relis_gym.support.jit import lean_kernel, unsigned
from relis_gym.text.document import Sentence
from relis_gym.text.ngrams import NGrams

_COPIED_SHARE = 0.8  # of a document's characters, in sentences that one earlier document has
_RETOLD_SHARE = 0.5
_FEWEST_SHARED = 4  # fewer stems than this are a name or a topic, not a fact


def copied_documents(sentences: Sequence[Sentence], first_copy: Ints, n_documents: int) -> Bools:
    """For each document, whether most of its text stands in one earlier document."""
    document = np.array([sentence.document for sentence in sentences])
    size = np.array([len(sentence.text) for sentence in sentences])
    origin = document[first_copy]
    pairs, pair = np.unique(document * n_documents + origin, return_inverse=True)
    holder, source = np.divmod(pairs, n_documents)
    share = np.bincount(pair, size) / np.bincount(document, size)[holder]
    copied = np.zeros(n_documents, bool)
    copied[holder[(share >= _COPIED_SHARE) & (holder != source)]] = True
    return copied


def content_stems(ngrams: NGrams) -> Bags:
    """Each sentence's stems other than stop words, in rising order."""
    return ngrams.bags.keep((ngrams.has_content & ~ngrams.is_bigram)[ngrams.bags.item])


@lean_kernel
def retells(start: Ints, stems: Ints, a: int, b: int) -> bool:
    """Whether two sentences share most of the shorter one's content stems."""
    shorter = min(start[a + 1] - start[a], start[b + 1] - start[b])
    enough = max(_FEWEST_SHARED, int(_RETOLD_SHARE * shorter) + 1)
    # Few pairs come close, and one bit per stem shows that sooner than a merge does.
    bits = at_most = 0
    for i in range(unsigned(start[a]), unsigned(start[a + 1])):
        bits |= 1 << (stems[i] & 63)
    for j in range(unsigned(start[b]), unsigned(start[b + 1])):
        at_most += (bits >> (stems[j] & 63)) & 1
    if at_most < enough:
        return False
    x = start[a]
    y = start[b]
    shared = 0
    while x < start[a + 1] and y < start[b + 1]:
        left = stems[x]
        right = stems[y]
        shared += left == right
        x += left <= right
        y += right <= left
    return shared >= enough


# The graph of sentences that may not stand in one summary.


class Conflicts(NamedTuple):
    """Two sets of sparse rows, with one row for each sentence.

    Sentences conflict if one is among the other's `listed` ones, or if their `stems` show that one
    retells the other. Those edges are found on demand: listing them would take quadratic time.
    """

    stem_start: Ints
    stems: Ints
    listed_start: Ints
    listed: Ints

    @classmethod
    def of(cls, stems: Bags, pairs: Ints | None = None) -> "Conflicts":
        """`pairs` has a row of two sentences for each further edge."""
        a, b = np.zeros((2, 0), np.int32) if pairs is None else pairs.T
        listed = Bags.of(np.append(a, b), np.append(b, a), stems.n_rows)
        return cls(stems.start, stems.item, listed.start, listed.item)

    @classmethod
    def none(cls, n_sentences: int) -> "Conflicts":
        return cls.of(Bags.empty(n_sentences))

    def restricted(self, sentences: Ints) -> "Conflicts":
        """The graph among some sentences, numbered afresh."""
        stems = Bags(self.stem_start, self.stems, self.stems).take(sentences)
        if not len(self.listed):
            return Conflicts.of(stems)
        number = np.full(len(self.listed_start) - 1, -1)
        number[sentences] = np.arange(len(sentences))
        listed = Bags(self.listed_start, self.listed, self.listed).take(sentences)
        pairs = np.column_stack([listed.row, number[listed.item]])
        return Conflicts.of(stems, pairs[pairs[:, 1] >= 0])


def find_conflicts(cluster: Cluster) -> Conflicts:
    """The graph in which sentences conflict if one retells the other."""
    return Conflicts.of(content_stems(cluster.ngrams))


@lean_kernel
def has_edges(graph: Conflicts) -> bool:
    """False is a promise, which saves asking about each pair."""
    return len(graph.stems) > 0 or len(graph.listed) > 0


@lean_kernel
def in_conflict(graph: Conflicts, a: int, b: int) -> bool:
    """Whether two sentences are joined by an edge."""
    for j in range(graph.listed_start[a], graph.listed_start[a + 1]):
        if graph.listed[j] == b:
            return True
    return retells(graph.stem_start, graph.stems, a, b)
