"""What the training clusters say about an n-gram: how common it is, and how often it is kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relis_gym.reward_models.concepts.matching import find_grams
from relis_gym.reward_models.concepts.pooling import Columns
from relis_gym.support.arrays import Floats, Ints
from relis_gym.text.ngrams import NGrams, number_stems

# Sums over clusters: those that hold the gram; the share of their references that kept it, and the
# share that its frequency alone would lead one to expect; its uses in a reference, and in as many
# words of the documents.
N_SUMS = 5
COLUMNS = ("common", "kept", "kept over expected", "uses", "uses over documents'")


@dataclass(frozen=True, eq=False)
class Lexicon:
    language: str
    n_clusters: int
    stems: Sequence[str]
    pairs: Ints  # rising; first stem * len(stems) + last stem
    sums: Floats  # a row per stem, then per pair, then one of zeros for unknown grams

    def columns(self, ngrams: NGrams) -> Columns:
        sums = self.sums[find_grams(ngrams, self._numbers, self.pairs)]
        clusters, kept, expected, uses, rate = np.ascontiguousarray(sums.T, np.float32)
        values = (
            np.log(clusters / self.n_clusters + 0.02),
            np.sqrt(kept / (clusters + 2)),
            np.log((kept + 0.5) / (expected + 0.5)),
            np.log(uses / (clusters + 2) + 0.05),
            np.log((uses + 0.7) / (rate + 0.7)),
        )
        return dict(zip(COLUMNS, values, strict=True))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return number_stems(self.stems)
