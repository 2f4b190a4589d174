"""What release 0.3 stored under its default reward opens whole under today's."""

import json
import shutil

import pytest

from relis_gym import Cluster, Request, summarize
from relis_gym.agents import load_agent
from relis_gym.envs import Task
from relis_gym.pages.workspace import Workspace
from relis_gym.reward_models import WeightedSum, make_reward
from relis_gym.reward_models.registry import fixed_name
from relis_gym.tuning import Tuner
from tests.helpers import FLOOD, ROOT, read_rows

STORED = ROOT / "tests" / "stored"
RELEASE = STORED / "release-0.3"
POLICIES = json.loads((RELEASE / "expected.json").read_text())["policies"]
SUCCESSORS = {"answers-v1": "default", "reader-v1": "reader-v2"}

pytestmark = pytest.mark.usefixtures("models")


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copy(RELEASE / name, tmp_path / name)


def read(path):
    return json.loads(path.read_text())


@pytest.mark.parametrize(("base", "successor"), SUCCESSORS.items())
def test_preferences_are_refitted(example, base, successor):
    preferences = make_reward(RELEASE / f"preferences-3-{base}.json")
    answers = preferences.answers(example)
    assert [answer.choice for answer in answers] == ["b", "skip", "a"]
    assert preferences.base == fixed_name(successor)

    def lead_of_chosen(reward):
        table = reward.bind(example, 50).coverage
        return sum(answer.sign * (table(answer.a) - table(answer.b)) for answer in answers)

    assert lead_of_chosen(preferences) > lead_of_chosen(make_reward(successor))
    assert summarize(example, reward=preferences, words=50).indices


@pytest.mark.parametrize(("base", "successor"), SUCCESSORS.items())
@pytest.mark.parametrize("names_its_reward", [False, True])
def test_tuning_resumes(example, copy, base, successor, names_its_reward):
    save = copy(f"preferences-3-{base}.json")
    before = read(save)["answers"]
    reward = successor if names_its_reward else "default"
    Tuner(example, reward=reward, words=50, save=save).answer("a")
    assert read(save)["answers"][:-1] == before
    assert read(save)["base"] == fixed_name(successor)


def test_the_command_resumes(relis, copy):
    save = copy("preferences-3-reader-v1.json")
    result = relis("tune", FLOOD, "--save", save, "--rounds", 3, "--format", "json")
    assert result.json()["sentences"]
    assert "resuming after 3 saved answers" in result.err


def test_answers_on_a_sum_resume_on_the_same_sum_of_the_successor(example, copy):
    save = copy("preferences-3-reader-v1.json")
    mixture = {"base": "1 × reader-v1 + 0.5 × reaper", "base_is_code": True}
    save.write_text(json.dumps(read(save) | mixture))
    reward = WeightedSum([(1, "reader-v2"), (0.5, "reaper")])
    assert len(Tuner(example, reward=reward, save=save).answers) == 3


@pytest.mark.parametrize(("base", "successor"), SUCCESSORS.items())
def test_a_workspace_keeps_its_answers_and_marks(example, copy, base, successor):
    save = copy(f"workspace-2-{base}.json")
    before = read(save)
    workspace = Workspace(example, Request(readable=True), save=save)
    kept, removed = (mark["text"] for mark in before["marks"])
    text = workspace.result(workspace.choices).text
    assert kept in text
    assert removed not in text
    assert len(workspace.tuner(workspace.choices).answers) == 2
    workspace.change(view="summary")
    upgraded = {"version": 3, "everything": False, "base": fixed_name(successor)}
    assert read(save) == before | upgraded | {"view": "summary"}


@pytest.mark.filterwarnings("ignore:the rules have changed")
@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_gives_its_recorded_summary(example, name, tmp_path):
    cluster = example if name == "example" else Cluster.from_paths(RELEASE / name)
    task = Task.create(cluster, "default", readable=True, words=POLICIES[name]["words"])
    load_agent(RELEASE / f"policy-3-{name}.npz").save(tmp_path / "again.npz")
    with pytest.warns(UserWarning, match="reward.*fit it again"):
        summary = load_agent(tmp_path / "again.npz").predict(task)
    assert [cluster.sentences[index].text for index in summary] == POLICIES[name]["summary"]


def test_an_interrupted_batch_keeps_its_rows_and_starts_afresh(relis, copy):
    out = copy("summaries-interrupted.jsonl")
    finished = [json.loads(line) for line in out.read_text("utf-8").splitlines()[:-1]]
    assert relis("batch", STORED / "corpus.jsonl", "--out", out, "--jobs", 1).status == 0
    assert [row["id"] for row in read_rows(out)] == ["mill", "ferry", "asked", "short"]
    assert read_rows(out.with_name(f"{out.name}.1.bak")) == finished
