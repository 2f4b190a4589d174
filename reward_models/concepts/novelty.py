"""What the reader has read already."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from relis_gym.data.cluster import Cluster, NoWordsError
from relis_gym.reward_models.concepts.matching import shared_grams
from relis_gym.reward_models.concepts.pooling import Columns, Poolable
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.support.arrays import Bools
from relis_gym.text.document import Document


@dataclass(frozen=True, eq=False)
class Novelty:
    read: Bools  # (sentences,) it stands in a known document, word for word
    sentence: Columns
    gram: Columns
    whole: dict[str, float]


@lru_cache(maxsize=1)  # the warning and the reward both ask, and so does every new query
def _as_cluster(known: tuple[Document, ...], language: str) -> Cluster | None:
    try:
        return Cluster.from_documents(known, language=language)
    except NoWordsError:
        return None


def known_cluster(cluster: Cluster) -> Cluster | None:
    """The known documents, if they hold any words."""
    return _as_cluster(cluster.known, cluster.language) if cluster.known else None


def novelty(cluster: Cluster) -> Novelty:
    """Without known documents every column is 0."""
    ngrams, n = cluster.ngrams, len(cluster.sentences)
    known = known_cluster(cluster)
    if known is None:
        sentence: Columns = dict.fromkeys(
            ("unseen words", "unseen bigrams"), np.zeros(n, np.float32)
        )
        gram: Columns = dict.fromkeys(
            ("known share", "rate over known"), np.zeros(len(ngrams), np.float32)
        )
        return Novelty(np.zeros(n, bool), sentence, gram, {"known": 0.0})
    texts = {sentence.text.casefold() for sentence in known.sentences}
    read = np.array([sentence.text.casefold() in texts for sentence in cluster.sentences])
    there, theirs = shared_grams(ngrams, known.ngrams), profile(known)
    # The last entry of each array is for grams that the known documents lack.
    holders = np.append(theirs.holders, 0)[there]
    uses = np.append(theirs.uses, 0)[there]
    ours = profile(cluster)
    unread_uses = Poolable({"uses": ~read}).over(ours.postings).total["uses"]
    expected = uses * ours.tokens[~read].sum() / theirs.tokens.sum()
    unseen = (uses == 0) & ngrams.has_content
    kinds = {"words": unseen & ~ngrams.is_bigram, "bigrams": unseen & ngrams.is_bigram}
    held = Poolable(kinds).over(ngrams.bags).total
    sentence = {
        "unseen words": held["words"] / (ours.content_words + 1),
        "unseen bigrams": held["bigrams"] / ours.tokens,
    }
    gram = {
        "known share": np.sqrt(holders / len(known.documents)),
        "rate over known": np.log((unread_uses + 0.5) / (expected + 0.5)).clip(-3, 4),
    }
    return Novelty(read, sentence, gram, {"known": 1.0})
