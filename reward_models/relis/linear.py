"""The paper's reward: a linear function of whole-summary features, fitted on ranked pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import BoundReward
from relis_gym.reward_models.relis.features import FEATURE_NAMES, SummaryFeatures, Tagger
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import PADDING, Floats, Ints
from relis_gym.support.storage import Arrays

_TYPICAL_UTILITY = 20.0  # far enough above 0 that `positive` is linear on ordinary summaries


def positive(scores: Floats, summaries: Ints) -> Floats:
    """Learnt scores in the same order, but above the penalty, and 0 for an empty summary."""
    return np.logaddexp(0, scores + _TYPICAL_UTILITY) * (summaries != PADDING).any(axis=1)


def standardisation(pools: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The features' mean, and their spread within a pool, which is all that a ranking sees."""
    spread = np.sqrt(np.mean([features.var(axis=0) for features in pools], axis=0))
    return np.mean([f.mean(axis=0) for f in pools], axis=0), np.where(spread > 1e-12, spread, 1)


@dataclass(frozen=True, eq=False, repr=False)
class FeaturesModel(StoredReward):
    """U = softplus(20 + w · standardised features). A `tagger` is not saved with the model."""

    kind = "features"
    reads_query = False

    weights: Floats
    mean: Floats
    spread: Floats
    tagger: Tagger | None = None

    @classmethod
    def fit(
        cls,
        pools: Sequence[tuple[Floats, Floats]],
        loss: str,
        rng: np.random.Generator,
        tagger: Tagger | None = None,
    ) -> Self:
        """From each cluster's (features, U*) of random summaries."""
        from relis_gym.reward_models.relis.fitting import fit_linear

        mean, spread = standardisation([features for features, _ in pools])
        centred = [((f - f.mean(axis=0)) / spread, truth) for f, truth in pools]
        return cls(fit_linear(centred, loss, rng), mean, spread, tagger)

    @property
    def named_weights(self) -> dict[str, float]:
        return dict(zip(FEATURE_NAMES, self.weights.tolist(), strict=True))

    def linear(self, features: Floats) -> Floats:
        return ((features - self.mean) / self.spread * self.weights).sum(axis=1)

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        return _Bound(self, SummaryFeatures(cluster, words, self.tagger), len(cluster.sentences))

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {"weights": self.weights, "mean": self.mean, "spread": self.spread}
        return {"columns": FEATURE_NAMES}, arrays

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        vectors = [
            arrays[name].reshape(len(FEATURE_NAMES)) for name in ("weights", "mean", "spread")
        ]
        if tuple(header["columns"]) != FEATURE_NAMES:
            raise ValueError("it names other features")
        return cls(vectors[0], vectors[1], vectors[2])


@dataclass(eq=False, repr=False)
class _Bound(BoundReward):
    model: FeaturesModel
    features: SummaryFeatures
    n_sentences: int

    def score(self, summaries: Ints) -> Floats:
        return positive(self.model.linear(self.features(summaries)), summaries)
