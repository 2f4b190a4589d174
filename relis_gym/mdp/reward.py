"""What a reward is: any callable `U(summary, cluster)`, optionally prepared by `bind`.

A prepared reward gives a score, and may give a table that guides the search, a mask and conflicts.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property, wraps
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.coverage import (
    WORD_BITS,
    Totals,
    add_scores,
    add_up,
    fill_gains,
    score_by_overlaps,
)
from relis_gym.mdp.eligibility import Mask
from relis_gym.mdp.explanation import Explanation
from relis_gym.support.arrays import (
    PADDING,
    Bags,
    Floats,
    Ints,
    checked_indices,
    offsets,
    ranges,
    unpad,
)
from relis_gym.support.errors import RelisError
from relis_gym.support.jit import with_fixed_types
from relis_gym.text.ngrams import NGrams

RewardFunction = Callable[[Sequence[int], Cluster], float]

_BITS = 40  # of precision in the largest gain
_MOST_CELLS = 50_000_000  # in the table of sentences by shared grams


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

    # The rules of a readable summary take these three up. None leaves it to the surface rules.
    mask: Mask | None = None  # if no sentence is eligible, the reward refuses the request
    conflicts: Ints | None = None  # (pairs, 2) of sentences that tell one fact
    # (sentences,) above 0 for an answer or a change: always eligible, and shown highest first
    priority: Ints | None = None

    # Its readable summaries spread over themes, and may give up a little of it to read as a text.
    # Any other reward is maximised as it is.
    for_readers: bool = False
    preferred: Floats | None = None  # what answers added to each sentence, where the best is 1
    explanation: Explanation | None = None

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
        """The utility of one summary."""
        listed = checked_indices(summary, self.n_sentences, "the summary")
        row = np.array([listed], np.int32)
        unchecked = getattr(self.score, "unchecked", None)  # an environment's step ends here
        utility = float((unchecked(self, row) if unchecked else self.score(row))[0])
        return utility if math.isfinite(utility) else float(self.utilities(row)[0])

    @property
    def coverage(self) -> "Coverage | None":
        """A table of gains by n-gram and count, which is the reward or a guide to it."""
        return None

    @property
    def refuses(self) -> bool:
        """Whether its mask leaves only the terminate action."""
        return self.mask is not None and not self.mask.eligible.any()

    @property
    def leading(self) -> tuple[int, ...]:
        """The sentences that have a priority, the highest first."""
        if self.priority is None:
            return ()
        sentences = np.flatnonzero(self.priority)
        return tuple(sentences[np.argsort(-self.priority[sentences], kind="stable")].tolist())

    def inherit(self, *parts: "BoundReward") -> None:
        """Take all but the score from the rewards that this one is made of, the first first."""
        for name in ("mask", "conflicts", "priority", "explanation"):
            given = (getattr(part, name) for part in parts)
            setattr(self, name, next((value for value in given if value is not None), None))
        self.for_readers = any(part.for_readers for part in parts)

    def excess(self, most_sentences: int) -> float:
        """The most by which a summary's utility can exceed its value under `coverage`."""
        return 0.0 if self.coverage_is_exact else math.inf

    def for_episodes(self) -> "BoundReward":
        """An equal reward for summaries without repeats, which may be quicker over many of them."""
        return self

    def batch(self, summaries: Ints) -> Floats:
        """The utility of each padded row, checked."""
        return self.utilities(summaries)

    def __call__(self, summary: Sequence[int], cluster: Cluster | None = None) -> float:
        if cluster is not None and len(cluster.sentences) != self.n_sentences:
            raise RelisError("this reward was made for another cluster")
        return self.score_one(summary)

    def __deepcopy__(self, memo: dict[int, Any]) -> "BoundReward":
        return self


