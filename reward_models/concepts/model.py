"""The default reward: predict the terms of ROUGE's sum, which `table` adds up.

Small networks score the sentences, then every gram roughly, and then the likely grams with care.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.concepts.features import Features
from relis_gym.reward_models.concepts.lexicon import Lexicon
from relis_gym.reward_models.concepts.networks import Networks
from relis_gym.reward_models.concepts.table import ConceptCoverage, stretch
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import Floats, Ints, one_thread, ranges
from relis_gym.support.storage import Arrays

# Output j is the mean of p(g, k) over BANDS[j - 1] < k <= BANDS[j].
BANDS = np.array([1, 2, 3, 5, 9, 17])
LOG_LIKELY = np.log(0.02)
_WEIGHTS = ("bigram_weight", "change_weight", "known_weight")
_MOST_LIKELY = 5000
_CHUNK = 32_768  # grams described at once, which bounds the memory


class Prediction(NamedTuple):
    rough: Floats  # (grams,) log p(g, 1)
    likely: Ints  # the grams that were looked at again
    careful: Floats  # (likely, bands) log p


class Scorer(NamedTuple):
    sentences: Networks
    rough: Networks
    careful: Networks

    def __call__(self, features: Features, change_weight: float) -> Prediction:
        with one_thread():
            scores = self.sentences.outputs(features.sentence, features.whole)
            scores[features.sentence["reports a change"]] += np.log(change_weight)
            features.take_scores(scores)
            rough = rough_log_shares(self.rough, features)
            likely = likely_grams(rough)
            careful = self.careful.outputs(features.full(likely), features.whole)
        return Prediction(rough, likely, careful)


def rough_log_shares(networks: Networks, features: Features) -> Floats:
    grams = np.arange(len(features.cluster.ngrams))
    chunks = np.split(grams, range(_CHUNK, len(grams), _CHUNK))
    return np.concatenate(
        [networks.outputs(features.rough(c), features.whole)[:, 0] for c in chunks]
    )


def likely_grams(rough: Floats) -> Ints:
    likely = np.flatnonzero(rough > LOG_LIKELY)
    if len(likely) > _MOST_LIKELY:
        likely = np.sort(likely[np.argpartition(-rough[likely], _MOST_LIKELY)[:_MOST_LIKELY]])
    return likely


def cells(prediction: Prediction, uses: Ints) -> tuple[Ints, Floats]:
    """The depth of each gram, and p(g, 1..depth). An unlikely gram is worth having once only."""
    rough, likely, careful = prediction
    depth = np.ones(len(rough), np.int64)
    depth[likely] = np.minimum(uses, BANDS[-1])
    log_shares = np.repeat(rough, depth)
    row, k = np.repeat(np.arange(len(likely)), depth[likely]), ranges(1, depth[likely])
    first_cell = np.cumsum(depth) - depth
    log_shares[first_cell[likely][row] + k - 1] = careful[row, np.searchsorted(BANDS, k)]
    return depth, np.exp(log_shares.clip(-20, 0), dtype=float)


@dataclass(frozen=True, eq=False, repr=False)
class ConceptsModel(StoredReward):
    kind = "concepts-2"

    native: Scorer  # for the lexicon's language
    portable: Scorer  # for all others; it reads nothing that depends on the language
    lexicon: Lexicon
    lengths: tuple[int, int]  # the shortest and the longest references that it learnt from
    bigram_weight: float = 1.5
    # No training corpus is of reports, so the taste for results is set by hand.
    change_weight: float = 1.5
    known_weight: float = 0.6  # of a phrase that the reader has read; references repeat more

    def features(self, cluster: Cluster, words: int) -> Features:
        native = cluster.language == self.lexicon.language
        entries = cluster.derived(self.lexicon.entries) if native else None
        return Features(cluster, entries, int(np.clip(words, *self.lengths)))

    def bind(self, cluster: Cluster, words: int) -> ConceptCoverage:
        features = self.features(cluster, words)
        scorer = self.native if features.entries else self.portable
        return self.table(features, scorer(features, self.change_weight), words)

    def table(self, features: Features, prediction: Prediction, words: int) -> ConceptCoverage:
        ngrams, likely = features.cluster.ngrams, prediction.likely
        uses = features.uses(likely)
        depth, shares = cells(prediction, uses)
        if (ratio := words / features.words) != 1:
            deeper = depth.copy()
            deeper[likely] = np.minimum(uses, int(BANDS[-1] * max(ratio, 1)))
            depth, shares = deeper, stretch(depth, shares, deeper, ratio)
        bags = ngrams.bags
        if features.unwanted.any():
            bags = bags.keep(~features.unwanted[bags.row])
        unit = np.where(ngrams.is_bigram, self.bigram_weight, 1.0) / words
        unit[features.told] *= self.known_weight
        return ConceptCoverage(bags, ngrams.is_bigram, depth, shares, unit)

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        lexicon, arrays = self.lexicon.to_arrays()
        columns = {}
        for prefix, scorer in (("native", self.native), ("portable", self.portable)):
            for stage, networks in scorer._asdict().items():
                columns[f"{prefix}_{stage}"] = networks.columns
                arrays = {**arrays, **networks.to_arrays(f"{prefix}_{stage}")}
        settings = {name: getattr(self, name) for name in ("lengths", *_WEIGHTS)}
        return {**settings, "columns": columns, "lexicon": lexicon}, arrays

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        def scorer(prefix: str) -> Scorer:
            names = (f"{prefix}_{stage}" for stage in Scorer._fields)
            loaded = Scorer(*(Networks.from_arrays(header["columns"][n], arrays, n) for n in names))
            if [networks.n_outputs for networks in loaded] != [3, 1, len(BANDS)]:
                raise ValueError("its arrays do not fit together")
            return loaded

        shortest, longest = map(int, header["lengths"])
        lexicon = Lexicon.from_arrays(header["lexicon"], arrays)
        weights = (float(header.get(name, 0.6)) for name in _WEIGHTS)
        return cls(scorer("native"), scorer("portable"), lexicon, (shortest, longest), *weights)
