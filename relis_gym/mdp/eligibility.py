"""Which sentences a reader can understand in a summary."""

from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Bools
from relis_gym.text.readability import stands_alone


class Eligibility(NamedTuple):
    eligible: Bools  # (sentences,)
    leans: Bools  # (sentences,) eligible only together with the sentence before it


def eligibility(cluster: Cluster) -> Eligibility:
    pairs = zip(cluster.sentences, cluster.lengths.tolist(), strict=True)
    alone = np.array([stands_alone(s.text, words, cluster.language) for s, words in pairs])
    return Eligibility(alone, np.zeros_like(alone))
