"""The judge's part of the reward: each sentence's chance of a fault, given the draft around it.

    U(y) = table(y) - sum over s in y of stake(s) (f(s, y) - P(faulty))

The table has charged each sentence for its chance of a fault in any draft. The judge puts its own
estimate f in that place, which depends on the sentences that come before.

Every judged draft kept each document's order. On other orders the judge has learnt nothing, and a
search would exploit that, so a sentence that goes back counts as faulty.
"""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.coverage import Coverage
from relis_gym.mdp.reward import BoundReward
from relis_gym.reward_models.reader import features, networks
from relis_gym.reward_models.reader.table import Table
from relis_gym.support.arrays import PADDING, Bools, Floats, Ints
from relis_gym.support.networks import Weights

_MOST_LINKS = 20_000  # pairs of places that are judged at once, which bounds the memory


class JudgedDrafts(BoundReward):
    """The scorer's table is its guide."""

    costly = True

    def __init__(self, cluster: Cluster, table: Table, weights: Weights) -> None:
        self.n_sentences = len(cluster.sentences)
        self.for_readers = True
        self.advice = table.coverage.advice
        self._cluster = cluster
        self.table = table
        self._weights = weights

    @property
    def coverage(self) -> Coverage:
        return self.table.coverage

    def excess(self, most_sentences: int) -> float:
        refunds = self.table.stakes * self.table.expected_faults
        return float(np.sort(refunds)[::-1][:most_sentences].sum())

    def score(self, summaries: Ints) -> Floats:
        table = self.table
        steps = max(summaries.size * summaries.shape[1] // _MOST_LINKS, 1)
        faults = np.concatenate([self.faults(some) for some in np.array_split(summaries, steps)])
        surprises = (faults - table.expected_faults[summaries]) * (summaries != PADDING)
        return table.coverage.score(summaries) - (table.stakes[summaries] * surprises).sum(axis=1)

    def faults(self, summaries: Ints) -> Floats:
        """f(s, y) at each place of padded rows of sentences."""
        scores = self.table.scores
        sentences = np.unique(summaries[summaries != PADDING])
        if not len(sentences):
            return np.zeros(summaries.shape)
        drafts = np.where(summaries == PADDING, PADDING, np.searchsorted(sentences, summaries))
        row = np.searchsorted(scores.sentences, sentences).clip(max=len(scores.sentences) - 1)
        states = scores.states[row] * (scores.sentences[row] == sentences)[:, None]  # 0 if unread
        pairs = features.of_pairs(self._cluster, sentences)
        judged = networks.draft_states(self._weights, states, pairs, drafts)
        faults = networks.fault_chances(self._weights, judged).sum(axis=-1)
        return np.where(self._goes_back(summaries), 1, faults)

    def _goes_back(self, summaries: Ints) -> Bools:
        """The places that follow a later sentence of their own document."""
        document = self._cluster.document_of[summaries]
        follows = np.tri(summaries.shape[1], k=-1, dtype=bool)
        is_later = summaries[:, None, :] > summaries[:, :, None]
        return (follows & is_later & (document[:, None, :] == document[:, :, None])).any(axis=2)
