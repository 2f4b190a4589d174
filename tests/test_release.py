"""What was written for release 0.1, or stored by it, keeps working."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from relis_gym import Cluster, RelisError, summarize
from relis_gym.agents import Agent, load_agent
from relis_gym.envs import Task
from relis_gym.reward_models import make_reward
from tests.helpers import FLOOD
from tests.mdp.chained import with_leans

RELEASE = Path(__file__).parent / "stored" / "release-0.1"
EXPECTED = json.loads((RELEASE / "expected.json").read_text())
_PARTS = re.split(r"^## (.*)", (RELEASE / "examples.md").read_text("utf-8"), flags=re.M)
PAGES = dict(zip(_PARTS[1::2], _PARTS[2::2], strict=True))


@pytest.mark.parametrize("page", PAGES)
def test_its_examples_run_unchanged(page, tmp_path, monkeypatch):
    shutil.copytree(FLOOD, tmp_path / "examples" / "flood")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", PAGES[page], re.M | re.S):
        if "sb3" in code and not find_spec("sb3_contrib"):
            pytest.skip("the last example needs the sb3 extra")
        if language == "python":
            exec(code, names)
        else:
            run = {"input": "a\nb\n", "capture_output": True, "text": True, "timeout": 300}
            done = subprocess.run(["bash", "-ec", code], **run)
            assert done.returncode == 0, done.stderr


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("file", EXPECTED["policies"])
def test_its_readable_policies_apply_under_old_and_new_rules(file, tmp_path):
    reward, summary = EXPECTED["policies"][file].values()
    load_agent(RELEASE / file).save(tmp_path / "again")
    agent = load_agent(tmp_path / "again")

    def predict(cluster):
        return agent.predict(Task.create(cluster, reward, readable=True))

    assert predict(with_leans(Cluster.example(), [], EXPECTED["ineligible"])) == summary
    stricter = with_leans(Cluster.example(), [2, 22], [summary[0], *EXPECTED["ineligible"]])
    assert summary[0] not in predict(stricter)
    assert set(predict(Cluster.example())) & set(summary)
    with pytest.raises(RelisError, match="another cluster, budget"):
        agent.predict(Task.create(stricter, reward, readable=True, words=90))


def test_a_subclass_whose_own_fit_ties_it_to_no_task_is_not_fitted_again(tiny, example, tmp_path):
    class Nth(Agent):
        name = "nth"

        def fit(self, env):
            self.policy = {"n": np.array([env.n_sentences - 1])}
            return self

        def _predict(self, task):
            return self.policy["n"]

    Nth().fit(Task.create(tiny, "js")).save(tmp_path / "policy")
    for agent in (Nth().fit(Task.create(tiny, "js")), Nth.load(tmp_path / "policy")):
        assert summarize(example, reward="js", agent=agent, readable=False).indices == (8,)


def test_its_policies_notice_another_reward(example):
    agent = load_agent(RELEASE / "policy-td-concepts-v1.npz")
    with pytest.warns(UserWarning, match="another reward"):
        agent.predict(Task.create(example, "reaper", readable=True))


def test_its_cross_input_policy_applies(example):
    pytest.importorskip("sb3_contrib")
    agent = load_agent(RELEASE / "policy-cross-input.npz")
    assert agent.cross_input
    assert agent.predict(Task.create(example, "js")) == EXPECTED["cross-input"]


@pytest.mark.parametrize("file", EXPECTED["rewards"])
def test_its_trained_rewards_keep_their_values(example, file):
    utility = make_reward(RELEASE / file)([0, 5, 9], example)
    assert utility == pytest.approx(EXPECTED["rewards"][file], rel=1e-4)
