"""Sums of rewards, what a reward says of itself, and rewards and agents named by module."""

import json
import sys
from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from relis_gym import RelisError, summarize
from relis_gym.agents import make_agent
from relis_gym.envs import Task
from relis_gym.reward_models import BoundReward, Coverage, RougeReward, WeightedSum, make_reward
from tests.helpers import ROOT, best_utility


def descending(summary, cluster):
    return sum(a > b for a, b in pairwise(summary))


def test_a_sum_binds_every_term_at_the_budget(tiny):
    terms = [(0.7, "concepts-v1"), (2, "js"), (-0.3, descending), (1, "rouge")]
    total = Task.create(tiny, WeightedSum(terms), words=60).reward
    parts = [(weight, Task.create(tiny, term, words=60).reward) for weight, term in terms]
    for y in [(), (4,), (5, 1, 3)]:
        assert total(y) == pytest.approx(sum(weight * part(y) for weight, part in parts))
    assert total.ordered
    assert not total.coverage_is_exact


def test_exact_solves_a_sum_whose_terms_number_their_grams_differently(tiny):
    terms = [(0.01, "icsi"), (3, RougeReward(joins=False)), (1, WeightedSum([(1, "concepts-v1")]))]
    task = Task.create(tiny, WeightedSum(terms), words=60)
    parts = [(weight, Task.create(tiny, term, words=60).reward) for weight, term in terms]
    best = max(sum(weight * part(y) for weight, part in parts) for y in task.all_summaries())
    assert isinstance(task.reward, Coverage)
    assert task.reward(make_agent("exact").fit(task).predict(task)) == pytest.approx(best)


def test_exact_bounds_a_sum_with_rouge_and_refuses_a_mere_guide(tiny):
    task = Task.create(tiny, WeightedSum([(1, "rouge"), (1, "reaper")]), words=60)
    assert make_agent("exact").fit(task).bound >= best_utility(task)
    for term in [(1, descending), (-1, "icsi")]:
        with pytest.raises(RelisError, match="only a guide"):
            summarize(tiny, reward=WeightedSum([(1, "reaper"), term]), agent="exact")


@pytest.mark.parametrize(
    "terms", [[], "js", [("js", 1)], [(float("nan"), "js")], [(1, "jss")], {"js": 1}, (1, "js")]
)
def test_bad_terms_are_named(terms):
    with pytest.raises(RelisError, match=r"weight|unknown reward"):
        WeightedSum(terms)


def test_copies_of_a_sum_do_not_share_a_term_with_state(tiny, example):
    class PreparesItself:
        def bind(self, cluster, words):
            self.size = len(cluster.sentences)

        def __call__(self, summary, cluster):
            return self.size

    reward = WeightedSum([(1, PreparesItself())])
    first, _ = (Task.create(cluster, deepcopy(reward)) for cluster in (tiny, example))
    assert first.reward([]) == 9


def test_a_subclass_promises_nothing_that_it_does_not_state(tiny):
    class Penalised(Coverage):
        def score(self, summaries):
            return super().score(summaries) - (summaries >= 0).sum(axis=1) ** 2

    icsi = Task.create(tiny, "icsi").reward
    reward = Penalised(icsi.bags, icsi.depth, icsi.gains)
    assert (icsi.ordered, icsi.coverage_is_exact) == (False, True)
    assert (reward.ordered, reward.coverage_is_exact) == (True, False)
    assert reward.for_episodes()([0, 1]) == icsi([0, 1]) - 4
    agent = summarize(tiny, reward=reward).agent
    assert agent.learning_curve.max() == reward(agent.best_episode)


def test_a_subclass_that_returns_nan_is_named(tiny):
    class Broken(BoundReward):
        n_sentences = 9

        def score(self, summaries):
            return [float("nan")] * len(summaries)

    with pytest.raises(RelisError, match=r"Broken\.score must return one finite number"):
        summarize(tiny, reward=Broken())


def test_order_stays_where_the_reward_depends_on_it(example):
    summary = summarize(example, reward=descending)
    assert summary.utility == summary.agent.learning_curve.max() >= 4


def test_a_plain_callable_that_ignores_order_gets_reading_order(example):
    js = make_reward("js").bind(example, 100)
    plain = summarize(example, reward=lambda y, x: js(y), agent="greedy")
    assert plain.indices == summarize(example, reward="js", agent="greedy").indices
    assert list(plain.indices) != plain.agent.predict(plain.task)


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    (tmp_path / "own_things.py").write_text(
        "from relis_gym.agents import Agent\n"
        "def third(summary, cluster): return (2 in summary) - len(summary) / 10\n"
        "class Last(Agent):\n"
        "    needs_fit = False\n"
        "    def _predict(self, task): return [task.n_sentences - 1]\n"
        "def last(task): return [8]\n"
        "ready, number = Last(), 3\n"
    )
    (tmp_path / "own_broken.py").write_text("import not_installed_anywhere\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    yield
    sys.modules.pop("own_things", None)


def test_rewards_and_agents_import_from_the_current_folder(tiny, own_module):
    assert summarize(tiny, reward="own_things:third").indices == (2,)
    for name in ("own_things:Last", "own_things:ready", "own_things:last"):
        summary = summarize(tiny, agent=name, seed=4, readable=False)
        assert (summary.indices, summary.agent.seed) == ((8,), 4)


@pytest.mark.parametrize("make", [make_reward, make_agent])
@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("own_nothing:x", "no module own_nothing in the current folder"),
        ("own_things:x", r"own_things\.py has no x"),
        ("own_things:number", "must be a"),
        ("own_broken:x", "No module named 'not_installed_anywhere'"),
    ],
)
def test_a_failed_import_names_its_cause(own_module, make, spec, cause):
    with pytest.raises(RelisError, match=cause):
        make(spec)


def test_a_stored_file_never_causes_an_import(example, own_module):
    stored = json.loads((ROOT / "tests" / "stored" / "preferences-1.json").read_text())
    Path("answers.json").write_text(json.dumps(stored | {"base": "own_things:third"}))
    with pytest.raises(RelisError):
        summarize(example, reward="answers.json")
    assert "own_things" not in sys.modules


@pytest.mark.parametrize("name", ["default", "rouge", "js", "asrl", "relis", "quality"])
def test_score_checks_its_indices(example, name):
    bound = make_reward(name).bind(example, 100)
    for index in (len(example.sentences), 2**32, -2, 0.5):
        with pytest.raises(RelisError, match="ind"):
            bound.score(np.array([[0, index]]))
    assert bound.score([[3, 0, -1]])[0] == pytest.approx(bound([3, 0]))


@pytest.mark.parametrize("asked", [{}, {"words": 40}, {"query": "What will the new wall cost?"}])
def test_a_sum_of_the_default_alone_gives_the_defaults_summary(example, asked):
    alone = WeightedSum([(1, "default")])
    ours, default = summarize(example, reward=alone, **asked), summarize(example, **asked)
    assert (ours.indices, ours.answered) == (default.indices, default.answered)
    assert ours.task.reward.for_readers
