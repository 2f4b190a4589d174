"""A belief about one reader's coverage table, revised after each answer.

A gain whose gram is wanted with chance p has the prior variance p^0.7 (1 − p), tripled for a
bigram. Each answer makes a rank-one probit update, which allows for one slip in twenty. The mean,
projected back onto a coverage table, is a reward for every agent.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from relis_gym.mdp.reward import BoundReward, Coverage
from relis_gym.reward_models.combinations import SummedCoverage
from relis_gym.reward_models.concepts.model import ConceptCoverage
from relis_gym.reward_models.preferences import Answer
from relis_gym.reward_models.sentence_scorer.model import JudgedDrafts
from relis_gym.support.arrays import Floats, Ints
from relis_gym.support.errors import RelisError

NOISE = 1.0  # in a reader's judgement of a difference, in words
LAPSE = 0.05  # the chance of an answer that has nothing to do with the summaries
# Readers want whole phrases, so bigrams and rare words come and go together. Their variance is
# raised above a coin's p(1 − p) to stand in for that correlation.
BIGRAM_WIDTH = 3
RARITY = 0.7
_LIKELIEST = 0.9


def _normal_pdf(z: float) -> float:
    return math.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def _normal_cdf(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


def _prior(reward: Coverage) -> tuple[Floats, float]:
    """The variance of each gain, and what one wanted word is worth.

    A gain is a `unit` times the chance p that the reader wants its gram. A concepts model states
    both. In any other table the largest gain is taken to be `_LIKELIEST` of the unit.
    """
    if isinstance(reward, SummedCoverage):
        priors = [(weight, *_prior(term)) for weight, term in reward.terms]
        variances = [weight**2 * variance for weight, variance, _ in priors]
        return np.concatenate(variances), sum(weight * word for weight, _, word in priors)
    if isinstance(reward, ConceptCoverage):
        unit = reward.unit
        width = np.where(reward.is_bigram, BIGRAM_WIDTH, 1)
    else:
        unit = np.array(reward.gains.max(initial=0) / _LIKELIEST or 1.0)
        width = np.array(1)
    p = reward.gains / unit
    return (width * unit**2 * p**RARITY * (1 - p)).clip(0), float(unit.min())


class Posterior:
    """A Gaussian over the gains, which at first are independent.

    The covariance is a diagonal less one outer product per answer, which `_factors` holds.
    """

    def __init__(self, prior: BoundReward, answers: Iterable[Answer] = ()) -> None:
        if prior.coverage is None or not (
            prior.coverage_is_exact or isinstance(prior, JudgedDrafts)
        ):
            raise RelisError(
                "tuning revises a table of gains, so it needs a reward that is exactly in coverage "
                "form: default, another concepts model, icsi, reaper or a WeightedSum of such"
            )
        self.prior = prior.coverage
        self.mean = self.prior.gains.copy()
        self._prior_variance, word = _prior(self.prior)
        self.variance = self._prior_variance.copy()  # the covariance's diagonal
        self._factors = np.zeros((0, len(self.mean)))
        self._noise = NOISE * word
        for answer in answers:
            self.learn(answer)

    @property
    def has_learnt(self) -> bool:
        return bool(len(self._factors))

    def reward(self) -> Coverage:
        return self.prior.with_gains(self.mean)

    def _difference(self, a: Sequence[int], b: Sequence[int]) -> tuple[Ints, Floats]:
        """x, as cells and signs, such that U(a) − U(b) = x · gains − `_extra_cost`."""
        first = self.prior.cells(a)
        second = self.prior.cells(b)
        cells = np.setxor1d(first, second, assume_unique=True)
        return cells, np.where(np.isin(cells, first, assume_unique=True), 1.0, -1.0)

    def _extra_cost(self, a: Sequence[int], b: Sequence[int]) -> float:
        return float(self.prior.costs[list(a)].sum() - self.prior.costs[list(b)].sum())

    def _moments(self, cells: Ints, signs: Floats) -> tuple[float, float, Floats]:
        explained = self._factors[:, cells] @ signs
        variance = self._prior_variance[cells].sum() - explained @ explained
        return float(self.mean[cells] @ signs), max(float(variance), 0.0), explained

    def expected_improvement(self, challenger: Sequence[int], best: Sequence[int]) -> float:
        """The expectation of max(U(challenger) − U(best), 0)."""
        lead, variance, _ = self._moments(*self._difference(challenger, best))
        lead -= self._extra_cost(challenger, best)
        spread = math.sqrt(variance) or 1e-12
        return lead * _normal_cdf(lead / spread) + spread * _normal_pdf(lead / spread)

    def learn(self, answer: Answer) -> None:
        """Match the moments of the belief times a probit likelihood: a rank-one update."""
        if not answer.sign:
            return
        cells, signs = self._difference(answer.a, answer.b)
        signs *= answer.sign
        lead, variance, explained = self._moments(cells, signs)
        lead -= answer.sign * self._extra_cost(answer.a, answer.b)
        spread = math.sqrt(variance + self._noise**2)
        z = lead / spread
        surprise = (1 - LAPSE) * _normal_pdf(z) / (LAPSE / 2 + (1 - LAPSE) * _normal_cdf(z))
        direction = -np.einsum("a,ac->c", explained, self._factors)  # Σx, once completed below
        direction[cells] += self._prior_variance[cells] * signs
        self.mean += surprise / spread * direction
        factor = math.sqrt(max(surprise * (surprise + z), 0)) / spread * direction
        self._factors = np.vstack([self._factors, factor])
        self.variance = (self.variance - factor**2).clip(0)
