"""The paper's reward: a linear function of whole-summary features, fitted on ranked pairs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.coverage import hold
from relis_gym.mdp.reward import BoundReward
from relis_gym.reward_models.heuristics import (
    AsrlReward,
    ReaperReward,
    distribution,
    js_divergence,
)
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import PADDING, Bags, Bools, Floats, Ints
from relis_gym.support.jit import kernel
from relis_gym.support.storage import Arrays

# The paper's features of a whole summary, for unigrams, bigrams and entities.

Tagger = Callable[[Cluster], Iterable[str]]

_KINDS = ("unigram", "bigram", "entity")
_MEASURES = ("negative JS", "tf-idf", "document frequency", "recall", "density", "distinct share")
_TFIDF, _DOCUMENTS, _RECALL, _DENSITY, _DISTINCT = range(5)
GRAM_FEATURE_NAMES = tuple(f"{kind} {measure}" for kind in _KINDS for measure in _MEASURES)
FEATURE_NAMES = (*GRAM_FEATURE_NAMES, "ASRL heuristic", "REAPER heuristic")


def entity_stems(cluster: Cluster, tagger: Tagger | None) -> Bools:
    """Which grams are words of a name: those that `tagger` lists, or else the capitalised ones."""
    ngrams = cluster.ngrams
    if tagger is not None:
        tagged = ngrams.count_in(" ".join(tagger(cluster))) > 0
    else:
        inside = ~ngrams.token_opens
        votes = np.where(ngrams.token_capitalised[inside], 1, -1)
        tagged = np.bincount(ngrams.token_stem[inside], votes, len(ngrams)) > 0
    return tagged & ngrams.has_content & ~ngrams.is_bigram


@kernel
def _measures(
    bags: Bags, tfidf: Floats, documents: Floats, n_kind: int, tokens: Ints, summaries: Ints
) -> Floats:
    measures = np.zeros((len(summaries), 5))
    held = np.zeros(len(tfidf), np.int32)
    for row, padded in enumerate(summaries):
        summary = padded[padded != PADDING]
        uses = distinct = 0
        for sentence in summary:
            for j in range(bags.start[sentence], bags.start[sentence + 1]):
                gram = bags.item[j]
                uses += bags.uses[j]
                measures[row, _TFIDF] += bags.uses[j] * tfidf[gram]
                if held[gram] == 0:
                    distinct += 1
                    measures[row, _DOCUMENTS] += documents[gram]
            hold(bags, held, sentence, 1)
        for sentence in summary:
            hold(bags, held, sentence, -1)
        measures[row, _TFIDF] /= max(uses, 1)
        measures[row, _DOCUMENTS] /= max(distinct, 1)
        measures[row, _RECALL] = distinct / max(n_kind, 1)
        measures[row, _DENSITY] = uses / max(tokens[summary].sum(), 1)
        measures[row, _DISTINCT] = distinct / uses if uses else 1.0
    return measures


class GramFeatures:
    """`GRAM_FEATURE_NAMES` for batches of one cluster's summaries.

    With `n_sources`, later documents only lend sentences to summaries: those are compared with
    the sources, and their grams that no source holds are ignored.
    """

    def __init__(
        self, cluster: Cluster, tagger: Tagger | None = None, n_sources: int | None = None
    ) -> None:
        ngrams = cluster.ngrams
        n_sources = n_sources or len(cluster.documents)
        sources = ngrams.bags.take(np.flatnonzero(cluster.document_of < n_sources))
        by_document = Bags.of(cluster.document_of[sources.row], sources.item, n_sources)
        holders = np.bincount(by_document.item, minlength=len(ngrams))
        kinds = [
            kind & (holders > 0)
            for kind in (
                ngrams.has_content & ~ngrams.is_bigram,
                ngrams.is_bigram,
                entity_stems(cluster, tagger),
            )
        ]
        self._kinds = [
            (ngrams.bags.keep(kind[ngrams.bags.item]), int(kind.sum())) for kind in kinds
        ]
        self._backgrounds = [
            distribution(sources.keep(kind[sources.item]), len(ngrams)) for kind in kinds
        ]
        self._documents = np.maximum(holders, 1) / n_sources
        idf = np.log1p(1 / self._documents)
        self._tfidf = [background * idf for background in self._backgrounds]
        self._tokens = np.bincount(ngrams.token_sentence, minlength=len(cluster.sentences))

    def __call__(self, summaries: Ints) -> Floats:
        columns = []
        for (bags, size), background, tfidf in zip(
            self._kinds, self._backgrounds, self._tfidf, strict=True
        ):
            columns.append(-js_divergence(bags, background, summaries))
            columns.append(_measures(bags, tfidf, self._documents, size, self._tokens, summaries))
        return np.column_stack(columns)


class SummaryFeatures:
    """`FEATURE_NAMES` for batches of one cluster's summaries."""

    def __init__(self, cluster: Cluster, words: int, tagger: Tagger | None = None) -> None:
        self._grams = GramFeatures(cluster, tagger)
        self._heuristics = [
            reward.bind(cluster, words) for reward in (AsrlReward(), ReaperReward())
        ]

    def __call__(self, summaries: Ints) -> Floats:
        heuristics = (reward.score(summaries) for reward in self._heuristics)
        return np.column_stack([self._grams(summaries), *heuristics])


