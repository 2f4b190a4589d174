"""What the networks read of each sentence, each n-gram and the whole cluster."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from relis_gym.data.cluster import Cluster, NoWordsError
from relis_gym.reward_models.concepts.grams import (
    Columns,
    Poolable,
    relative,
    shared_grams,
    window_means,
)
from relis_gym.reward_models.concepts.lexicon import COLUMNS, Entries
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.concepts.query import relevance
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.text.document import Document

# How often, how widely and how early grams are used, in the text that matters to one reader.

# Larger clusters are scaled down to these sizes, to stay in the range that models are trained on.
MOST_TOKENS = 15_000
MOST_DOCUMENTS = 20
_OFF_TOPIC = 0.01  # a document's focus
_EDGE = 0.08  # the share of a document that is its opening, or its end
_RANKS = 400  # words that are less prominent than this many others count alike


class Counts:
    """Headings, copies and sentences that were `read` count for nothing, and each document counts
    by its `focus`.
    """

    def __init__(self, cluster: Cluster, focus: Floats, read: Bools) -> None:
        self._profile = base = profile(cluster)
        document = cluster.document_of
        unread = base.counted & ~read
        off_topic = (focus < _OFF_TOPIC)[document]
        # Such sentences earn nothing, so that they never pad a summary out.
        self.unwanted = (read & unread.any()) | (off_topic & (unread & ~off_topic).any())
        self.weight = weight = (unread if unread.any() else base.counted) * focus[document]
        by_document = np.zeros(len(cluster.documents))
        np.maximum.at(by_document, document, weight)
        self.n_documents = max(by_document.sum(), 1e-3)
        self.n_tokens = max(float(weight @ base.tokens), 1.0)
        self.shrink = min(1.0, MOST_TOKENS / self.n_tokens)

        depth = base.sentence["depth"]
        share = weight / self.n_documents
        self._uses = Poolable(
            {
                "count": weight,
                "early": weight / base.position,
                "late": weight * (depth > 1 - _EDGE),
                "opening": weight * (depth < _EDGE),
            }
        )
        self._first_uses = Poolable(
            {
                "documents": share,
                "first use": share / base.position,
                "in first sentence": share * (base.position == 1),
                "in first three": share * (base.position <= 3),
            }
        )
        self.word = self.of(np.arange(len(cluster.ngrams.stems)))
        self.word["rank"] = _ranks(self.word, ~cluster.ngrams.stop)

    def of(self, grams: Ints) -> Columns:
        uses, most = self._uses.over(self._profile.postings, grams)
        shares = self._first_uses.over(self._profile.first_postings, grams).total
        documents = shares["documents"] * min(self.n_documents, MOST_DOCUMENTS)
        return {
            **{name: np.log1p(total * self.shrink) for name, total in uses.items()},
            **{name: np.sqrt(share) for name, share in shares.items()},
            "document count": np.log1p(documents),
            "earliest": np.sqrt(most["early"]),
        }


def _ranks(word: Columns, content: Bools) -> Floats:
    """The log of each word's rank among those that have content."""
    prominence = word["documents"] ** 2 + word["count"] / 50
    top = np.sort(-prominence[content])[:_RANKS]
    return np.log1p(np.searchsorted(top, -prominence)) * content


# What the reader has read already.


@dataclass(frozen=True, eq=False)
class Novelty:
    read: Bools  # (sentences,) it stands in a known document, word for word
    sentence: Columns
    gram: Columns
    whole: dict[str, float]


@lru_cache(maxsize=1)  # the warning and the reward both ask, and so does every new query
def _as_cluster(known: tuple[Document, ...], language: str) -> Cluster | None:
    try:
        return Cluster.from_documents(known, language=language)
    except NoWordsError:
        return None


def known_cluster(cluster: Cluster) -> Cluster | None:
    """The known documents, if they hold any words."""
    return _as_cluster(cluster.known, cluster.language) if cluster.known else None


def novelty(cluster: Cluster) -> Novelty:
    """Without known documents every column is 0."""
    ngrams = cluster.ngrams
    n = len(cluster.sentences)
    known = known_cluster(cluster)
    if known is None:
        sentence: Columns = dict.fromkeys(
            ("unseen words", "unseen bigrams"), np.zeros(n, np.float32)
        )
        gram: Columns = dict.fromkeys(
            ("known share", "rate over known"), np.zeros(len(ngrams), np.float32)
        )
        return Novelty(np.zeros(n, bool), sentence, gram, {"known": 0.0})
    texts = {sentence.text.casefold() for sentence in known.sentences}
    read = np.array([sentence.text.casefold() in texts for sentence in cluster.sentences])
    there = shared_grams(ngrams, known.ngrams)
    theirs = profile(known)
    # The last entry of each array is for grams that the known documents lack.
    holders = np.append(theirs.holders, 0)[there]
    uses = np.append(theirs.uses, 0)[there]
    ours = profile(cluster)
    unread_uses = Poolable({"uses": ~read}).over(ours.postings).total["uses"]
    expected = uses * ours.tokens[~read].sum() / theirs.tokens.sum()
    unseen = (uses == 0) & ngrams.has_content
    kinds = {"words": unseen & ~ngrams.is_bigram, "bigrams": unseen & ngrams.is_bigram}
    held = Poolable(kinds).over(ngrams.bags).total
    sentence = {
        "unseen words": held["words"] / (ours.content_words + 1),
        "unseen bigrams": held["bigrams"] / ours.tokens,
    }
    gram = {
        "known share": np.sqrt(holders / len(known.documents)),
        "rate over known": np.log((unread_uses + 0.5) / (expected + 0.5)).clip(-3, 4),
    }
    return Novelty(read, sentence, gram, {"known": 1.0})


