"""The coverage form of a reward: a table of gains by n-gram and count.

    U(y) = sum over grams g, and k = 1..count(g in y), of gain(g, k)
         - sum over sentences s in y, of cost(s)

It expresses the learnt reward, ROUGE, ICSI's objective and a reader's preferences alike.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from relis_gym.mdp.reward import BoundReward
from relis_gym.support.arrays import PADDING, Bags, Floats, Ints, checked_indices, offsets, ranges
from relis_gym.support.errors import RelisError
from relis_gym.support.jit import lean_kernel, unsigned, with_fixed_types
from relis_gym.text.ngrams import NGrams

_BITS = 40  # of precision in the largest gain


class Totals(NamedTuple):
    """Running totals: c uses of gram g are worth `total[start[g] + min(c, depth[g])]`."""

    start: Ints
    depth: Ints
    total: Floats


@lean_kernel
def worth(table: Totals, gram: int, uses: int) -> float:
    return table.total[unsigned(table.start[gram] + min(uses, table.depth[gram]))]


@lean_kernel
def _add_up(gains: Floats, first_cell: Ints, table: Totals) -> None:
    """Cap each gain at the one before it, and fill in the running totals."""
    for gram in range(len(first_cell)):
        cell = first_cell[gram]
        place = table.start[gram]
        for k in range(table.depth[gram]):
            if k and gains[cell + k] > gains[cell + k - 1]:
                gains[cell + k] = gains[cell + k - 1]
            table.total[place + k + 1] = table.total[place + k] + gains[cell + k]


@lean_kernel
def gain(bags: Bags, table: Totals, held: Ints, sentence: int, take: bool) -> float:
    """What `sentence` adds to a draft that holds gram g `held[g]` times. `take` adds it too."""
    added = 0.0
    for j in range(unsigned(bags.start[sentence]), unsigned(bags.start[sentence + 1])):
        gram = unsigned(bags.item[j])
        before = held[gram]
        after = held[gram] + bags.uses[j]
        added += worth(table, gram, after) - worth(table, gram, before)
        if take:
            held[gram] = after
    return added


@lean_kernel
def hold(bags: Bags, held: Ints, sentence: int, times: int) -> None:
    for j in range(unsigned(bags.start[sentence]), unsigned(bags.start[sentence + 1])):
        held[unsigned(bags.item[j])] += times * bags.uses[j]


@lean_kernel
def _gains_after(bags: Bags, table: Totals, draft: Ints, held: Ints, gains: Floats) -> None:
    for sentence in draft:
        hold(bags, held, sentence, 1)
    for sentence in range(len(gains)):
        gains[sentence] = gain(bags, table, held, sentence, take=False)


@lean_kernel
def add_scores(
    bags: Bags, table: Totals, costs: Floats, summaries: Ints, held: Ints, utilities: Floats
) -> None:
    """`held` is scratch space, which is all zeros before and after."""
    for row in range(len(summaries)):
        for sentence in summaries[row]:
            if sentence != PADDING:
                utilities[row] += gain(bags, table, held, sentence, take=True) - costs[sentence]
        for sentence in summaries[row]:
            if sentence != PADDING:
                for j in range(unsigned(bags.start[sentence]), unsigned(bags.start[sentence + 1])):
                    held[unsigned(bags.item[j])] = 0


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
        self.first_cell = offsets(depth)[:-1]
        # On a binary grid sums are exact, so a summary's value does not depend on their order.
        largest = max(gains.max(initial=0), costs.max(initial=0))
        grid = 2.0 ** (max(np.frexp(largest)[1], -900) - _BITS)
        self.costs = np.rint(costs / grid) * grid
        self.gains = np.rint(np.maximum(gains, 0.0, dtype=np.float64) / grid) * grid
        self.table = Totals(offsets(depth + 1)[:-1], self.depth, np.zeros(len(gains) + len(depth)))
        _add_up(self.gains, self.first_cell, self.table)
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
        _gains_after(bags, self.table, np.array(draft, np.int32), held, gains)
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
        revised.for_readers = self.for_readers
        revised.verdict = self.verdict
        revised.advice = self.advice
        return revised

    def scaled(self, factor: float) -> "Coverage":
        return Coverage(self.bags, self.depth, factor * self.gains, factor * self.costs)

    def shared_part(self) -> tuple["Coverage", Floats]:
        """The reward for grams that several sentences hold, and the rest of each one's value."""
        shared = np.bincount(self.bags.item, minlength=len(self.depth)) > 1
        kept = shared[self.cell_gram]
        common = Coverage(self.bags, self.depth * shared, self.gains[kept])
        own = self.with_gains(self.gains * ~kept).gains_after([])
        return common.restricted(np.arange(self.n_sentences)), own

    def for_episodes(self) -> BoundReward:
        return by_overlaps(self) if self.coverage_is_exact else self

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


