"""The reader's reward: the table of `concepts-v2`, revised by judgements learnt from labels.

    U(y) = concepts(y) + sum over s in y of (bonus(s) − cost(s))

A bonus is added to the gains of the sentence's rarest grams, so the reward stays in coverage form,
with the cluster's own grams.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.word_vectors import LANGUAGE
from relis_gym.reward_models.concepts.matching import shared_grams
from relis_gym.reward_models.concepts.model import ConceptsModel
from relis_gym.reward_models.concepts.novelty import known_cluster, nothing_is_new
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.concepts.table import ConceptCoverage
from relis_gym.reward_models.legacy.reader.advice import advise, understood_by
from relis_gym.reward_models.legacy.reader.pairs import PairHeads
from relis_gym.reward_models.legacy.reader.present import Present, present
from relis_gym.reward_models.legacy.reader.prices import (
    Prices,
    Pricing,
    best_per_word,
    financial_results,
)
from relis_gym.reward_models.legacy.reader.sentences import (
    N_OUTPUTS,
    SentenceHeads,
    Vocabulary,
    judge,
)
from relis_gym.reward_models.registry import stored_reward
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import Floats, Ints
from relis_gym.support.storage import Arrays

BASE = "concepts-v2"
_BUDGETS = 7  # the sentences that would fill so many are compared with each other
_BUDGETS_WITH_KNOWN = 21  # since many of the best will be known
_CHUNK = 8192  # sentences, which bounds the memory that their grams take
_MOST_CONTENDERS = 600


@dataclass(frozen=True, eq=False, repr=False)
class ReaderModel(StoredReward):
    kind = "reader"

    of_sentences: SentenceHeads
    of_pairs: PairHeads
    prices: Prices = field(default_factory=Prices)

    def bind(self, cluster: Cluster, words: int) -> ConceptCoverage:
        base = stored_reward(BASE)
        assert isinstance(base, ConceptsModel)
        if not can_judge(cluster):
            return base.bind(cluster, words)
        judged, prices = judge(cluster, self.of_sentences), self.prices
        log_factors = financial_results(cluster, judged) * np.log(prices.result_words)
        table = base.table(base.scorer(cluster)(base.features(cluster, words), log_factors), words)
        table = _less_what_is_known(cluster, table, prices.known)

        # Each sentence on its own.
        worth, understood = table.gains_after([]), understood_by(judged, cluster)
        pricing = Pricing(prices, cluster, judged, understood, worth, words)
        costs, bonus = pricing.for_faults(), pricing.for_roles()

        # The best of them against each other, and against what is known.
        value = (worth - costs + bonus) * understood.eligible
        budgets = _BUDGETS_WITH_KNOWN if cluster.known else _BUDGETS
        contenders = best_per_word(cluster, value, budgets * words)[:_MOST_CONTENDERS]
        now = self.present(cluster, contenders)
        advice = advise(cluster, judged, understood, now)
        retold = pricing.share_retold(now)
        costs += (worth - costs) * retold
        bonus = np.maximum(bonus * (1 - retold), pricing.for_updates(now)) * ~advice.barred
        bonus += pricing.for_telling(costs, advice.barred)

        revised = table.revised(_on_rarest_grams(cluster, table, bonus), costs)
        revised.advice, revised.for_readers = advice, True
        return revised

    def present(self, cluster: Cluster, contenders: Ints) -> Present:
        return present(cluster, contenders, self.of_sentences, self.of_pairs)

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        vocabulary = self.of_sentences.vocabulary
        header = {"grams": vocabulary.grams, "cues": vocabulary.cues, "prices": self.prices}
        pairs = {"same": self.of_pairs.same, "replaces": self.of_pairs.replaces}
        return header, {"sentences": self.of_sentences.weights, **pairs}

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        vocabulary, weights = Vocabulary(header["grams"], header["cues"]), arrays["sentences"]
        of_pairs = PairHeads(arrays["same"], arrays["replaces"])
        fits = weights.shape == (vocabulary.n_terms + vocabulary.n_columns, N_OUTPUTS)
        if not fits or (of_pairs.same.shape, of_pairs.replaces.shape) != PairHeads.SHAPES:
            raise ValueError("its arrays do not fit together")
        return cls(SentenceHeads(vocabulary, weights), of_pairs, Prices(*header["prices"]))


def can_judge(cluster: Cluster) -> bool:
    """The heads read English. The rows of a table are summarised by their themes instead."""
    rows = sum(document.row is not None and not document.author for document in cluster.documents)
    return cluster.language == LANGUAGE and 2 * rows <= len(cluster.documents)


def _less_what_is_known(cluster: Cluster, table: ConceptCoverage, factor: float) -> ConceptCoverage:
    """Single words keep their worth, since news has to name its subject."""
    if (known := known_cluster(cluster)) is None or nothing_is_new(cluster):
        return table
    ngrams = cluster.ngrams
    is_known = (shared_grams(ngrams, known.ngrams) >= 0) & ngrams.is_bigram
    return table.revised(table.gains * np.where(is_known, factor, 1)[table.cell_gram], table.costs)


def _on_rarest_grams(cluster: Cluster, table: ConceptCoverage, bonus: Floats) -> Floats:
    """The table's gains, with each sentence's bonus shared out over the first uses of its grams."""
    favoured, added = np.flatnonzero(bonus > 0), np.zeros(len(table.depth))
    holders = np.diff(profile(cluster).postings.start)
    for start in range(0, len(favoured), _CHUNK):
        sentences = favoured[start : start + _CHUNK]
        bags = table.bags.take(sentences)
        row, rarity = bags.row, 1 / holders[bags.item].astype(float) ** 2
        per_rarity = bonus[sentences] / np.bincount(row, rarity, len(sentences)).clip(1e-9)
        np.maximum.at(added, bags.item, rarity * per_rarity[row])
    gains = table.gains.copy()
    gains[table.first_cell] += added
    return gains
