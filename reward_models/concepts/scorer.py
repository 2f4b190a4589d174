"""Small networks score the sentences, then every gram roughly, then the likely grams with care."""

from typing import Any, NamedTuple

import numpy as np

from relis_gym.reward_models.concepts.gram_features import GramFeatures
from relis_gym.reward_models.concepts.networks import Networks
from relis_gym.reward_models.concepts.sentence_features import SENTENCE_SCORES, Features
from relis_gym.support.arrays import Floats, Ints, one_thread, ranges
from relis_gym.support.storage import Arrays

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


class Taste(NamedTuple):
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
    n, whole = len(grams.features.cluster.ngrams), grams.features.whole
    chunks = (np.arange(start, min(start + _CHUNK, n)) for start in range(0, n, _CHUNK))
    return np.concatenate([networks.outputs(grams.rough(chunk), whole)[:, 0] for chunk in chunks])


def likely_grams(rough: Floats) -> Ints:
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
    row, k = np.repeat(np.arange(len(likely)), depth[likely]), ranges(1, depth[likely])
    first_cell = np.cumsum(depth) - depth
    log_shares[first_cell[likely][row] + k - 1] = careful[row, np.searchsorted(BANDS, k)]
    return depth, np.exp(log_shares.clip(-20, 0), dtype=float)
