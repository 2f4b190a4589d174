"""Handcrafted rewards: JS divergence, ASRL, REAPER and ICSI's objective. None is negative."""

from dataclasses import dataclass

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.coverage import hold
from relis_gym.mdp.reward import BoundReward, Coverage, Reward
from relis_gym.meaning.repeats import content_stems
from relis_gym.support.arrays import PADDING, Bags, Floats, Ints, ranges
from relis_gym.support.jit import kernel

_UNSHARED_IDF = 1 + np.log(1.5)  # smoothed idf of a term in one of two texts; 1 if in both
_RELEVANCE_WEIGHT = 0.9


def document_frequencies(cluster: Cluster) -> Ints:
    """How many documents hold each gram."""
    ngrams = cluster.ngrams
    document = cluster.document_of[ngrams.bags.row]
    held = Bags.of(document, ngrams.bags.item, len(cluster.documents))
    return np.bincount(held.item, minlength=len(ngrams))


def document_coverage(cluster: Cluster, *, bigrams_only: bool, fewest: int) -> Coverage:
    """Each content gram is worth its document frequency once, if that is `fewest` or more."""
    ngrams = cluster.ngrams
    documents = document_frequencies(cluster)
    kind = ngrams.has_content & (ngrams.is_bigram | (not bigrams_only))
    counted = kind & (documents >= min(fewest, documents[kind].max(initial=0)))
    return Coverage(ngrams.bags, counted.astype(int), documents[counted].astype(float))


class _Heuristic(Reward):
    reads_query = False


class IcsiReward(_Heuristic):
    """Gillick and Favre (2009): bigrams of three documents or more, by document frequency."""

    def bind(self, cluster: Cluster, words: int) -> Coverage:
        return document_coverage(cluster, bigrams_only=True, fewest=3)


class ReaperReward(_Heuristic):
    """A reconstruction of Rioux et al. (2014): ROUGE-1 plus ROUGE-2 recall against the sources.

    Each document is a reference, and grams of stop words alone do not count.
    """

    def bind(self, cluster: Cluster, words: int) -> Coverage:
        ngrams = cluster.ngrams
        counted = ngrams.has_content[ngrams.use_gram]
        document = cluster.document_of[ngrams.token_sentence[ngrams.use_token[counted]]]
        held = Bags.of(document, ngrams.use_gram[counted], len(cluster.documents))
        depth = np.zeros(len(ngrams), np.int64)
        np.maximum.at(depth, held.item, held.uses)
        cells = ranges((np.cumsum(depth) - depth)[held.item], held.uses)
        hits = np.bincount(cells, minlength=depth.sum())
        is_bigram = np.repeat(ngrams.is_bigram, depth).astype(int)
        return Coverage(ngrams.bags, depth, hits / np.bincount(is_bigram, hits)[is_bigram])


@kernel
def js_divergence(bags: Bags, background: Floats, summaries: Ints) -> Floats:
    """JS(summary ‖ cluster) in nats, unsmoothed; ln 2 for a summary with no grams."""
    divergences = np.full(len(summaries), np.log(2))
    held = np.zeros(len(background), np.int32)
    for row, summary in enumerate(summaries):
        size = 0
        for sentence in summary[summary != PADDING]:
            hold(bags, held, sentence, 1)
            size += bags.uses[bags.start[sentence] : bags.start[sentence + 1]].sum()
        # Grams outside the summary add q ln 2 / 2 each, so start from ln 2 and correct the rest.
        for sentence in summary[summary != PADDING]:
            for gram in bags.item[bags.start[sentence] : bags.start[sentence + 1]]:
                if held[gram]:
                    p = held[gram] / size
                    q = background[gram]
                    divergences[row] += (p * np.log(p / (p + q)) + q * np.log(q / (p + q))) / 2
                    held[gram] = 0
    return divergences


def distribution(bags: Bags, n_grams: int) -> Floats:
    """Each gram's share of all uses."""
    totals = bags.totals(n_grams)
    return totals / max(totals.sum(), 1)


class JsReward(_Heuristic):
    """1 − JS / ln 2, over content stems and all bigrams pooled into one distribution."""

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        ngrams = cluster.ngrams
        bags = ngrams.bags.keep((ngrams.has_content | ngrams.is_bigram)[ngrams.bags.item])
        return _BoundJs(bags, distribution(bags, len(ngrams)), bags.n_rows)


@dataclass(eq=False, repr=False)
class _BoundJs(BoundReward):
    bags: Bags
    background: Floats
    n_sentences: int
    ordered = False

    def score(self, summaries: Ints) -> Floats:
        return (1 - js_divergence(self.bags, self.background, summaries) / np.log(2)).clip(0)


@kernel
def _cosine(dot: float, shared: tuple[float, float], whole: tuple[float, float]) -> float:
    """Cosine of two texts' tf-idf vectors, from the squared counts of shared and of all terms."""
    a = shared[0] + _UNSHARED_IDF**2 * (whole[0] - shared[0])
    b = shared[1] + _UNSHARED_IDF**2 * (whole[1] - shared[1])
    return dot / np.sqrt(a * b) if dot else 0.0


@kernel
def _similarity(bags: Bags, squares: Floats, s: int, other: Ints, other_square: float) -> float:
    """Of sentence s and a text that holds stem g `other[g]` times."""
    dot = mine = theirs = 0.0
    for j in range(bags.start[s], bags.start[s + 1]):
        a = float(bags.uses[j])
        b = float(other[bags.item[j]])
        if b:
            dot += a * b
            mine += a * a
            theirs += b * b
    return _cosine(dot, (mine, theirs), (squares[s], other_square))


@kernel
def _asrl(bags: Bags, squares: Floats, whole: Ints, earliness: Floats, summaries: Ints) -> Floats:
    scores = np.zeros(len(summaries))
    held = np.zeros_like(whole)
    whole_square = float((whole * whole).sum())
    for row, padded in enumerate(summaries):
        summary = padded[padded != PADDING]
        for i, s in enumerate(summary):
            relevance = _similarity(bags, squares, s, whole, whole_square) + earliness[s]
            hold(bags, held, s, 1)
            redundancy = 0.0
            for earlier in summary[:i]:
                redundancy += _similarity(bags, squares, earlier, held, squares[s])
            hold(bags, held, s, -1)
            scores[row] += _RELEVANCE_WEIGHT * relevance - (1 - _RELEVANCE_WEIGHT) * redundancy
    return scores


class AsrlReward(_Heuristic):
    """Ryang and Abekawa (2012): 0.9 Σ [sim(s, x) + 1 / pos(s)] − 0.1 Σ sim(s, s'), at least 0."""

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        return _BoundAsrl(cluster)


class _BoundAsrl(BoundReward):
    ordered = False

    def __init__(self, cluster: Cluster) -> None:
        self._bags = bags = content_stems(cluster.ngrams)
        self.n_sentences = bags.n_rows
        self._squares = np.bincount(bags.row, bags.uses**2, bags.n_rows).astype(float)
        self._whole = bags.totals(len(cluster.ngrams.stems))
        self._earliness = 1 / cluster.positions

    def score(self, summaries: Ints) -> Floats:
        return _asrl(self._bags, self._squares, self._whole, self._earliness, summaries).clip(0)
