import numpy as np
import pytest

from relis_gym.envs import Task
from relis_gym.sampling import random_summaries


@pytest.mark.parametrize("name", ["concepts-v1", "icsi", "rouge"])
@pytest.mark.parametrize("words", [30, 400])
def test_scoring_by_overlaps_is_exact(name, words, example):
    task = Task.create(example, name, words=words)
    drafts = random_summaries(task.rules, 200, np.random.default_rng(0))
    drafts[0] = -1
    np.testing.assert_array_equal(
        task.reward.for_episodes().score(drafts), task.reward.score(drafts)
    )


def test_a_large_cluster_gets_no_table(example, monkeypatch):
    reward = Task.create(example, "icsi").reward
    assert reward.for_episodes() is not reward
    monkeypatch.setattr("relis_gym.mdp.reward._MOST_CELLS", 10)
    assert reward.for_episodes() is reward
