"""Simple summarisers that any learnt one has to beat. All keep to the rules of eligibility."""

import numpy as np
from scipy import sparse

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.rules import make_rules
from relis_gym.meaning import bm25 as matching
from relis_gym.meaning.repeats import content_stems
from relis_gym.support.arrays import Floats

_THRESHOLD = 0.1  # LexRank's
_DAMPING = 0.85  # LexRank's
_ITERATIONS = 60  # LexRank's


def best_first(cluster: Cluster, scores: Floats, words: int) -> str:
    """The best sentences that fit, in the order of the sources."""
    rules = make_rules(cluster, words, readable=True)
    chosen = rules.in_order(np.argsort(-scores, kind="stable"))
    return cluster.text(sorted(chosen))


def opening(cluster: Cluster) -> Floats:
    """The first document from its start, then the next."""
    return -np.arange(len(cluster.sentences), dtype=float)


def at_random(cluster: Cluster) -> Floats:
    """Seeded by the text, so that each cluster has its own draw."""
    return np.random.default_rng(int(cluster.fingerprint, 16)).random(len(cluster.sentences))


def _counts(cluster: Cluster) -> sparse.csr_array:
    bags = content_stems(cluster.ngrams)
    shape = bags.n_rows, len(cluster.ngrams.stems)
    return sparse.csr_array((bags.uses.astype(float), bags.item, bags.start), shape, copy=True)


def bm25(cluster: Cluster) -> Floats:
    """Each sentence's match with the query."""
    return matching.bm25(cluster, cluster.query or "")


def lexrank(cluster: Cluster) -> Floats:
    """Erkan and Radev (2004): PageRank among sentences whose tf-idf cosine passes a threshold."""
    counts = _counts(cluster)
    n = counts.shape[0]
    vectors = counts * np.log(n / (counts > 0).sum(axis=0).clip(1))
    vectors = sparse.csr_array(vectors / np.sqrt(vectors.power(2).sum(axis=1)).clip(1e-9)[:, None])
    links = ((vectors @ vectors.T) > _THRESHOLD).astype(float)
    rank = np.full(n, 1 / n)
    degree = links.sum(axis=1).clip(1)
    for _ in range(_ITERATIONS):
        rank = (1 - _DAMPING) / n + _DAMPING * (links @ (rank / degree))
    return rank
