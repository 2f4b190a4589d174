"""Telling a reader that one summary has passed over whole topics."""

from collections.abc import Sequence

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.themes import find_themes
from relis_gym.grouping.titles import topic_title
from relis_gym.grouping.topics import find_topics
from relis_gym.meaning.vectors import members

_NAMED = 3


def omitted_topics(cluster: Cluster, summary: Sequence[int]) -> str | None:
    """Names the topics that no sentence comes from. A query asks for some to be left out."""
    if cluster.query or len(cluster.documents) < 2:
        return None
    labels = find_topics(cluster)
    topics = {topic: rows for topic, rows in enumerate(members(labels)) if len(rows)}
    themes = find_themes(cluster)
    topic_of = themes.of_sentence if themes else labels[cluster.document_of]
    covered = set(topic_of[list(summary)].tolist())
    omitted = [rows for topic, rows in topics.items() if topic not in covered]
    if not omitted:
        return None
    named = [f'"{topic_title(cluster, rows)}"' for rows in omitted[:_NAMED]]
    more = f" and {len(omitted) - _NAMED:,} more" if len(omitted) > _NAMED else ""
    return (
        f"the documents fall into {len(topics):,} topics, and this summary leaves out "
        f"{len(omitted):,}: {', '.join(named)}{more}"
    )
