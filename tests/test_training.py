from dataclasses import replace

import numpy as np
import pytest
import scipy.stats
from scipy.optimize import approx_fprime
from scipy.special import expit

from relis_gym import Cluster, RelisError, read_corpus, synthetic_cluster
from relis_gym.mdp.rules import make_rules
from relis_gym.mdp.sampling import random_summaries
from relis_gym.metrics.correlation import ndcg, spearman
from relis_gym.reward_models import make_reward
from relis_gym.reward_models.concepts.features import describe
from relis_gym.reward_models.concepts.fine_tuning import _ranked_pool
from relis_gym.reward_models.concepts.lexicon import Lexicon, evidence
from relis_gym.reward_models.relis.fitting import fit_linear
from relis_gym.reward_models.relis.losses import LOSSES, pair_loss
from relis_gym.reward_models.relis.optimiser import Adam, adam_step
from relis_gym.training import quality, train


def paper_loss(name, u, t):
    d, z = u[:, 0] - u[:, 1], np.where(t[:, 0] > t[:, 1], 1, -1)
    return {
        "mse": (t - u) ** 2,
        "ce": -np.log(np.where(z > 0, expit(d), expit(-d))),
        "mr": np.maximum(0, 1 - z * d),
        "im": np.maximum(0, abs(t[:, 0] - t[:, 1]) - z * d),
    }[name].mean()


@pytest.mark.parametrize("name", LOSSES)
def test_losses_and_their_slopes_equal_the_equations(name):
    u, t = np.random.default_rng(0).normal(size=(2, 20, 2))
    loss, slopes = pair_loss(LOSSES.index(name), u, t)
    assert loss == pytest.approx(paper_loss(name, u, t))
    numeric = approx_fprime(u.ravel(), lambda x: paper_loss(name, x.reshape(-1, 2), t))
    np.testing.assert_allclose(slopes.ravel(), numeric, atol=1e-6)


def test_adam_equals_torch():
    torch = pytest.importorskip("torch")
    ours, adam = np.zeros(3), Adam(np.zeros(3), np.zeros(3), np.zeros(1))
    theirs = torch.zeros(3, dtype=torch.float64)
    optimiser = torch.optim.Adam([theirs], 0.01)
    for gradient in np.random.default_rng(0).normal(size=(20, 3)):
        adam_step(adam, ours, gradient, 0.01)
        theirs.grad = torch.tensor(gradient)
        optimiser.step()
    np.testing.assert_allclose(ours, theirs.numpy())


@pytest.mark.parametrize("loss", LOSSES)
def test_each_loss_recovers_a_linear_ranking(loss):
    rng, true = np.random.default_rng(0), np.array([2.0, -1.0, 0.0])
    weights = fit_linear([(x, x @ true) for x in rng.normal(size=(5, 200, 3))], loss, rng)
    np.testing.assert_allclose(2 * weights / weights[0], true, atol=0.1)


def test_ranking_measures():
    a, b = np.random.default_rng(0).integers(9, size=(2, 50)).astype(float)
    assert spearman(a, b) == pytest.approx(scipy.stats.spearmanr(a, b).statistic)
    expected = (0 + 10 + 5 / np.log2(3)) / (10 + 5 + 2 / np.log2(3))
    assert ndcg(np.array([4.0, 3, 2, 1]), np.array([0.0, 10, 5, 2]), 0.75) == pytest.approx(
        expected
    )


def test_a_training_cluster_sees_the_lexicon_of_the_others_only():
    parts = []
    for seed in range(5):
        cluster = synthetic_cluster(30, seed=seed)
        uses = np.array([cluster.ngrams.count_in(text) for text in cluster.references])
        parts.append((cluster.ngrams, evidence(cluster.ngrams, describe(cluster), uses, 100)))
    ngrams, own = parts[0]
    left_out = Lexicon.build("en", parts).columns(ngrams, own=own)
    for name, expected in Lexicon.build("en", parts[1:]).columns(ngrams).items():
        np.testing.assert_allclose(left_out[name], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("model", "loss"), [("concepts", None), ("concepts", "im"), ("features", "mr")]
)
def test_training_ranks_unseen_clusters(corpus, model, loss):
    *seen, first, second = read_corpus(corpus)
    rho, _, _ = quality(train(seen, model=model, loss=loss), [first, second], 100, "greedy")
    assert rho > 0.5


def test_fine_tuning_starts_from_the_values_of_the_model(example):
    model = make_reward("default")
    reward = model.bind(example, 100)
    pool = random_summaries(make_rules(example, 100), 20, np.random.default_rng(0))
    ranked = _ranked_pool(model, example, pool, np.zeros(len(pool)))
    values = ranked.earned @ ranked.shares(model.native.weights[-1].ravel())
    np.testing.assert_allclose(values, reward.score(pool), rtol=1e-4)


def test_other_languages_are_scored_without_the_lexicon(example):
    model = make_reward("default")
    sums = np.zeros_like(model.lexicon.sums)
    forgetful = replace(model, lexicon=replace(model.lexicon, sums=sums))
    french = Cluster.from_documents(example.documents, language="fr")
    assert forgetful([0, 11], french) == model([0, 11], french) > 0
    assert forgetful([0, 11], example) != model([0, 11], example)


def test_train_prints_weights_and_held_out_quality(relis, corpus, tmp_path):
    result = relis("train", corpus, "--model", "features", "--out", tmp_path / "m")
    weight = make_reward(tmp_path / "m").named_weights["bigram recall"]
    assert f"{weight:+.3f}" in next(
        line for line in result.out.splitlines() if "bigram recall" in line
    )
    assert "2 held-out clusters" in result.out
    assert "shipped" in result.out


def test_training_needs_references():
    with pytest.raises(RelisError, match=r"cluster mill: .* has none"):
        train([Cluster.from_texts(["The mill shut."], id="mill")])
