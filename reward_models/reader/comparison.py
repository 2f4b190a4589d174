"""Whether two sentences tell the same fact, a changed version of it, or different facts.

Parallel facts, such as the takings of two shops, are different facts however alike their words.
"""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.timeline import timeline
from relis_gym.grouping.counting import is_row
from relis_gym.meaning.word_vectors import meanings
from relis_gym.reward_models.reader.pairs.features import cosines, describe
from relis_gym.reward_models.reader.pairs.neighbours import in_chunks, neighbours
from relis_gym.reward_models.reader.pairs.network import (
    CHANGED,
    DIFFERENT,
    RELATIONS,
    shipped_network,
)
from relis_gym.support.arrays import Bools, Floats, Ints

NEAR = 0.45  # the cosine below which two sentences are different facts, unread
_REPEAT = 0.5  # the chance of one fact, at which two sentences may not stand together
_CORRECTION = 0.8  # the chance of a changed version, at which the earlier one is barred
_CANDIDATES = 6  # for the correction of one sentence


def chances(cluster: Cluster, pairs: Ints) -> Floats:
    """(pairs, 3): the chances of `SAME`, `CHANGED` and `DIFFERENT` for each pair of sentences."""
    return np.vstack([_chances(cluster, chunk) for chunk in in_chunks(pairs)])


def _chances(cluster: Cluster, pairs: Ints) -> Floats:
    network = shipped_network()
    is_near = cosines(cluster, *pairs.T) >= NEAR
    found = np.zeros((len(pairs), len(RELATIONS)))
    found[~is_near, DIFFERENT] = 1
    found[is_near] = network.chances(network.hidden(describe(cluster, *pairs[is_near].T)))
    return found


def near_pairs(cluster: Cluster, sentences: Ints) -> Ints:
    """(pairs, 2): those among these sentences that are alike enough to be compared."""
    vectors = meanings(cluster).sentences[sentences]
    return sentences[np.argwhere(np.triu(vectors @ vectors.T >= NEAR, 1))]


def repeats(cluster: Cluster, sentences: Ints) -> Ints:
    """(pairs, 2): those among these sentences that tell one fact, even if a figure differs."""
    pairs = near_pairs(cluster, sentences)
    return pairs[1 - chances(cluster, pairs)[:, DIFFERENT] >= _REPEAT]


def corrections(cluster: Cluster, sentences: Ints) -> Ints:
    """(pairs, 2): one of these sentences, and a later one of the cluster that supersedes it."""
    times = timeline(cluster)
    is_timed = times.in_conversation | (times.moment > 0)[cluster.document_of]
    is_timed &= ~is_row(cluster)[cluster.document_of]  # one review does not correct another
    if not is_timed.any():
        return np.zeros((0, 2), np.int64)
    pairs = neighbours(cluster, sentences, is_timed, _CANDIDATES)
    pairs = pairs[is_later(cluster, pairs)]
    return pairs[chances(cluster, pairs)[:, CHANGED] >= _CORRECTION]


def is_later(cluster: Cluster, pairs: Ints) -> Bools:
    """Whether the second of each pair is known to come after the first: by date, or in a talk."""
    times = timeline(cluster)
    first, second = pairs.T
    one, other = cluster.document_of[pairs.T]
    in_talk = times.in_conversation[pairs].all(axis=1) & (second > first)
    return np.where(one == other, in_talk, times.moment[other] > times.moment[one])
