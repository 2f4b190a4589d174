"""Files written by earlier releases open whole, and named rewards keep their values."""

import json
from pathlib import Path

import pytest

from relis_gym import Cluster, Request
from relis_gym.agents import load_agent
from relis_gym.envs import Task
from relis_gym.evaluation import System
from relis_gym.experiments.harness.runner import RESULTS
from relis_gym.experiments.paper import tables
from relis_gym.reward_models import make_reward

STORED = Path(__file__).parent / "stored"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED["rewards"])
def test_named_rewards_keep_their_values(example, name):
    for words, value in EXPECTED["rewards"][name].items():
        reward = make_reward(name).bind(example, int(words))
        assert reward(EXPECTED["summary"]) == pytest.approx(value, rel=1e-5)


def test_concepts_v2_keeps_its_values_for_every_kind_of_request(example):
    expected = json.loads((STORED / "expected-concepts-v2.json").read_text())
    for case in expected["cases"]:
        cluster = Cluster.from_documents(example.documents, language=case.get("language", "en"))
        known = example.documents[: case.get("known", 0)]
        asked = cluster.asked(query=case.get("query"), known=known).under(Request(encoder="words"))
        reward = make_reward("concepts-v2").bind(asked, case["words"])
        assert reward(expected["summary"]) == pytest.approx(case["value"], rel=1e-4)


def test_policy(example):
    agent = load_agent(STORED / "policy-1.npz")
    assert agent.predict(Task.create(example, "concepts-v1")) == EXPECTED["policy"]
    assert len(agent.learning_curve) == agent.episodes == 50


@pytest.mark.filterwarnings("error")
def test_policy_of_version_2(example):
    agent = load_agent(STORED / "policy-2.npz")
    assert agent.predict(Task.create(example, "rouge", keep=[5], drop=[0])) == [5, 43, 24, 22, 47]
    assert not agent.cross_input


def test_preferences(example):
    reward = make_reward(STORED / "preferences-1.json")
    assert [answer.choice for answer in reward.answers(example)] == ["a", "skip", "b"]
    assert reward(EXPECTED["summary"], example) == pytest.approx(EXPECTED["preferences"], rel=1e-5)


def test_summaries_and_results(tmp_path):
    assert "Marrow Bridge" in System.read(STORED / "summaries-1.jsonl").summaries["example"]
    lines = [row for _, row in RESULTS.read_lines(STORED / "results-1.jsonl")]
    (table,) = tables._table1_report(
        [line["cell"] | row for line in lines for row in line["rows"]], tmp_path
    )
    assert [row[1:4] for row in table.rows] == [["1", "3", "30"]] * 3
