"""A coverage reward over many summaries without repeats, as sentences' values less their overlaps.

    U(y) = sum over s in y of U({s})
         + sum over grams g in two sentences of y or more, of
               worth(g, uses in y) - sum over s in y of worth(g, uses in s)

A few sentences share few grams, and one bit for each gram finds them 64 at a time.
"""

from collections.abc import Callable
from typing import cast

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from relis_gym.mdp.coverage import Coverage, Totals, worth
from relis_gym.mdp.reward import BoundReward
from relis_gym.support.arrays import PADDING, Floats, Ints
from relis_gym.support.jit import lean_kernel, unsigned, with_fixed_types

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
        rows, utilities = np.ascontiguousarray(summaries, np.int32), np.empty(len(summaries))
        self._score(self._solo, self._holds, self._uses, self._table, rows, utilities)
        return utilities

    utilities = score  # a table of finite gains needs no check of its answers


@lean_kernel
def _score(
    solo: Floats, holds: Ints, uses: Ints, table: Totals, summaries: Ints, utilities: Floats
) -> None:
    for row in range(len(summaries)):
        summary, size, utility = summaries[row], 0, 0.0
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
                together, apart = 0, 0.0
                for step in range(size):
                    own = uses[unsigned(summary[step]), gram]
                    together += own
                    apart += table.total[unsigned(table.start[gram] + own)]
                utility += worth(table, gram, together) - apart
        utilities[row] = utility
