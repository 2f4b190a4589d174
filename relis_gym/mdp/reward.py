"""What a reward is: any callable `U(summary, cluster)`, optionally prepared by `bind`."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import wraps
from numbers import Real
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.eligibility import Eligibility
from relis_gym.support.arrays import PADDING, Bools, Floats, Ints, checked_indices, unpad
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Sentence

if TYPE_CHECKING:
    from relis_gym.mdp.coverage import Coverage

# What a reward knows about a cluster that is no matter of more or less.


class Advice(NamedTuple):
    """The rules of a readable summary take it up."""

    understood: Eligibility  # in place of what the surface rules say
    barred: Bools  # (sentences,) corrected later, or known to the reader
    rivals: Ints  # (pairs, 2) which tell one fact; in place of those that share most words
    first: Bools  # (sentences,) what has changed since a known version, which is told first


# What a reward has found out about a request, beyond the utility of each summary.

_LEAST_SHARE = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class Verdict:
    answered: bool
    # The sentences of the answer, in the order to read them. They are admitted however they read.
    answers: tuple[int, ...] = ()
    # The chance that each candidate is the answer, given that one is.
    shares: Mapping[int, float] = field(default_factory=dict)
    closest: tuple[int, ...] = ()
    stops: bool = False  # the summary is an answer and no more, and so needs no arranging
    is_known: bool = False  # what the documents say of it, the reader has read already
    known_answer: Sentence | None = None  # where the reader has read it
    # Log-odds of an answer in a summary = intercept + slope × log(the share that it holds).
    intercept: float = -np.inf
    slope: float = 0.0
    encoder: str | None = None  # the identity of the one that was used

    def confidence(self, summary: Iterable[int]) -> float:
        """The chance that the summary holds an answer."""
        held = sum(self.shares.get(sentence, 0.0) for sentence in summary)
        log_odds = self.intercept + self.slope * np.log(max(held, _LEAST_SHARE))
        return float(np.exp(-np.logaddexp(0, -log_odds)))


# The penalty for an illegal move teaches the rules only if every legal summary earns more.


def check_penalty(penalty: float) -> None:
    if not isinstance(penalty, Real) or not math.isfinite(penalty):
        raise RelisError(f"penalty must be a finite number, not {penalty!r}")


class PenaltyWatch:
    """Warns, once, when an environment pays a legal summary less than its penalty."""

    def __init__(self, penalty: float) -> None:
        self._penalty = penalty
        self._warned = False

    def see(self, utility: float) -> None:
        if utility < self._penalty and not self._warned:
            self._warned = True
            # The text is the same for every copy of an environment, so Python shows it once.
            warnings.warn(
                f"a legal summary scored below penalty={self._penalty:g}, so an agent gains by "
                "breaking the rules: pass a penalty below the lowest reward, or add a constant "
                "to the reward",
                stacklevel=2,
            )


RewardFunction = Callable[[Sequence[int], Cluster], float]


def _checking_indices(score: Callable[[Any, Ints], Floats]) -> Any:
    """Kernels check no index, and would read memory that is not theirs."""

    @wraps(score)
    def checked(self: "BoundReward", summaries: Ints) -> Floats:
        rows = np.asarray(summaries)
        if rows.ndim != 2 or (rows.size and rows.dtype.kind not in "iu"):
            raise RelisError("summaries must be rows of sentence indices")
        if rows.size and not PADDING <= rows.min() <= rows.max() < self.n_sentences:
            raise RelisError(f"a sentence index is out of range 0..{self.n_sentences - 1}")
        return score(self, np.require(rows, np.int32, ["C", "W"]))

    checked.unchecked = score  # type: ignore[attr-defined]
    return checked


class BoundReward(ABC):
    """A reward prepared for one cluster and budget. It is immutable, and scores in batches.

    A subclass sets `n_sentences` and writes `score`. The defaults promise nothing else.
    """

    n_sentences: int
    ordered: bool = True  # the order of a summary's sentences may change its utility
    coverage_is_exact: bool = False  # `coverage` equals the reward, and is no mere guide to it
    costly: bool = False  # `td` plans on its guide, and has few summaries scored
    # Its readable summaries spread over themes, and may give up a little of it to read as a text.
    # Any other reward is maximised as it is.
    for_readers: bool = False
    preferred: Floats | None = None  # what answers added to each sentence, where the best is 1
    advice: Advice | None = None  # what its readable summaries leave out, or tell first
    verdict: Verdict | None = None  # whether, and where, the documents answer the request

    def __init_subclass__(cls) -> None:
        if "score" in vars(cls):
            cls.score = _checking_indices(cls.score)  # type: ignore[method-assign]

    @abstractmethod
    def score(self, summaries: Ints) -> Floats:
        """The utility of each row of sentence indices, padded with -1.

        A subclass's own form is given valid indices as int32, whatever the caller passed.
        """

    def utilities(self, summaries: Ints) -> Floats:
        """`score` with its answer checked, for an agent that is about to learn from it."""
        utilities = np.asarray(self.score(summaries), float)
        if utilities.shape != (len(summaries),) or not np.isfinite(utilities).all():
            raise RelisError(
                f"{type(self).__name__}.score must return one finite number per summary, "
                f"not {utilities!r:.80}"
            )
        return utilities

    def score_one(self, summary: Sequence[int]) -> float:
        listed = checked_indices(summary, self.n_sentences, "the summary")
        row = np.array([listed], np.int32)
        unchecked = getattr(self.score, "unchecked", None)  # an environment's step ends here
        utility = float((unchecked(self, row) if unchecked else self.score(row))[0])
        return utility if math.isfinite(utility) else float(self.utilities(row)[0])

    @property
    def coverage(self) -> "Coverage | None":
        """A table of gains by n-gram and count, which is the reward or a guide to it."""
        return None

    def excess(self, most_sentences: int) -> float:
        """The most by which a summary's utility can exceed its value under `coverage`."""
        return 0.0 if self.coverage_is_exact else math.inf

    def for_episodes(self) -> "BoundReward":
        """An equal reward for summaries without repeats, which may be quicker over many of them."""
        return self

    def batch(self, summaries: Ints) -> Floats:
        return self.utilities(summaries)

    def __call__(self, summary: Sequence[int], cluster: Cluster | None = None) -> float:
        if cluster is not None and len(cluster.sentences) != self.n_sentences:
            raise RelisError("this reward was made for another cluster")
        return self.score_one(summary)

    def __deepcopy__(self, memo: dict[int, Any]) -> "BoundReward":
        return self


