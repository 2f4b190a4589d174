import gymnasium as gym
import numpy as np
import pytest

from relis_gym import Cluster, RelisError, synthetic_cluster
from relis_gym.agents import load_agent, make_agent
from relis_gym.agents.exploration import boltzmann
from relis_gym.agents.papers.linear import lstd_sums, td_updates
from relis_gym.agents.td.table import Steps, Weights, update
from relis_gym.envs import DenseReward, Task
from relis_gym.experiments.speed.plain_replay import PlainFeatures, replay
from relis_gym.mdp.state_features import state_features
from relis_gym.reward_models import RougeReward
from relis_gym.sampling import random_summaries
from relis_gym.support.arrays import unpad
from tests.helpers import ENV_ID, best_utility, play

LEARNERS = ("td", "replay-td", "linear-td", "lstd", "tabular-td")
CORE = (*LEARNERS, "restarts", "anneal", "exact", "greedy", "lead", "random")


def share(name, task, optimum, **settings):
    return task.reward(make_agent(name, **settings).fit(task).predict(task)) / optimum


@pytest.mark.parametrize("reward", ["default", "icsi", "reaper", RougeReward(joins=False)])
@pytest.mark.parametrize("readable", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_exact_equals_brute_force(reward, readable, seed):
    texts = [document.text for document in synthetic_cluster(9, seed=seed).documents]
    retold = texts[0].split("\n")[0].replace(".", " again.")
    cluster = Cluster.from_texts([*texts, retold], synthetic_cluster(9, seed=seed).references)
    task = Task.create(cluster, reward, words=60, readable=readable)
    agent = make_agent("exact").fit(task)
    assert task.reward(agent.predict(task)) == pytest.approx(best_utility(task))
    assert agent.bound == pytest.approx(best_utility(task))


def test_exact_needs_a_coverage_reward(tiny):
    with pytest.raises(RelisError, match="coverage form"):
        make_agent("exact").fit(Task.create(tiny, "js"))


@pytest.mark.parametrize("name", CORE)
def test_agents_obey_the_rules_repeat_themselves_and_survive_saving(name, tmp_path):
    env = gym.make(ENV_ID, readable=True, words=60)
    settings = {"evaluations": 100} if name in {"restarts", "anneal"} else {}
    agent = make_agent(name, seed=1, **settings).fit(env)
    summary = agent.predict(env)
    assert summary
    assert play(env, summary)[-1][4] == {"summary": tuple(summary), "ending": "terminated"}
    assert make_agent(name, seed=1, **settings).fit(env).predict(env) == summary
    agent.save(tmp_path / "agent")
    loaded = load_agent(tmp_path / "agent")
    assert (loaded.predict(env), loaded.best_episode) == (summary, agent.best_episode)
    np.testing.assert_array_equal(loaded.learning_curve, agent.learning_curve)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("episodes", [1, 2, 50])
def test_training_episodes_earn_what_the_environment_pays(name, episodes):
    env = DenseReward(gym.make(ENV_ID, readable=True))
    agent = make_agent(name, episodes=episodes).fit(env)
    steps = play(env, agent.best_episode)
    assert len(agent.learning_curve) == episodes
    assert steps[-1][4]["ending"] == "terminated"
    assert sum(step[1] for step in steps) == pytest.approx(agent.learning_curve.max())


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("td", 0.99),
        ("tabular-td", 0.9999),
        ("lstd", 0.7),  # its exact values make the paper's decoding rule stop early
        ("replay-td", 0.85),
        ("linear-td", 0.85),
    ],
)
def test_learners_near_the_enumerated_optimum(name, least):
    clusters = (synthetic_cluster(9, seed=seed) for seed in range(5))
    tasks = [Task.create(cluster, "concepts-v2", words=50) for cluster in clusters]
    assert np.mean([share(name, task, best_utility(task)) for task in tasks]) >= least


@pytest.mark.parametrize("name", ["td", "tabular-td", "greedy"])
@pytest.mark.parametrize("size", [1e-4, 1e4])
def test_any_callable_is_learnt_and_stopping_early_too(tiny, name, size):
    task = Task.create(tiny, lambda y, x: size * sum(1 if s in {2, 7} else -1 for s in y), words=70)
    assert sorted(make_agent(name).fit(task).predict(task)) == [2, 7]


