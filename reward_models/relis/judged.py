"""A reward learnt from judgements: a linear function of our features or of the user's."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import BoundReward
from relis_gym.reward_models.relis.feature_sets import (
    OUR_FEATURES,
    BatchFeatures,
    FeatureFunction,
    FeatureSet,
    OurFeatures,
    UserFeatures,
    make_features,
)
from relis_gym.reward_models.relis.linear import positive
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import PADDING, Floats, Ints
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Arrays

# On `quality`'s scale of 0 to 1, summaries of one topic then spread by about 0.06, much as they
# do under `default`, so that neither term of their sum drowns the other.
_QUALITY_SLOPE = 0.25
_FULL_TEXT = 60  # words; a shorter text has few faults only because it says little


@dataclass(frozen=True, eq=False, repr=False)
class JudgedModel(StoredReward):
    """With z = w · (features − mean), U = softplus(20 + z), and 0 for the empty summary.

    On the `quality` features, U = logistic(z / 4) · min(words / 60, 1) instead.
    A user's features are not saved with the model.
    """

    kind = "judged"

    features: FeatureSet
    weights: Floats
    mean: Floats
    spread: Floats  # of each feature among the summaries that were compared

    @property
    def named_weights(self) -> dict[str, float]:
        """The weights of the standardised features."""
        return dict(zip(self.features.names, (self.weights * self.spread).tolist(), strict=True))

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        features, size = self.features.bind(cluster, words), len(cluster.sentences)
        if isinstance(self.features, OurFeatures) and self.features.label == "quality":
            return _BoundQuality(self, features, size, np.append(cluster.lengths, 0))
        return _Bound(self, features, size)

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        header = {
            "columns": self.features.names,
            "features": self.features.label,
            "users_features": isinstance(self.features, UserFeatures),
        }
        return header, {"weights": self.weights, "mean": self.mean, "spread": self.spread}

    @classmethod
    def from_arrays(
        cls, header: dict[str, Any], arrays: Arrays, features: FeatureFunction | str | None = None
    ) -> Self:
        """`header["features"]` is only ever shown: what a file names is never imported."""
        names, label = tuple(map(str, header["columns"])), header["features"]
        weights, mean, spread = (
            arrays[name].astype(float).reshape(len(names)) for name in ("weights", "mean", "spread")
        )
        given = None if features is None else make_features(features)
        if not header["users_features"]:
            if names != OUR_FEATURES[label]:
                raise ValueError("it names other features")
            if given is not None and given.names != names:
                raise RelisError(f"this model reads our {label!r} features: pass no others")
            return cls(OurFeatures(label), weights, mean, spread)
        if not isinstance(given, UserFeatures):
            raise RelisError(
                f"this model was fitted on your own features ({label}), and a file never imports "
                "code: pass them again, as make_reward(FILE, features=...) or as "
                "--reward FILE --features MODULE:NAME"
            )
        return cls(replace(given, names=names), weights, mean, spread)

    def linear(self, features: Floats) -> Floats:
        return ((features - self.mean) * self.weights).sum(axis=1)


@dataclass(eq=False, repr=False)
class _Bound(BoundReward):
    model: JudgedModel
    features: BatchFeatures
    n_sentences: int

    def score(self, summaries: Ints) -> Floats:
        utilities, filled = np.zeros(len(summaries)), (summaries != PADDING).any(axis=1)
        if len(rows := summaries[filled]):
            utilities[filled] = positive(self.model.linear(self.features(rows)), rows)
        return utilities


@dataclass(eq=False, repr=False)
class _BoundQuality(_Bound):
    lengths: Ints  # of each sentence, and then 0 for the padding

    def score(self, summaries: Ints) -> Floats:
        z = self.model.linear(self.features(summaries))
        fullness = np.minimum(self.lengths[summaries].sum(axis=1) / _FULL_TEXT, 1)
        return fullness / (1 + np.exp(-_QUALITY_SLOPE * z))
