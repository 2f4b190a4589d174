"""The small networks above the reranker, and the file that holds all of answers-v2.

chance(s), chance(none) = softmax(answer(features of s) for each candidate s, 0)
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from relis_gym.meaning.checkpoints import WeightChanges
from relis_gym.reward_models.questions import features
from relis_gym.reward_models.questions.reranker import TunedReranker
from relis_gym.reward_models.questions.search import Search
from relis_gym.support.arrays import Bools, Floats
from relis_gym.support.networks import Weights, logits, prefixed, unprefixed
from relis_gym.support.storage import Format, PathLike

SHIPPED = Path(__file__).parents[1] / "shipped" / "answers-v2.npz"
_FORMAT = Format("answer-model", 1)
_OF_CHANGES = "reranker:"  # before the names of a file's arrays
_OF_HEAD = "head:"
_OF_NETWORKS = "networks:"


class Chances(NamedTuple):
    """The softmax, in two factors."""

    answer_logit: float  # the log-odds that some candidate answers
    shares: Floats  # (candidates,) the chance of each, given that one does

    def among(self, is_kept: Bools) -> "Chances":
        """The same softmax, over "none" and these candidates alone."""
        left = self.shares @ is_kept
        return Chances(self.answer_logit + float(np.log(left)), self.shares[is_kept] / left)


def chances(weights: Weights, found: Search) -> Chances:
    """Of each candidate, and of none."""
    own = logits(weights, f"{found.level}.answer", features.of_candidates(found)).astype(float)
    total = np.logaddexp.reduce(own)
    return Chances(float(total), np.exp(own - total))


@dataclass(frozen=True, eq=False)
class AnswerWeights:
    """All that was learnt. `training.py` lists what `networks` holds."""

    reranker: TunedReranker
    networks: Weights

    def save(self, path: PathLike) -> None:
        """Write one file, which holds no text."""
        arrays = prefixed(_OF_CHANGES, self.reranker.changes.arrays)
        arrays |= prefixed(_OF_HEAD, self.reranker.head) | prefixed(_OF_NETWORKS, self.networks)
        _FORMAT.save_arrays(path, {}, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """From a file that `save` wrote."""
        _, arrays = _FORMAT.load_arrays(path)
        changes = WeightChanges(unprefixed(_OF_CHANGES, arrays))
        reranker = TunedReranker(changes, unprefixed(_OF_HEAD, arrays))
        return cls(reranker, unprefixed(_OF_NETWORKS, arrays))


@cache
def shipped_weights() -> AnswerWeights:
    """Those of `answers-v2`."""
    return AnswerWeights.load(SHIPPED)
