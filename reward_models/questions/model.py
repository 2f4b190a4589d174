"""The default reward: `answers-v2` for a query, and a general reward otherwise.

Each sentence of the answer is a gram of a coverage table. The likeliest candidate is worth 1, and
a companion the chance that a reader needs it too:

    U(y) = the worth of the answer's sentences that y holds - WORD_COST * words(y)

A refused query has the cost alone, so its best episode ends at once. A query for a summary has the
general reward, and no cost:

    U(y) = general(y) + the chance that it is a question with this answer * worth(y)
"""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.eligibility import Mask, eligibility
from relis_gym.mdp.explanation import Explanation
from relis_gym.mdp.reward import (
    BoundReward,
    Coverage,
    Reward,
    RewardFunction,
    bind_reward,
)
from relis_gym.meaning.encoders import WORDS
from relis_gym.reward_models.combinations import SummedCoverage
from relis_gym.reward_models.pairs import comparison
from relis_gym.reward_models.pairs.comparison import SAME, corrections, repeats, updates
from relis_gym.reward_models.pairs.news import news, nothing_is_new, with_known
from relis_gym.reward_models.questions import features, networks
from relis_gym.reward_models.questions.networks import AnswerWeights, shipped_weights
from relis_gym.reward_models.questions.passages import passages
from relis_gym.reward_models.questions.query import WHOLE, wording_logits
from relis_gym.reward_models.questions.search import Search, search
from relis_gym.reward_models.registry import RewardSpec, make_reward
from relis_gym.support.arrays import Bags, Bools, Floats, Ints
from relis_gym.support.errors import RelisError
from relis_gym.support.networks import Weights, logistic, logits
from relis_gym.text.readability import refers_back

_ABOUT_THE_PAST = re.compile(r"\b(?:before|earl|first|former|initial|old|original|previous)", re.I)
_PLAUSIBLE = 0.03  # share


def with_latest_first(found: Search, shares: Floats, replaced: list[tuple[int, int]]) -> Floats:
    """A sentence yields its share to a later one that corrects it. `replaced` are further pairs."""
    plausible = found.candidates[shares >= _PLAUSIBLE]
    if found.query.codes or _ABOUT_THE_PAST.search(found.query.text):
        return shares
    corrected = []
    if len(plausible) > 1:
        corrected += corrections(found.cluster, plausible).tolist()
        corrected += updates(found.cluster, repeats(found.cluster, plausible)).tolist()
    share_of = dict(zip(found.candidates.tolist(), shares.tolist(), strict=True))
    for old, new in [*replaced, *sorted(pair for pair in corrected if pair[1] in plausible)]:
        share_of[new] += share_of[old]
        share_of[old] = 0.0
    return np.array(list(share_of.values()))


WORD_COST = 0.003  # where the likeliest answer is worth 1


def silence(cluster: Cluster, explanation: Explanation) -> Coverage:
    """The reward of a refusal: it admits no sentence, and every word is a loss."""
    no_grams = Bags.empty(len(cluster.sentences)), np.zeros(0, np.int32), np.zeros(0)
    reward = Coverage(*no_grams, WORD_COST * cluster.lengths)
    reward.mask = Mask(*np.zeros((2, len(cluster.sentences)), bool))
    reward.explanation = explanation
    reward.for_readers = True
    return reward


_NEEDED = 0.25  # the chance from which a companion is given
_ALTERNATIVE = 0.3  # of the best one's share, from which another candidate is given too
_ADDS_TO_AN_AMOUNT = re.compile(r"\b(?:an additional|an extra|a further) \W?\d", re.IGNORECASE)


def whole_answer(
    found: Search, shares: Floats, is_offered: Bools, wording: Floats, weights: Weights
) -> dict[int, float]:
    """The likeliest sentence and those that a reader needs beside it, each with its worth.

    They are in the order to read them: the best one's passage comes first.
    """
    best = int(found.candidates[shares.argmax()])
    at = features.companions(found, shares)
    rows = features.of_companions(found, shares, at, wording)
    chances = logistic(logits(weights, f"{found.level}.companion", rows))

    # A list is given whole, or else only as far as each of its items is needed.
    is_item, is_lead_in = features.list_parts(found, best, at)
    is_listed = is_item | is_lead_in
    wants_list = is_item.any() and chances[is_item].mean() >= _NEEDED
    is_alternative = np.isin(at, found.candidates[shares >= _ALTERNATIVE * shares.max()])
    is_context = (at == best - 1) & _needs_the_one_before(found.cluster, best)
    is_given = (chances >= _NEEDED) | (is_listed & wants_list) | is_alternative | is_context
    is_given &= is_offered[at]
    is_elsewhere = is_given & (found.cluster.document_of[at] != found.cluster.document_of[best])
    if is_elsewhere.any():
        is_given[is_elsewhere] = ~_retells(found.cluster, at[is_elsewhere], best)

    worth = dict(zip(at[is_given].tolist(), chances[is_given].clip(_NEEDED).tolist(), strict=True))
    worth[best] = 1.0
    in_order = np.sort(list(worth))
    runs = np.split(in_order, np.flatnonzero(np.diff(in_order) > 1) + 1)
    runs.sort(key=lambda run: -max(worth[index] for index in run))
    return {index: worth[index] for index in np.concatenate(runs).tolist()}