# A coverage reward over many summaries without repeats, as sentences' values less their overlaps.
#
#     U(y) = sum over s in y of U({s})
#          + sum over grams g in two sentences of y or more, of
#                worth(g, uses in y) - sum over s in y of worth(g, uses in s)
#
# A few sentences share few grams, and one bit for each gram finds them 64 at a time.

_lowest_bit = cast(Callable[[int], int], trailing_zeros)
_WORD = 64
_MOST_CELLS = 50_000_000  # in the table of sentences by shared grams


def by_overlaps(reward: Coverage) -> BoundReward:
    """An equal reward, which is `reward` itself if the table would be too large."""
    holders = np.bincount(reward.bags.item, minlength=len(reward.depth))
    # With the commonest first, most overlaps lie in one word of bits.
    shared = np.argsort(-holders, kind="stable")[: np.count_nonzero(holders > 1)]
    return _Overlaps(reward, shared) if reward.n_sentences * len(shared) <= _MOST_CELLS else reward


class _Overlaps(BoundReward):
    ordered = False

    def __init__(self, reward: Coverage, shared: Ints) -> None:
        self.n_sentences = reward.n_sentences
        column = np.full(len(reward.depth), -1)
        column[shared] = np.arange(len(shared))
        bags = reward.bags.keep(column[reward.bags.item] >= 0)
        start, depth, total = reward.table
        # Uses past a gram's depth earn nothing.
        uses = np.minimum(bags.uses, depth[bags.item])
        shape = reward.n_sentences, _WORD * (len(shared) // _WORD + 1)
        self._uses = np.zeros(shape, np.min_scalar_type(uses.max(initial=0)))
        self._uses[bags.row, column[bags.item]] = uses
        self._holds = np.packbits(self._uses, axis=1, bitorder="little").view("<u8")
        self._table = Totals(start[shared], depth[shared], total)
        self._solo = reward.gains_after([])
        self._score = with_fixed_types(_score)

    def score(self, summaries: Ints) -> Floats:
        rows = np.ascontiguousarray(summaries, np.int32)
        utilities = np.empty(len(summaries))
        self._score(self._solo, self._holds, self._uses, self._table, rows, utilities)
        return utilities

    utilities = score  # a table of finite gains needs no check of its answers


@lean_kernel
def _score(
    solo: Floats, holds: Ints, uses: Ints, table: Totals, summaries: Ints, utilities: Floats
) -> None:
    for row in range(len(summaries)):
        summary = summaries[row]
        size = 0
        utility = 0.0
        while size < len(summary) and summary[size] != PADDING:
            utility += solo[unsigned(summary[size])]
            size += 1
        for word in range(holds.shape[1]):
            once = twice = unsigned(0)
            for step in range(size):
                bits = holds[unsigned(summary[step]), word]
                twice |= once & bits
                once |= bits
            while twice:
                gram = unsigned(_WORD * word) + _lowest_bit(twice)
                twice &= twice - unsigned(1)
                together = 0
                apart = 0.0
                for step in range(size):
                    own = uses[unsigned(summary[step]), gram]
                    together += own
                    apart += table.total[unsigned(table.start[gram] + own)]
                utility += worth(table, gram, together) - apart
        utilities[row] = utility
