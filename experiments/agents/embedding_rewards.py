"""Rewards on sentence embeddings, which stand for any that is costly to ask.

They hide their form, so an agent learns of them only by having whole summaries scored.
"""

from collections.abc import Callable, Sequence

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.encoders import choose_encoder, embed
from relis_gym.support.arrays import Floats

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def _centroid(chosen: Floats, everything: Floats) -> float:
    """The cosine between the summary's mean embedding and the cluster's."""
    summary = chosen.sum(axis=0)
    cluster = everything.sum(axis=0)
    return float(summary @ cluster / (np.linalg.norm(summary) * np.linalg.norm(cluster)))


def _facility(chosen: Floats, everything: Floats) -> float:
    """Facility location: the mean cosine of each sentence with its nearest in the summary."""
    return float((chosen @ everything.T).max(axis=0).mean())


MEASURES: dict[str, Callable[[Floats, Floats], float]] = {
    "Centroid": _centroid,
    "Facility": _facility,
}


class EmbeddingReward:
    ordered = False  # which spares `anneal` its moves of order

    def __init__(self, measure: str, cluster: Cluster) -> None:
        self._measure = MEASURES[measure]
        texts = [sentence.text for sentence in cluster.sentences]
        self._vectors = embed(choose_encoder(_MODEL, [cluster.language]), texts)

    def __call__(self, summary: Sequence[int], cluster: Cluster) -> float:
        return self._measure(self._vectors[list(summary)], self._vectors) if len(summary) else 0.0
