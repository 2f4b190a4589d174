"""`replay-td` in plain Python: the peer of its benchmark, and the oracle of its tests."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from relis_gym.data.cluster import Cluster


class PlainFeatures:
    """The paper's state features, straight from their definition."""

    def __init__(self, cluster: Cluster, words: int, n: int = 200) -> None:
        ngrams = cluster.ngrams
        stems: list[list[int]] = [[] for _ in cluster.sentences]
        for sentence, stem in zip(ngrams.token_sentence, ngrams.token_stem, strict=True):
            stems[sentence].append(int(stem))
        self._bigrams = [
            [(a, b) for a, b in pairwise(sentence) if not (ngrams.stop[a] and ngrams.stop[b])]
            for sentence in stems
        ]
        counts = Counter(bigram for sentence in self._bigrams for bigram in sentence)
        self._rank = {bigram: rank for rank, (bigram, _) in enumerate(counts.most_common(n))}
        self._lengths = cluster.lengths.tolist()
        self._positions = cluster.positions.tolist()
        self._words = words
        self.size = n + 5

    def __call__(self, draft: Sequence[int]) -> list[float]:
        if not draft:
            return [0.0] * self.size
        held = Counter(self._rank[b] for s in draft for b in self._bigrams[s] if b in self._rank)
        return [
            *(float(rank in held) for rank in range(self.size - 5)),
            len(held) / self.size,
            sum(uses >= 2 for uses in held.values()) / self.size,
            sum(self._lengths[s] for s in draft) / self._words,
            sum(1 / self._positions[s] for s in draft),
            1.0,
        ]


def replay(
    features: PlainFeatures,
    summaries: Sequence[Sequence[int]],
    rewards: Sequence[float],
    rate: float = 0.001,
    trace_decay: float = 1.0,
) -> list[float]:
    """The weights after TD(λ) on each of the summaries in turn."""
    theta = [0.0] * features.size
    for summary, reward in zip(summaries, rewards, strict=True):
        trace = phi = features([])
        for size in range(1, len(summary) + 2):
            stops = size > len(summary)
            following = features([] if stops else summary[:size])
            change = sum(w * (b - a) for w, a, b in zip(theta, phi, following, strict=True))
            delta = reward * stops + change
            trace = [trace_decay * e + x for e, x in zip(trace, phi, strict=True)]
            theta = [w + rate * delta * e for w, e in zip(theta, trace, strict=True)]
            phi = following
    return theta
