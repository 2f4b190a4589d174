"""How well the words of each sentence match those of a query."""

from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Bools, Floats
from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.words import find_tokens, fold

_K1, _B = 1.2, 0.75  # BM25's usual constants


class Shares(NamedTuple):
    """Of the query's content words, weighted by rarity, or of its pairs of neighbours."""

    words: Floats  # (sentences,)
    pairs: Floats  # (sentences,)
    found: float  # the words that any sentence holds


def bm25(cluster: Cluster, query: str) -> Floats:
    """Over the stems of content words, with each sentence as a document."""
    ngrams = cluster.ngrams
    is_content = ngrams.has_content & ~ngrams.is_bigram
    uses = _uses(cluster, is_content & (ngrams.count_in(query) > 0))
    length = np.bincount(ngrams.token_sentence, is_content[ngrams.token_stem], len(uses))
    damping = _K1 * (1 - _B + _B * length / max(length.mean(), 1e-9))
    return (uses * (_K1 + 1) / (uses + damping[:, None])) @ _idf((uses > 0).sum(axis=0), len(uses))


def query_shares(cluster: Cluster, query: str) -> Shares:
    """Unlike BM25, these compare across queries, and fall with each word that is found nowhere."""
    ngrams, n = cluster.ngrams, len(cluster.sentences)
    asked = ngrams.has_content & (ngrams.count_in(query) > 0)
    holds = _uses(cluster, asked & ~ngrams.is_bigram) > 0
    tokens = [fold(token) for token in find_tokens(query)]
    content = [token for token in tokens if token not in stop_words(cluster.language)]
    absent = set(stem_words(content, cluster.language)) - ngrams.stem_numbers.keys()
    rarity = _idf(holds.sum(axis=0), n)
    whole = rarity.sum() + _idf(np.zeros(len(absent)), n).sum() or 1
    pairs = (_uses(cluster, asked & ngrams.is_bigram) > 0).sum(axis=1)
    return Shares(holds @ rarity / whole, pairs / max(len(tokens) - 1, 1), rarity.sum() / whole)


def _uses(cluster: Cluster, grams: Bools) -> Floats:
    """How often each sentence holds each of these grams."""
    bags = cluster.ngrams.bags.keep(grams[cluster.ngrams.bags.item])
    uses = np.zeros((bags.n_rows, grams.sum()))
    uses[bags.row, np.searchsorted(np.flatnonzero(grams), bags.item)] = bags.uses
    return uses


def _idf(holders: Floats, n: int) -> Floats:
    return np.log1p((n - holders + 0.5) / (holders + 0.5))