def _retells(cluster: Cluster, others: Ints, best: int) -> Bools:
    """Which of them tell the best one's fact again."""
    pairs = np.column_stack([others, np.full(len(others), best)])
    return comparison.chances(cluster, pairs).argmax(axis=1) == SAME


def _needs_the_one_before(cluster: Cluster, index: int) -> bool:
    """The labels mark what answers, and so cannot teach that "It is drained" needs its tank."""
    places = passages(cluster)
    text = cluster.sentences[index].text
    replies = places.asks[index - 1]
    needs_context = (
        replies or refers_back(text, cluster.language) or _ADDS_TO_AN_AMOUNT.search(text)
    )
    return bool(places.follows[index] and needs_context)


_CLOSEST = 3
_LEAST_UNREAD = 0.15  # the share of the chances, below which the reader has the answer already
# The log-odds from which an answered query gets a summary. One that opens with the answer does less
# harm than one sentence for a broad question.
_PERHAPS_BROAD = -1
_LEAST_LEAD = 0.1  # the weight at which an answer opens a summary
_FAMILIAR = 0.4  # the share of a query's words that the documents hold


class _Intent(NamedTuple):
    """What a query asks for, and whether the documents have it."""

    wants_summary: bool
    is_whole: bool  # it names no subject
    is_met: bool
    has_one_answer: float  # the chance that it is a question, and is answered
    on_topic: float  # log-odds


def for_query(
    cluster: Cluster, words: int, general: RewardFunction, learnt: AnswerWeights
) -> Coverage:
    """The reward for the cluster's query. Its known documents are searched too."""
    weights = learnt.networks
    found = search(with_known(cluster), learnt.reranker)
    is_dropped = _is_dropped(cluster, found.cluster)
    is_offered = _is_unread(cluster, found.cluster) & ~is_dropped
    is_of_another_year = features.of_another_year(found)
    is_offered[found.candidates[is_of_another_year]] = False
    found = found.among(~is_of_another_year)

    refusal = Explanation(encoder=found.encoder)
    is_left = ~is_dropped[found.candidates]
    if not is_left.any():
        return silence(cluster, refusal)
    answer_logit, shares = networks.chances(weights, found).among(is_left)
    found = found.among(is_left)
    is_unread = is_offered[found.candidates]
    wording = wording_logits(weights["wording"], cluster.query or "")
    intent = _intent(found, answer_logit, shares, wording, weights)
    if not intent.is_met:
        nearest = found.candidates[is_unread][np.argsort(-shares[is_unread], kind="stable")]
        closest = tuple(nearest[:_CLOSEST].tolist())
        unread = zip(found.candidates[is_unread].tolist(), shares[is_unread].tolist(), strict=True)
        return silence(cluster, replace(refusal, closest=closest, shares=dict(unread)))

    shares = with_latest_first(found, shares, _replacements(cluster, found))
    if intent.wants_summary:
        if nothing_is_new(cluster):
            return silence(cluster, replace(refusal, is_known=True))
        reward = _general(cluster, general, words, _terms(found, shares, intent))
        return _summary(cluster, reward, found, shares * is_unread, intent)
    if shares @ is_unread < _LEAST_UNREAD:
        known = found.cluster.sentences[found.candidates[shares.argmax()]]
        return silence(cluster, replace(refusal, is_known=True, known_answer=known))

    is_offered[found.candidates[shares == 0]] = False  # a later sentence replaces it
    shares = shares[is_unread] / (shares @ is_unread)
    found = found.among(is_unread)
    worth = whole_answer(found, shares, is_offered, wording, weights)
    return _answer(cluster, worth, _explanation(found, shares, answer_logit, weights))


def _intent(
    found: Search, answer_logit: float, shares: Floats, wording: Floats, weights: Weights
) -> _Intent:
    described = features.of_query(found, answer_logit, shares, wording)
    (summary_logit,) = logits(weights, f"{found.level}.summary", described)
    (on_topic,) = logits(weights, f"{found.level}.on topic", described)
    has_match = found.level != WORDS or found.retrieval.found > 0
    is_answered = has_match and answer_logit >= weights[f"{found.level}.least"]
    is_on_topic = has_match and on_topic >= weights[f"{found.level}.least on topic"]
    is_whole = wording[WHOLE] > 0
    wants_summary = is_whole or summary_logit > (_PERHAPS_BROAD if is_answered else 0)
    return _Intent(
        wants_summary=wants_summary,
        is_whole=is_whole,
        is_met=bool(is_whole or (is_on_topic if wants_summary else is_answered)),
        has_one_answer=float(logistic(np.array([-summary_logit, answer_logit])).prod()),
        on_topic=np.inf if is_whole else on_topic,
    )


