"""How well the words of each text match those of a query.

BM25(text) = sum over the query's terms of idf × uses × (k1 + 1) / (uses + k1 × damping)
damping    = 1 − b + b × length / mean length
"""

from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Bags, Bools, Floats, Ints, z_scores
from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.ngrams import NGrams
from relis_gym.text.words import find_tokens, fold

_K1 = 1.2
_B = 0.75


class Shares(NamedTuple):
    """Of the query's content words, weighted by rarity, or of its pairs of neighbours."""

    words: Floats  # (sentences,)
    pairs: Floats  # (sentences,)
    found: float  # the words that any sentence holds


def saturation(uses: Floats | Ints, relative_length: Floats, k1: float = _K1) -> Floats:
    """What a term counts for in a text, from 0 towards 1, before its idf."""
    return uses / (uses + k1 * (1 - _B) + k1 * _B * relative_length)


def idf(holders: Floats | Ints, n: int) -> Floats:
    """The weight of a term that `holders` of `n` texts hold."""
    return np.log1p((n - holders + 0.5) / (holders + 0.5))


def bm25(cluster: Cluster, query: str) -> Floats:
    """Over the stems of content words, with each sentence as a document."""
    uses = term_uses(cluster, query)
    saturated = (_K1 + 1) * saturation(uses, _relative_lengths(cluster)[:, None])
    return saturated @ idf((uses > 0).sum(axis=0), len(uses))


def with_meaning(by_words: Floats, cosines: Floats) -> Floats:
    """One score for retrieval, from scores of words and cosines with the query."""
    return z_scores(cosines) + z_scores(by_words) / 2


def content_stems(query: str, language: str) -> list[str]:
    """The distinct stems of a query, but for those of stop words."""
    tokens = [fold(token) for token in find_tokens(query)]
    content = [token for token in tokens if token not in stop_words(language)]
    return list(dict.fromkeys(stem_words(content, language)))


def term_uses(cluster: Cluster, query: str) -> Floats:
    """(sentences, terms): how often each holds those content words of the query that any holds."""
    ngrams = cluster.ngrams
    is_asked = ngrams.count_in(query)[: len(ngrams.stems)] > 0
    return _uses(
        _postings(cluster), np.flatnonzero(is_asked & ~ngrams.stop), len(cluster.sentences)
    )


def stem_holders(cluster: Cluster, stems: list[str]) -> Bools:
    """(sentences, stems): whether each sentence holds each of these."""
    return holders_in(cluster.ngrams, _postings(cluster), stems)


def holders_in(ngrams: NGrams, postings: Bags, stems: list[str]) -> Bools:
    """`stem_holders` for any texts, given the texts that hold each of their grams."""
    numbers = np.array([ngrams.stem_numbers.get(stem, -1) for stem in stems], np.int64)
    holds = np.zeros((ngrams.bags.n_rows, len(stems)), bool)
    holds[:, numbers >= 0] = _uses(postings, numbers[numbers >= 0], len(holds))
    return holds


def query_shares(cluster: Cluster, query: str) -> Shares:
    """Unlike BM25, these compare across queries, and fall with each word that is found nowhere."""
    ngrams = cluster.ngrams
    n = len(cluster.sentences)
    holds = term_uses(cluster, query) > 0
    absent = set(content_stems(query, cluster.language)) - ngrams.stem_numbers.keys()
    rarity = idf(holds.sum(axis=0), n)
    whole = rarity.sum() + idf(np.zeros(len(absent)), n).sum() or 1
    bigrams = np.flatnonzero(ngrams.has_content & ngrams.is_bigram & (ngrams.count_in(query) > 0))
    pairs = (_uses(_postings(cluster), bigrams, n) > 0).sum(axis=1)
    n_pairs = max(len(find_tokens(query)) - 1, 1)
    return Shares(holds @ rarity / whole, pairs / n_pairs, rarity.sum() / whole)


@once_per_cluster
def _postings(cluster: Cluster) -> Bags:
    return cluster.ngrams.bags.transposed(len(cluster.ngrams))


@once_per_cluster
def _relative_lengths(cluster: Cluster) -> Floats:
    ngrams = cluster.ngrams
    is_content = ~ngrams.stop[ngrams.token_stem]
    lengths = np.bincount(ngrams.token_sentence, is_content, len(cluster.sentences))
    return lengths / max(lengths.mean(), 1e-9)


def _uses(postings: Bags, grams: Ints, n: int) -> Floats:
    """(n, grams): how often each text holds each of these grams."""
    found = postings.take(grams)
    uses = np.zeros((n, len(grams)))
    uses[found.item, found.row] = found.uses
    return uses