# The model.

_TYPICAL_UTILITY = 20.0  # far enough above 0 that `positive` is linear on ordinary summaries


def positive(scores: Floats, summaries: Ints) -> Floats:
    """Learnt scores in the same order, but above the penalty, and 0 for an empty summary."""
    return np.logaddexp(0, scores + _TYPICAL_UTILITY) * (summaries != PADDING).any(axis=1)


def standardisation(pools: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The features' mean, and their spread within a pool, which is all that a ranking sees."""
    spread = np.sqrt(np.mean([features.var(axis=0) for features in pools], axis=0))
    return np.mean([f.mean(axis=0) for f in pools], axis=0), np.where(spread > 1e-12, spread, 1)


@dataclass(frozen=True, eq=False, repr=False)
class FeaturesModel(StoredReward):
    """U = softplus(20 + w · standardised features). A `tagger` is not saved with the model."""

    kind = "features"
    reads_query = False

    weights: Floats
    mean: Floats
    spread: Floats
    tagger: Tagger | None = None

    @classmethod
    def fit(
        cls,
        pools: Sequence[tuple[Floats, Floats]],
        loss: str,
        rng: np.random.Generator,
        tagger: Tagger | None = None,
    ) -> Self:
        """From each cluster's (features, U*) of random summaries."""
        from relis_gym.reward_models.relis.fitting import fit_linear

        mean, spread = standardisation([features for features, _ in pools])
        centred = [((f - f.mean(axis=0)) / spread, truth) for f, truth in pools]
        return cls(fit_linear(centred, loss, rng), mean, spread, tagger)

    @property
    def named_weights(self) -> dict[str, float]:
        return dict(zip(FEATURE_NAMES, self.weights.tolist(), strict=True))

    def linear(self, features: Floats) -> Floats:
        return ((features - self.mean) / self.spread * self.weights).sum(axis=1)

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        return _Bound(self, SummaryFeatures(cluster, words, self.tagger), len(cluster.sentences))

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {"weights": self.weights, "mean": self.mean, "spread": self.spread}
        return {"columns": FEATURE_NAMES}, arrays

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        vectors = [
            arrays[name].reshape(len(FEATURE_NAMES)) for name in ("weights", "mean", "spread")
        ]
        if tuple(header["columns"]) != FEATURE_NAMES:
            raise ValueError("it names other features")
        return cls(vectors[0], vectors[1], vectors[2])


@dataclass(eq=False, repr=False)
class _Bound(BoundReward):
    model: FeaturesModel
    features: SummaryFeatures
    n_sentences: int

    def score(self, summaries: Ints) -> Floats:
        return positive(self.model.linear(self.features(summaries)), summaries)
