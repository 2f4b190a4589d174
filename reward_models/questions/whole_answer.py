"""The likeliest sentence, with those that a reader needs beside it, in the order to read them."""

import re

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.questions import features
from relis_gym.reward_models.questions.passages import passages
from relis_gym.reward_models.questions.search import Search
from relis_gym.reward_models.reader import comparison
from relis_gym.reward_models.reader.pairs.network import SAME
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.support.networks import Weights, logistic, logits
from relis_gym.text.back_references import refers_back

_NEEDED = 0.25  # the chance from which a companion is given
_RIVAL = 0.3  # of the best one's share, from which another candidate is given too
_ADDS_TO_AN_AMOUNT = re.compile(r"\b(?:an additional|an extra|a further) \W?\d", re.IGNORECASE)


def whole_answer(
    found: Search, shares: Floats, is_offered: Bools, wording: Floats, weights: Weights
) -> dict[int, float]:
    """Each sentence with its worth. The best one's passage comes first, in its own order."""
    best = int(found.candidates[shares.argmax()])
    at = features.companions(found, shares)
    rows = features.of_companions(found, shares, at, wording)
    chances = logistic(logits(weights, f"{found.level}.companion", rows))

    # A list is given whole, or else only as far as each of its items is needed.
    is_item, is_lead_in = features.list_parts(found, best, at)
    is_listed = is_item | is_lead_in
    wants_list = is_item.any() and chances[is_item].mean() >= _NEEDED
    is_rival = np.isin(at, found.candidates[shares >= _RIVAL * shares.max()])
    is_context = (at == best - 1) & _needs_the_one_before(found.cluster, best)
    is_given = (chances >= _NEEDED) | (is_listed & wants_list) | is_rival | is_context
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
    leans = replies or refers_back(text, cluster.language) or _ADDS_TO_AN_AMOUNT.search(text)
    return bool(places.follows[index] and leans)
