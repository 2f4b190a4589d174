from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, log_softmax
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from relis_gym import synthetic_cluster
from relis_gym.agents.papers.sppi import SPPI
from relis_gym.envs import Task
from relis_gym.experiments.speed.plain_replay import PlainFeatures
from relis_gym.metrics.rouge import RougeMetric
from relis_gym.metrics.statistics import spearman
from relis_gym.reward_models.april import QUERIERS, AprilLearner, AprilUtility, bradley_terry
from relis_gym.reward_models.preferences import Answer, SimulatedUser, interact, pair_key
from relis_gym.reward_models.preferences.posterior import LAPSE, NOISE, Posterior
from relis_gym.sampling import random_pool


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_bradley_terry_equals_scikit_learn(rng):
    x = rng.normal(size=(30, 12)) + 0.3
    theirs = LogisticRegression(fit_intercept=False, tol=1e-10).fit([*x, *-x], [1] * 30 + [0] * 30)
    np.testing.assert_allclose(bradley_terry(x), theirs.coef_[0], atol=1e-5)


def test_the_authors_utility_equals_counting_every_pair_of_words(example, rng):
    metric = RougeMetric()

    def words_and_pairs(tokens):
        return Counter([*tokens, *combinations(tokens, 2)])

    wanted = list(map(words_and_pairs, metric.reference_tokens(example.references)))
    pool = random_pool(Task.create(example, "js").rules, 10, rng)
    for row, utility in zip(pool, AprilUtility().bind(example, 100).score(pool), strict=True):
        text = example.text(row[row >= 0])
        held = words_and_pairs(metric.tokenize(text))
        skip = sum((held & own).total() for own in wanted) / sum(own.total() for own in wanted)
        first, second = (metric.recall(text, example.references, n) for n in (1, 2))
        assert utility == pytest.approx(first / 0.47 + second / 0.212 + skip / 0.185)
    assert AprilUtility()((), example) == 0


@pytest.mark.parametrize("name", QUERIERS)
def test_april_learns_a_ranking_without_asking_twice(example, rng, name):
    task = Task.create(example, "rouge")
    learner = AprilLearner(example, task.rules, random_pool(task.rules, 500, rng), alpha=0.9)
    assert spearman(learner.values(), learner.prior) == pytest.approx(1)
    answers = []
    interact(QUERIERS[name](learner, rng), SimulatedUser(task.reward, rng), learner, 100, answers)
    assert len({pair_key(answer.a, answer.b) for answer in answers}) == 100
    assert spearman(learner.values(), task.reward.score(learner.pool)) > 0.5
    assert spearman(learner.values(), learner.reward().score(learner.pool)) == pytest.approx(1)


def test_jamieson_nowak_skips_what_the_answers_imply(example, rng):
    rules = Task.create(example, "js").rules
    learner = AprilLearner(example, rules, random_pool(rules, 3, rng))
    a, b, c = (tuple(row[row >= 0]) for row in learner.pool)
    answers = [Answer(a, b, "a"), Answer(b, c, "a")]
    for answer in answers:
        learner.learn(answer)
    assert QUERIERS["J&N"](learner, rng)(answers) is None
    assert pair_key(*QUERIERS["RND"](learner, rng)(answers)) == pair_key(a, c)


@pytest.mark.parametrize(
    ("noise", "chance"), [({}, 1), ({"lapse": 0.3}, 0.85), ({"temperature": 2}, expit(0.5))]
)
def test_simulated_users_err_as_defined(rng, noise, chance):
    user = SimulatedUser(Task.create(reward=lambda y, x: len(y)).reward, rng, **noise)
    assert np.mean([user((0, 1), (2,)) == "a" for _ in range(4000)]) == pytest.approx(
        chance, abs=0.02
    )


def test_sppi_gradient_equals_finite_differences(rng):
    cluster = synthetic_cluster(4, seed=1)
    words = int(np.sort(cluster.lengths)[-2:].sum())
    task, phi = Task.create(cluster, "js", words=words), PlainFeatures(cluster, words)
    orders = (y for n in range(1, 5) for y in permutations(range(4), n))
    full = [y for y in orders if cluster.lengths[list(y)].sum() <= words and not len(task.legal(y))]

    def chance(w, y):
        total = 0
        for k, sentence in enumerate(y):
            legal = task.legal(y[:k]).tolist()
            total += log_softmax([w @ phi([*y[:k], q]) for q in legal])[legal.index(sentence)]
        return np.exp(total)

    sppi = SPPI(task, rng)
    w = sppi.weights = rng.normal(0, 0.2, 205)
    loss = rng.integers(2, size=(len(full), len(full)))

    def expected_loss(w):
        return np.array([chance(w, y) for y in full]) @ loss @ [chance(-w, y) for y in full]

    gradient = sum(
        loss[i, j] * chance(w, a) * chance(-w, b) * sppi.pair_gradient(a, b)
        for i, a in enumerate(full)
        for j, b in enumerate(full)
    )
    np.testing.assert_allclose(gradient, approx_fprime(w, expected_loss), atol=1e-6)
    draws = [sppi([])[0] for _ in range(4000)]
    np.testing.assert_allclose(
        [draws.count(y) / 4000 for y in full], [chance(w, y) for y in full], atol=0.03
    )


def test_sppi_improves_its_policy(example, rng):
    task = Task.create(example, "rouge")
    sppi = SPPI(task, rng)
    before = np.mean([task.reward(sppi([])[0]) for _ in range(50)])
    interact(sppi, SimulatedUser(task.reward, rng), sppi, 200, [])
    assert task.reward(sppi.summary()) > 1.2 * before


def test_the_rank_one_updates_equal_dense_moment_matching(tiny):
    prior = Task.create(tiny, "concepts-v2").reward
    posterior, mean = Posterior(prior), prior.gains
    p, width = mean / prior.unit, np.where(prior.unit > prior.unit.min(), 3, 1)
    covariance, grid = np.diag(width * prior.unit**2 * p**0.7 * (1 - p)), np.linspace(-8, 8, 4001)
    for answer in (Answer((0, 1), (2, 3), "b"), Answer((0, 4), (2,), "a"), Answer((3,), (1,), "b")):
        posterior.learn(answer)
        first, second = (np.bincount(prior.cells(y), minlength=len(mean)) for y in answer[:2])
        x = answer.sign * (first - second)
        spread = np.sqrt(x @ covariance @ x)
        likelihood = LAPSE / 2 + (1 - LAPSE) * norm.cdf((x @ mean + spread * grid) / (NOISE / 100))
        shift = np.average(grid, weights=norm.pdf(grid) * likelihood)
        left = np.average((grid - shift) ** 2, weights=norm.pdf(grid) * likelihood)
        direction = covariance @ x / spread
        mean = mean + shift * direction
        covariance = covariance - max(1 - left, 0) * np.outer(direction, direction)
    np.testing.assert_allclose(posterior.mean, mean, atol=1e-9)
    np.testing.assert_allclose(posterior.variance, np.diag(covariance), atol=1e-12)
