"""The reader's reward: the table of `concepts-v2`, revised by judgements learnt from labels.

    U(y) = concepts(y) + sum over s in y of (bonus(s) − cost(s))

A bonus is added to the gains of the sentence's rarest grams, so the reward stays in coverage form,
with the cluster's own grams.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.timeline import timeline
from relis_gym.mdp.advice import Advice
from relis_gym.mdp.eligibility import Eligibility, trusting
from relis_gym.meaning.word_vectors import LANGUAGE
from relis_gym.reward_models.concepts.matching import shared_grams
from relis_gym.reward_models.concepts.model import ConceptsModel
from relis_gym.reward_models.concepts.novelty import known_cluster, nothing_is_new
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.concepts.table import ConceptCoverage
from relis_gym.reward_models.reader.labels import (
    ACTION,
    DECISION,
    FIGURE,
    FILLER,
    FINDING,
    PROPOSAL,
    QUESTION,
)
from relis_gym.reward_models.reader.pairs import PairHeads
from relis_gym.reward_models.reader.sentences import (
    N_OUTPUTS,
    Judged,
    SentenceHeads,
    Vocabulary,
    judge,
)
from relis_gym.reward_models.reader.standing import LIKELY, Standing, standing
from relis_gym.reward_models.reader.stories import are_reports, story_leads
from relis_gym.reward_models.registry import stored_reward
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.support.storage import Arrays

BASE = "concepts-v2"
_SENTENCE = 20  # words in the sentence whose worth is the unit of a bonus
_CONTENDERS = 7  # budgets' worth of sentences that are compared with each other
_MOST_CONTENDERS = 600
_RESULTS_SHARE = 0.06  # of the sentences, from which on a text is about its financial results
_SHORT_TEXT = 700  # words
_LONG_TEXT_TOLL = 0.4  # of the bonus for an update
_SHORT_TALK = 1500  # words
_SUSPICION, _SURE = 0.35, 0.7  # chances
_SURELY_ALONE = 0.65  # the chance that it stands alone and is no filler
_MOST_COST = 0.9  # of a sentence's worth, so that even a poor text has a summary


class Prices(NamedTuple):
    """What each judgement is worth. These are settings; the judgements themselves are learnt."""

    # Costs, as shares of a good sentence's worth.
    filler: float = 0.8
    leaning: float = 0.5
    talk: float = 1.5  # times as much in a conversation
    # Bonuses, likewise.
    decision: float = 2.5
    action: float = 0.3
    update: float = 0.7
    lead: float = 0.15  # for the one sentence that best tells the story
    cause: float = 0.25  # and the one that best tells why it happened
    story: float = 5.0  # the same, where there are several stories
    # Shares of the sentence's own worth.
    finding: float = 0.8  # in full where counts of words say little: in talk, and in short texts
    result: float = 0.3
    # Factors.
    retold: float = 10.0  # on the odds that a known document tells the same
    known: float = 0.3  # times that a pair of words counts if a known document has it
    result_words: float = 2.5  # times that the words of a financial result count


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
        log_factors = _results(judged) * np.log(prices.result_words)
        table = base.table(base.scorer(cluster)(base.features(cluster, words), log_factors), words)
        table = _less_what_is_known(cluster, table, prices.known)

        # Each sentence on its own.
        worth, understood = table.gains_after([]), _understood(cluster, judged)
        good = _good_sentence(cluster, worth * understood.eligible, words)
        costs = self._costs(cluster, judged, understood, worth, good)
        bonus = self._bonus(cluster, judged, worth, good)

        # Against the others, and against what is known.
        value = (worth - costs + bonus) * understood.eligible
        budgets = _CONTENDERS * (3 if cluster.known else 1)  # of which many may be known
        stands = self.standing(cluster, _best_per_word(cluster, value, words, budgets))
        barred = outdated(stands) | (judged.role[:, FILLER] > _filler_bar(cluster))
        barred |= _beside_the_outcome(cluster, judged)
        # To pass over a new sentence costs the reader less than to be told an old one again.
        retold = stands.retold * prices.retold / (1 + stands.retold * (prices.retold - 1))
        costs += (worth - costs) * retold
        updates = _updates(cluster, judged, stands, worth, good)
        bonus = np.maximum(bonus * (1 - retold), prices.update * updates) * ~barred

        may_lead = understood.eligible & ~understood.leans & ~barred
        telling = (worth - costs) * _is_main(judged) * judged.alone * may_lead
        leads = story_leads(cluster, telling, words)
        bonus[leads] += good * (prices.story if len(leads) > 1 else prices.lead * _need(cluster))
        why = telling / cluster.lengths * judged.cues["cause"] * (_is_main(judged) > LIKELY)
        if why.any() and are_reports(cluster):
            bonus[why.argmax()] += good * prices.cause * _need(cluster)

        revised = table.revised(_on_rarest_grams(cluster, table, bonus), costs)
        outcomes = timeline(cluster).in_conversation & (judged.role[:, DECISION] > LIKELY)
        revised.advice = Advice(understood, barred, stands.rivals, outcomes)
        revised.for_readers = True
        return revised

    def standing(self, cluster: Cluster, contenders: Ints) -> Standing:
        return standing(cluster, contenders, self.of_sentences, self.of_pairs)

    def _costs(
        self, cluster: Cluster, judged: Judged, understood: Eligibility, worth: Floats, good: float
    ) -> Floats:
        """A sentence that the rules tie to the one before it does not have to stand alone."""
        leaning, filler = (1 - judged.alone) * ~understood.leans, judged.role[:, FILLER]
        faults = self.prices.filler * _firm(filler) + self.prices.leaning * _firm(leaning)
        faults *= np.where(timeline(cluster).in_conversation, self.prices.talk, 1)
        return np.minimum(faults * np.maximum(worth, good), _MOST_COST * worth)

    def _bonus(self, cluster: Cluster, judged: Judged, worth: Floats, good: float) -> Floats:
        role, prices, in_talk = judged.role, self.prices, timeline(cluster).in_conversation
        # In news, what was decided is one event among others. After a proposal, it is the point.
        was_debated = len(cluster.documents) == 1 and (role[:, PROPOSAL] > LIKELY).any()
        outcome = prices.decision * role[:, DECISION] ** 2 * (in_talk | was_debated)
        outcome += prices.action * role[:, ACTION] ** 2 * in_talk
        # A decision that is beside the subject is as likely a misreading.
        on_subject = np.minimum(worth / cluster.lengths * _SENTENCE, good)
        finding = prices.finding * np.where(in_talk, 1, _need(cluster)) * _is_main(judged)
        of_results = worth * prices.result * _results(judged)
        return judged.alone * (on_subject * outcome + worth * finding) + of_results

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


def outdated(stands: Standing) -> Bools:
    """The sentences that a later one replaces, or that the reader has in other words."""
    is_outdated = stands.retold > LIKELY
    is_outdated[stands.replacements[:, 0]] = is_outdated[stands.restating] = True
    return is_outdated


def _less_what_is_known(cluster: Cluster, table: ConceptCoverage, factor: float) -> ConceptCoverage:
    """Single words keep their worth, since news has to name its subject."""
    if (known := known_cluster(cluster)) is None or nothing_is_new(cluster):
        return table
    ngrams = cluster.ngrams
    is_known = (shared_grams(ngrams, known.ngrams) >= 0) & ngrams.is_bigram
    return table.revised(table.gains * np.where(is_known, factor, 1)[table.cell_gram], table.costs)


def _beside_the_outcome(cluster: Cluster, judged: Judged) -> Bools:
    """A short conversation that came to a decision is told by its outcome, not its course."""
    role, in_talk = judged.role, timeline(cluster).in_conversation
    has_decided = (role[in_talk, DECISION] > _SURE).any()
    if not has_decided or cluster.query or cluster.lengths[in_talk].sum() > _SHORT_TALK:
        return np.zeros_like(in_talk)
    remains = role[:, [DECISION, ACTION, QUESTION, FIGURE]].max(axis=1) > LIKELY
    return in_talk & ~remains & (role[:, FINDING] < _SURE)


def _filler_bar(cluster: Cluster) -> Floats:
    """Talk is full of filler, and a short text has little else to fill a budget with."""
    is_short = len(cluster.documents) == 1 and cluster.lengths.sum() < _SHORT_TEXT
    return np.where(timeline(cluster).in_conversation | is_short, LIKELY, _SURE)


def _firm(chance: Floats) -> Floats:
    """0 for a mere suspicion, so that it changes no summary, and 1 for a certainty."""
    return ((chance - _SUSPICION) / (1 - _SUSPICION)).clip(0)


def _need(cluster: Cluster) -> float:
    """How far roles must say what matters. In a long text or in reviews, counts of words do."""
    if len(cluster.documents) > 1 and not are_reports(cluster):
        return 0.0
    return min(_SHORT_TEXT / float(cluster.lengths.sum()), 1) ** 2


def _results(judged: Judged) -> Floats:
    """The chance that a sentence is a headline of financial results, in a text that has many."""
    chance = judged.role[:, FIGURE] * judged.cues["results"]
    return chance * min(1.0, float(chance.mean()) / _RESULTS_SHARE)


def _understood(cluster: Cluster, judged: Judged) -> Eligibility:
    """Reports have sentences enough that stand alone by any measure."""
    is_clear = judged.alone * (1 - judged.role[:, FILLER]) > _SURELY_ALONE
    return trusting(cluster, is_clear & (not are_reports(cluster)))


def _is_main(judged: Judged) -> Floats:
    """The chance that a sentence could lead a summary."""
    return judged.role[:, [FINDING, FIGURE, DECISION]].sum(axis=1)


def _best_per_word(cluster: Cluster, worth: Floats, words: int, budgets: int) -> Ints:
    """The sentences that would fill this many budgets."""
    readable = np.flatnonzero(worth > 0)
    best = readable[np.argsort(-(worth / cluster.lengths)[readable], kind="stable")]
    spent = np.cumsum(cluster.lengths[best]) - cluster.lengths[best]
    return best[spent < budgets * words][:_MOST_CONTENDERS]


def _good_sentence(cluster: Cluster, worth: Floats, words: int) -> float:
    best = _best_per_word(cluster, worth, words, 1)
    return _SENTENCE * float(worth[best].sum() / max(cluster.lengths[best].sum(), 1))


def _updates(
    cluster: Cluster, judged: Judged, stands: Standing, worth: Floats, good: float
) -> Floats:
    """A fact that replaces another matters as much as that one did.

    Among the many pairs of a long text some are misjudged, so there only a toll is trusted.
    """
    inherited = np.zeros(len(worth))
    old, new = stands.replacements.T
    np.maximum.at(inherited, new, _SENTENCE * worth[old] / cluster.lengths[old])
    is_toll = judged.cues["toll"] * judged.role[:, FIGURE] * judged.alone * _LONG_TEXT_TOLL
    inherited *= np.where(timeline(cluster).in_conversation, 1, np.maximum(_need(cluster), is_toll))
    inherited[stands.revises] = good
    return inherited


def _on_rarest_grams(cluster: Cluster, table: ConceptCoverage, bonus: Floats) -> Floats:
    """The table's gains, with each sentence's bonus shared out over the first uses of its grams."""
    bags, sentence = table.bags, table.bags.row
    holders = np.diff(profile(cluster).postings.start).astype(float)
    rarity = (1 / (holders * holders))[bags.item]
    shares = rarity * (bonus / np.bincount(sentence, rarity, len(bonus)).clip(1e-9))[sentence]
    added = np.zeros(len(table.depth))
    np.maximum.at(added, bags.item, shares)
    gains = table.gains.copy()
    gains[table.first_cell] += added
    return gains
