"""Telling a reader that one summary has passed over whole topics."""

from collections.abc import Sequence

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.titles import topic_title
from relis_gym.grouping.topics import find_topics
from relis_gym.grouping.vectors import members

_NAMED = 3


def omitted_topics(cluster: Cluster, summary: Sequence[int]) -> str | None:
    """Names the topics that no sentence comes from. A query asks for some to be left out."""
    if cluster.query or len(cluster.documents) < 2:
        return None
    labels = find_topics(cluster)
    topics = members(labels)
    omitted = np.setdiff1d(np.arange(len(topics)), labels[cluster.document_of[list(summary)]])
    if not len(omitted):
        return None
    named = [f'"{topic_title(cluster, topics[topic])}"' for topic in omitted[:_NAMED]]
    more = f" and {len(omitted) - _NAMED:,} more" if len(omitted) > _NAMED else ""
    return (
        f"the documents fall into {len(topics):,} topics, and this summary leaves out "
        f"{len(omitted):,}: {', '.join(named)}{more}"
    )
