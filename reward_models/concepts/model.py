"""`concepts-v2`: small networks predict the terms of ROUGE's sum, and a table adds them up.

With p(g, k) the predicted share of references that use gram g at least k times,

    U(y) = sum over grams g, and k = 1..count(g in y), of b(g) p(g, k) / words

With b = 1 for words, U estimates ROUGE-1 + b(bigram) ROUGE-2. The networks score the sentences,
then every gram roughly, then the likely grams with care. They predict for the budgets that they
were trained on: 50 to 250 words, or up to 100 without the lexicon. `stretch` reaches the others.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import Coverage
from relis_gym.reward_models.concepts.features import SENTENCE_SCORES, Features, GramFeatures
from relis_gym.reward_models.concepts.lexicon import Lexicon, entries_of
from relis_gym.reward_models.concepts.networks import Networks
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import Bags, Bools, Floats, Ints, offsets, one_thread, ranges
from relis_gym.support.storage import Arrays

STRETCH = 0.7  # chances to use a gram grow with this power of a reference's length


class ConceptCoverage(Coverage):
    """Gains that are a probability times a `unit`, which is what a reader's answers revise."""

    def __init__(
        self, bags: Bags, is_bigram: Bools, depth: Ints, shares: Floats, unit: Floats
    ) -> None:
        self.unit = np.repeat(unit, depth)
        self.is_bigram = np.repeat(is_bigram, depth)
        super().__init__(bags, depth, shares * self.unit)


def stretch(depth: Ints, shares: Floats, new_depth: Ints, ratio: float) -> Floats:
    """The shares for references `ratio` times as long.

    A longer reference has more chances to use a gram, and more to use it once again. The last
    predicted rate of repeating carries on past `depth`.
    """
    gram = np.repeat(np.arange(len(new_depth)), new_depth)
    k = ranges(1, new_depth)
    cell = offsets(depth)[gram] + np.minimum(k, depth[gram]) - 1
    # The chance of a k-th use, given the one before.
    chance = np.minimum(shares[cell] / np.where(k > 1, shares[cell - 1], 1), 0.999)
    log_chance = np.log1p(-((1 - chance) ** (ratio**STRETCH)))
    running = np.append(0, np.cumsum(log_chance))
    return np.exp(running[1:] - running[offsets(new_depth)[gram]])


# Output j is the mean of p(g, k) over BANDS[j - 1] < k <= BANDS[j].
BANDS = np.array([1, 2, 3, 5, 9, 17])
LOG_LIKELY = np.log(0.025)
_RESULTS_SHARE = 0.12  # of the sentences
_REWORDED = 0.25  # unseen bigrams per token
_MOST_LIKELY = 5000
_OUTPUTS = {"sentences": len(SENTENCE_SCORES), "rough": 1, "careful": len(BANDS)}
_CHUNK = 8192  # grams described at once, which keeps them in the processor's cache


class Prediction(NamedTuple):
    grams: GramFeatures
    rough: Floats  # (grams,) log p(g, 1)
    likely: Ints  # the grams that were looked at again
    careful: Floats  # (likely, bands) log p


class Boosts(NamedTuple):
    """Where readers want other things than ROUGE does. These are set by hand, and not learnt."""

    # A sentence that reports a change counts up to this many times, in a text that has many.
    change: float = 2.5
    retold: float = 0.5  # and one that retells a known text almost word for word, this much

    def log_factors(self, features: Features) -> Floats:
        reports = features.sentence["reports a change"]
        is_about_results = min(1.0, float(reports.mean()) / _RESULTS_SHARE)
        factors = reports * is_about_results * np.log(self.change)
        if features.whole["known"]:
            sentence = features.sentence
            is_retold = (sentence["unseen words"] == 0) & (sentence["unseen bigrams"] < _REWORDED)
            factors += is_retold * np.log(self.retold)
        return factors