class Coverage(BoundReward):
    """`gains` lists gain(g, 1..depth[g]) gram by gram; `bags` holds each sentence's grams.

    Gains are projected to be non-negative and never to rise with k. Pruning and the integer
    program rely on both. `costs` are what each sentence takes from the reader: with them, a
    summary can be better for being shorter.
    """

    ordered = False
    coverage_is_exact = True

    def __init_subclass__(cls) -> None:
        """A subclass that scores in its own way has the table as a guide, unless it says more."""
        super().__init_subclass__()
        if {"score", "score_one"} & vars(cls).keys():
            cls.ordered = vars(cls).get("ordered", True)
            cls.coverage_is_exact = vars(cls).get("coverage_is_exact", False)

    def __init__(self, bags: Bags, depth: Ints, gains: Floats, costs: Floats | None = None) -> None:
        if len(gains) != depth.sum() or bags.item.max(initial=-1) >= len(depth):
            raise RelisError("the coverage table does not match the sentences' grams")
        if min(bags.item.min(initial=0), bags.uses.min(initial=0), depth.min(initial=0)) < 0:
            raise RelisError("the coverage table holds a negative gram, count or depth")
        if not np.isfinite(gains).all():
            raise RelisError("the coverage table holds NaN or infinity")
        costs = np.zeros(bags.n_rows) if costs is None else costs
        if costs.shape != (bags.n_rows,) or not (np.isfinite(costs) & (costs >= 0)).all():
            raise RelisError("the costs must be one number for each sentence, and none negative")
        self.n_sentences = bags.n_rows
        self.depth = depth.astype(np.int32)
        # On a binary grid sums are exact, so a summary's value does not depend on their order.
        largest = max(gains.max(initial=0), costs.max(initial=0))
        grid = 2.0 ** (max(np.frexp(largest)[1], -900) - _BITS)
        self.costs = np.rint(costs / grid) * grid
        self.gains = np.rint(np.maximum(gains, 0.0, dtype=np.float64) / grid) * grid
        self.table = Totals(offsets(depth + 1)[:-1], self.depth, np.zeros(len(gains) + len(depth)))
        add_up(self.gains, self.table)
        # Last, when the large temporaries above are gone.
        self.bags = bags.keep((depth > 0)[bags.item])

    @property
    def coverage(self) -> "Coverage":
        return self

    def score(self, summaries: Ints) -> Floats:
        held = np.zeros(len(self.depth), np.int32)
        utilities = np.zeros(len(summaries))
        add_scores(self.bags, self.table, self.costs, summaries, held, utilities)
        return utilities

    @cached_property
    def first_cell(self) -> Ints:
        """Each gram's first entry in `gains`."""
        return offsets(self.depth)[:-1]

    @cached_property
    def cell_gram(self) -> Ints:
        """The gram of each entry of `gains`."""
        return np.repeat(np.arange(len(self.depth)), self.depth)

    def gains_after(self, draft: Sequence[int]) -> Floats:
        """What each sentence would add to `draft`."""
        return self.gains_of(self.bags, checked_indices(draft, self.n_sentences)) - self.costs

    def gains_of(self, bags: Bags, draft: Sequence[int] = ()) -> Floats:
        """What each row of `bags`, in this table's grams, would add to some rows, before costs."""
        held = np.zeros(len(self.depth), np.int32)
        gains = np.zeros(bags.n_rows)
        fill_gains(bags, self.table, np.array(draft, np.int32), held, gains)
        return gains

    def cells(self, summary: Sequence[int]) -> Ints:
        """The entries of `gains` that a summary earns."""
        bags = self.bags.take(np.array(summary, np.int64))
        grams, inverse = np.unique(bags.item, return_inverse=True)
        uses = np.bincount(inverse, bags.uses).astype(np.int64)
        return ranges(self.first_cell[grams], np.minimum(uses, self.depth[grams]))

    def numbers_grams_as(self, ngrams: NGrams) -> bool:
        """Whether gram g here is gram g of the cluster, as it is unless the table has its own."""
        return len(self.depth) == len(ngrams) and np.array_equal(
            self.bags.item, ngrams.bags.item[self.depth[ngrams.bags.item] > 0]
        )

    def with_gains(self, gains: Floats) -> "Coverage":
        """The same reward in all else."""
        revised = Coverage(self.bags, self.depth, gains, self.costs)
        revised.inherit(self)
        return revised

    def scaled(self, factor: float) -> "Coverage":
        """The table with every gain and cost multiplied by `factor`."""
        return Coverage(self.bags, self.depth, factor * self.gains, factor * self.costs)

    def shared_part(self) -> tuple["Coverage", Floats]:
        """The reward for grams that several sentences hold, and the rest of each one's value."""
        shared = np.bincount(self.bags.item, minlength=len(self.depth)) > 1
        kept = shared[self.cell_gram]
        common = Coverage(self.bags, self.depth * shared, self.gains[kept])
        own = self.with_gains(self.gains * ~kept).gains_after([])
        return common.restricted(np.arange(self.n_sentences)), own

    def for_episodes(self) -> BoundReward:
        """The same reward by overlaps, unless their table would be too large."""
        if not self.coverage_is_exact:
            return self
        holders = np.bincount(self.bags.item, minlength=len(self.depth))
        # With the commonest first, most overlaps lie in one word of bits.
        shared = np.argsort(-holders, kind="stable")[: np.count_nonzero(holders > 1)]
        return _Overlaps(self, shared) if self.n_sentences * len(shared) <= _MOST_CELLS else self

    def after(self, draft: Ints) -> "Coverage":
        """What further sentences add to `draft`, as a reward of its own."""
        if not len(draft):
            return self
        used = np.minimum(self.bags.take(draft).totals(len(self.depth)), self.depth)
        depth = self.depth - used
        gains = self.gains[ranges(self.first_cell + used, depth)]
        return Coverage(self.bags, depth, gains, self.costs)

    def restricted(self, sentences: Ints) -> "Coverage":
        """The same reward over some sentences, with sentences and grams numbered afresh."""
        bags = self.bags.take(sentences)
        grams, item = np.unique(bags.item, return_inverse=True)
        bags = bags._replace(item=item.astype(np.int32))
        depth = np.minimum(self.depth[grams], bags.totals(len(grams)))
        gains = self.gains[ranges(self.first_cell[grams], depth)]
        return Coverage(bags, depth, gains, self.costs[sentences])


class _Overlaps(BoundReward):
    """A coverage reward, prepared for `score_by_overlaps`."""

    ordered = False

    def __init__(self, reward: Coverage, shared: Ints) -> None:
        self.n_sentences = reward.n_sentences
        column = np.full(len(reward.depth), -1)
        column[shared] = np.arange(len(shared))
        bags = reward.bags.keep(column[reward.bags.item] >= 0)
        start, depth, total = reward.table
        # Uses past a gram's depth earn nothing.
        uses = np.minimum(bags.uses, depth[bags.item])
        shape = reward.n_sentences, WORD_BITS * (len(shared) // WORD_BITS + 1)
        self._uses = np.zeros(shape, np.min_scalar_type(uses.max(initial=0)))
        self._uses[bags.row, column[bags.item]] = uses
        self._holds = np.packbits(self._uses, axis=1, bitorder="little").view("<u8")
        self._table = Totals(start[shared], depth[shared], total)
        self._solo = reward.gains_after([])
        self._score = with_fixed_types(score_by_overlaps)

    def score(self, summaries: Ints) -> Floats:
        rows = np.ascontiguousarray(summaries, np.int32)
        utilities = np.empty(len(summaries))
        self._score(self._solo, self._holds, self._uses, self._table, rows, utilities)
        return utilities

    utilities = score  # a table of finite gains needs no check of its answers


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
