"""What the documents show about the order in which to tell them."""

from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.data.timeline import timeline
from relis_gym.support.arrays import Bools

# The median words of articles. Shorter texts are notes or reviews, and longer ones papers or books,
# where "the staff" or "the model" needs no introduction.
_ARTICLE_WORDS = (120, 2500)


class Sources(NamedTuple):
    are_articles: bool  # several, each written to be read on its own
    have_an_order: bool  # by their dates, or as the messages of one exchange
    lateness: list[float]  # from 0 to 1, by each document's date or else by its place
    is_lead: Bools  # (sentences,) the first prose of its document


@once_per_cluster
def describe_sources(cluster: Cluster) -> Sources:
    documents = cluster.documents
    times = timeline(cluster)
    is_dated = not np.isnan(times.moment).any() and times.moment.max() > 0
    # People give files in the order in which they came.
    lateness = times.moment / times.moment.max() if is_dated else np.linspace(0, 1, len(documents))
    words = np.sort(np.bincount(cluster.document_of, cluster.lengths))
    is_exchange = times.is_conversation
    shortest, longest = _ARTICLE_WORDS
    has_their_length = shortest <= words[len(words) // 2] <= longest
    are_articles = len(words) > 1 and has_their_length and not is_exchange
    are_remarks = not are_articles and documents[0].row is not None  # which tell no story
    return Sources(
        are_articles=are_articles,
        have_an_order=(bool(is_dated) or is_exchange) and not are_remarks,
        lateness=lateness.tolist(),
        is_lead=_leads(cluster),
    )


def _leads(cluster: Cluster) -> Bools:
    prose = np.flatnonzero(layout(cluster).prose)
    is_lead = np.zeros(len(cluster.sentences), bool)
    is_lead[prose[np.diff(cluster.document_of[prose], prepend=-1) != 0]] = True
    return is_lead
