"""A stored model of the kind `reader`: the table of `concepts-v2`, revised by the model's heads.

The words of a main point count for more. A sentence loses part of its worth if it is filler, needs
its context, repeats a better sentence, or is replaced by a later one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout, timeline
from relis_gym.mdp.eligibility import eligibility
from relis_gym.mdp.reward import Coverage
from relis_gym.meaning.claims import Relation, claim_of, compare, figures_differ
from relis_gym.meaning.word_vectors import (
    LANGUAGE,
    add_rows,
    alignment,
    meanings,
    sentence_vectors,
    word_vectors,
)
from relis_gym.reward_models.concepts.grams import Columns, find_grams
from relis_gym.reward_models.concepts.model import ConceptsModel
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.registry import stored_reward
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import Bags, Bools, Floats, Ints, offsets
from relis_gym.support.storage import Arrays
from relis_gym.text.languages import stem_words
from relis_gym.text.ngrams import number_stems
from relis_gym.text.words import find_tokens, fold

# The heads that judge a sentence: its role, and whether it stands alone.
#
# Both are linear in its words and pairs of words, its first word, its distilled vector, its place,
# and the classes of cue that it, its neighbours and its heading hold. Stored weights depend on the
# columns and their order, so change none.

FILLER, DETAIL, FINDING, FIGURE, PROPOSAL, DECISION, ACTION, QUESTION = range(8)  # the roles
N_OUTPUTS = 9  # a logit for each role, and one for standing alone
_OF_PROFILE = (
    *("reports a change", "earliness", "content", "numbers", "names", "quotation"),
    *("question", "bracket", "in summary", "in conclusion", "in aside", "list item"),
)
_OWN_COLUMNS = 17
_MEMORY = 30  # sentences, within which a suggestion may be taken up
_USUAL_TOKENS = 16
_CHUNK = 8192  # sentences described at once


def _as_gram(phrase: str) -> str:
    """The stems of a text's words, with spaces between them."""
    return " ".join(stem_words([fold(token) for token in find_tokens(phrase)], LANGUAGE))


class Description(NamedTuple):
    """A cluster's sentences, as a sparse and a dense matrix."""

    sentence: Ints  # of each entry
    term: Ints  # the number of a gram, or the count of grams + that of a first word
    value: Floats
    dense: Callable[[Ints], Floats]  # (those sentences, columns): too large to hold for all
    cues: dict[str, Bools]  # (sentences,) each


