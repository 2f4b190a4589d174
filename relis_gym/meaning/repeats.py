"""Text that says the same thing again, by the words that it shares.

There are three tests, because a mistake costs something else in each:

- A document is a *copy* if most of its text stands in an earlier one, letter for letter.
- A sentence *retells* another if they share most of the shorter one's words. Two such sentences
  never stand in one summary, even if their figures differ: the reader would take them for a repeat.
- A sentence *restates* another if it holds most of that one's words and does not contradict it.
  That is counted as support, so it runs one way: a long sentence may restate a short one.
"""

from collections.abc import Sequence

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.meaning.claims import Relation, compare, swaps_a_word
from relis_gym.meaning.terms import sentence_stems
from relis_gym.support.arrays import Bags, Bools, Ints
from relis_gym.support.jit import lean_kernel, unsigned
from relis_gym.text.document import Sentence
from relis_gym.text.ngrams import NGrams

_COPIED_SHARE = 0.8  # of a document's characters, in sentences that one earlier document has
_RETOLD_SHARE = 0.5
_FEWEST_SHARED = 4  # fewer stems than this are a name or a topic, not a fact
_FEWEST_RESTATED = 3  # stems, unless the sentence has fewer
_RESTATED_SHARE = 0.6
_RESTATED_COSINE = 0.45  # is enough instead, where the other sentence is no longer


def copied_documents(sentences: Sequence[Sentence], first_copy: Ints, n_documents: int) -> Bools:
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
    x, y, shared = start[a], start[b], 0
    while x < start[a + 1] and y < start[b + 1]:
        left, right = stems[x], stems[y]
        shared += left == right
        x += left <= right
        y += right <= left
    return shared >= enough


def restatements(cluster: Cluster, sentence: int) -> Ints:
    """The sentences that restate this one, in rising order. It is among them."""
    stems = sentence_stems(cluster)
    own = stems.take(np.array([sentence])).item
    others, shared = np.unique(_holders(cluster).take(own).item, return_counts=True)
    sizes = stems.start[others + 1] - stems.start[others]
    needed = np.minimum(_RESTATED_COSINE * np.sqrt(len(own) * sizes), _RESTATED_SHARE * len(own))
    alike = others[shared >= np.maximum(needed, min(_FEWEST_RESTATED, len(own)))]
    text = cluster.sentences[sentence].text

    def agrees(other: int) -> bool:
        pair = text, cluster.sentences[other].text, cluster.language
        return other != sentence and compare(*pair) is Relation.AGREES and not swaps_a_word(*pair)

    return np.array(sorted([sentence, *filter(agrees, alike.tolist())]))


@once_per_cluster
def _holders(cluster: Cluster) -> Bags:
    return sentence_stems(cluster).transposed(len(cluster.ngrams.stems))
