"""The bounded part of a long input that the scorer reads for a plain summary."""

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.request import DEFAULT_WORDS
from relis_gym.mdp.coverage import Coverage
from relis_gym.reward_models.registry import stored_reward
from relis_gym.support.arrays import Floats, Ints

GUIDE = "concepts-v2"
WORDS_READ = 2400  # for a summary of the usual length
_MOST_COUNTED = 70  # words of a sentence, which is about as far as the encoder reads
_PER_SENTENCE = 3  # words' worth of marks
_OF_NEIGHBOUR = 0.8  # of a sentence's promise goes to the one before it, which it may need
_OF_OPENING = 0.5  # of the best promise, for a document's first sentence


@once_per_cluster
def concepts(cluster: Cluster) -> Coverage:
    """The guide's table, whatever is asked."""
    table = stored_reward(GUIDE).bind(cluster, DEFAULT_WORDS).coverage
    assert table is not None
    return table


@once_per_cluster
def concept_gains(cluster: Cluster) -> Floats:
    return concepts(cluster).gains_after([])


def excerpt(cluster: Cluster, words: int, wanted: Floats | float = 1.0) -> Ints:
    """The most promising sentences that fill so many words. `wanted` scales each one's promise."""
    sizes = cluster.lengths.clip(max=_MOST_COUNTED) + _PER_SENTENCE
    promise = concept_gains(cluster) / np.sqrt(sizes)
    promise = promise + _OF_OPENING * promise.max() / cluster.positions
    promise *= wanted * (cluster.first_copy == np.arange(len(sizes)))
    following = np.append(promise[1:] * (cluster.positions[1:] > 1), 0)
    promise = np.maximum(promise, _OF_NEIGHBOUR * following)
    order = np.argsort(-promise, kind="stable")
    return np.sort(order[sizes[order].cumsum() <= words])