def _terms(found: Search, shares: Floats, intent: _Intent) -> str:
    """If the documents lack the query's words, the best sentences lend it theirs."""
    if intent.is_whole or found.retrieval.found >= _FAMILIAR:
        return found.query.terms
    return f"{found.query.terms} {found.cluster.text(found.candidates[np.argsort(-shares)[:2]])}"


def _summary(
    cluster: Cluster, reward: Coverage, found: Search, shares: Floats, intent: _Intent
) -> Coverage:
    """The general reward, and a bonus for a sentence that may well be the answer."""
    lead = intent.has_one_answer * float(shares.max())
    if lead >= _LEAST_LEAD:
        best = int(found.candidates[shares.argmax()])
        reward = SummedCoverage([(1.0, reward), (lead, _worth(cluster, {best: 1.0}, 0))])
        reward.priority = _priorities(cluster, [best])
    reward.explanation = Explanation(intercept=intent.on_topic, encoder=found.encoder)
    reward.for_readers = True
    return reward


def _answer(cluster: Cluster, worth: dict[int, float], explanation: Explanation) -> Coverage:
    reward = _worth(cluster, worth, WORD_COST)
    reward.mask = eligibility(cluster)
    # Two answers may share most of their words, as one figure for two shops does.
    reward.conflicts = np.zeros((0, 2), np.int64)
    reward.priority = _priorities(cluster, list(worth))
    reward.explanation = explanation
    reward.for_readers = True
    return reward


def _priorities(cluster: Cluster, in_order: list[int]) -> Ints:
    priority = np.zeros(len(cluster.sentences), np.int32)
    priority[in_order] = np.arange(len(in_order), 0, -1)
    return priority


def _explanation(
    found: Search, shares: Floats, answer_logit: float, weights: Weights
) -> Explanation:
    bias, of_answer_logit, of_share = weights[f"{found.level}.confidence"].tolist()
    return Explanation(
        shares=dict(zip(found.candidates.tolist(), shares.tolist(), strict=True)),
        intercept=bias + of_answer_logit * answer_logit,
        slope=of_share,
        encoder=found.encoder,
    )


def _is_dropped(cluster: Cluster, searched: Cluster) -> Bools:
    """To drop a sentence is to drop its copies, but for those in known documents."""
    is_dropped = searched.copies_of(cluster.request.drop)
    is_dropped[len(cluster.sentences) :] = False
    return is_dropped


def _is_unread(cluster: Cluster, searched: Cluster) -> Bools:
    is_unread = np.zeros(len(searched.sentences), bool)
    is_unread[: len(cluster.sentences)] = ~news(cluster).is_known if cluster.known else True
    return is_unread


def _replacements(cluster: Cluster, found: Search) -> list[tuple[int, int]]:
    """Each known candidate of which a new one is a changed version, with that one."""
    replaces = news(cluster).replaces if cluster.known else {}
    at = found.candidates.tolist()
    known = {found.cluster.sentences[old].text: old for old in at if old >= len(cluster.sentences)}
    changed = [(known.get(replaces[new].text), new) for new in at if new in replaces]
    return [(old, new) for old, new in changed if old is not None]


def _worth(cluster: Cluster, worth: dict[int, float], word_cost: float) -> Coverage:
    """No part of the answer is worth less than twice its cost, however long it is."""
    sentences = np.array(list(worth))
    costs = word_cost * cluster.lengths
    gains = np.maximum(list(worth.values()), 2 * costs[sentences])
    bags = Bags.of(sentences, np.arange(len(worth)), len(cluster.sentences))
    return Coverage(bags, np.ones(len(worth), np.int32), gains, costs)


def _general(cluster: Cluster, general: RewardFunction, words: int, terms: str) -> Coverage:
    """It matches words, so it gets the query as the documents spell it."""
    if terms != cluster.query:
        cluster = cluster.under(cluster.request.but(query=terms))
    bound = bind_reward(general, cluster, words)
    if bound.coverage is None or not bound.coverage_is_exact:
        raise RelisError("the reward for a broad query must be in coverage form")
    return bound.coverage


@dataclass(frozen=True, eq=False)
class AnswersModel(Reward):
    """`answers-v2`, which leaves a request without a query to `plain`."""

    plain: RewardSpec = "reader-v2"  # without a query
    general: RewardSpec = "concepts-v2"  # for a query that asks for a summary; in coverage form
    weights: AnswerWeights | None = None  # in place of the shipped ones

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        if cluster.query:
            weights = self.weights or shipped_weights()
            return for_query(cluster, words, make_reward(self.general), weights)
        if nothing_is_new(cluster):
            return silence(cluster, Explanation(is_known=True))
        return bind_reward(make_reward(self.plain), cluster, words)