@pytest.mark.parametrize("name", ["replay-td", "lstd", "linear-td"])
def test_the_papers_agents_accept_any_callable(example, name):
    task = Task.create(example, lambda y, x: x.text(y).count("emergency shelter"))
    assert task.reward(make_agent(name, episodes=3000).fit(task).predict(task)) >= 1


def test_td_improves_with_episodes_on_duc(duc2004):
    tasks = [Task.create(cluster, "concepts-v2", readable=True) for cluster in duc2004[::10]]
    optima = [make_agent("exact").fit(task).bound for task in tasks]
    shares = [
        np.mean([share("td", *pair, episodes=n) for pair in zip(tasks, optima, strict=True)])
        for n in (3, 100, None)
    ]
    assert shares[0] < shares[1] < shares[2] <= 1
    assert shares[2] >= 0.995


@pytest.mark.parametrize("decay", [0.0, 0.6, 1.0])
def test_td_update_equals_the_backward_view(tiny, decay):
    rules, rng = Task.create(tiny, "js").rules, np.random.default_rng(0)
    draft, rewards, theta = np.array([4, 1, 6], np.int32), rng.random(3), rng.random(101 + 9)
    phis = np.zeros((4, len(theta)))  # the last row is the end of the episode
    for t in range(3):
        left = 100 - rules.cost[draft[: t + 1]].sum()
        phis[t, left], phis[t, 101 + draft[: t + 1]] = 1, left / 100
    expected, trace = theta.copy(), 0
    for t, reward in enumerate([*rewards[1:], 0]):
        trace = decay * trace + phis[t] / (phis[t] @ phis[t])
        expected += 0.3 * (reward + theta @ (phis[t + 1] - phis[t])) * trace
    update(
        100, rules.cost, Weights(theta[:101], theta[101:]), draft, rewards, Steps(decay, 0.3, 0.3)
    )
    np.testing.assert_allclose(theta, expected)


@pytest.mark.parametrize("decay", [0.5, 1.0])
def test_linear_kernels_equal_plain_python(example, decay):
    rules, rng = Task.create(example, "js").rules, np.random.default_rng(0)
    drafts, rewards = random_summaries(rules, 40, rng), 10 * rng.random(40)
    features, plain = state_features(example, rules), PlainFeatures(example, 100)
    summaries, theta = list(map(unpad, drafts)), np.zeros(205)
    td_updates(features, theta, drafts, rewards, 0.01, decay)
    np.testing.assert_allclose(theta, replay(plain, summaries, rewards, 0.01, decay), atol=1e-12)

    # b − Aθ is the sum of the TD(λ) updates at a fixed θ.
    a, b, total = np.zeros((205, 205)), np.zeros(205), 0
    lstd_sums(features, drafts, rewards, decay, a, b)
    for summary, reward in zip(summaries, rewards, strict=True):
        phis, trace = (
            np.array([*(plain(summary[:n]) for n in range(len(summary) + 1)), plain([])]),
            0,
        )
        for t in range(len(summary) + 1):
            trace = decay * trace + phis[t]
            total += trace * (reward * (t == len(summary)) + theta @ (phis[t + 1] - phis[t]))
    np.testing.assert_allclose(b - a @ theta, total, atol=1e-8)


def test_boltzmann_draws_the_softmax():
    values = np.array([0.0, -np.inf, 1.0, 2.0])
    draws = [boltzmann(values.copy(), 2.0, u) for u in np.arange(1000) / 1000]
    np.testing.assert_allclose(
        np.bincount(draws) / 1000, np.exp(values / 2) / np.exp(values / 2).sum(), atol=2e-3
    )


def test_seeds_reach_the_kernels():
    task = Task.create()
    first, second = (make_agent("td", seed=seed).fit(task).learning_curve for seed in (0, 1))
    assert not np.array_equal(first, second)


def test_misuse_is_named(tiny):
    task = Task.create()
    for attempt, cause in (
        (lambda: make_agent("tdd"), "unknown agent"),
        (lambda: make_agent("td", epochs=1), "unknown td setting"),
        (lambda: make_agent("td", episodes=0), "episodes must be"),
        (lambda: make_agent("td", trace_decay=2), "trace_decay must be"),
        (lambda: make_agent("td").predict(task), "call fit"),
        (lambda: make_agent("td").fit(task).predict(Task.create(tiny)), "another cluster"),
        (lambda: make_agent("td").fit(gym.make("CartPole-v1")), "relis environment"),
    ):
        with pytest.raises(RelisError, match=cause):
            attempt()
