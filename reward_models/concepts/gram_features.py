"""What the networks read of each gram, once the sentences have their scores."""

from collections.abc import Iterable

import numpy as np

from relis_gym.reward_models.concepts.lexicon import COLUMNS
from relis_gym.reward_models.concepts.pooling import Columns, Poolable, relative, window_means
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.concepts.sentence_features import SENTENCE_SCORES, Features
from relis_gym.support.arrays import Floats, Ints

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
        self.features, self._ngrams = features, features.cluster.ngrams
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
        features, shrink = self.features, self.features.counts.shrink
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
