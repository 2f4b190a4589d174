"""The inputs of the networks: one row per sentence, and one per gram. None reads a reference.

A stored model names the columns that it reads, and depends on their meaning: add new ones, and
change none.
"""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.concepts.lexicon import COLUMNS, Entries
from relis_gym.reward_models.concepts.novelty import novelty
from relis_gym.reward_models.concepts.pooling import Columns, Poolable, relative, window_means
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.concepts.query import relevance
from relis_gym.support.arrays import Floats, Ints

# Larger clusters are scaled down to these sizes, to stay in the range that models are trained on.
_MOST_TOKENS = 15_000
_MOST_DOCUMENTS = 20
_OFF_TOPIC = 0.01  # a document's focus
_RANKS = 400  # words that are less prominent than this many others count alike

SENTENCE_SCORES = ("words", "bigrams", "rare grams")  # the share of each that references keep
_CARRIED = ("position", "sentence length", "names", "numbers", "in summary", "in conclusion")
_CARRIED += (
    "centrality",
    "likeness to leads",
    "list item",
    "quotation",
    "match",
    "match around",
    "unseen words",
)
_CARRIED_BEST = ("centrality", "likeness to leads", "match", "in summary")
_OF_WORDS = ("count", "documents", "first use", "rank", "capitalised", "in title", "in query")
_OF_WORDS += ("in passage", "top rare grams", "rate over known", *COLUMNS)


# What these mean changes with a language's words, capitals and inflection.
LANGUAGE_BOUND = (
    "capitalised",
    "names",
    "length",
    "followers",
    "leaders",
    "content",
    "reports a change",
)


def sentence_targets(cluster: Cluster, kept: Floats) -> Floats:
    """Each sentence's `SENTENCE_SCORES`, from the share of references that hold each gram."""
    ngrams = cluster.ngrams
    rare = np.diff(cluster.derived(profile).postings.start) <= 3
    kinds = (~ngrams.is_bigram, ngrams.is_bigram, rare)
    columns = {}
    for name, kind in zip(SENTENCE_SCORES, kinds, strict=True):
        columns[name] = kind & ngrams.has_content
        columns[f"kept {name}"] = kept * columns[name]
    held = Poolable(columns).over(ngrams.bags).total
    return np.column_stack([held[f"kept {name}"] / (held[name] + 1) for name in SENTENCE_SCORES])


