"""What the training clusters say about an n-gram: how common it is, and how often it is kept."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

import numpy as np

from relis_gym.reward_models.concepts.features import Columns, Description
from relis_gym.support.arrays import Floats, Ints
from relis_gym.text.ngrams import NGrams

# Sums over clusters: those that hold the gram; the share of their references that kept it, and the
# share that its frequency alone would lead one to expect; its uses in a reference, and in as many
# words of the documents.
N_SUMS = 5
COLUMNS = ("common", "kept", "kept over expected", "uses", "uses over documents'")
_FEWEST_CLUSTERS = 2


def evidence(ngrams: NGrams, description: Description, uses: Floats, words: int) -> Floats:
    """One cluster's part of the sums, from each gram's `uses` in each reference."""
    frequency = 2 * description.gram["documents"] ** 2 + description.gram["count"] / 2
    expected = np.minimum(0.8, frequency**2 / 10) * np.where(ngrams.is_bigram, 0.5, 1)
    rate = words * description.counts / max(description.counts[: len(ngrams.stems)].sum(), 1)
    kept = (uses > 0).mean(axis=0)
    return np.column_stack([np.ones(len(kept)), kept, expected, uses.mean(axis=0), rate])


@dataclass(frozen=True, eq=False)
class Lexicon:
    language: str
    n_clusters: int
    stems: Sequence[str]
    pairs: Ints  # rising; first stem * len(stems) + last stem
    sums: Floats  # a row per stem, then per pair, then one of zeros for unknown grams

    @classmethod
    def build(cls, language: str, clusters: Sequence[tuple[NGrams, Floats]]) -> "Lexicon":
        """From each cluster's grams and its `evidence`."""
        counts = Counter(stem for ngrams, _ in clusters for stem in ngrams.stems)
        stems = sorted(stem for stem, count in counts.items() if count >= _FEWEST_CLUSTERS)
        words = cls(language, len(clusters), stems, np.zeros(0, np.int64), np.zeros(0))
        keys = np.concatenate([words._pair_keys(ngrams)[1] for ngrams, _ in clusters])
        pairs, uses = np.unique(keys[keys >= 0], return_counts=True)
        pairs = pairs[uses >= _FEWEST_CLUSTERS]
        lexicon = replace(words, pairs=pairs, sums=np.zeros((len(stems) + len(pairs) + 1, N_SUMS)))
        for ngrams, own in clusters:
            lexicon.sums[lexicon._rows(ngrams)] += own
        lexicon.sums[-1] = 0
        return replace(lexicon, sums=lexicon.sums.astype(np.float32))

    def columns(self, ngrams: NGrams, *, own: Floats | None = None) -> Columns:
        """`own` is the evidence of a training cluster, which must not see its own references."""
        sums, n_clusters = self.sums[self._rows(ngrams)], self.n_clusters
        if own is not None:
            sums, n_clusters = (sums - own).clip(0), max(n_clusters - 1, 1)
            sums[sums[:, 0] < _FEWEST_CLUSTERS] = 0
        clusters, kept, expected, uses, rate = np.ascontiguousarray(sums.T, np.float32)
        values = (
            np.log(clusters / n_clusters + 0.02),
            np.sqrt(kept / (clusters + 2)),
            np.log((kept + 0.5) / (expected + 0.5)),
            np.log(uses / (clusters + 2) + 0.05),
            np.log((uses + 0.7) / (rate + 0.7)),
        )
        return dict(zip(COLUMNS, values, strict=True))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {stem: row for row, stem in enumerate(self.stems)}

    def _pair_keys(self, ngrams: NGrams) -> tuple[Ints, Ints]:
        """The row of each stem and the key of each bigram, or -1 where a stem is unknown."""
        n = len(ngrams.stems)
        rows = np.fromiter(map(self._index.get, ngrams.stems, repeat(-1)), np.int64, n)
        first, last = rows[ngrams.first[n:]], rows[ngrams.last[n:]]
        return rows, np.where((first >= 0) & (last >= 0), first * len(self.stems) + last, -1)

    def _rows(self, ngrams: NGrams) -> Ints:
        rows, keys = self._pair_keys(ngrams)
        if not len(self.pairs):
            return np.append(rows, np.full(len(keys), -1))
        place = np.searchsorted(self.pairs, keys).clip(max=len(self.pairs) - 1)
        return np.append(rows, np.where(self.pairs[place] == keys, len(self.stems) + place, -1))
