"""What was written for release 0.1, or stored by it, keeps working."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from relis_gym import RelisError
from relis_gym.agents import load_agent
from relis_gym.envs import Task
from relis_gym.reward_models import make_reward
from tests.helpers import FLOOD

RELEASE = Path(__file__).parent / "stored" / "release-0.1"
EXPECTED = json.loads((RELEASE / "expected.json").read_text())
_PARTS = re.split(r"^## (.*)", (RELEASE / "examples.md").read_text("utf-8"), flags=re.M)
PAGES = dict(zip(_PARTS[1::2], _PARTS[2::2], strict=True))


@pytest.mark.parametrize("page", PAGES)
def test_its_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(FLOOD, tmp_path / "examples" / "flood")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", PAGES[page], re.M | re.S):
        if "sb3" in code and not find_spec("sb3_contrib"):
            pytest.skip("the last example needs the sb3 extra")
        if language == "python":
            # The one step of CHANGELOG.md that these examples need.
            exec(code.replace("reward_models.answers", "reward_models.preferences"), names)
        else:
            run = {"input": "a\nb\n", "capture_output": True, "text": True, "timeout": 300}
            done = subprocess.run(["bash", "-ec", code], **run)
            assert done.returncode == 0, done.stderr


@pytest.mark.filterwarnings("ignore:the rules have changed")
@pytest.mark.parametrize("file", EXPECTED["policies"])
def test_its_readable_policies_give_their_summaries(file, example, tmp_path):
    reward, summary = EXPECTED["policies"][file].values()
    load_agent(RELEASE / file).save(tmp_path / "again")
    agent = load_agent(tmp_path / "again")
    with pytest.raises(RelisError, match="another cluster, budget"):
        agent.predict(Task.create(example, reward, readable=True, words=90))
    assert agent.predict(Task.create(example, reward, readable=True)) == summary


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
