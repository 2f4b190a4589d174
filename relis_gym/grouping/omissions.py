"""Telling a reader that one summary has passed over whole themes or topics."""

from collections.abc import Sequence

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.themes import Theme, find_themes
from relis_gym.grouping.topics import Topic, find_topics

_NAMED = 3


def omitted_topics(cluster: Cluster, summary: Sequence[int]) -> str | None:
    """Names those that no sentence comes from. A query asks for some to be left out."""
    if cluster.query or not summary or len(cluster.documents) < 2:
        return None
    themes, topics = find_themes(cluster).themes, find_topics(cluster)
    cited = cluster.document_of[list(summary)]
    omitted: list[Theme | Topic] = [t for t in themes if not np.isin(summary, t.sentences).any()]
    omitted += [topic for topic in topics if not np.isin(cited, topic.documents).any()]
    if not omitted:
        return None
    named = ", ".join(f'"{one.title}"' for one in omitted[:_NAMED])
    more = f" and {len(omitted) - _NAMED:,} more" if len(omitted) > _NAMED else ""
    return (
        f"the documents fall into {len(themes) + len(topics):,} topics, and this summary leaves "
        f"out {len(omitted):,}: {named}{more}"
    )
