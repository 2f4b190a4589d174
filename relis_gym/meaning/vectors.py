"""Documents as weighted terms, whose cosine says whether two are on the same topic.

A word's weight does not depend on how many of these documents hold it, because that would erase
the very words that keep a folder on one topic together.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.rarity import COUNTED_LANGUAGE, rarity
from relis_gym.meaning.terms import document_stems, subject_stems, token_documents
from relis_gym.support.arrays import Bags, Floats, Ints

_USUAL_WORDS = (300, 1000)
_EXTREME_WORDS = (40, 4000)
_MOST_TERMS = 8192
_CHUNK = 1024  # rows that are dense at once


class Vectors(NamedTuple):
    """Sparse rows: `weights` has one value for each entry of `terms`."""

    terms: Bags
    weights: Floats
    n_terms: int

    def scaled_to(self, lengths: Floats | float) -> "Vectors":
        rows = self.terms.row
        norms = np.sqrt(np.bincount(rows, self.weights**2, self.terms.n_rows))
        return self._replace(weights=self.weights * (lengths / np.maximum(norms, 1e-9))[rows])

    def shared_terms(self, rows: Ints) -> Ints:
        """The terms that two or more of these rows hold; of very many, the most widely held."""
        holders = np.bincount(self.terms.take(rows).item, minlength=self.n_terms)
        shared = np.flatnonzero(holders > 1)
        return shared[np.argsort(-holders[shared], kind="stable")[:_MOST_TERMS]]

    def dense(self, rows: Ints, terms: Ints) -> Floats:
        column = np.full(self.n_terms, len(terms))  # other terms go to a column that is cut off
        column[terms] = np.arange(len(terms))
        taken = self.terms._replace(uses=self.weights).take(rows)  # type: ignore[arg-type]
        matrix = np.zeros((len(rows), len(terms) + 1), np.float32)
        matrix[taken.row, column[taken.item]] = taken.uses
        return matrix[:, :-1]

    def dense_chunks(self, rows: Ints, terms: Ints) -> Iterator[tuple[Ints, Floats]]:
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            yield chunk, self.dense(chunk, terms)


def story_vectors(cluster: Cluster) -> Vectors:
    """Rare words count more, and so do a document's first lines."""
    ngrams, n_stems = cluster.ngrams, len(cluster.ngrams.stems)
    document = token_documents(cluster)
    kept = subject_stems(cluster)[ngrams.token_stem]
    entry = np.unique((document * n_stems + ngrams.token_stem)[kept], return_inverse=True)[1]
    earliness = 0.5 + 2 / np.sqrt(cluster.positions)
    uses = np.bincount(entry, earliness[ngrams.token_sentence[kept]]).astype(float)
    if cluster.language == COUNTED_LANGUAGE:
        uses **= 0.7  # elsewhere, repeated use is the best sign that a word matters
    terms = document_stems(cluster)
    # Any two long documents of one genre share many words, and two short ones on one topic few.
    words = np.bincount(document, minlength=len(cluster.documents)).clip(*_EXTREME_WORDS)
    unusual = np.clip(words, *_USUAL_WORDS) / words
    lengths = unusual ** np.where(unusual > 1, 0.15, 0.5)
    return Vectors(terms, uses * rarity(cluster)[terms.item], n_stems).scaled_to(lengths)
