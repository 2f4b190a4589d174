"""From the predicted share of references that hold each cell (g, k) to a reward.

    U(y) = sum over grams g, and k = 1..count(g in y), of b(g) p(g, k) / words

With b = 1 for words, U estimates ROUGE-1 + b(bigram) ROUGE-2.
"""

import numpy as np

from relis_gym.mdp.coverage import Coverage
from relis_gym.support.arrays import Bags, Bools, Floats, Ints, offsets, ranges

STRETCH = 0.7  # chances to use a gram grow with this power of a reference's length


class ConceptCoverage(Coverage):
    """Gains that are a probability times a `unit`, which is what a reader's answers revise."""

    def __init__(
        self, bags: Bags, is_bigram: Bools, depth: Ints, shares: Floats, unit: Floats
    ) -> None:
        self.unit, self.is_bigram = np.repeat(unit, depth), np.repeat(is_bigram, depth)
        super().__init__(bags, depth, shares * self.unit)


def stretch(depth: Ints, shares: Floats, new_depth: Ints, ratio: float) -> Floats:
    """The shares for references `ratio` times as long.

    A longer reference has more chances to use a gram, and more to use it once again. The last
    predicted rate of repeating carries on past `depth`.
    """
    gram, k = np.repeat(np.arange(len(new_depth)), new_depth), ranges(1, new_depth)
    cell = offsets(depth)[gram] + np.minimum(k, depth[gram]) - 1
    # The chance of a k-th use, given the one before.
    chance = np.minimum(shares[cell] / np.where(k > 1, shares[cell - 1], 1), 0.999)
    log_chance = np.log1p(-((1 - chance) ** (ratio**STRETCH)))
    running = np.append(0, np.cumsum(log_chance))
    return np.exp(running[1:] - running[offsets(new_depth)[gram]])
