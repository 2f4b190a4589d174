"""APRIL (Gao, Meyer and Gurevych, 2018): a Bradley-Terry learner and four ways to query a pool."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import BoundReward, Reward
from relis_gym.mdp.rules import Rules
from relis_gym.mdp.state_features import BIGRAMS, StateFeatures, encode, state_features
from relis_gym.metrics.rouge import RougeMetric
from relis_gym.reward_models.heuristics import AsrlReward
from relis_gym.reward_models.preferences import Answer, Pair, pair_key
from relis_gym.reward_models.relis.linear import positive
from relis_gym.reward_models.rouge import RougeReward
from relis_gym.support.arrays import PADDING, Floats, Ints, pad, scale, unpad
from relis_gym.support.jit import kernel

_DRAWS = 200  # random pairs tried before a querier gives up
_NEWTON_STEPS = 50
_ROUGE_WEIGHTS = (1 / 0.47, 1 / 0.212)
_SKIP_WEIGHT = 1 / 0.185


class AprilUtility(Reward):
    """What the authors' simulated user prefers: ROUGE-1 / 0.47 + ROUGE-2 / 0.212 + SU* / 0.185.

    SU* is the recall of words and of ordered pairs of words, however far apart they stand.
    """

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        return _BoundUtility(cluster, words)


class _BoundUtility(BoundReward):
    def __init__(self, cluster: Cluster, words: int) -> None:
        self.n_sentences = len(cluster.sentences)
        self._rouge = RougeReward(weights=_ROUGE_WEIGHTS).bind(cluster, words)
        metric = RougeMetric(words=words, language=cluster.language)
        sentences = [metric.tokenize(sentence.text) for sentence in cluster.sentences]
        self._references = []
        for tokens in metric.reference_tokens(cluster.references):
            number = {word: i for i, word in enumerate(dict.fromkeys(tokens))}
            wanted = _skip_counts(np.array([number[w] for w in tokens], np.int32), len(number))
            shared = pad([[number[w] for w in sentence if w in number] for sentence in sentences])
            self._references.append((shared, wanted))
        self._n_wanted = sum(wanted.sum() for _, wanted in self._references)

    def score(self, summaries: Ints) -> Floats:
        hits = sum(_skip_hits(shared, wanted, summaries) for shared, wanted in self._references)
        return self._rouge.score(summaries) + _SKIP_WEIGHT * hits / self._n_wanted


@kernel
def _skip_counts(words: Ints, n_words: int) -> Ints:
    """Row b counts how often each word comes before word b. The last row counts the words."""
    counts = np.zeros((n_words + 1, n_words), np.int32)
    for word in words:
        if word != PADDING:
            for earlier in range(n_words):
                counts[word, earlier] += counts[n_words, earlier]
            counts[n_words, word] += 1
    return counts


@kernel
def _skip_hits(sentences: Ints, wanted: Ints, summaries: Ints) -> Floats:
    hits = np.zeros(len(summaries))
    for row, summary in enumerate(summaries):
        words = sentences[summary[summary != PADDING]].ravel()
        hits[row] = np.minimum(_skip_counts(words, wanted.shape[1]), wanted).sum()
    return hits


def bradley_terry(differences: Floats) -> Floats:
    """L2 logistic regression (C = 1, no intercept) on winner-minus-loser rows, taken both ways.

    Newton's method in the span of the rows: there are far fewer answers than features.
    """
    gram = differences @ differences.T
    dual = np.zeros(len(gram))
    for _ in range(_NEWTON_STEPS):
        losing = expit(-gram @ dual)
        curvature = 2 * losing * (1 - losing)
        step = np.linalg.solve(np.eye(len(gram)) + curvature[:, None] * gram, 2 * losing - dual)
        dual += step
        if np.abs(step).max(initial=0) < 1e-8:
            break
    return dual @ differences


class AprilLearner:
    """v = scale((1 − α) scale(H) + α scale(w·φ)) over a pool, with H the heuristic prior."""

    def __init__(
        self,
        cluster: Cluster,
        rules: Rules,
        pool: Ints,
        *,
        alpha: float = 0.5,
        indicators: int = BIGRAMS,
    ) -> None:
        self.pool = pool
        self.alpha = alpha
        self._features = state_features(cluster, rules, indicators)
        self._heuristic = AsrlReward().bind(cluster, rules.budget)
        self.phi = encode(self._features, pool)
        self._sparse_phi = csr_array(self.phi)
        self.prior = self._heuristic.score(pool)
        self.forget()

    def forget(self) -> None:
        """Start again, for another user."""
        self.differences = np.zeros((0, self._features.size))
        self.weights = np.zeros(self._features.size)

    @cached_property
    def weights(self) -> Floats:
        """Fitted when they are read, which a random querier never does."""
        return bradley_terry(self.differences)

    def learn(self, answer: Answer) -> None:
        if answer.sign:
            a, b = encode(self._features, pad([answer.a, answer.b]))
            self.differences = np.vstack([self.differences, answer.sign * (a - b)])
            vars(self).pop("weights", None)

    def values(self) -> Floats:
        learnt = scale(self._sparse_phi @ self.weights)
        return scale((1 - self.alpha) * scale(self.prior) + self.alpha * learnt)

    def reward(self) -> BoundReward:
        """v up to a rising map, for any summary."""
        learnt = self.phi @ self.weights
        weights = 10 * self.alpha * self.weights / (np.ptp(learnt) or 1)
        share = 10 * (1 - self.alpha) / float(np.ptp(self.prior) or 1)
        centre = float(np.mean(self.phi @ weights + share * self.prior))
        n_sentences = self._heuristic.n_sentences
        return _Mixed(self._features, weights, self._heuristic, share, centre, n_sentences)


@dataclass(eq=False, repr=False)
class _Mixed(BoundReward):
    features: StateFeatures
    weights: Floats
    heuristic: BoundReward
    share: float
    centre: float
    n_sentences: int

    def score(self, summaries: Ints) -> Floats:
        learnt = encode(self.features, summaries) @ self.weights
        prior = self.share * self.heuristic.score(summaries)
        return positive(learnt + prior - self.centre, summaries)


@dataclass(frozen=True, eq=False)
class PoolQuerier(ABC):
    """Asks the first proposed pair that has not been asked."""

    learner: AprilLearner
    rng: np.random.Generator

    @abstractmethod
    def propose(self) -> Iterator[Sequence[int] | Ints]:
        """Pairs of pool indices, the most wanted first."""

    def __call__(self, answers: Sequence[Answer]) -> Pair | None:
        asked = {pair_key(answer.a, answer.b) for answer in answers}
        for i, j in self.propose():
            a = unpad(self.learner.pool[i])
            b = unpad(self.learner.pool[j])
            if i != j and pair_key(a, b) not in asked:
                return a, b
        return None


class RandomQuerier(PoolQuerier):
    def propose(self) -> Iterator[Sequence[int] | Ints]:
        return iter(self.rng.integers(len(self.learner.pool), size=(_DRAWS, 2)))


class GibbsQuerier(PoolQuerier):
    """SBT: a probably good summary against a probably bad one."""

    def propose(self) -> Iterator[Sequence[int] | Ints]:
        values = self.learner.values()
        draws = [self.rng.choice(len(values), _DRAWS, p=softmax(v)) for v in (values, -values)]
        return zip(*draws, strict=True)


class UncertaintyQuerier(PoolQuerier):
    """Unc: the summaries whose value is nearest the middle of the scale."""

    def propose(self) -> Iterator[Sequence[int] | Ints]:
        values = self.learner.values()
        good = expit(0.6 * (values - 5))
        uncertainty = 2 * np.minimum(good, 1 - good)
        for width in range(10, len(values) + 10, 10):
            top = np.argpartition(-uncertainty, min(width, len(values)) - 1)[:width]
            yield from sorted(combinations(top, 2), key=lambda pair: -uncertainty[list(pair)].sum())


class JamiesonNowakQuerier(RandomQuerier):
    """J&N, a reconstruction: random pairs whose order the answers so far leave open."""

    def propose(self) -> Iterator[Sequence[int] | Ints]:
        known = self.learner.differences
        for i, j in super().propose():
            x = self.learner.phi[i] - self.learner.phi[j]
            # Outside the span of the answers both orders are possible, with no program to solve.
            unspanned = x.any() and _has_full_rank(np.vstack([known, x]))
            if unspanned or all(_is_consistent(np.vstack([known, z * x])) for z in (1, -1)):
                yield i, j


def _has_full_rank(rows: Floats) -> bool:
    return bool(np.linalg.eigvalsh(rows @ rows.T)[0] > 1e-9)


def _is_consistent(differences: Floats) -> bool:
    """Whether some linear utility puts every winner above its loser."""
    n, size = differences.shape
    return linprog(np.zeros(size), -differences, -np.ones(n), bounds=(None, None)).success


QUERIERS: dict[str, type[PoolQuerier]] = {
    "RND": RandomQuerier,
    "SBT": GibbsQuerier,
    "Unc": UncertaintyQuerier,
    "J&N": JamiesonNowakQuerier,
}