# What the networks read of each sentence and of the whole cluster. None of it is a reference.
#
# A stored model names the columns that it reads, and depends on their meaning: add new ones, and
# change none.

SENTENCE_SCORES = ("words", "bigrams", "rare grams")  # the share of each that references keep
# What these mean changes with a language's words, capitals and inflection.
LANGUAGE_BOUND = (
    *("capitalised", "names", "length", "followers", "leaders"),
    *("content", "reports a change"),
)


def sentence_targets(cluster: Cluster, kept: Floats) -> Floats:
    """Each sentence's `SENTENCE_SCORES`, from the share of references that hold each gram."""
    ngrams = cluster.ngrams
    rare = np.diff(profile(cluster).postings.start) <= 3
    kinds = (~ngrams.is_bigram, ngrams.is_bigram, rare)
    columns: Columns = {}
    for name, kind in zip(SENTENCE_SCORES, kinds, strict=True):
        columns[name] = kind & ngrams.has_content
        columns[f"kept {name}"] = kept * columns[name]
    held = Poolable(columns).over(ngrams.bags).total
    return np.column_stack([held[f"kept {name}"] / (held[name] + 1) for name in SENTENCE_SCORES])


class Features:
    """A cluster as one reader sees it, at a budget of `words`. Only one language has `entries`."""

    def __init__(self, cluster: Cluster, entries: Entries | None, words: int) -> None:
        self.cluster = cluster
        self.entries = entries
        self.words = words
        self._profile = profile(cluster)
        self.query = relevance(cluster)
        self.novelty = novelty(cluster)
        self.counts = Counts(cluster, self.query.focus, self.novelty.read)
        self.whole = self._whole()
        self.sentence = self._sentence()

    def lexical(self, grams: Ints) -> Columns:
        return self.entries.columns(grams) if self.entries else {}

    def _whole(self) -> dict[str, float]:
        word = self.counts.word
        static = self._profile.sentence
        content = ~self.cluster.ngrams.stop
        uses = np.expm1(word["count"]) * content
        share = self.counts.weight / max(self.counts.weight.sum(), 1e-9)
        return {
            "budget": np.log(self.words),
            "documents": np.log(np.clip(self.counts.n_documents, 1, MOST_DOCUMENTS)),
            "tokens": np.log(np.clip(self.counts.n_tokens, 50, MOST_TOKENS)),
            # Reports of one event share their words, and those of several events do not.
            "cohesion": uses @ word["documents"] ** 2 / max(uses.sum(), 1),
            "cohesion of leads": np.log((word["in first three"][content] ** 4).sum() + 0.01),
            "sentence length": share @ static["sentence length"],
            "content": share @ static["content"],
            "quotation": share @ static["quotation"],
            "speech": share @ static["spoken"],
            "has summary": static["in summary"].any(),
            "has conclusion": static["in conclusion"].any(),
            "titled": self._profile.gram["in title"].any(),
            "strangeness": self.entries.strangeness if self.entries else 0.0,
            **self.query.whole,
            **self.novelty.whole,
        }

    def _sentence(self) -> Columns:
        base = self._profile
        word = self.counts.word
        ngrams = self.cluster.ngrams
        lexical = self.lexical(np.arange(len(ngrams.stems)))
        rarity = 1 - np.exp(lexical["common"]) if lexical else 1 - ngrams.stop
        of_words = {
            "centrality": (word["documents"] ** 2 - 1 / self.counts.n_documents).clip(0),
            "frequency": word["count"],
            "rare frequency": word["count"] * rarity,
            "likeness to leads": word["first use"] ** 2,
            "likeness to openings": word["opening"] * rarity,
            "likeness to endings": word["late"] * rarity,
            "top words": word["rank"] < np.log(12),
            **{f"word {name}": lexical[name] for name in ("common", "kept") if lexical},
        }
        held = Poolable(of_words).over(base.words).total
        columns: Columns = {name: total / (base.content_words + 3) for name, total in held.items()}
        for name in ("centrality", "rare frequency"):
            columns[f"relative {name}"] = relative(columns[name] * self.counts.weight)
        for reach in (2, 10):
            density = held["rare frequency"] / 20
            columns[f"density {reach}"] = window_means(density, base.first, base.end, reach, reach)
        if self.entries:
            columns |= self.entries.cues
        return {
            **base.sentence,
            **columns,
            **self.query.sentence,
            **self.novelty.sentence,
            # For an update only: other summaries should not depend on the order of the files.
            "recency": base.sentence["recency"] * self.novelty.whole["known"],
            "weight": self.counts.weight,
        }