class Judged(NamedTuple):
    role: Floats  # (sentences, roles) probabilities
    alone: Floats  # (sentences,) the probability that it can be followed on its own
    cues: dict[str, Bools]

    @classmethod
    def of(cls, logits: Floats, cues: dict[str, Bools]) -> "Judged":
        odds = np.exp(logits.clip(-30, 30))
        role = odds[:, :-1]
        alone = odds[:, -1]
        return cls(role / role.sum(axis=1, keepdims=True), alone / (1 + alone), cues)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    grams: Sequence[str]  # stems, then pairs of them in the order of their keys
    cues: Mapping[str, Sequence[str]]  # the grams of each class

    @property
    def n_terms(self) -> int:
        return len(self.grams) + len(self._stems)

    @property
    def n_columns(self) -> int:
        size = word_vectors().table.shape[1]
        return _OWN_COLUMNS + len(_OF_PROFILE) + 5 * len(self.cues) + 2 * size

    @cached_property
    def _stems(self) -> dict[str, int]:
        return number_stems([gram for gram in self.grams if " " not in gram])

    @cached_property
    def _pairs(self) -> Ints:
        pairs = (gram.split() for gram in self.grams[len(self._stems) :])
        return np.array([self._stems[a] * len(self._stems) + self._stems[b] for a, b in pairs], int)

    @cached_property
    def _cue_table(self) -> Ints:
        numbers = number_stems(self.grams)
        table = np.zeros((len(self.grams), len(self.cues)), "i1")
        for column, grams in enumerate(self.cues.values()):
            table[[numbers[gram] for gram in grams], column] = 1
        return table

    def describe(self, cluster: Cluster) -> Description:
        ngrams = cluster.ngrams
        n = len(cluster.sentences)
        rows = find_grams(ngrams, self._stems, self._pairs)
        bounds = offsets(np.bincount(ngrams.token_sentence, minlength=n))
        first_token = np.minimum(bounds[:-1] + _label_lengths(cluster), bounds[1:])
        listed = np.flatnonzero((rows >= 0)[ngrams.use_gram])
        token = ngrams.use_token[listed]
        sentence = ngrams.token_sentence[token]
        is_read = token >= first_token[sentence]
        sentence = sentence[is_read]
        term = rows[ngrams.use_gram[listed[is_read]]]
        tokens = bounds[1:] - first_token
        value = np.sqrt(_USUAL_TOKENS / (tokens + 4), dtype=np.float32)[sentence]

        cues = np.zeros((n, len(self.cues)), np.float32)
        add_rows(sentence, term, value, self._cue_table, cues)
        held = cues > 0

        worded = np.flatnonzero(tokens)
        first_word = rows[ngrams.token_stem[first_token[worded]]]
        opened = worded[first_word >= 0]
        return Description(
            sentence=np.concatenate([sentence, opened], dtype=np.int32),
            term=np.append(term, len(self.grams) + first_word[first_word >= 0]),
            value=np.append(value, np.ones(len(opened), np.float32)),
            dense=self._dense(cluster, held, tokens),
            cues=dict(zip(self.cues, held.T, strict=True)),
        )

    def _dense(self, cluster: Cluster, cues: Bools, tokens: Ints) -> Callable[[Ints], Floats]:
        by_rule = eligibility(cluster)
        base = profile(cluster)
        in_conversation = timeline(cluster).in_conversation
        is_question = base.sentence["question"]
        opens_with_capital = np.array([s.text[0].isupper() for s in cluster.sentences])
        of_class = dict(zip(self.cues, cues.T, strict=True))
        columns = (
            np.ones(len(tokens)),
            np.log((tokens + 1) / _USUAL_TOKENS),
            tokens <= 6,
            by_rule.eligible,
            by_rule.needs_context,
            in_conversation,
            in_conversation & is_question,
            in_conversation * np.log((tokens + 1) / _USUAL_TOKENS),
            in_conversation * _stumbles(cluster),
            ~opens_with_capital,
            np.roll(is_question, 1),
            layout(cluster).opens_paragraph,
            2 * (in_conversation & np.roll(is_question & of_class["small_talk"], 1)),
            2 * (of_class["money"] & of_class["requesting"]),
            2 * (of_class["money"] & of_class["settling"]),
            *_after_suggestions(cluster, of_class["suggesting"]),
            *(base.sentence[name] for name in _OF_PROFILE),
        )
        # In a conversation, the replies around a sentence show whether it was settled or left open.
        around = cues & in_conversation[:, None]
        before = np.roll(around, 1, axis=0) | np.roll(around, 2, axis=0)
        after = np.roll(around, -1, axis=0) | np.roll(around, -2, axis=0)
        own = np.array(columns, np.float32).T
        headings = self._of_headings(cluster)

        def of_rows(rows: Ints) -> Floats:
            vectors = sentence_vectors(cluster)[rows]
            blocks = (
                own[rows],
                cues[rows],
                around[rows],
                np.float32(0.5) * before[rows],
                np.float32(0.5) * after[rows],
                headings[rows],
                vectors,
                # Food is news only in reviews.
                vectors * (np.float32(1.5) * in_conversation[rows, None]),
            )
            return np.concatenate(blocks, axis=1, dtype=np.float32)

        return of_rows

    def _of_headings(self, cluster: Cluster) -> Bools:
        places = layout(cluster)
        held = np.zeros((len(places.headings), len(self.cues)), bool)
        for number, heading in enumerate(places.headings[1:], 1):
            stems = [self._stems[stem] for stem in _as_gram(heading).split() if stem in self._stems]
            held[number] = self._cue_table[stems].any(axis=0)
        return held[places.section]


def _stumbles(cluster: Cluster) -> Floats:
    """The root of how often a sentence says a word again at once, or after one other."""
    stem = cluster.ngrams.token_stem
    sentence = cluster.ngrams.token_sentence
    is_again = (stem[2:] == stem[1:-1]) | (stem[2:] == stem[:-2])
    return np.sqrt(np.bincount(sentence[2:][is_again], minlength=len(cluster.sentences)))


