"""Every agent obeys kept, dropped and dependent sentences, and nothing illegal gets out."""

import numpy as np
import pytest

from relis_gym import Cluster, RelisError, Summary, summarize
from relis_gym.agents import Agent, load_agent, make_agent
from relis_gym.agents.papers.sppi import SPPI
from relis_gym.envs import Task
from relis_gym.reward_models import Coverage
from relis_gym.summarizing.summarize import solve
from relis_gym.support.arrays import Bags
from tests.mdp.chained import chained_task, legal_sets, with_context

LEARNERS = ("td", "replay-td", "linear-td", "lstd", "tabular-td")
BASELINES = ("greedy", "lead", "random")


class Returns(Agent):
    needs_fit = False

    def __init__(self, summary):
        super().__init__()
        self.summary = summary

    def _predict(self, task):
        return self.summary


class FirstLegal(Agent):
    """Knows nothing of `keep`."""

    needs_fit = False

    def _predict(self, task):
        draft = []
        while len(legal := task.legal(draft)):
            draft.append(legal[0])
        return draft


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("reward", ["icsi", lambda y, x: sum(y[::2])], ids=["coverage", "ordered"])
def test_agents_return_legal_summaries(seed, reward):
    task = chained_task(seed, reward)
    agents = [make_agent(name, episodes=30) for name in LEARNERS]
    agents += [make_agent(name, evaluations=100) for name in ("restarts", "anneal")]
    legal = legal_sets(task)
    for agent in (*agents, *map(make_agent, BASELINES), FirstLegal()):
        assert tuple(sorted(solve(task, agent).indices)) in legal
    assert tuple(sorted(SPPI(task, np.random.default_rng(0)).summary())) in legal


@pytest.mark.parametrize("seed", range(12))
def test_exact_and_td_find_the_best_legal_summary(seed, tmp_path):
    task = chained_task(seed, "reaper")
    best = max(map(task.reward, legal_sets(task)))
    exact, td = make_agent("exact").fit(task), make_agent("td").fit(task)
    assert task.reward(exact.predict(task)) == pytest.approx(best) == exact.bound
    assert task.reward(td.best_episode or td.predict(task)) >= 0.99 * best
    td.save(tmp_path / "td")
    assert load_agent(tmp_path / "td").predict(task) == td.predict(task)


@pytest.mark.parametrize("name", ["td", "exact", "greedy", "lstd"])
def test_kept_sentences_may_fill_the_budget(tiny, name):
    words = int(tiny.lengths[[2, 5]].sum())
    assert sorted(summarize(tiny, agent=name, keep=[5, 2], words=words).indices) == [2, 5]


def test_td_finds_a_chain_whose_first_sentences_are_worthless():
    lines = [f"Filler number {n} stands here." for n in range(300)]
    cluster = with_context(Cluster.from_texts("\n\n".join(lines), language="en"), range(201, 206))
    gains = np.ones(300)
    gains[200:206] = 0, 0, 0, 0, 0, 9
    reward = Coverage(Bags.of(np.arange(300), np.arange(300), 300), np.ones(300, int), gains)
    summary = summarize(cluster, reward=reward, words=35)
    assert summary.utility == 10
    assert " ".join(lines[200:206]) in summary.text
    assert summarize(cluster, reward=reward, words=35, agent="greedy").utility == 7


@pytest.mark.parametrize(
    ("summary", "cause"),
    [
        (range(9), "over the budget of 100"),
        ([10**8], "100000000 in the Returns agent's summary is out of range"),
        ([-1], "out of range"),
        ([1, 1], "sentence 1 twice"),
        ([0.5], "list of sentence indices"),
        (None, "list of sentence indices"),
        ([3], "sentence 3, which is dropped"),
    ],
)
def test_an_illegal_summary_is_refused(tiny, summary, cause):
    with pytest.raises(RelisError, match=cause):
        summarize(tiny, agent=Returns(summary), drop=[3])


@pytest.mark.parametrize("reward", ["icsi", "js", "asrl", "rouge", lambda y, x: 0])
@pytest.mark.parametrize("index", [10**8, 10**30, -2, 1.5])
def test_no_index_reaches_a_kernel_unchecked(tiny, reward, index):
    task = Task.create(tiny, reward)
    for use in (
        lambda y: Summary(y, task).utility,
        lambda y: Summary.of(task, y),
        task.legal,
        task.extensions,
        task.rules.in_order,
        task.reward.score_one,
        task.reward,
    ):
        with pytest.raises(RelisError, match=r"out of range|sentence indices"):
            use((0, index))


@pytest.mark.parametrize("name", ["td", "exact", "lstd"])
def test_a_policy_under_another_reward_says_so(tiny, tmp_path, name, recwarn):
    make_agent(name).fit(Task.create(tiny, "icsi")).save(tmp_path / "policy")
    agent = load_agent(tmp_path / "policy")
    agent.predict(Task.create(tiny, "icsi"))
    assert not recwarn
    with pytest.warns(UserWarning, match=r"another reward \(icsi\).*\(reaper\)"):
        agent.predict(Task.create(tiny, "reaper"))
    with pytest.raises(RelisError, match="kept or dropped"):
        agent.predict(Task.create(tiny, "icsi", keep=[1]))
