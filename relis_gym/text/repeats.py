"""Text that says the same thing again: copied documents and retold sentences."""

from collections.abc import Sequence

import numpy as np

from relis_gym.support.arrays import Bags, Bools, Ints
from relis_gym.support.jit import lean_kernel
from relis_gym.text.document import Sentence
from relis_gym.text.ngrams import NGrams

_COPIED_SHARE = 0.8  # of a document's characters, in sentences that one earlier document has
_RETOLD_SHARE = 0.5
_FEWEST_SHARED = 4  # fewer stems than this are a name or a topic, not a fact


def first_copies(sentences: Sequence[Sentence]) -> Ints:
    """For each sentence, the first one with the same text."""
    seen: dict[str, int] = {}
    return np.array([seen.setdefault(s.text.casefold(), i) for i, s in enumerate(sentences)])


def copied_documents(sentences: Sequence[Sentence], n_documents: int) -> Bools:
    document = np.array([sentence.document for sentence in sentences])
    size = np.array([len(sentence.text) for sentence in sentences])
    origin = document[first_copies(sentences)]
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
    i, j, shared = start[a], start[b], 0
    while i < start[a + 1] and j < start[b + 1]:
        left, right = stems[i], stems[j]
        shared += left == right
        i += left <= right
        j += right <= left
    shorter = min(start[a + 1] - start[a], start[b + 1] - start[b])
    return shared >= _FEWEST_SHARED and shared > _RETOLD_SHARE * shorter
