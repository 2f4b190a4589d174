import io
import json
import shutil
import signal
import sys

import pytest

from tests.helpers import FLOOD, running


@pytest.fixture
def save(tmp_path):
    return tmp_path / "answers.json"


@pytest.fixture
def tune(relis, monkeypatch):
    def run(replies, *arguments, path=FLOOD, style="json"):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(replies)))
        return relis("tune", path, "--format", style, *arguments)

    return run


def choices(save):
    return [answer["choice"] for answer in json.loads(save.read_text())["answers"]]


def test_the_saved_answers_are_a_reward(tune, relis, save):
    result = tune(b"a\nskip\nB\nb\n", "--rounds", 4, "--save", save)
    questions = [json.loads(line) for line in result.out.splitlines()[:-1]]
    assert [set(question) for question in questions] == [{"a", "b"}] * 4
    assert len({frozenset(question.values()) for question in questions}) == 4
    assert choices(save) == ["a", "skip", "b", "b"]
    assert relis("summarize", FLOOD, "--reward", save, "--format", "json").json() == result.json()
    assert relis("summarize", FLOOD, "--format", "json").json() != result.json()


def test_bad_answers_undo_and_the_end_of_input(tune, save):
    result = tune(b"u\nmaybe\n\xff\na\nb\nundo\n", "--save", save)
    lines = result.out.splitlines()
    assert result.err.count("is not an answer") == 2
    assert (lines[0], lines[4]) == (lines[3], lines[6])
    assert choices(save) == ["a"]
    assert result.json() == tune(b"a\nfinish\n").json()


def test_the_terminal_marks_differences(tune):
    question = json.loads(tune(b"").out.splitlines()[0])
    shown = tune(b"f\n", style="text").err.splitlines()
    marked = [line[4:] for line in shown if line.startswith("  + ")]
    assert marked
    assert all((text in question["a"]) != (text in question["b"]) for text in marked)


@pytest.mark.parametrize("stop", ["interrupt", "kill"])
def test_an_interrupted_sitting_resumes(tune, save, stop):
    with running("tune", FLOOD, "--format", "json", "--save", save) as process:
        for reply in ("a\n", "b\n"):
            process.stdout.readline()
            process.stdin.write(reply)
            process.stdin.flush()
        process.stdout.readline()
        if stop == "kill" or sys.platform == "win32":
            process.kill()
        else:
            process.send_signal(signal.SIGINT)
        process.wait(timeout=30)
        assert "Traceback" not in process.stderr.read()
    resumed = tune(b"a\n", "--rounds", 3, "--save", save)
    assert resumed.out.splitlines() == tune(b"a\nb\na\n", "--rounds", 3).out.splitlines()[2:]


def test_moved_documents_are_fine_and_changed_ones_are_noticed(tune, relis, save, tmp_path):
    tune(b"a\n", "--save", save)
    moved = shutil.copytree(FLOOD, tmp_path / "moved")
    assert "resuming after 1" in tune(b"", "--save", save, path=moved).err
    (moved / "more.txt").write_text("The mill closed.")
    assert tune(b"a\n", "--save", save, path=moved).failed_with("more.txt is new")
    assert relis("summarize", moved, "--reward", save).failed_with("changed")
    assert choices(save) == ["a"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("]\n}", "", "damaged"),
        ('"version": 3', '"version": 4', "newer"),
        ('"choice": "a"', '"choice": 3', "damaged"),
    ],
)
def test_a_damaged_save_file_is_left_as_it_is(tune, save, old, new, cause):
    tune(b"a\n", "--save", save)
    save.write_text(damaged := save.read_text().replace(old, new))
    assert tune(b"a\n", "--save", save).failed_with(cause)
    assert save.read_text() == damaged


def test_only_one_possible_summary(tune, tmp_path):
    (tmp_path / "a.txt").write_text("The mill closed.")
    result = tune(b"a\n", path=tmp_path)
    assert json.loads(result.out)["summary"] == "The mill closed."
    assert "no other summary" in result.err


def test_the_query_and_the_known_files_reach_the_reward(tune, tmp_path, monkeypatch):
    (tmp_path / "listening.py").write_text(
        "from relis_gym.reward_models import make_reward\n"
        "class Reward:\n"
        "    def bind(self, cluster, words):\n"
        "        print(cluster.query, len(cluster.known), words)\n"
        "        return make_reward('icsi').bind(cluster, words)\n"
    )
    (tmp_path / "read.txt").write_text("The river rose.")
    monkeypatch.syspath_prepend(tmp_path)
    asked = "--query", "wall", "--known", tmp_path / "read.txt", "--words", 60
    result = tune(b"a\n", "--reward", "listening:Reward", *asked)
    assert result.out.splitlines()[0] == "wall 1 60"
    assert result.json()["words"] <= 60
