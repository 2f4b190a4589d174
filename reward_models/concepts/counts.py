"""How often, how widely and how early grams are used, in the text that matters to one reader."""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.concepts.pooling import Columns, Poolable
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.support.arrays import Bools, Floats, Ints

# Larger clusters are scaled down to these sizes, to stay in the range that models are trained on.
MOST_TOKENS = 15_000
MOST_DOCUMENTS = 20
_OFF_TOPIC = 0.01  # a document's focus
_EDGE = 0.08  # the share of a document that is its opening, or its end
_RANKS = 400  # words that are less prominent than this many others count alike


class Counts:
    """Headings, copies and sentences that were `read` count for nothing, and each document counts
    by its `focus`.
    """

    def __init__(self, cluster: Cluster, focus: Floats, read: Bools) -> None:
        self._profile = base = profile(cluster)
        document = cluster.document_of
        unread, off_topic = base.counted & ~read, (focus < _OFF_TOPIC)[document]
        # Such sentences earn nothing, so that they never pad a summary out.
        self.unwanted = (read & unread.any()) | (off_topic & (unread & ~off_topic).any())
        self.weight = weight = (unread if unread.any() else base.counted) * focus[document]
        by_document = np.zeros(len(cluster.documents))
        np.maximum.at(by_document, document, weight)
        self.n_documents = max(by_document.sum(), 1e-3)
        self.n_tokens = max(float(weight @ base.tokens), 1.0)
        self.shrink = min(1.0, MOST_TOKENS / self.n_tokens)

        depth, share = base.sentence["depth"], weight / self.n_documents
        self._uses = Poolable(
            {
                "count": weight,
                "early": weight / base.position,
                "late": weight * (depth > 1 - _EDGE),
                "opening": weight * (depth < _EDGE),
            }
        )
        self._first_uses = Poolable(
            {
                "documents": share,
                "first use": share / base.position,
                "in first sentence": share * (base.position == 1),
                "in first three": share * (base.position <= 3),
            }
        )
        self.word = self.of(np.arange(len(cluster.ngrams.stems)))
        self.word["rank"] = _ranks(self.word, ~cluster.ngrams.stop)

    def of(self, grams: Ints) -> Columns:
        uses, most = self._uses.over(self._profile.postings, grams)
        shares = self._first_uses.over(self._profile.first_postings, grams).total
        documents = shares["documents"] * min(self.n_documents, MOST_DOCUMENTS)
        return {
            **{name: np.log1p(total * self.shrink) for name, total in uses.items()},
            **{name: np.sqrt(share) for name, share in shares.items()},
            "document count": np.log1p(documents),
            "earliest": np.sqrt(most["early"]),
        }


def _ranks(word: Columns, content: Bools) -> Floats:
    """The log of each word's rank among those that have content."""
    prominence = word["documents"] ** 2 + word["count"] / 50
    top = np.sort(-prominence[content])[:_RANKS]
    return np.log1p(np.searchsorted(top, -prominence)) * content
