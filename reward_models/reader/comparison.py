"""Whether two sentences tell the same fact, a changed version of it, or different facts.

Parallel facts, such as the takings of two shops, are different facts however alike their words.
"""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.data.timeline import timeline
from relis_gym.grouping.counting import is_row
from relis_gym.meaning.claims import Relation, compare
from relis_gym.meaning.word_vectors import meanings
from relis_gym.reward_models.reader.pairs.features import cosines, describe
from relis_gym.reward_models.reader.pairs.neighbours import in_chunks, neighbours
from relis_gym.reward_models.reader.pairs.network import (
    DIFFERENT,
    RELATIONS,
    shipped_network,
)
from relis_gym.reward_models.reader.pairs.tokens import NAME, OPPOSITE, WORD, differences
from relis_gym.support.arrays import Bools, Floats, Ints

NEAR = 0.45  # the cosine below which two sentences are different facts, unread
_REPEAT = 0.5  # the chance of one fact, at which two sentences may not stand together
_ONE_FACT = 0.6  # that at which another figure is a correction
_SURE = 0.85  # the chance of a changed version, at which any other difference is one
_FEWEST_SHARED = 2  # content words, without which nothing shows what a figure is of
_CANDIDATES = 6  # for the correction of one sentence


def chances(cluster: Cluster, pairs: Ints) -> Floats:
    """(pairs, 3): the chances of the `RELATIONS` for each pair of sentences."""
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
    is_timed = (layout(cluster).speaker > 0) | (timeline(cluster).moment > 0)[cluster.document_of]
    is_timed &= ~is_row(cluster)[cluster.document_of]  # one review does not correct another
    if not is_timed.any():
        return np.zeros((0, 2), np.int64)
    pairs = neighbours(cluster, sentences, is_timed, _CANDIDATES)
    pairs = pairs[_is_later(cluster, *pairs.T)]
    pairs = pairs[_keeps_its_subject(cluster, pairs)]
    _, changed, different = chances(cluster, pairs).T
    found = [
        place
        for place in np.flatnonzero(1 - different >= _ONE_FACT).tolist()
        if _contradicts(cluster, pairs[place], changed[place])
    ]
    return pairs[found]


def updates(cluster: Cluster, rivals: Ints) -> Ints:
    """Those `repeats` in which a later document gives a changed version, each as (old, new)."""
    pairs = np.vstack([rivals, rivals[:, ::-1]])
    first, second = cluster.document_of[pairs.T]
    pairs = pairs[(first != second) & _is_later(cluster, *pairs.T)]
    same, changed, _ = chances(cluster, pairs).T
    return pairs[changed > same]


def _is_later(cluster: Cluster, old: Ints, new: Ints) -> Bools:
    """By date, or by its place in a talk. What is said once more afterwards still holds."""
    size = len(cluster.sentences)
    moment = timeline(cluster).moment[cluster.document_of]
    last_place = np.zeros(size, np.int64)
    np.maximum.at(last_place, cluster.first_copy, np.arange(size))
    last_moment = np.full(size, np.nan)
    np.fmax.at(last_moment, cluster.first_copy, moment)
    text = cluster.first_copy[old]
    in_talk = (layout(cluster).speaker[new] > 0) & (new > last_place[text])
    together = cluster.document_of[old] == cluster.document_of[new]
    return np.where(together, in_talk, moment[new] > last_moment[text])


def _keeps_its_subject(cluster: Cluster, pairs: Ints) -> Bools:
    """Whether one holds all the other's words and names. If not, they may be parallel facts."""
    total, lacking, _, _ = differences(cluster, *pairs.T)
    own = lacking[:, :, [WORD, NAME]].sum(axis=2)
    shared = (total - lacking)[:, :, [WORD, OPPOSITE, NAME]].sum(axis=2)
    return (own.min(axis=1) == 0) & (shared.min(axis=1) >= _FEWEST_SHARED)


def _contradicts(cluster: Cluster, pair: Ints, changed: float) -> bool:
    """Whether two sentences on one fact cannot both hold. A question claims nothing."""
    old, new = (cluster.sentences[index].text for index in pair)
    if "?" in old + new:
        return False
    # In real talk, a like sentence with a "not" in it is seldom a denial.
    return changed >= _SURE or compare(old, new, cluster.language) is Relation.OTHER_FIGURE
