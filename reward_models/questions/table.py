"""From the candidates' shares to a reward in coverage form.

Each candidate is a gram, worth its share. A question that can be answered in a few words has

    U(y) = sum of the shares that y holds - WORD_COST * words(y)

so an episode does best to end once no sentence is likely enough to be worth reading. A broad
query, or an open one that is not yet answered, has no cost, and the general reward fills the
budget around its best sentences:

    U(y) = general(y) + weight * sum of the shares that y holds

A refused query has the cost alone, so its best episode ends at once.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.mdp.advice import Advice
from relis_gym.mdp.coverage import Coverage
from relis_gym.mdp.eligibility import eligibility
from relis_gym.mdp.reward import RewardFunction, bind_reward
from relis_gym.mdp.verdict import Verdict
from relis_gym.meaning.claims import Relation, compare
from relis_gym.reward_models.questions.features import of_search
from relis_gym.reward_models.questions.latest import with_latest_first
from relis_gym.reward_models.questions.search import Search, search
from relis_gym.reward_models.questions.stopping import WORD_COST, silence
from relis_gym.reward_models.questions.weights import HELD, Weights, shipped_weights, weighted
from relis_gym.reward_models.reader.comparison import repeats
from relis_gym.reward_models.reader.news import news
from relis_gym.reward_models.weighted_sum import SummedCoverage
from relis_gym.support.arrays import Bags, Bools, Floats, Ints
from relis_gym.support.errors import RelisError

# What a share is worth beside the general reward, and the least share that counts at all.
_IN_BROAD, _IN_OPEN = (0.05, 0.4), (0.5, 0.1)
_GIVES_A_CAUSE = re.compile(
    r"\b(?:because|due to|owing to|blam|reason|caused|so that|in order)", re.I
)
_SURE = 0.4  # the confidence in three sentences at which an open question counts as answered
_ADMITTED, _ADMITTED_IF_BROAD = 0.02, 0.4  # shares
_RIVAL = 0.12  # of the best share
_MORE_WORDS = 0.25  # of the query's subject
_PARAPHRASE = 0.75  # cosine
_LEAST_NEW = 0.1  # of the shares
_CLOSEST = 3


def for_query(
    cluster: Cluster, words: int, account: RewardFunction, levels: Mapping[str, Weights] | None
) -> Coverage:
    found = search(cluster)
    weights = (levels or shipped_weights())[found.level]
    shares = weights.shares(found)
    nearest = tuple(found.candidates[np.argsort(-shares, kind="stable")][:_CLOSEST].tolist())
    refusal = Verdict(answered=False, closest=nearest, encoder=found.encoder)
    if weights.refuses(found, shares):
        return silence(cluster, refusal if found.is_near else replace(refusal, closest=()))
    features = of_search(found, shares)
    shares = with_latest_first(found, shares)
    if cluster.known:
        shares = shares * ~news(cluster).is_known[found.candidates]
        if shares.sum() < _LEAST_NEW and not found.query.is_broad:
            return silence(cluster, replace(refusal, is_known=True))
        shares /= max(shares.sum(), _LEAST_NEW)

    verdict = _verdict(found, shares, weights, features)
    if _can_stop(found, verdict):
        reward = _answers(found, shares * _worth_reading(found, shares), WORD_COST)
        reward.advice = _advice(cluster, found.candidates)
        verdict = replace(verdict, stops=True)
    else:
        weight, least = _IN_BROAD if found.query.is_broad else _IN_OPEN
        general = _general(found, verdict, account, words)
        likely = _answers(found, np.where(shares >= least, shares, 0), 0.0)
        reward = SummedCoverage([(1.0, general), (weight, likely)])
    reward.verdict, reward.for_readers = verdict, True
    return reward


def _advice(cluster: Cluster, candidates: Ints) -> Advice:
    """Two answers may share most of their words, as the same figure for two shops does."""
    none = np.zeros(len(cluster.sentences), bool)
    rivals = repeats(cluster, candidates)
    return Advice(eligibility(cluster), barred=none, rivals=rivals, first=none)


def _verdict(
    found: Search, shares: Floats, weights: Weights, features: dict[str, float]
) -> Verdict:
    is_broad, order = found.query.is_broad, np.argsort(-shares, kind="stable")
    by_sentence = dict(zip(found.candidates[order].tolist(), shares[order].tolist(), strict=True))
    least = _ADMITTED_IF_BROAD if is_broad else _ADMITTED
    answers = [sentence for sentence, share in by_sentence.items() if share >= least]
    # Any summary of documents that are on its topic answers a broad query.
    intercept = weighted(weights.on_topic if is_broad else weights.confidence, features)
    return Verdict(
        answered=True,
        shares=by_sentence,
        answers={each: found.needs_context(each) for each in answers},
        intercept=intercept if any(found.query.subject) or not is_broad else np.inf,
        slope=0.0 if is_broad else weights.confidence[HELD],
        encoder=found.encoder,
    )


def _can_stop(found: Search, verdict: Verdict) -> bool:
    """An open question, such as "What is the plan?", is treated as broad until it is answered.

    In talk its answer is spread over several turns, and a reason over several sentences.
    """
    query, likeliest = found.query, list(verdict.shares)[:3]
    if query.is_broad or query.wants:
        return not query.is_broad
    is_talk = layout(found.cluster).speaker[likeliest[0]] > 0
    asks_why = query.text.lower().startswith("why")
    lacks_a_reason = asks_why and not _GIVES_A_CAUSE.search(found.cluster.text(likeliest[:1]))
    return verdict.confidence(likeliest) >= _SURE and not (is_talk or lacks_a_reason)


def _worth_reading(found: Search, shares: Floats) -> Bools:
    """Beside the best answer, neither a distant rival nor a false friend is.

    A false friend has more of the query's words and less of its meaning, and no reranker's support.
    """
    best = shares.argmax()
    is_rival = shares >= _RIVAL * shares[best]
    if found.logits is None or found.cosines is None or found.logits.max() > 0:
        return is_rival
    words = found.matches.own[found.candidates]
    is_false = (words > words[best] + _MORE_WORDS) & (found.cosines < found.cosines[best])
    return is_rival & ~is_false


def _answers(found: Search, shares: Floats, word_cost: float) -> Coverage:
    """A candidate holds its own gram, and that of each less likely one that says the same."""
    cluster, candidates = found.cluster, found.candidates
    holds = np.eye(len(candidates), dtype=bool)
    if found.vectors is not None:
        texts = [cluster.sentences[index].text for index in candidates]
        alike = (found.vectors @ found.vectors.T > _PARAPHRASE) & (shares[:, None] > shares)
        for likelier, other in zip(*alike.nonzero(), strict=True):
            relation = compare(texts[likelier], texts[other], cluster.language)
            holds[likelier, other] = relation is Relation.AGREES
    holders, grams = holds.nonzero()
    bags = Bags.of(candidates[holders], grams, len(cluster.sentences))
    return Coverage(bags, np.ones(len(candidates), np.int32), shares, word_cost * cluster.lengths)


def _general(found: Search, verdict: Verdict, account: RewardFunction, words: int) -> Coverage:
    """It matches words. If the documents lack the query's, the best sentences lend it theirs."""
    cluster = found.cluster
    if any(found.query.subject) and not found.is_familiar and found.cosines is not None:
        lent = cluster.text(list(verdict.shares)[:2])
        cluster = cluster.asked(query=f"{cluster.query} {lent}", known=cluster.known)
    general = bind_reward(account, cluster, words)
    if general.coverage is None or not general.coverage_is_exact:
        raise RelisError("the reward for a broad query must be in coverage form")
    return general.coverage
