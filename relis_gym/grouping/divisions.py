"""The three ways to divide documents into titled groups: by topic, by file and by column."""

import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.columns import by_column, column_names
from relis_gym.grouping.titles import file_title, topic_title
from relis_gym.grouping.topics import find_topics
from relis_gym.meaning.vectors import UNPLACED, largest_first, members
from relis_gym.support.arrays import Ints
from relis_gym.support.errors import RelisError

logger = logging.getLogger(__name__)

# Past these numbers of groups, the smallest share one.
MOST_GROUPS = 200
MOST_FILES = 1000
OTHER = "Other"


class Division(NamedTuple):
    title: str
    documents: Ints
    is_rest: bool = False  # what no other group took


def divide(cluster: Cluster, by: str) -> list[Division]:
    """Files keep their order, and other groups go by size. What is left over comes last."""
    if by in ("topic", "document") and by in map(str.lower, column_names(cluster)):
        logger.warning("to group by the column named %s instead, write %s", by, by.capitalize())
    if by == "topic":
        return _titled(
            largest_first(find_topics(cluster)),
            lambda rows: topic_title(cluster, rows),
            MOST_GROUPS,
        )
    if by == "document":
        return _titled(_files(cluster), lambda rows: file_title(cluster, rows[0]), MOST_FILES)
    try:
        labels, titles = by_column(cluster, by)
    except RelisError as error:
        raise RelisError(f"{error}; group by a column, or else by topic or document") from error
    ranked = largest_first(labels)
    return _titled(ranked, lambda rows: titles[labels[rows[0]]], MOST_GROUPS, f"{by}: none")


def _files(cluster: Cluster) -> Ints:
    """Each document stands alone, except that a table's rows stay together."""
    files: dict[str | int, int] = {}
    keys = (n if d.row is None else d.source for n, d in enumerate(cluster.documents))
    return np.array([files.setdefault(key, len(files)) for key in keys])


def _titled(
    labels: Ints, title_of: Callable[[Ints], str], most: int, rest: str = OTHER
) -> list[Division]:
    n_groups = labels.max() + 1
    if n_groups > most:
        message = 'there are %s groups, so all but the largest %d are summarised together as "%s"'
        logger.warning(message, f"{n_groups:,}", most, OTHER)
        labels, rest = np.where(largest_first(labels) < most, labels, UNPLACED), OTHER
    divisions = [Division(title_of(rows), rows) for rows in members(labels) if len(rows)]
    unplaced = np.flatnonzero(labels == UNPLACED)
    return [*divisions, Division(rest, unplaced, is_rest=True)] if len(unplaced) else divisions