class Scorer(NamedTuple):
    sentences: Networks
    rough: Networks
    careful: Networks
    lengths: tuple[int, int]  # the budgets that it predicts for; `stretch` reaches the others

    def __call__(self, features: Features, log_factors: Floats) -> Prediction:
        """`log_factors` raise or lower each sentence's scores."""
        with one_thread():
            scores = self.sentences.outputs(features.sentence, features.whole)
            grams = GramFeatures(features, scores + log_factors[:, None])
            rough = rough_log_shares(self.rough, grams)
            likely = likely_grams(rough)
            careful = self.careful.outputs(grams.full(likely), features.whole)
        return Prediction(grams, rough, likely, careful)

    def to_arrays(self, prefix: str) -> tuple[dict[str, Any], Arrays]:
        header: dict[str, Any] = {"lengths": self.lengths}
        arrays: Arrays = {}
        for stage in _OUTPUTS:
            networks = getattr(self, stage)
            header[stage] = networks.columns
            arrays = {**arrays, **networks.to_arrays(f"{prefix}_{stage}")}
        return header, arrays

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays, prefix: str) -> "Scorer":
        stages = {s: Networks.from_arrays(header[s], arrays, f"{prefix}_{s}") for s in _OUTPUTS}
        shortest, longest = map(int, header["lengths"])
        if {s: n.n_outputs for s, n in stages.items()} != _OUTPUTS or not 0 < shortest <= longest:
            raise ValueError("its arrays do not fit together")
        return cls(**stages, lengths=(shortest, longest))


def rough_log_shares(networks: Networks, grams: GramFeatures) -> Floats:
    """The first guess at log p(g, 1), for every gram."""
    n = len(grams.features.cluster.ngrams)
    whole = grams.features.whole
    chunks = (np.arange(start, min(start + _CHUNK, n)) for start in range(0, n, _CHUNK))
    return np.concatenate([networks.outputs(grams.rough(chunk), whole)[:, 0] for chunk in chunks])


def likely_grams(rough: Floats) -> Ints:
    """Those that are worth a careful look, in rising order."""
    likely = np.flatnonzero(rough > LOG_LIKELY)
    if len(likely) > _MOST_LIKELY:
        likely = np.sort(likely[np.argpartition(-rough[likely], _MOST_LIKELY)[:_MOST_LIKELY]])
    return likely


def cells(prediction: Prediction, uses: Ints) -> tuple[Ints, Floats]:
    """The depth of each gram, and p(g, 1..depth). An unlikely gram is worth having once only."""
    _, rough, likely, careful = prediction
    depth = np.ones(len(rough), np.int64)
    depth[likely] = np.minimum(uses, BANDS[-1])
    log_shares = np.repeat(rough, depth)
    row = np.repeat(np.arange(len(likely)), depth[likely])
    k = ranges(1, depth[likely])
    first_cell = np.cumsum(depth) - depth
    log_shares[first_cell[likely][row] + k - 1] = careful[row, np.searchsorted(BANDS, k)]
    return depth, np.exp(log_shares.clip(-20, 0), dtype=float)


_FAMILIAR = 0.5  # of the tokens


@dataclass(frozen=True, eq=False, repr=False)
class ConceptsModel(StoredReward):
    kind = "concepts-2"

    native: Scorer  # for the lexicon's language
    portable: Scorer | None  # for all others; it reads nothing that depends on the language
    lexicon: Lexicon
    bigram_weight: float = 1.75
    boosts: Boosts = Boosts()  # noqa: RUF009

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
        prediction = self.scorer(cluster)(features, self.boosts.log_factors(features))
        table = self.table(prediction, words)
        table.for_readers = True
        return table

    def table(self, prediction: Prediction, words: int) -> ConceptCoverage:
        features = prediction.grams.features
        likely = prediction.likely
        ngrams = features.cluster.ngrams
        uses = profile(features.cluster).uses[likely]
        depth, shares = cells(prediction, uses)
        if (ratio := words / features.words) != 1:
            deeper = depth.copy()
            deeper[likely] = np.minimum(uses, int(BANDS[-1] * max(ratio, 1)))
            shares = stretch(depth, shares, deeper, ratio)
            depth = deeper
        bags = ngrams.bags
        if features.counts.unwanted.any():
            bags = bags.keep(~features.counts.unwanted[bags.row])
        unit = np.where(ngrams.is_bigram, self.bigram_weight, 1.0) / words
        return ConceptCoverage(bags, ngrams.is_bigram, depth, shares, unit)

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        lexicon, arrays = self.lexicon.to_arrays()
        header = {"lexicon": lexicon, "bigram_weight": self.bigram_weight, "taste": self.boosts}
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
        lexicon = Lexicon.from_arrays(header["lexicon"], arrays)
        boosts = Boosts(*header["taste"])
        if min(boosts) <= 0:
            raise ValueError("its settings are out of range")
        return cls(native, portable, lexicon, float(header["bigram_weight"]), boosts)