# What the networks read of each gram, once the sentences have their scores.

# Columns of sentences, of which a gram gets the mean over its uses, or the best.
_MEAN_OF = (
    *("position", "sentence length", "names", "numbers", "in summary", "in conclusion"),
    *("centrality", "likeness to leads", "list item", "quotation", "match", "match around"),
    "unseen words",
)
_BEST_OF = ("centrality", "likeness to leads", "match", "in summary")
# Columns of words, which a gram gets for its first and its last.
_OF_WORDS = (
    *("count", "documents", "first use", "rank", "capitalised", "in title", "in query"),
    *("in passage", "top rare grams", "rate over known", *COLUMNS),
)
_ROUGHLY_OF_WORDS = ("count", "stop word", "in query")
_GUESSES = ("in good sentences", "in best sentences", "in passage")
_PASSAGE = 5  # sentences on each side


class GramFeatures:
    def __init__(self, features: Features, log_scores: Floats) -> None:
        """`log_scores` has each sentence's predicted `SENTENCE_SCORES`."""
        self.features = features
        self._ngrams = features.cluster.ngrams
        self._profile = base = profile(features.cluster)
        weight = features.counts.weight
        shares = np.exp(log_scores.clip(-12, 0)).T * weight
        best = relative(shares[-1])
        nearby = window_means(best**2 * base.tokens, base.first, base.end, _PASSAGE, _PASSAGE)
        # Three guesses at the text that a summary is made from, each scaled to 100 tokens.
        guesses = [
            100 * g / max(float(g @ base.tokens), 1e-12)
            for g in (best, best**3, (nearby * weight) ** 2)
        ]
        names = ("count", *SENTENCE_SCORES, *_GUESSES)
        self._scores = Poolable(dict(zip(names, (weight, *shares, *guesses), strict=True)))
        self._carried = Poolable({name: features.sentence[name] * weight for name in _MEAN_OF})
        word = features.counts.word | self._own(np.arange(len(self._ngrams.stems)))
        self._word = {name: word[name] for name in _OF_WORDS if name in word}
        self._word |= base.word | features.query.word

    def rough(self, grams: Ints) -> Columns:
        """The few columns that tell the unlikely grams from the rest."""
        return self._own(grams) | self._of_words(grams, _ROUGHLY_OF_WORDS)

    def full(self, grams: Ints) -> Columns:
        counts = self.features.counts
        frequency = counts.of(grams)
        uses = np.maximum(np.expm1(frequency["count"]) / counts.shrink, 1e-3)
        total, most = self._carried.over(self._profile.postings, grams)
        return {
            **self._own(grams),
            **frequency,
            **{f"best: {name}": most[name] for name in _BEST_OF},
            **{f"sentences: {name}": values / uses for name, values in total.items()},
            **self._of_words(grams, self._word),
        }

    def promise(self) -> Floats:
        """A first idea of each gram's chance, for drawing examples."""
        total = self._scores.over(self._profile.postings).total
        return np.where(self._ngrams.is_bigram, total["bigrams"], total["words"]).clip(1e-3, 1)

    def _own(self, grams: Ints) -> Columns:
        features = self.features
        shrink = self.features.counts.shrink
        total, most = self._scores.over(self._profile.postings, grams)
        given = self._profile.gram | features.query.gram | features.novelty.gram
        return {
            **{f"top {name}": np.log(most[name] + 1e-3) for name in SENTENCE_SCORES},
            **{f"total {name}": np.log(total[name] * shrink + 1e-3) for name in SENTENCE_SCORES},
            **{name: np.log(total[name] + 1e-3) for name in _GUESSES},
            "log count": np.log(total["count"] * shrink + 0.01),
            **{name: values.take(grams) for name, values in given.items()},
            **features.lexical(grams),
            "bigram": grams >= len(self._ngrams.stems),
        }

    def _of_words(self, grams: Ints, names: Iterable[str]) -> Columns:
        ends = {"first": self._ngrams.first.take(grams), "last": self._ngrams.last.take(grams)}
        ends = {end: stems.astype(np.intp) for end, stems in ends.items()}
        return {
            f"{end} word: {name}": self._word[name].take(stems)
            for end, stems in ends.items()
            for name in names
        }