def _after_suggestions(cluster: Cluster, suggests: Bools) -> Floats:
    """For each sentence of a conversation: is there a recent suggestion, and how like is it?"""
    vectors = sentence_vectors(cluster)
    found = np.zeros((2, len(suggests)), np.float32)
    for index in np.flatnonzero(suggests & timeline(cluster).in_conversation).tolist():
        later = slice(index + 2, index + _MEMORY)  # the very next only gives the reason for it
        found[0, later] = 1
        found[1, later] = np.maximum(found[1, later], 3 * (vectors[later] @ vectors[index]))
    return found


def _label_lengths(cluster: Cluster) -> Ints:
    """How many of each sentence's tokens are its speaker's name."""
    places = layout(cluster)
    lengths = np.zeros(len(cluster.sentences), int)
    labels = [f"{speaker}:" for speaker in places.speakers]
    sizes = [len(find_tokens(label)) for label in labels]
    spoken = np.flatnonzero(places.speaker)
    for index, speaker in zip(spoken.tolist(), places.speaker[spoken].tolist(), strict=True):
        if cluster.sentences[index].text.startswith(labels[speaker]):
            lengths[index] = sizes[speaker]
    return lengths


@dataclass(frozen=True, eq=False)
class SentenceHeads:
    vocabulary: Vocabulary
    weights: Floats  # (terms + dense columns, outputs)

    def __call__(self, cluster: Cluster) -> Judged:
        described = self.vocabulary.describe(cluster)
        of_dense = self.weights[self.vocabulary.n_terms :]
        everyone = np.arange(len(cluster.sentences))
        chunks = np.split(everyone, everyone[_CHUNK::_CHUNK])
        logits = np.concatenate([described.dense(rows) @ of_dense for rows in chunks])
        add_rows(described.sentence, described.term, described.value, self.weights, logits)
        return Judged.of(logits, described.cues)


# The heads that judge two sentences: are they one fact, and does the second replace the first?
#
# Both are linear. A stored model depends on the columns and their order.

_AROUND_A_FIGURE = 3  # tokens, which say what it counts
_BEYOND_DOUBT = 2.0  # a logit
_NEAR_IN_TALK = 12  # sentences


