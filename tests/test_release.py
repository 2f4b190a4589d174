"""What was written for release 0.1, or stored by it, keeps working."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

from relis_gym import Cluster, RelisError, Request, summarize
from relis_gym.agents import Agent, load_agent, make_agent
from relis_gym.envs import Task
from relis_gym.moved import MOVED
from relis_gym.reward_models import REWARDS, make_reward
from tests.helpers import FLOOD, run_python
from tests.mdp.chained import with_leans

RELEASE = Path(__file__).parent / "stored" / "release-0.1"
INTERFACE = json.loads((RELEASE / "interface.json").read_text())
EXPECTED = json.loads((RELEASE / "expected.json").read_text())
_PARTS = re.split(r"^## (.*)", (RELEASE / "examples.md").read_text("utf-8"), flags=re.M)
PAGES = dict(zip(_PARTS[1::2], _PARTS[2::2], strict=True))
HAS_EXTRAS = all(map(find_spec, ["sb3_contrib", "sentence_transformers"]))
NEEDS_EXTRAS = re.compile(r"sb3|cnn|neural|deep|priorsum|ppo|a2c|dqn")


def runnable(names):
    return [name for name in names if HAS_EXTRAS or not NEEDS_EXTRAS.search(name)]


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


def takes(function, released):
    """Whether calls with the released parameters, by position or by name, still bind."""
    positional, _, keywords = (part.split() for part in released.partition("*"))
    now = inspect.signature(function).parameters
    by_position = [name for name, p in now.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    accepted = set(now)
    if any(p.kind is p.VAR_KEYWORD for p in now.values()):  # passed on to `Task.create`
        accepted |= {field.name for field in fields(Request)} | {"penalty"}
    return by_position[: len(positional)] == positional and set(keywords) <= accepted


def test_its_names_import_and_take_their_parameters():
    changed = []
    for name in runnable(INTERFACE["names"]):
        found, released = resolve_name(name), INTERFACE["names"][name]
        if released and not takes(found, released):
            changed.append(f"{name}({released})")
    assert not changed


def test_its_agents_rewards_and_flags_remain(relis):
    assert set(INTERFACE["rewards"]) <= set(REWARDS)
    for name in runnable(INTERFACE["agents"]):
        assert set(INTERFACE["agents"][name].split()) <= {f.name for f in fields(make_agent(name))}
    for command, flags in INTERFACE["commands"].items():
        assert set(flags.split()) <= set(re.findall(r"--[\w-]+", relis(command, "--help").out))


def test_moved_modules_are_attributes_and_are_the_present_ones():
    pairs = {old: MOVED[old] for old in MOVED if not re.search("sb3|cnn|experiments", old)}
    checks = [f"assert relis_gym.{old}.__name__ == 'relis_gym.{new}'" for old, new in pairs.items()]
    assert run_python("\n".join(["import relis_gym", *checks, "print(1)"])) == "1"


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
