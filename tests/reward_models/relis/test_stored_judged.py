"""`quality-v1` and a saved model of a user's features keep their values."""

import json

import pytest

from relis_gym import Cluster
from relis_gym.reward_models import make_reward
from tests.helpers import ROOT

STORED = ROOT / "tests" / "stored"
EXPECTED = json.loads((STORED / "expected-judged.json").read_text("utf-8"))


def values(reward):
    cluster = Cluster.from_sentences([EXPECTED["sentences"]], language="en")
    return [reward(list(map(int, summary.split())), cluster) for summary in EXPECTED["summaries"]]


def test_quality():
    assert values(make_reward("quality-v1")) == pytest.approx(EXPECTED["quality-v1"])


def test_a_users_model_finds_its_features_by_name():
    def features(summary, cluster):
        return {"commas": cluster.text(summary).count(","), "sentences": len(summary)}

    reward = make_reward(STORED / "judged-1.npz", features=features)
    assert values(reward) == pytest.approx(EXPECTED["judged-1.npz"])
