"""`td` optimises the reward that it is given, and does so by learning."""

from itertools import pairwise, permutations

import numpy as np
import pytest

from relis_gym import RelisError, summarize, synthetic_cluster
from relis_gym.agents import load_agent, make_agent
from relis_gym.envs import OrderedSummEnv, PlantedSummEnv, Task
from relis_gym.metrics.statistics import paired_test
from relis_gym.reward_models import BoundReward
from relis_gym.sampling import random_summaries
from tests.helpers import best_utility

NO_LEARNING = {"step_up": 0, "step_down": 0}


def greedy_utility(task, **settings):
    return task.reward(make_agent("td", **settings).fit(task).predict(task))


def progress(task, utility, best):
    random = task.reward.batch(random_summaries(task.rules, 500, np.random.default_rng(0))).mean()
    return (utility - random) / (best - random)


def best_in_any_order(task):
    return max(task.reward(order) for y in task.all_summaries() for order in permutations(y))


class Penalised(BoundReward):
    """A coverage table, less 1 for each pair of the sentences that the table likes best."""

    def __init__(self, table, rivals):
        self.table, self.rivals, self.n_sentences = table, rivals, table.n_sentences

    @property
    def coverage(self):
        return self.table

    def score(self, summaries):
        held = np.isin(summaries, self.rivals).sum(axis=1)
        return self.table.score(summaries) - held * (held - 1) / 2


def test_a_penalty_beside_the_table_is_learnt(tiny):
    plain = Task.create(tiny, "reaper", words=70)
    task = Task.create(
        tiny, Penalised(plain.reward, make_agent().fit(plain).predict(plain)), words=70
    )
    agent = make_agent("td").fit(task)
    assert task.reward(agent.predict(task)) == pytest.approx(best_utility(task), rel=0.02)
    assert agent.learning_curve.max() == task.reward(agent.best_episode)


def test_the_greedy_policy_learns_arbitrary_links(tiny, tmp_path):
    shares = []
    for seed in range(4):
        links = np.random.default_rng(seed).random((9, 9))
        task = Task.create(
            tiny, lambda y, x, w=links: sum(w[pair] for pair in pairwise(y)), words=70
        )
        agent = make_agent("td").fit(task)
        shares.append(progress(task, task.reward(agent.predict(task)), best_in_any_order(task)))
    assert np.mean(shares) >= 0.9
    agent.save(tmp_path / "policy")
    assert load_agent(tmp_path / "policy").predict(task) == agent.predict(task)


def test_the_greedy_policy_nears_the_best_order_of_ordered_summ():
    tasks = [OrderedSummEnv(synthetic_cluster(9, seed=seed), words=60).task for seed in range(4)]
    learnt, control = (
        np.mean([progress(t, greedy_utility(t, **settings), best_in_any_order(t)) for t in tasks])
        for settings in ({}, NO_LEARNING)
    )
    assert learnt >= 0.95 > control


def test_learning_beats_not_learning_on_planted_summ():
    tasks = [PlantedSummEnv(instance=instance).task for instance in range(20)]
    test = paired_test(*([greedy_utility(t, **s) for t in tasks] for s in ({}, NO_LEARNING)))
    assert test.difference > 0
    assert test.p < 0.01


def test_a_kept_sentence_goes_where_the_reward_wants_it(tiny):
    def ends_on_four(summary, cluster):
        return len(summary) + (summary[-1:] == (4,))

    assert summarize(tiny, reward=ends_on_four, keep=[4]).indices[-1] == 4


def test_a_long_summary_takes_fewer_episodes_and_loses_nothing():
    task = Task.create(synthetic_cluster(600), "reaper", words=4000)
    short, full = make_agent("td").fit(task), make_agent("td", episodes=500).fit(task)
    assert len(short.learning_curve) < 150
    assert short.learning_curve.max() >= 0.998 * full.learning_curve.max()


@pytest.mark.parametrize(
    ("reward", "evaluations", "name"),
    [("icsi", 100, "td-table"), ("js", 1500, "td-scores"), ("js", 20, "td-dyna")],
)
def test_td_is_the_algorithm_that_it_names(example, reward, evaluations, name, tmp_path):
    task = Task.create(example, reward)
    chosen, named = (make_agent(n, evaluations=evaluations).fit(task) for n in ("td", name))
    assert chosen.algorithm_for(task) == name
    assert chosen.learning_curve.tolist() == named.learning_curve.tolist()
    named.save(tmp_path / "policy")
    assert load_agent(tmp_path / "policy").predict(task) == chosen.predict(task)


@pytest.mark.parametrize("name", ["td-scores", "td-dyna"])
def test_the_other_algorithms_spend_their_budget_on_a_table_too(example, name):
    agent = make_agent(name, evaluations=200).fit(Task.create(example, "icsi"))
    assert agent.evaluations_used == 200


def test_the_table_algorithm_refuses_another_reward(example):
    with pytest.raises(RelisError, match="coverage form"):
        make_agent("td-table").fit(Task.create(example, "js"))
