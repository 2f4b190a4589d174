"""What the networks read of each sentence and of the whole cluster. None of it is a reference.

A stored model names the columns that it reads, and depends on their meaning: add new ones, and
change none.
"""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.concepts.counts import MOST_DOCUMENTS, MOST_TOKENS, Counts
from relis_gym.reward_models.concepts.lexicon import Entries
from relis_gym.reward_models.concepts.novelty import novelty
from relis_gym.reward_models.concepts.pooling import Columns, Poolable, relative, window_means
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.concepts.query import relevance
from relis_gym.support.arrays import Floats, Ints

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
        self.cluster, self.entries, self.words = cluster, entries, words
        self._profile = profile(cluster)
        self.query, self.novelty = relevance(cluster), novelty(cluster)
        self.counts = Counts(cluster, self.query.focus, self.novelty.read)
        self.whole = self._whole()
        self.sentence = self._sentence()

    def lexical(self, grams: Ints) -> Columns:
        return self.entries.columns(grams) if self.entries else {}

    def _whole(self) -> dict[str, float]:
        word, static = self.counts.word, self._profile.sentence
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
        base, word, ngrams = self._profile, self.counts.word, self.cluster.ngrams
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
