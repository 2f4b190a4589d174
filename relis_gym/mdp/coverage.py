"""Kernels for the coverage form of a reward: a table of gains by n-gram and count.

    U(y) = sum over grams g, and k = 1..count(g in y), of gain(g, k)
         - sum over sentences s in y, of cost(s)

It expresses the learnt reward, ROUGE, ICSI's objective and a reader's preferences alike.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

from numba.cpython.unsafe.numbers import trailing_zeros

from relis_gym.support.arrays import PADDING, Bags, Floats, Ints
from relis_gym.support.jit import lean_kernel, unsigned

_lowest_bit = cast(Callable[[int], int], trailing_zeros)
WORD_BITS = 64


class Totals(NamedTuple):
    """Running totals: c uses of gram g are worth `total[start[g] + min(c, depth[g])]`."""

    start: Ints
    depth: Ints
    total: Floats


@lean_kernel
def worth(table: Totals, gram: int, uses: int) -> float:
    """What so many uses of a gram earn together."""
    return table.total[unsigned(table.start[gram] + min(uses, table.depth[gram]))]


@lean_kernel
def add_up(gains: Floats, table: Totals) -> None:
    """Cap each gain at the one before it, and fill in the running totals."""
    for gram in range(len(table.depth)):
        place = table.start[gram]
        cell = place - gram  # each gram has one total more than it has gains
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
    """Count a sentence's grams into `held`, or out of it if `times` is -1."""
    for j in range(unsigned(bags.start[sentence]), unsigned(bags.start[sentence + 1])):
        held[unsigned(bags.item[j])] += times * bags.uses[j]


@lean_kernel
def fill_gains(bags: Bags, table: Totals, draft: Ints, held: Ints, gains: Floats) -> None:
    """What each sentence would add to `draft`."""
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


@lean_kernel
def score_by_overlaps(
    solo: Floats, holds: Ints, uses: Ints, table: Totals, summaries: Ints, utilities: Floats
) -> None:
    """For summaries without repeats, U is the sentences' own values less their overlaps:

        U(y) = sum over s in y of U({s})
             + sum over grams g in two sentences of y or more, of
                   worth(g, uses in y) - sum over s in y of worth(g, uses in s)

    A few sentences share few grams, and one bit for each gram finds them 64 at a time.
    """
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
                gram = unsigned(WORD_BITS * word) + _lowest_bit(twice)
                twice &= twice - unsigned(1)
                together = 0
                apart = 0.0
                for step in range(size):
                    own = uses[unsigned(summary[step]), gram]
                    together += own
                    apart += table.total[unsigned(table.start[gram] + own)]
                utility += worth(table, gram, together) - apart
        utilities[row] = utility
