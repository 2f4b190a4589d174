from itertools import permutations

import gymnasium as gym
import numpy as np
import pytest

from relis_gym.envs import Task
from relis_gym.reward_models import registry
from tests.helpers import play

ORDERED_ID = "relis/OrderedSumm-v0"


def test_the_return_is_content_plus_quality_by_their_fixed_names(example, monkeypatch):
    terms = [Task.create(example, name, query="wall").reward for name in ("concepts-v2", "quality")]
    monkeypatch.setitem(registry._ALIASES, "default", "icsi")
    monkeypatch.setitem(registry._ALIASES, "quality", "icsi")
    env = gym.make(ORDERED_ID, cluster=example, query="wall")
    for summary in ([0, 22, 37], [37, 0, 22]):
        assert play(env, summary)[-1][1] == pytest.approx(sum(term(summary) for term in terms))


def test_orders_differ_in_return_and_the_observation_tells_them_apart():
    env, orders = gym.make(ORDERED_ID), list(permutations([0, 22, 37]))
    last_steps = [play(env, order)[-1] for order in orders]
    assert np.ptp([reward for _, reward, *_ in last_steps]) > 0.01
    for order, (observation, *_) in zip(orders, last_steps, strict=True):
        places = observation[-env.unwrapped.task.n_sentences :]
        assert tuple(np.argsort(places)[-3:]) == order
