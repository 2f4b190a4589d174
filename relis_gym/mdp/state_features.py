"""The paper's state features φ(draft), which the environment observes and linear agents learn on.

φ has n + 5 components: whether the draft holds each of the cluster's n most frequent bigrams; the
shares of n + 5 that it holds at all and at least twice; the share of the budget spent; the sum of
1 / position; and 1. The empty draft is all zeros.
"""

from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.rules import Rules
from relis_gym.support.arrays import PADDING, Floats, Ints
from relis_gym.support.jit import kernel, lean_kernel

BIGRAMS = 200
COVERAGE, REDUNDANCY, LENGTH, POSITION, BIAS = range(5)
EXTRAS = 5


class StateFeatures(NamedTuple):
    n: int
    start: Ints  # each sentence's frequent bigrams, as sparse rows
    bigram: Ints
    uses: Ints
    length: Floats  # (sentences,) as a share of the budget
    earliness: Floats  # (sentences,) 1 / position

    @property
    def size(self) -> int:
        return self.n + EXTRAS


def state_features(
    cluster: Cluster, rules: Rules, n: int = BIGRAMS, *, words: bool = False
) -> StateFeatures:
    """With `words`, the indicators are Ryang and Abekawa's: the top words by tf-idf."""
    ngrams = cluster.ngrams
    weight = ngrams.bags.totals(len(ngrams)).astype(float)
    if words:
        weight *= 1 + np.log(len(cluster.sentences) / np.bincount(ngrams.bags.item))
    first_seen = np.unique(ngrams.use_gram, return_index=True)[1]
    candidates = np.flatnonzero(ngrams.has_content & (ngrams.is_bigram != words))
    top = candidates[np.lexsort((first_seen[candidates], -weight[candidates]))][:n]
    rank = np.full(len(ngrams), -1, np.int32)
    rank[top] = np.arange(len(top))
    bags = ngrams.bags.keep(rank[ngrams.bags.item] >= 0)
    length = rules.cost / rules.budget
    return StateFeatures(n, bags.start, rank[bags.item], bags.uses, length, 1 / cluster.positions)


@lean_kernel
def extend(features: StateFeatures, phi: Floats, held: Ints, sentence: int) -> None:
    """Add a sentence to φ. `held` counts the draft's frequent bigrams, up to 2."""
    n = features.n
    for j in range(features.start[sentence], features.start[sentence + 1]):
        bigram = features.bigram[j]
        before = held[bigram]
        after = held[bigram] + features.uses[j]
        held[bigram] = min(after, 2)
        phi[bigram] = 1
        phi[n + COVERAGE] += (before == 0) / (n + EXTRAS)
        phi[n + REDUNDANCY] += (before < 2 <= after) / (n + EXTRAS)
    phi[n + LENGTH] += features.length[sentence]
    phi[n + POSITION] += features.earliness[sentence]
    phi[n + BIAS] = 1


@lean_kernel
def value_change(
    features: StateFeatures, theta: Floats, phi: Floats, held: Ints, sentence: int
) -> float:
    """θ·φ(draft + sentence) − θ·φ(draft), without building the former."""
    n = features.n
    change = theta[n + LENGTH] * features.length[sentence]
    change += theta[n + POSITION] * features.earliness[sentence]
    change += theta[n + BIAS] * (1 - phi[n + BIAS])
    for j in range(features.start[sentence], features.start[sentence + 1]):
        bigram = features.bigram[j]
        if held[bigram] == 0:
            change += theta[bigram] + theta[n + COVERAGE] / (n + EXTRAS)
        if held[bigram] < 2 <= held[bigram] + features.uses[j]:
            change += theta[n + REDUNDANCY] / (n + EXTRAS)
    return change


@kernel
def encode(features: StateFeatures, summaries: Ints) -> Floats:
    """φ of each padded row."""
    phis = np.zeros((len(summaries), features.n + EXTRAS))
    held = np.zeros(features.n, np.int32)
    for row in range(len(summaries)):
        held.fill(0)
        for sentence in summaries[row]:
            if sentence != PADDING:
                extend(features, phis[row], held, sentence)
    return phis
