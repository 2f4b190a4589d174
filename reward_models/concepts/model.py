"""`concepts-v2`: `scorer` predicts the terms of ROUGE's sum, and `table` adds them up.

It predicts for the budgets that it was trained on: 50 to 250 words, or up to 100 without the
lexicon. `table.stretch` reaches the others.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.concepts.lexicon import Lexicon, entries_of
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.concepts.scorer import BANDS, Prediction, Scorer, Taste, cells
from relis_gym.reward_models.concepts.sentence_features import Features
from relis_gym.reward_models.concepts.table import ConceptCoverage, stretch
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.storage import Arrays

_FAMILIAR = 0.5  # of the tokens


@dataclass(frozen=True, eq=False, repr=False)
class ConceptsModel(StoredReward):
    kind = "concepts-2"

    native: Scorer  # for the lexicon's language
    portable: Scorer | None  # for all others; it reads nothing that depends on the language
    lexicon: Lexicon
    bigram_weight: float = 1.75
    taste: Taste = Taste()  # noqa: RUF009

    def scorer(self, cluster: Cluster) -> Scorer:
        """The lexicon serves its own language, unless it lacks most of the text's words."""
        if self.portable is None:
            return self.native
        is_native = cluster.language == self.lexicon.language
        knows_it = is_native and entries_of(cluster, self.lexicon).familiar >= _FAMILIAR
        return self.native if knows_it else self.portable

    def features(self, cluster: Cluster, words: int) -> Features:
        scorer = self.scorer(cluster)
        entries = entries_of(cluster, self.lexicon) if scorer is self.native else None
        return Features(cluster, entries, int(np.clip(words, *scorer.lengths)))

    def bind(self, cluster: Cluster, words: int) -> ConceptCoverage:
        features = self.features(cluster, words)
        prediction = self.scorer(cluster)(features, self.taste.log_factors(features))
        table = self.table(prediction, words)
        table.for_readers = True
        return table

    def table(self, prediction: Prediction, words: int) -> ConceptCoverage:
        features, likely = prediction.grams.features, prediction.likely
        ngrams, uses = features.cluster.ngrams, profile(features.cluster).uses[likely]
        depth, shares = cells(prediction, uses)
        if (ratio := words / features.words) != 1:
            deeper = depth.copy()
            deeper[likely] = np.minimum(uses, int(BANDS[-1] * max(ratio, 1)))
            depth, shares = deeper, stretch(depth, shares, deeper, ratio)
        bags = ngrams.bags
        if features.counts.unwanted.any():
            bags = bags.keep(~features.counts.unwanted[bags.row])
        unit = np.where(ngrams.is_bigram, self.bigram_weight, 1.0) / words
        return ConceptCoverage(bags, ngrams.is_bigram, depth, shares, unit)

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        lexicon, arrays = self.lexicon.to_arrays()
        header = {"lexicon": lexicon, "bigram_weight": self.bigram_weight, "taste": self.taste}
        for name, scorer in (("native", self.native), ("portable", self.portable)):
            if scorer is not None:
                header[name], weights = scorer.to_arrays(name)
                arrays = {**arrays, **weights}
        return header, arrays

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        native = Scorer.from_arrays(header["native"], arrays, "native")
        portable = header.get("portable") and Scorer.from_arrays(
            header["portable"], arrays, "portable"
        )
        lexicon, taste = Lexicon.from_arrays(header["lexicon"], arrays), Taste(*header["taste"])
        if min(taste) <= 0:
            raise ValueError("its settings are out of range")
        return cls(native, portable, lexicon, float(header["bigram_weight"]), taste)
