"""A stored model of the kind `reader`: the table of `concepts-v2`, revised by the model's heads.

The words of a main point count for more. A sentence loses part of its worth if it is filler, needs
its context, repeats a better sentence, or is replaced by a later one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.coverage import Coverage
from relis_gym.meaning.word_vectors import LANGUAGE, meanings
from relis_gym.reward_models.concepts.model import ConceptsModel
from relis_gym.reward_models.legacy.reader.pairs import PairHeads, Pairs
from relis_gym.reward_models.legacy.reader.sentences import (
    ACTION,
    DECISION,
    FIGURE,
    FILLER,
    FINDING,
    N_OUTPUTS,
    QUESTION,
    Judged,
    SentenceHeads,
    Vocabulary,
)
from relis_gym.reward_models.registry import stored_reward
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import Floats
from relis_gym.support.storage import Arrays

_MAIN_POINT = 2.0  # times that the words of a sure main point count
_SUSPICION = 0.35  # a fault's chance up to which it costs nothing
_MOST_COST = 0.9  # of a sentence's worth, so that even a poor text has a summary
_MOST_COMPARED = 300  # sentences, so that the time does not grow with the square of the text
_NEIGHBOURS = 3  # that each of those is compared with
_UNRELATED = 0.3  # a cosine


@dataclass(frozen=True, eq=False, repr=False)
class ReaderModel(StoredReward):
    """The heads that a user trained from labels on sentences and on pairs of them."""

    kind = "reader"
    item_cuts = 0.5, 0.5, 0.5

    of_sentences: SentenceHeads
    of_pairs: PairHeads
    prices: Sequence[float]  # not learnt and no longer read, but saved again

    def bind(self, cluster: Cluster, words: int) -> Coverage:
        base = stored_reward("concepts-v2")
        assert isinstance(base, ConceptsModel)
        if not _can_judge(cluster):
            return base.bind(cluster, words)
        judged = self.of_sentences(cluster)
        is_main = judged.role[:, [FINDING, FIGURE, DECISION, ACTION]].sum(axis=1)
        features = base.features(cluster, words)
        prediction = base.scorer(cluster)(features, is_main * np.log(_MAIN_POINT))
        table = base.table(prediction, words)

        worth = table.gains_after([])
        redundant = self._redundancy(cluster, judged, worth)
        fault = np.max([judged.role[:, FILLER], 1 - judged.alone, redundant], axis=0)
        share_lost = ((fault - _SUSPICION) / (1 - _SUSPICION)).clip(0, _MOST_COST)
        revised = Coverage(table.bags, table.depth, table.gains, worth * share_lost)
        revised.for_readers = True
        return revised

    def item_chances(self, cluster: Cluster) -> Floats:
        """(sentences, 3): the chance that each is a decision, an action or an open question."""
        return self.of_sentences(cluster).role[:, [DECISION, ACTION, QUESTION]]

    def _redundancy(self, cluster: Cluster, judged: Judged, worth: Floats) -> Floats:
        """The chance that a sentence repeats one that is worth more, or that one replaces it."""
        best = np.argsort(-worth / cluster.lengths, kind="stable")[:_MOST_COMPARED]
        vectors = meanings(cluster).sentences[best]
        cosines = vectors @ vectors.T
        np.fill_diagonal(cosines, 0)
        rank = np.argsort(np.argsort(-cosines, axis=1, kind="stable"), axis=1)
        rows, columns = np.nonzero((rank < _NEIGHBOURS) & (cosines > _UNRELATED))
        first = best[rows]
        second = best[columns]

        pairs = Pairs(cluster, judged)
        same, replaces = self.of_pairs(pairs, first, second)
        redundant = np.zeros(len(worth))
        np.maximum.at(redundant, first, same * (worth[first] < worth[second]))
        np.maximum.at(redundant, first, replaces * (pairs.order(first, second) > 0))
        return redundant

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        vocabulary = self.of_sentences.vocabulary
        header = {"grams": vocabulary.grams, "cues": vocabulary.cues, "prices": self.prices}
        pairs = {"same": self.of_pairs.same, "replaces": self.of_pairs.replaces}
        return header, {"sentences": self.of_sentences.weights, **pairs}

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        vocabulary = Vocabulary(header["grams"], header["cues"])
        weights = arrays["sentences"]
        of_pairs = PairHeads(arrays["same"], arrays["replaces"])
        fits = weights.shape == (vocabulary.n_terms + vocabulary.n_columns, N_OUTPUTS)
        if not fits or (of_pairs.same.shape, of_pairs.replaces.shape) != PairHeads.SHAPES:
            raise ValueError("its arrays do not fit together")
        return cls(SentenceHeads(vocabulary, weights), of_pairs, header["prices"])


def _can_judge(cluster: Cluster) -> bool:
    """The heads read English, and did not learn from the rows of tables."""
    rows = sum(document.row is not None and not document.author for document in cluster.documents)
    return cluster.language == LANGUAGE and 2 * rows <= len(cluster.documents)
