"""No agent has more summaries scored than it may, and few of them teach `td` the most."""

import numpy as np
import pytest

from relis_gym import RelisError, synthetic_cluster
from relis_gym.agents import make_agent
from relis_gym.envs import PlantedSummEnv, Task
from relis_gym.experiments.agents.comparison import EmbeddingReward
from relis_gym.meaning.encoders import choose_encoder, embed
from tests.mdp.chained import chained_task, legal_sets

SPEND_ALL = ("td", "restarts", "anneal", "linear-td", "tabular-td")


@pytest.mark.parametrize("name", [*SPEND_ALL, "replay-td", "lstd", "greedy", "lead"])
@pytest.mark.parametrize("budget", [1, 2, 30, 100])
def test_the_counter_is_the_rewards_own_count_and_within_the_budget(example, name, budget):
    asked = []
    task = Task.create(example, lambda y, x: asked.append(y) or len(y) + sum(y) / 1000)
    agent = make_agent(name, evaluations=budget).fit(task)
    summary = agent.predict(task)
    assert len(asked) == agent.evaluations_used <= budget
    assert len(asked) == budget or name not in SPEND_ALL
    if name in {"restarts", "anneal", "greedy"}:  # none is left with half a draft
        assert not len(task.legal(summary))


@pytest.mark.parametrize(("reward", "budget"), [("js", 1500), ("icsi", 70)])
def test_td_spends_its_budget_exactly_on_its_other_paths(tiny, reward, budget):
    assert make_agent(evaluations=budget).fit(Task.create(tiny, reward)).evaluations_used == budget


def test_a_users_agent_is_held_to_its_budget(tiny, plugin):
    module = plugin("def best(task):\n    return max(([s] for s in range(9)), key=task.reward)\n")
    task = Task.create(tiny, "js")
    agent = make_agent(f"{module}:best", evaluations=9)
    assert len(agent.predict(task)) == 1
    assert agent.evaluations_used == 9
    with pytest.raises(RelisError, match="more than its 8 evaluations"):
        make_agent(f"{module}:best", evaluations=8).predict(task)


@pytest.mark.parametrize("seed", range(6))
def test_few_evaluations_keep_the_rules(seed):
    task = chained_task(seed, lambda y, x: sum(y[::2]))
    for agent in (
        make_agent(evaluations=25),
        make_agent("anneal", evaluations=25, warm_start=True),
    ):
        assert tuple(sorted(agent.fit(task).predict(task))) in legal_sets(task)


def test_td_unlearns_a_start_that_is_wrong(example):
    news = Task.create(example, "concepts-v2").reward.coverage.gains_after([])
    values = (news.max() - news) * example.lengths
    task = Task.create(example, lambda y, x: values[list(y)].sum())
    found = [
        make_agent(name, evaluations=100, **settings).fit(task).learning_curve.max()
        for name, settings in (("td", {}), ("anneal", {}), ("td", {"step_up": 0, "step_down": 0}))
    ]
    assert found[0] > max(found[1:])


@pytest.mark.usefixtures("models")
def test_td_beats_anneal_from_the_same_start_on_an_embedding_reward(example):
    task = Task.create(example, EmbeddingReward("Facility", example))

    def best(name, **settings):
        agents = (make_agent(name, evaluations=60, seed=seed, **settings) for seed in range(4))
        return np.mean([agent.fit(task).learning_curve.max() for agent in agents])

    assert best("td") > max(best("anneal"), best("anneal", warm_start=True))


def test_a_long_run_leaves_the_planted_decoys():
    tasks = [PlantedSummEnv(instance=instance).task for instance in range(10)]
    found = [task.reward(make_agent(evaluations=3000).fit(task).predict(task)) for task in tasks]
    assert np.mean(found) > 0.99


def test_centroid_opens_with_the_most_central_sentence():
    cluster = synthetic_cluster(30)
    task = Task.create(cluster, "js", encoder="words")
    vectors = embed(choose_encoder("words", ["en"]), [s.text for s in cluster.sentences])
    summary = make_agent("centroid").predict(task)
    assert summary[0] == np.argmax(vectors @ (cluster.lengths @ vectors))
    assert not len(task.legal(summary))
