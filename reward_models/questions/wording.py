"""What a query's own words tell: a question, a topic or the whole, and one sentence or several.

It is a logistic regression on hashed words and pairs of words, so it needs no model.
"""

import zlib
from itertools import pairwise

import numpy as np
import regex

from relis_gym.reward_models.questions.passages import QUESTION_MARKS
from relis_gym.support.arrays import Floats, Ints
from relis_gym.text.words import TOKEN, fold

# It asks for a summary; for one of the whole input; for an answer in several sentences.
OUTPUTS = ("summary", "whole", "several")
SUMMARY, WHOLE, SEVERAL = range(len(OUTPUTS))
BUCKETS = 2**16

_LONGEST = 16  # tokens, beyond which length tells nothing more
_find_tokens = regex.compile(rf"{TOKEN}|[.,{''.join(QUESTION_MARKS)}]").findall


def buckets_of(query: str) -> Ints:
    """The numbers of a query's features. The first is the bias."""
    written = _find_tokens(query)
    tokens = ["?" if token in QUESTION_MARKS else fold(token) for token in written]
    capitals = [token[0].isupper() for token in written]
    features = [
        *tokens,
        *map(" ".join, pairwise(["^", *tokens, "$"])),
        " ".join(["^", *tokens[:2]]),
        f"length {min(len(tokens), _LONGEST) // 2}",
        f"shape {capitals[0]} {all(capitals)} {tokens[-1] == '?'}",
    ]
    return np.unique([0, *(zlib.crc32(feature.encode()) % BUCKETS for feature in features)])


def wording_logits(weights: Floats, query: str) -> Floats:
    """The log-odds of each of `OUTPUTS`, under weights of the shape (buckets, outputs)."""
    return weights[buckets_of(query)].sum(axis=0)