class Features:
    """A cluster as one reader sees it.

    Every count is weighted: headings, copies and sentences already read count for nothing, and a
    document counts as far as it is on the query's topic.
    """

    def __init__(self, cluster: Cluster, entries: Entries | None, words: int) -> None:
        self.cluster, self.entries, self.words = cluster, entries, words
        self._profile = known = cluster.derived(profile)
        self._query, self._novelty = relevance(cluster), novelty(cluster)
        unread = known.counted & ~self._novelty.read
        # Such sentences earn nothing, so that they never pad a summary out.
        self.unwanted = self._novelty.read & unread.any()
        off_topic = (self._query.focus < _OFF_TOPIC)[cluster.document_of]
        self.unwanted |= off_topic & (unread & ~off_topic).any()
        ngrams = cluster.ngrams
        self.told = (self._novelty.gram["known share"] > 0) & ngrams.is_bigram & ngrams.has_content
        counted = unread if unread.any() else known.counted
        self.weight = weight = counted * self._query.focus[cluster.document_of]
        by_document = np.zeros(len(cluster.documents))
        np.maximum.at(by_document, cluster.document_of, weight)
        self._n_documents = max(by_document.sum(), 1e-3)
        self._n_tokens = max(float(weight @ known.tokens), 1.0)
        self._shrink = min(1.0, _MOST_TOKENS / self._n_tokens)
        early = weight / known.position
        self._uses = Poolable(
            {
                "count": weight,
                "early": early,
                "late": weight * (known.sentence["depth"] > 0.92),
                "opening": weight * (known.sentence["depth"] < 0.08),
            }
        )
        share = weight / self._n_documents
        self._first_uses = Poolable(
            {
                "documents": share,
                "first use": share / known.position,
                "in first sentence": share * (known.position == 1),
                "in first three": share * (known.position <= 3),
            }
        )
        self._stems = np.arange(len(cluster.ngrams.stems))
        self._word = self._frequency(self._stems)
        self._word["rank"] = self._ranks()
        self.whole = self._whole()
        self.sentence = self._sentence()

    def _frequency(self, grams: Ints) -> Columns:
        """How often, how widely and how early each gram is used."""
        uses, most = self._uses.over(self._profile.postings, grams)
        shares = self._first_uses.over(self._profile.first_postings, grams).total
        documents = shares["documents"] * min(self._n_documents, _MOST_DOCUMENTS)
        return {
            **{name: np.log1p(total * self._shrink) for name, total in uses.items()},
            **{name: np.sqrt(share) for name, share in shares.items()},
            "document count": np.log1p(documents),
            "earliest": np.sqrt(most["early"]),
        }

    def _ranks(self) -> Floats:
        """The log of each word's rank among those that have content."""
        content = ~self.cluster.ngrams.stop
        prominence = self._word["documents"] ** 2 + self._word["count"] / 50
        top = np.sort(-prominence[content])[:_RANKS]
        return np.log1p(np.searchsorted(top, -prominence)) * content

    def _whole(self) -> dict[str, float]:
        word, static = self._word, self._profile.sentence
        content = ~self.cluster.ngrams.stop
        uses = np.expm1(word["count"]) * content
        share = self.weight / max(self.weight.sum(), 1e-9)
        return {
            "budget": np.log(self.words),
            "documents": np.log(np.clip(self._n_documents, 1, _MOST_DOCUMENTS)),
            "tokens": np.log(np.clip(self._n_tokens, 50, _MOST_TOKENS)),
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
            **self._query.whole,
            **self._novelty.whole,
        }

    def _sentence(self) -> Columns:
        known, word, ngrams = self._profile, self._word, self.cluster.ngrams
        lexical = self._lexical(self._stems)
        rarity = 1 - np.exp(lexical["common"]) if lexical else 1 - ngrams.stop
        of_words = {
            "centrality": (word["documents"] ** 2 - 1 / self._n_documents).clip(0),
            "frequency": word["count"],
            "rare frequency": word["count"] * rarity,
            "likeness to leads": word["first use"] ** 2,
            "likeness to openings": word["opening"] * rarity,
            "likeness to endings": word["late"] * rarity,
            "top words": word["rank"] < np.log(12),
            **{f"word {name}": lexical[name] for name in ("common", "kept") if lexical},
        }
        held = Poolable(of_words).over(known.words).total
        columns = {name: total / (known.content_words + 3) for name, total in held.items()}
        for name in ("centrality", "rare frequency"):
            columns[f"relative {name}"] = relative(columns[name] * self.weight)
        for reach in (2, 10):
            density = held["rare frequency"] / 20
            columns[f"density {reach}"] = window_means(
                density, known.first, known.end, reach, reach
            )
        if self.entries:
            columns |= self.entries.cues
        return {
            **known.sentence,
            **columns,
            **self._query.sentence,
            **self._novelty.sentence,
            "weight": self.weight,
        }

    def _lexical(self, grams: Ints) -> Columns:
        return self.entries.columns(grams) if self.entries else {}

    def take_scores(self, scores: Floats) -> None:
        """Carry each sentence's predicted log `SENTENCE_SCORES` to its grams."""
        known, weight = self._profile, self.weight
        shares = np.exp(scores.clip(-12, 0)).T * weight
        best = relative(shares[-1])
        passage = window_means(best**2 * known.tokens, known.first, known.end, 5, 5) * weight
        # Three guesses at the text that a summary is made from, each of 100 tokens.
        guesses = {
            "in good sentences": best,
            "in best sentences": best**3,
            "in passage": passage**2,
        }
        self._scores = Poolable(
            {
                "count": weight,
                **dict(zip(SENTENCE_SCORES, shares, strict=True)),
                **{name: 100 * g / max(g @ known.tokens, 1e-12) for name, g in guesses.items()},
            }
        )
        self._carried = Poolable({name: self.sentence[name] * weight for name in _CARRIED})
        self._guesses = tuple(guesses)
        self._word |= self._scored(self._stems) | self._own(self._stems)
        kept = {name: self._word[name] for name in _OF_WORDS if name in self._word}
        self._of_words = kept | known.word | self._query.word

    def _scored(self, grams: Ints) -> Columns:
        total, most = self._scores.over(self._profile.postings, grams)
        return {
            **{f"top {name}": np.log(most[name] + 1e-3) for name in SENTENCE_SCORES},
            **{
                f"total {name}": np.log(total[name] * self._shrink + 1e-3)
                for name in SENTENCE_SCORES
            },
            **{name: np.log(total[name] + 1e-3) for name in self._guesses},
            "log count": np.log(total["count"] * self._shrink + 0.01),
        }

    def uses(self, grams: Ints) -> Ints:
        found = self._profile.postings.take(grams)
        return np.bincount(found.row, found.uses, len(grams)).astype(np.int64)

    def promise(self) -> Floats:
        """A first idea of each gram's chance, for drawing examples."""
        total = self._scores.over(self._profile.postings).total
        by_kind = np.where(self.cluster.ngrams.is_bigram, total["bigrams"], total["words"])
        return by_kind.clip(1e-3, 1)

    def _own(self, grams: Ints) -> Columns:
        columns = self._profile.gram | self._query.gram | self._novelty.gram
        return {name: values[grams] for name, values in columns.items()} | self._lexical(grams)

    def rough(self, grams: Ints) -> Columns:
        """The few columns that tell the unlikely grams from the rest."""
        ngrams = self.cluster.ngrams
        columns = self._scored(grams) | self._own(grams)
        columns["bigram"] = grams >= len(ngrams.stems)
        for end, stems in (("first", ngrams.first[grams]), ("last", ngrams.last[grams])):
            for name in ("count", "stop word", "in query"):
                columns[f"{end} word: {name}"] = self._of_words[name][stems]
        return columns

    def full(self, grams: Ints) -> Columns:
        ngrams, columns = self.cluster.ngrams, self.rough(grams) | self._frequency(grams)
        total, most = self._carried.over(self._profile.postings, grams)
        columns |= {f"best: {name}": most[name] for name in _CARRIED_BEST}
        uses = np.maximum(np.expm1(columns["count"]) / self._shrink, 1e-3)
        columns |= {f"sentences: {name}": values / uses for name, values in total.items()}
        for end, stems in (("first", ngrams.first[grams]), ("last", ngrams.last[grams])):
            columns |= {f"{end} word: {name}": v[stems] for name, v in self._of_words.items()}
        return columns
