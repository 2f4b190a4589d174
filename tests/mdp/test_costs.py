"""Coverage with a cost for each sentence, against brute force."""

import numpy as np
import pytest

from relis_gym import RelisError
from relis_gym.agents import make_agent
from relis_gym.mdp.reward import Coverage
from relis_gym.support.arrays import pad
from relis_gym.task import Task


@pytest.mark.parametrize("seed", range(5))
def test_agents_stop_where_enumeration_does(tiny, seed):
    rng = np.random.default_rng(seed)
    free = Task.create(tiny, "icsi", words=50).reward
    costs = free.gains_after([]) * rng.uniform(0.3, 1.5, free.n_sentences)
    reward = Coverage(free.bags, free.depth, free.gains, costs)
    task = Task.create(tiny, reward, words=50, keep=[2] * (seed % 2))
    summaries = list(task.all_summaries())
    expected = [free(summary) - costs[list(summary)].sum() for summary in summaries]
    for form in (reward, reward.for_episodes(), reward.with_gains(reward.gains)):
        assert form.score(pad(summaries)) == pytest.approx(expected)
    for name in ("exact", "td"):
        found = task.rules.completed(make_agent(name).fit(task).predict(task))
        assert reward(found) == pytest.approx(max(expected))


def test_a_cost_cannot_be_negative(tiny):
    free = Task.create(tiny, "icsi").reward
    with pytest.raises(RelisError, match="none negative"):
        Coverage(free.bags, free.depth, free.gains, -np.ones(free.n_sentences))
