"""Chains of sentences, in which each but the first leans on the one before it.

`needs[s]` counts the sentences of its chain that come before s, so they are s − needs[s] .. s − 1.
"""

import numpy as np

from relis_gym.support.arrays import Bools, Floats, Ints


def count_needs(leans: Bools) -> Ints:
    index = np.arange(len(leans), dtype=np.int32)
    return index - np.maximum.accumulate(np.where(leans, 0, index))


def with_needed(values: Floats | Ints | Bools, needs: Ints) -> Floats:
    """Each sentence's value, plus those of the sentences that it needs."""
    totals = values.astype(float)
    (leaning,) = needs.nonzero()
    if len(leaning):
        before = totals.cumsum() - totals
        totals[leaning] += before[leaning] - before[leaning - needs[leaning]]
    return totals


def unbroken(eligible: Bools, needs: Ints) -> Bools:
    """The eligible sentences that need no ineligible one."""
    return with_needed(~eligible, needs) == 0


def bring_needed(
    keep: Ints, leans: Bools, eligible: Bools, cost: Ints, budget: int
) -> tuple[Ints, Bools]:
    """`keep` with the sentences that it needs, and `leans` less those that must go without."""
    held, leans = np.zeros(len(leans), bool), leans.copy()
    held[keep] = True
    for sentence in keep[leans[keep]]:
        first = sentence
        while leans[first] and not held[first - 1]:
            first -= 1
        missing = slice(first, sentence)
        if eligible[missing].all() and cost[held].sum() + cost[missing].sum() <= budget:
            held[missing] = True
        else:
            leans[sentence] = False
    return np.flatnonzero(held).astype(np.int32), leans
