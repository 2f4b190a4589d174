"""The topics of the documents that have no themes. A table changes nothing for the prose by it."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.counting import kinds_of
from relis_gym.grouping.labels import largest_first, members
from relis_gym.grouping.parts import Part
from relis_gym.grouping.stories import find_stories
from relis_gym.grouping.themes import find_themes, subject_of
from relis_gym.grouping.titles import topic_title
from relis_gym.support.arrays import Ints, one_thread


class Topic(NamedTuple):
    documents: Ints
    kind: Part  # the rows, or the prose, among which it was found

    @property
    def title(self) -> str:
        return topic_title(self.kind.cluster, np.searchsorted(self.kind.documents, self.documents))


def find_topics(cluster: Cluster) -> list[Topic]:
    """The largest first. Only in a very large folder are some documents with text in none."""
    found, topics = find_themes(cluster), []
    for number, documents in enumerate(kinds_of(cluster)):
        if not found.themed[documents[0]] and np.isin(documents, cluster.document_of).any():
            for own, kind in _topics_of_kind(cluster, number):
                if len(own := np.setdiff1d(own, found.non_answers)):
                    topics.append(Topic(own, kind))
    return sorted(topics, key=lambda topic: -len(topic.documents))


@once_per_cluster
def _topics_of_kind(cluster: Cluster, number: int) -> list[Topic]:
    kind = Part.of(cluster, kinds_of(cluster)[number])
    return [Topic(kind.documents[own], kind) for own in members(topic_numbers(kind.cluster))]


def topic_numbers(cluster: Cluster, *, join_strays: bool = True) -> Ints:
    """Each document's topic. With `join_strays`, a few documents may join a larger topic."""
    with one_thread():
        return _with_threads_whole(cluster, find_stories(cluster, join_strays=join_strays))


def _with_threads_whole(cluster: Cluster, labels: Ints) -> Ints:
    """The messages under one subject go to the topic that most of them have."""
    threads = defaultdict(list)
    for number, document in enumerate(cluster.documents):
        if document.label and (subject := subject_of(document)):
            threads[subject].append(number)
    joined = labels.copy()
    for messages in threads.values():
        joined[messages] = Counter(labels[messages].tolist()).most_common(1)[0][0]
    return largest_first(joined)
