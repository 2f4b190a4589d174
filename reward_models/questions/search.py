"""The candidates for a query, with all that the models make of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.bm25 import bm25, content_stems, idf, stem_holders, with_meaning
from relis_gym.meaning.encoders import WORDS, Encoder, choose_encoder, embed, encoder_identity
from relis_gym.meaning.word_vectors import LANGUAGE, sentence_vectors, word_vectors
from relis_gym.reward_models.questions.passages import document_languages, label_holders, passages
from relis_gym.reward_models.questions.query import Query, read_query
from relis_gym.reward_models.questions.reranker import TunedReranker, multilingual_reranker
from relis_gym.support.arrays import Bools, Floats, Ints, z_scores

# From all sentences to those that are worth the reranker's time: by words, then by meaning.

# Sentences to encode. Word vectors, which help to choose them, exist for English alone.
_SHORTLIST = 40, 120  # the fewest and the most
_SHORTLISTED = 0.1  # of the sentences, within those bounds
_SHORTLIST_BY_WORDS_ALONE = 600
_FROM_BEFORE = 0.3  # the share of a score that the next sentence gets, since it may reply
_UNRELATED = ["The ferry leaves at noon.", "Proteins fold quickly.", "She declined to pay rent."]


@dataclass(frozen=True, eq=False)
class Retrieval:
    """Each array has one entry per sentence. A share is of the query's words, weighted by idf."""

    bm25: Floats  # as a share of that of a sentence of usual length with every word
    own: Floats  # the share that it holds
    in_label: Floats  # that only its label holds
    with_context: Floats  # that it, its label or a sentence beside it holds
    found: float  # that the documents hold anywhere
    cosines: Floats  # with the query, where 0 is that of unrelated texts; NaN if not encoded
    ranked: Ints  # the sentences that may answer, the likeliest first


def retrieve(cluster: Cluster, query: Query, encoder: Encoder | None) -> Retrieval:
    """Rank the sentences. The encoder reads a shortlist, and whatever is in another language."""
    places = passages(cluster)
    n = len(cluster.sentences)
    stems = content_stems(query.terms, cluster.language)
    holds = stem_holders(cluster, stems)
    labelled = label_holders(cluster, stems)
    rarity = idf((holds | labelled).sum(axis=0), n)
    whole = rarity.sum() or 1
    around = holds | labelled | from_before(cluster, holds) | from_after(cluster, holds)
    in_label = (labelled & ~holds) @ rarity / whole
    with_context = around @ rarity / whole
    own_bm25 = bm25(cluster, query.terms) / whole

    by_words = own_bm25 + in_label / 2 + with_context / 2
    score = z_scores(by_words)
    has_vectors = encoder is not None and cluster.language == query.language == LANGUAGE
    if has_vectors:
        score += z_scores(sentence_vectors(cluster) @ word_vectors().encode([query.text])[0])
    ranked = _ranked(cluster, score, np.flatnonzero(places.is_original))

    cosines = np.full(n, np.nan)
    if encoder is not None:
        is_read = document_languages(cluster)[cluster.document_of[ranked]] != query.language
        size = np.clip(int(_SHORTLISTED * n), *_SHORTLIST)
        is_read[: size if has_vectors else _SHORTLIST_BY_WORDS_ALONE] = True
        read = ranked[is_read]
        cosines[read] = _cosines(encoder, query.text, [cluster.sentences[i].text for i in read])
        score = np.zeros(n)
        score[read] = with_meaning(by_words[read], cosines[read])
        ranked = np.append(_ranked(cluster, score, read), ranked[~is_read])
    found = (holds | labelled).any(axis=0) @ rarity / whole
    own = holds @ rarity / whole
    return Retrieval(own_bm25, own, in_label, with_context, float(found), cosines, ranked)


def from_before(cluster: Cluster, values: NDArray[Any]) -> NDArray[Any]:
    """For each sentence, the row of the one before it in its section, or else zeros."""
    return (np.roll(values, 1, axis=0).T * passages(cluster).follows).T


def from_after(cluster: Cluster, values: NDArray[Any]) -> NDArray[Any]:
    """Likewise, of the one after it."""
    return np.roll((values.T * passages(cluster).follows).T, -1, axis=0)


def _ranked(cluster: Cluster, score: Floats, among: Ints) -> Ints:
    score = score + _FROM_BEFORE * from_before(cluster, score.clip(0))
    return among[np.argsort(-score[among], kind="stable")]


def _cosines(encoder: Encoder, query: str, texts: list[str]) -> Floats:
    """Some encoders put all texts close together, so the scale starts at unrelated ones."""
    unrelated = embed(encoder, _UNRELATED, role="document")
    floor = min(float((unrelated * np.roll(unrelated, 1, axis=0)).sum(axis=1).mean()), 0.9)
    cosines = embed(encoder, texts, role="document") @ embed(encoder, [query], role="query")[0]
    return ((cosines - floor) / (1 - floor)).clip(-0.25)


# The search, with the reranker's view of each candidate.

ENGLISH = "english"
MULTILINGUAL = "multilingual"

_BY_WORDS = 30  # candidates, where no model reads them


@dataclass(frozen=True, eq=False)
class Search:
    cluster: Cluster
    query: Query
    level: str  # which models read it: ENGLISH, MULTILINGUAL or WORDS
    encoder: str  # its identity
    retrieval: Retrieval
    candidates: Ints  # in rising order
    logits: Floats  # (candidates,) by the reranker, or 0 without one

    def among(self, is_kept: Bools) -> "Search":
        """With only these of its candidates."""
        return replace(self, candidates=self.candidates[is_kept], logits=self.logits[is_kept])


def search(cluster: Cluster, reranker: TunedReranker, *, multilingual: bool = False) -> Search:
    """Retrieve and rerank. English gets the English models, unless `multilingual`."""
    query = read_query(cluster)
    if cluster.request.encoder == WORDS:
        retrieval = retrieve(cluster, query, None)
        candidates = np.sort(retrieval.ranked[:_BY_WORDS])
        return Search(cluster, query, WORDS, WORDS, retrieval, candidates, 0.0 * candidates)

    languages = [cluster.language, query.language, *np.unique(document_languages(cluster))]
    level = MULTILINGUAL if multilingual or set(languages) != {"en"} else ENGLISH
    encoder = choose_encoder(cluster.request.encoder, languages + [MULTILINGUAL] * multilingual)
    retrieval = retrieve(cluster, query, encoder)
    rerank = reranker if level == ENGLISH else multilingual_reranker
    candidates, logits = rerank(cluster, query, retrieval.ranked)
    found = Search(cluster, query, level, encoder_identity(encoder), retrieval, candidates, logits)
    return found.among(passages(cluster).is_original[candidates])