class Reward(ABC):
    """A reward for any cluster. Called directly, it assumes a budget of 100 words."""

    reads_query: ClassVar[bool] = True  # and known documents; if not, whoever gives one is told

    @abstractmethod
    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        """Prepare the reward for one cluster and budget."""

    def warn_if_seen(self, cluster: Cluster) -> None:  # noqa: B027
        """Warn if it was trained on this cluster's references. Only a shipped reward knows."""

    def __call__(self, summary: Sequence[int], cluster: Cluster) -> float:
        last = _last_bound.get(self)
        if last is None or last[0] is not cluster:
            self.warn_if_seen(cluster)
            last = _last_bound[self] = cluster, self.bind(cluster, Request().words_for(cluster))
        return last[1](summary)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Reward":
        return self


_last_bound: WeakKeyDictionary[Reward, tuple[Cluster, BoundReward]] = WeakKeyDictionary()


class _Function(BoundReward):
    """A user's callable, whose answers are checked."""

    def __init__(self, function: RewardFunction, cluster: Cluster) -> None:
        self.function = function
        self.cluster = cluster
        self.n_sentences = len(cluster.sentences)
        self.ordered = bool(getattr(function, "ordered", True))

    def score(self, summaries: Ints) -> Floats:
        return np.array([self._ask(unpad(row)) for row in summaries], float)

    def score_one(self, summary: Sequence[int]) -> float:
        return self._ask(tuple(checked_indices(summary, self.n_sentences, "the summary")))

    def _ask(self, summary: tuple[int, ...]) -> float:
        value = self.function(summary, self.cluster)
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
    if isinstance(reward, type):
        raise RelisError(f"the reward is a class: pass an instance, {reward.__name__}(...)")
    prepared = reward.bind(cluster, words) if hasattr(reward, "bind") else None
    reward = reward if prepared is None else prepared
    if not callable(reward):
        raise RelisError(f"a reward must be a name, a file or a callable, not {reward!r}")
    bound = reward if isinstance(reward, BoundReward) else _Function(reward, cluster)
    if not hasattr(bound, "n_sentences"):
        raise RelisError(f"{type(bound).__name__} must set n_sentences, the size of its cluster")
    if bound.n_sentences != len(cluster.sentences):
        raise RelisError("this reward was made for another cluster")
    return bound