class Pairs:
    """Describes pairs of one cluster's sentences."""

    def __init__(self, cluster: Cluster, judged: Judged) -> None:
        self.cluster = cluster
        self.judged = judged
        self.times = timeline(cluster)
        self._meanings = meanings(cluster)
        self._counted = self._around_figures()
        self.has_amount = judged.cues["amount"] | (profile(cluster).sentence["numbers"] > 0)

    def order(self, first: Ints, second: Ints) -> Floats:
        """1 where the second came later, −1 where it came earlier, and 0 where nothing tells."""
        a = self.cluster.document_of[first]
        b = self.cluster.document_of[second]
        between = np.nan_to_num(np.sign(self.times.moment[b] - self.times.moment[a]))
        return np.where(a == b, np.sign(second - first), between)

    def rows(self, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """What each head reads. Only that of replacing knows which sentence came later."""
        known = self._meanings
        role = self.judged.role
        cues = self.judged.cues
        cosine = np.einsum("ij,ij->i", known.vectors(first), known.vectors(second))
        both_ways = np.append(first, second), np.append(second, first)
        same, alike = (x.reshape(2, -1) for x in alignment(known, known.words, *both_ways))
        counted = alignment(known, self._counted, *both_ways)[1].reshape(2, -1).mean(axis=0)
        sizes = np.diff(known.words.start)
        has_figure = np.diff(self._counted.start) > 0

        document = self.cluster.document_of
        section = layout(self.cluster).section
        is_later = self.order(first, second) > 0
        together = document[first] == document[second]
        in_talk = is_later & self.times.in_conversation[first] & self.times.in_conversation[second]
        is_update = is_later & (in_talk | ~together)
        nearness = in_talk * np.exp(-np.abs(second - first) / _NEAR_IN_TALK)
        settles = is_later * role[first, PROPOSAL] * role[second, DECISION]
        figures = has_figure[first] & has_figure[second]
        tolls = figures & cues["toll"][first] & cues["toll"][second]
        injuries = figures & cues["injury"][first] & cues["injury"][second]
        headlines = figures * np.sqrt(role[first, FIGURE] * role[second, FIGURE])
        is_reversal = is_update & (cues["revising"][second] | cues["ending"][second])
        of_sense = {
            "constant": np.ones(len(first)),
            "cosine": 3 * cosine,
            "most held": 2 * same.max(axis=0),
            "least held": 2 * same.min(axis=0),
            "most alike": 3 * alike.max(axis=0),
            "least alike": 3 * alike.min(axis=0),
            "words in the shorter": np.log1p(np.minimum(sizes[first], sizes[second])) - 2,
            "in one document": together,
            "in one section": together & ~in_talk & (section[first] == section[second]),
            "filler": role[first, FILLER] + role[second, FILLER],
            "same role": np.einsum("ij,ij->i", role[first], role[second]),
            "figures": figures,
            "one figure": has_figure[first] != has_figure[second],
            "figures of one thing": 2 * counted,
            "headline figures": headlines,
            "tolls": tolls,
            "injuries": injuries,
        }
        of_time = {
            "update": is_update,
            "update, alike": 3 * is_update * cosine,
            "update of one thing": 2 * is_update * counted,
            "update of a toll": is_update & tolls,
            "update that revises": is_update & cues["revising"][second],
            "update that ends": is_update & cues["ending"][second],
            "first is provisional": cues["provisional"][first],
            "first is a proposal": is_later * role[first, PROPOSAL],
            "first is background": role[first, DETAIL] + role[first, FINDING] * ~is_reversal,
            "update of a headline": 2 * is_update * headlines,
            "reversal": 2 * is_reversal * alike.max(axis=0),
            "second is a decision": is_later * role[second, DECISION],
            "decided in talk, alike": 6 * in_talk * role[second, DECISION] * alike.max(axis=0),
            "settles": 2 * settles,
            "settles, alike": 6 * settles * cosine,
            "settles, nearby": 3 * settles * nearness,
            "nearby": nearness,
        }
        return _as_rows(of_sense), _as_rows(of_sense | of_time)

    def claims(self, first: int, second: int) -> tuple[bool, bool, bool]:
        """Whether the second denies the first, has another figure, and has a larger one.

        The day of the week dates a report, and is no figure that it revises.
        """
        texts = self.cluster.sentences[first].text, self.cluster.sentences[second].text
        language = self.cluster.language
        ours, theirs = (
            tuple(figure for figure in claim_of(text, language).figures if figure.kind != "weekday")
            for text in texts
        )
        is_other = figures_differ(ours, theirs)
        before, after = (
            max((float(x.value) for x in figures if x.kind in ("count", "money")), default=0)
            for figures in (ours, theirs)
        )
        is_denied = compare(*texts, language) in (Relation.DENIES, Relation.OPPOSITE)
        return is_denied, is_other, is_other and after > before > 0

    def _around_figures(self) -> Bags:
        """Each sentence's words that stand near a number other than a year."""
        ngrams = self.cluster.ngrams
        word = profile(self.cluster).word
        stem = ngrams.token_stem
        sentence = ngrams.token_sentence
        figure = np.flatnonzero((word["number"] & ~word["year"])[stem])[:, None]
        near = (figure + np.arange(-_AROUND_A_FIGURE, _AROUND_A_FIGURE + 1)).clip(0, len(stem) - 1)
        near = near[(sentence[near] == sentence[figure]) & (self._meanings.weights[stem[near]] > 0)]
        return Bags.of(sentence[near], stem[near], len(self.cluster.sentences))


@dataclass(frozen=True, eq=False)
class PairHeads:
    SHAPES = (17,), (37,)

    same: Floats  # a weight for each column of `Pairs.rows`
    replaces: Floats  # and here for each of `Pairs.claims` too

    def __call__(self, pairs: Pairs, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Both probabilities. That of replacing is 0 where it would be below one half."""
        of_sense, rows = pairs.rows(first, second)
        of_columns, of_claims = np.split(self.replaces, [rows.shape[1]])
        logits = np.where(pairs.order(first, second) < 0, -np.inf, rows @ of_columns)
        # Only where the claims could tip the balance are they read.
        denied, *of_figures = of_claims.clip(0)
        at_most = (
            logits + denied + sum(of_figures) * pairs.has_amount[first] * pairs.has_amount[second]
        )
        for pair in np.flatnonzero((at_most > 0) & (logits < _BEYOND_DOUBT)).tolist():
            logits[pair] += of_claims @ pairs.claims(first[pair], second[pair])
        return _logistic(of_sense @ self.same), np.where(logits > 0, _logistic(logits), 0)


def _as_rows(columns: Columns) -> Floats:
    return np.array(list(columns.values()), float).T


def _logistic(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))


# The model that joins them.

_MAIN_POINT = 2.0  # times that the words of a sure main point count
_SUSPICION = 0.35  # a fault's chance up to which it costs nothing
_MOST_COST = 0.9  # of a sentence's worth, so that even a poor text has a summary
_MOST_COMPARED = 300  # sentences, so that the time does not grow with the square of the text
_NEIGHBOURS = 3  # that each of those is compared with
_UNRELATED = 0.3  # a cosine


@dataclass(frozen=True, eq=False, repr=False)
class ReaderModel(StoredReward):
    """The heads that a user trained from labels on sentences and on pairs of them."""

    kind = "reader"
    item_cuts = 0.5, 0.5, 0.5

    of_sentences: SentenceHeads
    of_pairs: PairHeads
    prices: Sequence[float]  # not learnt and no longer read, but saved again

    def bind(self, cluster: Cluster, words: int) -> Coverage:
        base = stored_reward("concepts-v2")
        assert isinstance(base, ConceptsModel)
        if not _can_judge(cluster):
            return base.bind(cluster, words)
        judged = self.of_sentences(cluster)
        is_main = judged.role[:, [FINDING, FIGURE, DECISION, ACTION]].sum(axis=1)
        features = base.features(cluster, words)
        prediction = base.scorer(cluster)(features, is_main * np.log(_MAIN_POINT))
        table = base.table(prediction, words)

        worth = table.gains_after([])
        redundant = self._redundancy(cluster, judged, worth)
        fault = np.max([judged.role[:, FILLER], 1 - judged.alone, redundant], axis=0)
        share_lost = ((fault - _SUSPICION) / (1 - _SUSPICION)).clip(0, _MOST_COST)
        revised = Coverage(table.bags, table.depth, table.gains, worth * share_lost)
        revised.for_readers = True
        return revised

    def item_chances(self, cluster: Cluster) -> Floats:
        """(sentences, 3): the chance that each is a decision, an action or an open question."""
        return self.of_sentences(cluster).role[:, [DECISION, ACTION, QUESTION]]

    def _redundancy(self, cluster: Cluster, judged: Judged, worth: Floats) -> Floats:
        """The chance that a sentence repeats one that is worth more, or that one replaces it."""
        best = np.argsort(-worth / cluster.lengths, kind="stable")[:_MOST_COMPARED]
        vectors = sentence_vectors(cluster)[best]
        cosines = vectors @ vectors.T
        np.fill_diagonal(cosines, 0)
        rank = np.argsort(np.argsort(-cosines, axis=1, kind="stable"), axis=1)
        rows, columns = np.nonzero((rank < _NEIGHBOURS) & (cosines > _UNRELATED))
        first = best[rows]
        second = best[columns]

        pairs = Pairs(cluster, judged)
        same, replaces = self.of_pairs(pairs, first, second)
        redundant = np.zeros(len(worth))
        np.maximum.at(redundant, first, same * (worth[first] < worth[second]))
        np.maximum.at(redundant, first, replaces * (pairs.order(first, second) > 0))
        return redundant

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        vocabulary = self.of_sentences.vocabulary
        header = {"grams": vocabulary.grams, "cues": vocabulary.cues, "prices": self.prices}
        pairs = {"same": self.of_pairs.same, "replaces": self.of_pairs.replaces}
        return header, {"sentences": self.of_sentences.weights, **pairs}

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        vocabulary = Vocabulary(header["grams"], header["cues"])
        weights = arrays["sentences"]
        of_pairs = PairHeads(arrays["same"], arrays["replaces"])
        fits = weights.shape == (vocabulary.n_terms + vocabulary.n_columns, N_OUTPUTS)
        if not fits or (of_pairs.same.shape, of_pairs.replaces.shape) != PairHeads.SHAPES:
            raise ValueError("its arrays do not fit together")
        return cls(SentenceHeads(vocabulary, weights), of_pairs, header["prices"])


def _can_judge(cluster: Cluster) -> bool:
    """The heads read English, and did not learn from the rows of tables."""
    rows = sum(document.row is not None and not document.author for document in cluster.documents)
    return cluster.language == LANGUAGE and 2 * rows <= len(cluster.documents)
