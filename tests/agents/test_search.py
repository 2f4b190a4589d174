from itertools import pairwise

import pytest

from relis_gym.agents import make_agent
from relis_gym.envs import Task
from tests.helpers import best_utility


@pytest.mark.parametrize("name", ["restarts", "anneal"])
@pytest.mark.parametrize("reward", ["icsi", "js"])
def test_search_nears_the_optimum_of_a_small_task(tiny, name, reward):
    task = Task.create(tiny, reward, words=60)
    summary = make_agent(name, evaluations=600).fit(task).predict(task)
    assert task.reward(summary) == pytest.approx(best_utility(task), rel=0.02)


def test_anneal_reorders(tiny):
    task = Task.create(tiny, lambda y, x: sum(a > b for a, b in pairwise(y)))
    summary = make_agent("anneal", evaluations=500).fit(task).predict(task)
    assert summary == sorted(summary, reverse=True)
    assert len(summary) == task.rules.most_sentences
