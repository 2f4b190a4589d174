"""The fitted part of answers-v1: four linear models for each set of neural models at hand."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from relis_gym.reward_models.questions.features import of_candidates, of_search
from relis_gym.reward_models.questions.search import Search
from relis_gym.support.arrays import Floats
from relis_gym.support.storage import Format

SHIPPED = Path(__file__).parents[1] / "shipped" / "answers-v1.json"
FORMAT = Format("answer-weights", 1)
HELD = "log of the share held"
# No one sentence need resemble a broad query, so its words vouch for it by these log-odds.
_VOUCHED = 2.0
_BEYOND_DOUBT = 5.0  # a logit that no cosine overrules, since a user's encoder may have any scale
_CONTRARY = 2.5  # set by hand, since the questions that were fitted on have too few opposites
_THROUGHOUT, _HARDLY_ANY = 0.1, 0.2  # shares: of the sentences, and of the query's subject

Linear = dict[str, float]


class Weights(NamedTuple):
    ranking: Linear  # a softmax over the candidates: which is the answer, given that one is
    on_topic: Linear  # log-odds that the documents deal with the query's subject
    answerable: Linear  # and, if so, that they answer it
    confidence: Linear  # and that a summary holds the answer; it reads `HELD` too
    least_on_topic: float  # log-odds below which any query is refused
    least_answerable: float  # and any that is not broad

    def shares(self, found: Search) -> Floats:
        return softmax(weighted(self.ranking, of_candidates(found)) - _CONTRARY * found.is_contrary)

    def refuses(self, found: Search, shares: Floats) -> bool:
        if not any(found.query.subject) and found.query.is_broad:  # "What happens in the story?"
            return False
        if not found.is_near:
            return True
        if found.logits is not None and found.logits.max() > _BEYOND_DOUBT:
            return False
        features = of_search(found, shares)
        if found.level == "words" and _words_vouch(found, features):
            return False
        is_vouched = found.query.is_broad and (found.is_familiar or found.query.names_the_whole)
        if weighted(self.on_topic, features) + _VOUCHED * is_vouched < self.least_on_topic:
            return True
        is_absent = weighted(self.answerable, features) < self.least_answerable
        return is_absent and not found.query.is_broad


def _words_vouch(found: Search, features: Mapping[str, float]) -> bool:
    """Words alone cannot tell that an answer is absent from a passage that has all of them.

    Nor does a broad query miss the subject of documents that name a part of it throughout.
    """
    if found.query.is_broad:
        return bool(np.mean(found.matches.own > 0) >= _THROUGHOUT)
    return features["words missing around"] < _HARDLY_ANY


def weighted(weights: Linear, features: Mapping[str, Any]) -> Any:
    return sum(weights[name] * value for name, value in features.items())


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max())
    return raised / raised.sum()


@cache
def shipped_weights() -> dict[str, Weights]:
    """By `Search.level`."""
    record = json.loads(SHIPPED.read_bytes())
    return {level: Weights(**weights) for level, weights in record["levels"].items()}
