"""The ground-truth reward U* = ROUGE-1 + 2 ROUGE-2. It reads the references."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.coverage import Totals, gain, worth
from relis_gym.mdp.reward import BoundReward, Coverage, Reward
from relis_gym.metrics.rouge import Gram, RougeMetric, count_grams
from relis_gym.support.arrays import PADDING, Bags, Bools, Floats, Ints, offsets
from relis_gym.support.jit import kernel

_ABSENT = -1


@dataclass(frozen=True, eq=False, kw_only=True)
class RougeReward(Reward):
    """`weights` multiply ROUGE-1 and ROUGE-2 recall.

    ROUGE counts the bigram that spans two sentences, so the order of a summary matters a little.
    Without `joins` it does not, and the reward is purely a coverage table.
    """

    weights: tuple[float, float] = (1.0, 2.0)
    wordnet: bool = False
    joins: bool = True

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        metric = RougeMetric(words=words, language=cluster.language, wordnet=self.wordnet)
        references = metric.reference_tokens(cluster.references)
        # The k-th use of a gram hits every reference that holds it k times or more.
        gains: dict[Gram, list[float]] = defaultdict(list)
        for n, weight in enumerate(self.weights, 1):
            wanted = [count_grams(tokens, n) for tokens in references]
            per_hit = weight / max(sum(grams.total() for grams in wanted), 1)
            for gram, uses in (item for grams in wanted for item in grams.items()):
                gains[gram] += [0.0] * (uses - len(gains[gram]))
                gains[gram][:uses] = [so_far + per_hit for so_far in gains[gram][:uses]]
        index = dict(zip(gains, count(), strict=False))
        sentences = [metric.tokenize(sentence.text) for sentence in cluster.sentences]
        hits = [
            (number, index[gram])
            for number, tokens in enumerate(sentences)
            for gram in (*zip(tokens, strict=True), *pairwise(tokens))
            if gram in index
        ]
        rows, items = np.array(hits, np.int64).reshape(-1, 2).T
        coverage = Coverage(
            Bags.of(rows, items, len(sentences)),
            np.array([len(cells) for cells in gains.values()]),
            np.concatenate(list(gains.values())),
        )
        return _JoinedRouge(coverage, index, sentences) if self.joins else coverage


class _JoinedRouge(BoundReward):
    """Coverage plus the bigrams across joins, for summaries within the budget."""

    def __init__(
        self, within: Coverage, index: dict[Gram, int], sentences: list[list[str]]
    ) -> None:
        self.n_sentences = within.n_sentences
        self._within = within
        self._first, self._last = (
            np.array([index.get(tuple(tokens[end]), _ABSENT) for tokens in sentences])
            for end in (slice(1), slice(-1, None))
        )
        self._silent = np.array([not tokens for tokens in sentences])
        # The references' bigrams by first word: each entry is a second word and the bigram.
        pairs = sorted((index[g[:1]], index[g[1:]], i) for g, i in index.items() if len(g) == 2)
        first, second, bigram = np.array(pairs, np.int32).reshape(-1, 3).T.copy()
        self._bigrams = offsets(np.bincount(first, minlength=len(index))), second, bigram
        spanning = bigram[np.isin(first, self._last) & np.isin(second, self._first)]
        self._best_join = float(within.gains[within.first_cell[spanning]].max(initial=0))

    @property
    def coverage(self) -> Coverage:
        return self._within

    def excess(self, most_sentences: int) -> float:
        return (most_sentences - 1) * self._best_join

    def score(self, summaries: Ints) -> Floats:
        edges = self._first, self._last, self._silent
        return _score(self._within.bags, self._within.table, edges, self._bigrams, summaries)


@kernel
def _score(
    bags: Bags,
    table: Totals,
    edges: tuple[Ints, Ints, Bools],
    bigrams: tuple[Ints, Ints, Ints],
    summaries: Ints,
) -> Floats:
    first, last, silent = edges
    start, second, bigram = bigrams
    utilities = np.zeros(len(summaries))
    held = np.zeros(len(table.depth), np.int32)
    for row in range(len(summaries)):
        held[:] = 0
        before = _ABSENT
        for sentence in summaries[row]:
            if sentence == PADDING or silent[sentence]:
                continue
            utilities[row] += gain(bags, table, held, sentence, take=True)
            if before != _ABSENT:
                for j in range(start[before], start[before + 1]):
                    if second[j] == first[sentence]:
                        join = bigram[j]
                        utilities[row] += worth(table, join, held[join] + 1)
                        utilities[row] -= worth(table, join, held[join])
                        held[join] += 1
            before = last[sentence]
    return utilities
