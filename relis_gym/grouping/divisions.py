"""The three ways to divide documents into titled groups: by topic, by file and by column."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.columns import by_column, column_names
from relis_gym.grouping.parts import UNPLACED, largest_first, members
from relis_gym.grouping.themes import Theme, find_themes
from relis_gym.grouping.topics import Topic, file_title, find_topics
from relis_gym.support.arrays import Ints
from relis_gym.support.errors import RelisError

logger = logging.getLogger(__name__)

# Past these numbers of groups, the smallest share one.
MOST_GROUPS = 200
MOST_FILES = 1000
OTHER = "Other"
NON_ANSWERS = "No answer"


class Division(NamedTuple):
    title: str
    documents: Ints
    kind: str  # theme, topic, document, column, other or non-answers
    theme: Theme | None = None


def divide(cluster: Cluster, by: str) -> list[Division]:
    """Files keep their order, and other groups go by size. What is left over comes last."""
    if by in ("topic", "document") and by in map(str.lower, column_names(cluster)):
        logger.warning("to group by the column named %s instead, write %s", by, by.capitalize())
    if by == "topic":
        return [division for division in _by_topic(cluster.asked()) if len(division.documents)]
    if by == "document":
        files = _files(cluster)
        return _titled(files, lambda rows: file_title(cluster, rows[0]), "document", MOST_FILES)
    try:
        labels, titles = by_column(cluster, by)
    except RelisError as error:
        raise RelisError(f"{error}; group by a column, or else by topic or document") from error
    ranked = largest_first(labels)
    rest = f"{by}: none"
    return _titled(ranked, lambda rows: titles[labels[rows[0]]], "column", MOST_GROUPS, rest)


def _by_topic(cluster: Cluster) -> list[Division]:
    found = find_themes(cluster)
    topics = find_topics(cluster)
    _warn_past(MOST_GROUPS, len(topics))
    divisions = [Division(theme.title, theme.rows, "theme", theme) for theme in found.themes]
    divisions += [Division(topic.title, topic.documents, "topic") for topic in topics[:MOST_GROUPS]]
    left = ~found.themed
    for taken in [found.non_answers, *(division.documents for division in divisions)]:
        left[taken] = False
    return [
        *divisions,
        Division(OTHER, found.other_rows(), "other"),
        Division(OTHER, np.flatnonzero(left), "other"),
        Division(NON_ANSWERS, found.non_answers, "non-answers"),
    ]


def _files(cluster: Cluster) -> Ints:
    """Each document stands alone, except that a table's rows stay together."""
    files: dict[str | int, int] = {}
    keys = (n if d.row is None else d.file for n, d in enumerate(cluster.documents))
    return np.array([files.setdefault(key, len(files)) for key in keys])


def _titled(
    labels: Ints, title_of: Callable[[Ints], str], kind: str, most: int, rest: str = OTHER
) -> list[Division]:
    if _warn_past(most, labels.max() + 1):
        labels = np.where(largest_first(labels) < most, labels, UNPLACED)
        rest = OTHER
    divisions = [Division(title_of(rows), rows, kind) for rows in members(labels) if len(rows)]
    unplaced = np.flatnonzero(labels == UNPLACED)
    return [*divisions, Division(rest, unplaced, kind)] if len(unplaced) else divisions


def _warn_past(most: int, n_groups: int) -> bool:
    if n_groups > most:
        message = 'there are %s groups, so all but the largest %d are summarised together as "%s"'
        logger.warning(message, f"{n_groups:,}", most, OTHER)
    return n_groups > most


# Telling a reader that one summary has passed over whole themes or topics.

_NAMED = 3


def omitted_topics(cluster: Cluster, summary: Sequence[int]) -> str | None:
    """Names those that no sentence comes from. A query asks for some to be left out."""
    if cluster.query or not summary or len(cluster.documents) < 2:
        return None
    themes = find_themes(cluster).themes
    topics = find_topics(cluster)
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
