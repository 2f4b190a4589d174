import gymnasium as gym
import numpy as np
import pytest

pytest.importorskip("sentence_transformers")

import torch

from relis_gym import RelisError, read_corpus
from relis_gym.agents import load_agent, make_agent
from relis_gym.envs import Task
from relis_gym.metrics.statistics import spearman
from relis_gym.reward_models import make_reward
from relis_gym.reward_models.cnn import ARCHITECTURES, CnnModel, Text, TextCNN
from relis_gym.reward_models.relis.vectors import MINILM, sentence_model, word_vectors
from relis_gym.sampling import random_summaries
from relis_gym.training import ranked_pools
from tests.helpers import best_utility


@pytest.fixture(scope="module")
def clusters(corpus):
    return read_corpus(corpus)


@pytest.fixture(scope="module")
def minilm():
    try:
        sentence_model(MINILM)
    except RelisError:
        pytest.skip(f"needs {MINILM} from Hugging Face")


def test_word2vec_files_in_both_formats(tmp_path):
    (tmp_path / "text").write_text("2 2\nmill 3 4\noats 0 -2\n")
    rows = [np.array(row, "<f4").tobytes() for row in ([3, 4], [0, -2])]
    (tmp_path / "binary").write_bytes(b"2 2\nmill %s\noats %s\n" % tuple(rows))
    for name in ("text", "binary"):
        found = word_vectors(str(tmp_path / name))(["Mill", "oats", "rye"])
        np.testing.assert_allclose(found, [[0.6, 0.8], [0, -1], [0, 0]])
    (tmp_path / "cut").write_text("2 2\nmill 3 4\n")
    with pytest.raises(RelisError, match="word2vec"):
        word_vectors(str(tmp_path / "cut"))


def test_hugging_face_vectors_know_related_words(minilm):
    river, stream, tax = word_vectors(MINILM)(["river", "stream", "tax"])
    assert river @ stream > river @ tax


def test_the_shared_taps_equal_a_convolution(clusters, vectors):
    network, text = TextCNN("stdcnn", vectors, 0), Text.of(clusters[0], vectors)
    taps = network.taps(text.vectors[text.stem[text.sentence == 1]])[:, 100:250]  # width 3
    kernel = torch.eye(150).view(3, 50, 150).permute(1, 2, 0)
    expected = torch.conv1d(torch.nn.functional.pad(taps.T, (0, 2)), kernel).relu().amax(dim=1)
    torch.testing.assert_close(network.pool_sentences(text)[1, 50:100], expected)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("joined", [False, True])
def test_cnn_rewards_learn_and_survive_saving(clusters, vectors, tmp_path, architecture, joined):
    pools = list(ranked_pools(clusters[:1], 100, np.random.default_rng(0), 500))
    model = CnnModel.fit(
        pools, architecture=architecture, joined=joined, vectors=vectors, epochs=60
    )
    model.save(tmp_path / "model")
    ((cluster, pool, truth),) = pools
    scores = make_reward(tmp_path / "model").bind(cluster, 100).score(pool)
    np.testing.assert_array_equal(scores, model.bind(cluster, 100).score(pool))
    assert spearman(scores, truth) > 0.5


def test_neural_td_nears_the_enumerated_optimum(tiny):
    task = Task.create(tiny, words=50)
    summary = make_agent("neural-td", episodes=1500).fit(task).predict(task)
    assert task.reward(summary) >= 0.9 * best_utility(task)


@pytest.mark.parametrize("name", ["priorsum", "deep-td"])
def test_cross_input_agents_beat_random_play(name, clusters, vectors, request, tmp_path):
    settings = {"vectors": vectors, "epochs": 100}
    if name == "deep-td":
        request.getfixturevalue("minilm")
        settings = {"episodes": 1000, "hidden": 64}
    env = gym.make("relis/ExtractiveSummCorpus-v0", corpus=clusters[:2], reward="rouge")
    fitted = make_agent(name, **settings).fit(env)
    fitted.save(tmp_path / "agent")
    agent = load_agent(tmp_path / "agent")
    for task in env.unwrapped.tasks():
        random = task.reward.score(random_summaries(task.rules, 200, np.random.default_rng(0)))
        assert task.reward(agent.predict(task)) > np.percentile(random, 75)
    unseen = Task.create(clusters[-1], "js")
    assert agent.predict(unseen) == fitted.predict(unseen) != []
