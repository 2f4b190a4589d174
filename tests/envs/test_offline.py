import gymnasium as gym
import numpy as np
import pytest

from relis_gym import RelisError
from relis_gym.envs import DenseReward, to_minari
from tests.envs.playing import ANSWER_ID, masks
from tests.helpers import ENV_ID

minari = pytest.importorskip("minari")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))


def test_stored_episodes_replay_in_the_recovered_environment():
    to_minari(DenseReward(gym.make(ANSWER_ID, encoder="words")), "relis/random-v0", episodes=5)
    dataset = minari.load_dataset("relis/random-v0")
    env = dataset.recover_environment()
    assert dataset.total_episodes == 5
    for seed, episode in enumerate(dataset):
        observation, _ = env.reset(seed=seed)
        for step, action in enumerate(episode.actions):
            np.testing.assert_array_equal(observation, episode.observations[step])
            np.testing.assert_array_equal(masks(env), episode.infos["action_mask"][step])
            observation, reward, terminated, _, _ = env.step(action)
            assert (reward, terminated) == (episode.rewards[step], episode.terminations[step])
        assert terminated


def test_a_cluster_of_ones_own_is_stored_without_its_text_and_never_overwritten(tiny):
    env = gym.make(ENV_ID, cluster=tiny, words=50)
    to_minari(env, "mine-v0", lambda _, mask: np.flatnonzero(mask)[-1], episodes=1)
    with pytest.raises(RelisError, match="already exists"):
        to_minari(env, "mine-v0", episodes=2)
    dataset = minari.load_dataset("mine-v0")
    assert (dataset.env_spec, dataset.total_episodes, dataset[0].actions[0]) == (None, 1, 9)
