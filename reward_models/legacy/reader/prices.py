"""What the judgements add to a sentence's worth under `concepts-v2`, and what they take from it."""

from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.timeline import timeline
from relis_gym.mdp.eligibility import Eligibility
from relis_gym.meaning.word_vectors import meanings
from relis_gym.reward_models.legacy.reader.labels import (
    ACTION,
    DECISION,
    FIGURE,
    FILLER,
    FINDING,
    PROPOSAL,
)
from relis_gym.reward_models.legacy.reader.present import LIKELY, Present
from relis_gym.reward_models.legacy.reader.sentences import Judged
from relis_gym.reward_models.legacy.reader.stories import are_remarks, are_reports, story_leads
from relis_gym.support.arrays import Bools, Floats, Ints

SHORT_TEXT = 700  # words
_SENTENCE = 20  # words in the good sentence whose worth is the unit of prices
_RESULTS_SHARE = 0.06  # of the sentences, from which on a text is about its financial results
_ALIKE, _MOST_RESULTS = 0.78, 1000  # a cosine, and sentences
_LONG_TEXT_TOLL = 0.6  # of the bonus for an update
_SUSPICION = 0.35  # a chance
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


class Pricing:
    """The prices in one cluster, where a sentence alone has this `worth`."""

    def __init__(
        self,
        prices: Prices,
        cluster: Cluster,
        judged: Judged,
        understood: Eligibility,
        worth: Floats,
        words: int,
    ) -> None:
        self.prices, self.cluster, self.judged = prices, cluster, judged
        self.understood, self.worth, self.words = understood, worth, words
        self.in_talk = timeline(cluster).in_conversation
        self.is_main = judged.role[:, [FINDING, FIGURE, DECISION]].sum(axis=1)
        best = best_per_word(cluster, worth * understood.eligible, words)
        self.good = _SENTENCE * float(worth[best].sum() / max(cluster.lengths[best].sum(), 1))
        # How far roles must say what matters. In a long text or in reviews, counts of words do.
        shortness = min(SHORT_TEXT / float(cluster.lengths.sum()), 1)
        self.need = 0.0 if are_remarks(cluster) else shortness**2

    def for_faults(self) -> Floats:
        """A sentence that the rules tie to the one before it does not have to stand alone."""
        leaning = (1 - self.judged.alone) * ~self.understood.leans
        filler, prices = self.judged.role[:, FILLER], self.prices
        faults = prices.filler * _firm(filler) + prices.leaning * _firm(leaning)
        faults *= np.where(self.in_talk, prices.talk, 1)
        return np.minimum(faults * np.maximum(self.worth, self.good), _MOST_COST * self.worth)

    def for_roles(self) -> Floats:
        role, prices, worth = self.judged.role, self.prices, self.worth
        # In news, what was decided is one event among others. After a proposal, it is the point.
        was_debated = len(self.cluster.documents) == 1 and (role[:, PROPOSAL] > LIKELY).any()
        outcome = prices.decision * role[:, DECISION] ** 2 * (self.in_talk | was_debated)
        outcome += prices.action * role[:, ACTION] ** 2 * self.in_talk
        # A decision that is beside the subject is as likely a misreading.
        on_subject = np.minimum(worth / self.cluster.lengths * _SENTENCE, self.good)
        finding = prices.finding * np.where(self.in_talk, 1, self.need) * self.is_main
        of_results = worth * prices.result * financial_results(self.cluster, self.judged)
        return self.judged.alone * (on_subject * outcome + worth * finding) + of_results

    def for_updates(self, now: Present) -> Floats:
        """A fact that replaces another matters as much as that one did.

        Among the many pairs of a long text some are misjudged, so there only a toll is trusted.
        """
        inherited, judged = np.zeros(len(self.worth)), self.judged
        old, new = now.replacements.T
        np.maximum.at(inherited, new, _SENTENCE * self.worth[old] / self.cluster.lengths[old])
        is_toll = judged.cues["toll"] * judged.role[:, FIGURE] * judged.alone * _LONG_TEXT_TOLL
        inherited *= np.where(self.in_talk, 1, np.maximum(self.need, is_toll))
        inherited[now.revises] = self.good
        return self.prices.update * inherited

    def share_retold(self, now: Present) -> Floats:
        """In a short text, a mere likeness to what is known is enough to pass a sentence over.

        In a long one nearly every sentence has some, and only a firm chance counts.
        """
        raised = now.retold * self.prices.retold
        return np.maximum(self.need * raised / (1 - now.retold + raised), _firm(now.retold))

    def for_telling(self, costs: Floats, barred: Bools) -> Floats:
        """For the sentence that best tells each story, and the one that best tells its cause."""
        cluster, prices, bonus = self.cluster, self.prices, np.zeros(len(costs))
        may_lead = self.understood.eligible & ~self.understood.leans & ~barred
        telling = (self.worth - costs) * self.is_main * self.judged.alone * may_lead
        leads = story_leads(cluster, telling, self.words)
        bonus[leads] = prices.story if len(leads) > 1 else prices.lead * self.need
        why = telling / cluster.lengths * self.judged.cues["cause"] * (self.is_main > LIKELY)
        if why.any() and are_reports(cluster):
            bonus[why.argmax()] += prices.cause * self.need
        return self.good * bonus


def financial_results(cluster: Cluster, judged: Judged) -> Floats:
    """The chance that a sentence is a headline of financial results, in a text that has many.

    The whole company's revenue is given first. A like sentence further on is that of some part.
    """
    chance = judged.role[:, FIGURE] * judged.cues["results"]
    chance *= min(1.0, float(chance.mean()) / _RESULTS_SHARE)
    results = np.flatnonzero(chance > LIKELY)[:_MOST_RESULTS]
    vectors = meanings(cluster).sentences[results]
    earlier_alike = np.tril(vectors @ vectors.T > _ALIKE, -1).sum(axis=1)
    chance[results] /= 1 + earlier_alike
    return chance


def best_per_word(cluster: Cluster, worth: Floats, words: int) -> Ints:
    """The sentences that would fill so many words."""
    wanted = np.flatnonzero(worth > 0)
    best = wanted[np.argsort(-(worth / cluster.lengths)[wanted], kind="stable")]
    return best[np.cumsum(cluster.lengths[best]) - cluster.lengths[best] < words]


def _firm(chance: Floats) -> Floats:
    """0 for a mere suspicion, so that it changes no summary, and 1 for a certainty."""
    return ((chance - _SUSPICION) / (1 - _SUSPICION)).clip(0)
