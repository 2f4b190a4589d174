"""Warnings for a reader whose query or known documents can make no difference."""

import logging

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.concepts.query import matches_nothing
from relis_gym.reward_models.reader.news import nothing_is_new

logger = logging.getLogger(__name__)

MATCHES_NOTHING = "the query matches nothing in the documents, so the summary is a general one"


def warn_if_in_vain(cluster: Cluster) -> None:
    if matches_nothing(cluster):
        logger.warning(MATCHES_NOTHING)
    if nothing_is_new(cluster):
        logger.warning("nothing is new: the known documents already hold all that these say")


def warn_if_unread(reward: object, name: str) -> None:
    if not getattr(reward, "reads_query", True):
        logger.warning(
            "the reward %s reads neither a query nor known documents; default does", name
        )
