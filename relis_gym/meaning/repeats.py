"""Text that says the same thing again, by the words that it shares.

There are two tests, because a mistake costs something else in each:

- A document is a *copy* if most of its text stands in an earlier one, letter for letter.
- A sentence *retells* another if they share most of the shorter one's words. Two such sentences
  never stand in one summary, even if their figures differ: the reader would take them for a repeat.
"""

from collections.abc import Sequence

import numpy as np

from relis_gym.support.arrays import Bags, Bools, Ints
from relis_gym.support.jit import lean_kernel, unsigned
from relis_gym.text.document import Sentence
from relis_gym.text.ngrams import NGrams

_COPIED_SHARE = 0.8  # of a document's characters, in sentences that one earlier document has
_RETOLD_SHARE = 0.5
_FEWEST_SHARED = 4  # fewer stems than this are a name or a topic, not a fact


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
