"""The heads that judge a sentence: its role, and whether it stands alone.

Both are linear in its words and pairs of words, its first word, its distilled vector, its place,
and the classes of cue that it, its neighbours and its heading hold. Stored weights depend on the
columns and their order, so change none.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.data.timeline import timeline
from relis_gym.mdp.eligibility import eligibility
from relis_gym.meaning.word_vectors import LANGUAGE, add_rows, meanings, word_vectors
from relis_gym.reward_models.concepts.matching import find_grams
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.support.arrays import Bools, Floats, Ints, offsets
from relis_gym.text.languages import stem_words
from relis_gym.text.ngrams import number_stems
from relis_gym.text.words import find_tokens, fold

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
            by_rule.leans,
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
            vectors = meanings(cluster).sentences[rows]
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
    vectors = meanings(cluster).sentences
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
