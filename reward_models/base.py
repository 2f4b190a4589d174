"""What a reward is: any callable `U(summary, cluster)`, optionally prepared by `bind`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.request import Request
from relis_gym.support.arrays import PADDING, Floats, Ints, unpad
from relis_gym.support.errors import RelisError

if TYPE_CHECKING:
    from relis_gym.reward_models.coverage import Coverage

RewardFunction = Callable[[Sequence[int], Cluster], float]


class BoundReward(ABC):
    """A reward prepared for one cluster and budget. It is immutable, and scores in batches."""

    n_sentences: int

    @abstractmethod
    def score(self, summaries: Ints) -> Floats:
        """The utility of each row of valid sentence indices, padded with -1, as int32."""

    def score_one(self, summary: Sequence[int]) -> float:
        return float(self.score(np.array([summary], np.int32))[0])

    @property
    def coverage(self) -> "Coverage | None":
        """The reward as a table of gains by n-gram and count, if it has that form."""
        return None

    def surplus(self, most_sentences: int) -> float:
        """The most by which a summary's utility can exceed its value under `coverage`."""
        return 0.0

    def for_episodes(self) -> "BoundReward":
        """An equal reward for summaries without repeats, which may be quicker over many of them."""
        return self

    def batch(self, summaries: Ints) -> Floats:
        """`score` for indices of unknown origin. Kernels do not check them, so this does."""
        rows = np.asarray(summaries)
        if rows.ndim != 2 or (rows.size and rows.dtype.kind not in "iu"):
            raise RelisError("summaries must be rows of sentence indices")
        if rows.size and not PADDING <= rows.min() <= rows.max() < self.n_sentences:
            raise RelisError(f"a sentence index is out of range 0..{self.n_sentences - 1}")
        return self.score(np.array(rows, np.int32, order="C"))

    def __call__(self, summary: Sequence[int], cluster: Cluster | None = None) -> float:
        if cluster is not None and len(cluster.sentences) != self.n_sentences:
            raise RelisError("this reward was made for another cluster")
        if min(summary, default=0) < 0:
            raise RelisError(f"a sentence index is out of range 0..{self.n_sentences - 1}")
        return float(self.batch(np.array([list(summary)]))[0])

    def __deepcopy__(self, memo: dict[int, Any]) -> "BoundReward":
        return self


class Reward(ABC):
    """A reward for any cluster. Called directly, it assumes a budget of 100 words."""

    @abstractmethod
    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        """Prepare the reward for one cluster and budget."""

    def __call__(self, summary: Sequence[int], cluster: Cluster) -> float:
        last = _last_bound.get(self)
        if last is None or last[0] is not cluster:
            last = _last_bound[self] = cluster, self.bind(cluster, Request().words_for(cluster))
        return last[1](summary)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Reward":
        return self


_last_bound: WeakKeyDictionary[Reward, tuple[Cluster, BoundReward]] = WeakKeyDictionary()


class _Function(BoundReward):
    """A user's callable, whose answers are checked."""

    def __init__(self, function: RewardFunction, cluster: Cluster) -> None:
        self.function, self.cluster = function, cluster
        self.n_sentences = len(cluster.sentences)

    def score(self, summaries: Ints) -> Floats:
        return np.array([self.score_one(unpad(row)) for row in summaries], float)

    def score_one(self, summary: Sequence[int]) -> float:
        value = self.function(tuple(summary), self.cluster)
        try:
            if math.isfinite(value):
                return float(value)
        except TypeError:
            pass
        shown = "NaN" if isinstance(value, float | np.floating) and np.isnan(value) else repr(value)
        raise RelisError(
            f"the reward returned {shown} for summary {list(summary)}; "
            "it must return a finite number"
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> "BoundReward":
        return _Function(deepcopy(self.function, memo), self.cluster)  # it may have state


def bind_reward(reward: RewardFunction, cluster: Cluster, words: int) -> BoundReward:
    """`bind` may return the prepared reward, or prepare its own object and return nothing."""
    prepared = reward.bind(cluster, words) if hasattr(reward, "bind") else None
    reward = reward if prepared is None else prepared
    if not callable(reward):
        raise RelisError(f"a reward must be a name, a file or a callable, not {reward!r}")
    bound = reward if isinstance(reward, BoundReward) else _Function(reward, cluster)
    if bound.n_sentences != len(cluster.sentences):
        raise RelisError("this reward was made for another cluster")
    return bound
