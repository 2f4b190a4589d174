"""The graph of sentences that may not stand in one summary."""

from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.repeats import content_stems, retells
from relis_gym.support.arrays import Bags, Ints
from relis_gym.support.jit import lean_kernel


class Conflicts(NamedTuple):
    """Two sets of sparse rows, with one row for each sentence.

    Sentences conflict if one is among the other's `rivals`, or if their `stems` show that one
    retells the other. Those edges are found on demand: listing them would take quadratic time.
    """

    stem_start: Ints
    stems: Ints
    rival_start: Ints
    rivals: Ints

    @classmethod
    def of(cls, stems: Bags, pairs: Ints | None = None) -> "Conflicts":
        """`pairs` has a row of two sentences for each further edge."""
        a, b = np.zeros((2, 0), np.int32) if pairs is None else pairs.T
        rivals = Bags.of(np.append(a, b), np.append(b, a), stems.n_rows)
        return cls(stems.start, stems.item, rivals.start, rivals.item)

    @classmethod
    def none(cls, n_sentences: int) -> "Conflicts":
        return cls.of(Bags.empty(n_sentences))

    def restricted(self, sentences: Ints) -> "Conflicts":
        """The graph among some sentences, numbered afresh."""
        stems = Bags(self.stem_start, self.stems, self.stems).take(sentences)
        if not len(self.rivals):
            return Conflicts.of(stems)
        number = np.full(len(self.rival_start) - 1, -1)
        number[sentences] = np.arange(len(sentences))
        rivals = Bags(self.rival_start, self.rivals, self.rivals).take(sentences)
        pairs = np.column_stack([rivals.row, number[rivals.item]])
        return Conflicts.of(stems, pairs[pairs[:, 1] >= 0])


def find_conflicts(cluster: Cluster) -> Conflicts:
    return Conflicts.of(content_stems(cluster.ngrams))


@lean_kernel
def has_edges(graph: Conflicts) -> bool:
    """False is a promise, which saves asking about each pair."""
    return len(graph.stems) > 0 or len(graph.rivals) > 0


@lean_kernel
def in_conflict(graph: Conflicts, a: int, b: int) -> bool:
    for j in range(graph.rival_start[a], graph.rival_start[a + 1]):
        if graph.rivals[j] == b:
            return True
    return retells(graph.stem_start, graph.stems, a, b)
