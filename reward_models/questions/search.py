"""From all sentences to the few that may answer: by words, then by meaning, then by the reranker.

The encoder reads a shortlist. Only if that holds no clear answer does it read a longer
list, which in a large English text is chosen with the help of word vectors.
"""

from dataclasses import dataclass

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.encoders import (
    Encoder,
    choose_encoder,
    choose_reranker,
    embed,
    encoder_identity,
)
from relis_gym.meaning.transformers import Reranker
from relis_gym.meaning.word_encoder import WordEncoder
from relis_gym.meaning.word_vectors import LANGUAGE, meanings, word_vectors
from relis_gym.reward_models.questions.matching import Matches, as_spelt, match
from relis_gym.reward_models.questions.passages import in_context, leans, passages
from relis_gym.reward_models.questions.query import Query, opposite_question, read_query
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.text.back_references import opens_with_a_person

CANDIDATES = 12
_SHORTLIST, _LONGLIST = 40, 600  # sentences to encode
_CLEAR_ANSWER = 3.0  # the reranker's logit
_WORDS_WEIGHT = 0.6  # of a full match of words, beside a cosine of 1
_FAMILIAR = 0.4  # the share of a query's subject that the documents name
_CONTRARY = 0.05  # by how much a cosine with the opposite question must be the higher
_UNRELATED = ["The ferry leaves at noon.", "Proteins fold quickly.", "She declined to pay rent."]


@dataclass(frozen=True, eq=False)
class Search:
    """The arrays from `candidates` on have one entry for each of those."""

    cluster: Cluster
    query: Query
    matches: Matches
    encoder: str  # its identity
    candidates: Ints
    vectors: Floats | None = None  # without an encoder there are none, and no cosines
    cosines: Floats | None = None  # with the query; 0 is that of unrelated texts
    logits: Floats | None = None  # without a reranker there are none
    is_contrary: Bools | bool = False  # it answers the opposite question, which rerankers miss

    @property
    def level(self) -> str:
        """The best kind of model that was at hand."""
        if self.cosines is None:
            return "words"
        return "encoder" if self.logits is None else "reranker"

    @property
    def is_near(self) -> bool:
        """Whether the candidates are any nearer to the query than other sentences are."""
        return self.cosines is not None or self.matches.found > 0

    @property
    def is_familiar(self) -> bool:
        return self.matches.found >= _FAMILIAR

    def needs_context(self, sentence: int) -> bool:
        """Whether it cannot be understood as an answer without the sentence before it.

        The query supplies much of a context, so "However, the wall will cost 4m" needs none.
        """
        cluster, own = self.cluster, self.matches.own
        if not leans(cluster, sentence):
            return False
        names_less = own[sentence] < own[sentence - 1] or not own[sentence]
        return bool(names_less) or opens_with_a_person(cluster.sentences[sentence].text)


def search(cluster: Cluster) -> Search:
    query = read_query(cluster.query or "", cluster.language)
    matches, places = match(cluster, query), passages(cluster)
    by_words = word_scores(cluster, matches)
    ranked = _possible_answers(cluster)
    ranked = ranked[np.argsort(-by_words[ranked], kind="stable")]
    languages = [cluster.language, query.language, *places.languages]
    encoder = choose_encoder(cluster.request.encoder, languages)
    if isinstance(encoder, WordEncoder):
        return Search(cluster, query, matches, encoder.identity, ranked[:_SHORTLIST])
    reranker = choose_reranker(cluster.request.encoder, languages)

    if query.language != "en":  # the English models ignore accents and case
        best_matches = (cluster.sentences[index].text for index in ranked[:CANDIDATES][::-1])
        query = query._replace(text=as_spelt(query, best_matches))
    foreign = ranked[places.language[ranked] != query.language]  # only the encoder can find these

    def among(listed: Ints) -> Search:
        read = np.concatenate([listed, np.setdiff1d(foreign, listed)])
        vectors = embed(encoder, [cluster.sentences[index].text for index in read])
        cosines = _cosines(encoder, vectors, query.text)
        best = np.argsort(-cosines - _WORDS_WEIGHT * by_words[read], kind="stable")[:CANDIDATES]
        logits = _logits(reranker, cluster, query, matches, read[best]) if reranker else None
        opposite = _cosines(encoder, vectors[best], opposite_question(query) or query.text)
        is_contrary = opposite > cosines[best] + _CONTRARY
        found = read[best], vectors[best], cosines[best], logits, is_contrary
        return Search(cluster, query, matches, encoder_identity(encoder), *found)

    first = among(ranked[:_SHORTLIST])
    if len(ranked) <= _SHORTLIST or _is_enough(first):
        return first
    if len(ranked) > _LONGLIST and cluster.language == query.language == LANGUAGE:
        rough = meanings(cluster).sentences @ word_vectors().encode([query.text])[0]
        ranked = ranked[np.argsort(-(rough + _WORDS_WEIGHT * by_words)[ranked], kind="stable")]
    return among(ranked[:_LONGLIST])


def word_scores(cluster: Cluster, matches: Matches) -> Floats:
    """A reply is found by the words of its question."""
    places = passages(cluster)
    asked = np.where(places.asks[places.before], matches.bm25[places.before], 0)
    return np.maximum(matches.bm25, asked) / 2 + (matches.with_context + matches.around) / 4


def _possible_answers(cluster: Cluster) -> Ints:
    is_original = cluster.first_copy == np.arange(len(cluster.sentences))
    stating = is_original & ~passages(cluster).asks
    return np.flatnonzero(stating if stating.any() else is_original)


def _cosines(encoder: Encoder, vectors: Floats, query: str) -> Floats:
    """Some encoders put all texts close together, so the scale starts at unrelated ones."""
    unrelated = embed(encoder, _UNRELATED)
    floor = min(float((unrelated * np.roll(unrelated, 1, axis=0)).sum(axis=1).mean()), 0.9)
    return ((vectors @ embed(encoder, [query])[0] - floor) / (1 - floor)).clip(-0.25)


def _logits(
    reranker: Reranker, cluster: Cluster, query: Query, matches: Matches, candidates: Ints
) -> Floats:
    """A heading that has the query's words lifts all under it, so those are read both ways."""
    logits = reranker.score(query.text, [in_context(cluster, index) for index in candidates])
    lifted = matches.in_label[candidates] > 0
    texts = [in_context(cluster, index, labelled=False) for index in candidates[lifted]]
    logits[lifted] = (logits[lifted] + reranker.score(query.text, texts)) / 2
    return logits


def _is_enough(found: Search) -> bool:
    if found.query.is_broad:
        return found.is_familiar
    return found.logits is not None and found.logits.max() >= _CLEAR_ANSWER
