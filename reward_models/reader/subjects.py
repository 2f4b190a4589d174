"""A folder of several subjects is read one at a time, since each training input has one."""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.labels import members
from relis_gym.grouping.parts import Part
from relis_gym.grouping.topics import topic_numbers

_MOST_SUBJECTS = 8  # so each holds an eighth of the documents
_FEWEST_WORDS = 100  # shorter texts share too few words to tell whether they share a subject


def subjects(cluster: Cluster) -> tuple[list[Part], list[Part]]:
    """The large subjects if there are several, and whatever else there is as one part."""
    everything = np.arange(len(cluster.documents))
    words = np.bincount(cluster.document_of, cluster.lengths, len(everything))
    topics = members(topic_numbers(cluster, join_strays=False)) if len(everything) > 1 else []
    large = [
        own
        for own in topics
        if _MOST_SUBJECTS * len(own) >= len(everything) and words[own].sum() >= _FEWEST_WORDS
    ]
    if len(large) < 2:
        return [], [Part.of(cluster, everything)]
    rest = np.setdiff1d(np.flatnonzero(words), np.concatenate(large))
    return [Part.of(cluster, own) for own in large], [Part.of(cluster, rest)] if len(rest) else []
