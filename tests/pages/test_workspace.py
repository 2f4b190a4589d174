import json
import shutil
from pathlib import Path

import pytest

from relis_gym import Cluster, RelisError, Request, summarize
from relis_gym.pages.folder import current_files, sources_among
from relis_gym.pages.workspace import Workspace
from relis_gym.pages.workspace_file import Mark
from relis_gym.reward_models.registry import fixed_name
from relis_gym.tuning import Tuner
from tests.helpers import FLOOD
from tests.pages.browsing import write
from tests.reward_models.preferences.releases import RELEASES, STORED, read_by, says

REQUEST = Request(readable=True)


@pytest.fixture(autouse=True)
def never_serving(monkeypatch):
    monkeypatch.setattr("relis_gym.pages.server.run", lambda *_, **__: pytest.fail("it started"))


@pytest.fixture
def save(tmp_path):
    return shutil.copy(STORED / "workspace-1.json", tmp_path / "work.json")


def test_a_stored_workspace_opens_whole(example, save):
    record, workspace = json.loads(save.read_text()), Workspace(example, REQUEST, save=save)
    choices = workspace.choices
    assert (choices.view, choices.query, choices.words) == ("compare", "flood wall", 70)
    assert (choices.by, [answer.choice for answer in choices.answers]) == ("document", ["b", "a"])
    assert sources_among(choices.read, example) == {"fictional-1-flood.txt"}
    text = workspace.result(choices).text
    assert (record["kept"][0] in text, record["removed"][0] in text) == (True, False)
    workspace.change(view="summary")
    rewritten = json.loads(save.read_text())
    changed = {name for name in record if rewritten.get(name) != record[name]}
    assert changed <= {"version", "view", "files", "read", "kept", "removed"}
    assert [mark["text"] for mark in rewritten["marks"]] == record["kept"] + record["removed"]
    workspace.change(query="the shelter")
    assert (len(workspace.choices.own_marks), len(workspace.choices.own_answers)) == (2, 2)
    assert Workspace(example, REQUEST, save=save).stored.choices == workspace.choices


def test_a_stored_workspace_keeps_the_history_of_each_file_of_one_name(tmp_path, save):
    shutil.copy(STORED / "workspace-3.json", save)  # both files were read, and then edited
    added = {
        "jan": "The mill was sold to a baker.",
        "feb": "The ferry will run daily from the quay.",
    }
    for month, text in added.items():
        write(tmp_path / month, notes_txt=f"The board met in {month.title()} as usual. {text}")
    cluster = Cluster.from_paths([tmp_path / month for month in added])
    workspace = Workspace(cluster, REQUEST, reward="concepts-v2", save=save)
    assert workspace.choices.everything
    workspace.change(everything=False)
    summary = workspace.result(workspace.choices)
    assert {sentence.text for sentence in summary.sentences} == set(added.values())


def test_a_file_that_was_recorded_by_its_bare_name_keeps_its_history(tmp_path):
    folder = write(tmp_path / "jan", notes_txt="The board met on Monday as usual.")
    workspace = Workspace(Cluster.from_paths(folder), REQUEST, save=tmp_path / "2.json")
    workspace.change(read=(workspace.choices.seen[0]._replace(name="notes.txt"),), seen=())
    write(folder, notes_txt="The board met on Monday as usual. The mill was sold to a baker.")
    workspace = Workspace(Cluster.from_paths(folder), REQUEST, save=tmp_path / "2.json")
    assert workspace.result(workspace.choices).text == "The mill was sold to a baker."


def test_summarize_names_a_workspace_that_it_cannot_use(relis, save, tmp_path):
    assert relis("summarize", FLOOD, "--workspace", tmp_path / "no.json").failed_with("no such")
    other = write(tmp_path / "other", a_txt="The mill closed.")
    assert relis("summarize", other, "--workspace", save).failed_with("other documents")


def test_stored_answers_stay_on_their_reward_until_they_are_forgotten(example, save):
    workspace = Workspace(example, REQUEST, save=save)
    assert workspace.preferences().base == "concepts-v1"
    workspace.change(answers=(), query=None)
    assert json.loads(save.read_text())["base"] == fixed_name("default")


def test_a_folder_may_move_grow_and_change(save, tmp_path):
    folder = shutil.copytree(FLOOD, tmp_path / "moved")
    (folder / "new.txt").write_text("The new flood wall was finished in May.")
    (folder / "fictional-1-flood.txt").write_text("The first report was withdrawn.")
    workspace = Workspace(Cluster.from_paths(folder), REQUEST.but(words=90), save=save)
    assert (workspace.choices.words, workspace.choices.query) == (90, "flood wall")
    assert not sources_among(workspace.choices.read, workspace.cluster)
    assert workspace.choices.kept[0] in workspace.result(workspace.choices).text


@pytest.mark.parametrize("release", RELEASES)
def test_a_stored_workspace_outlives_a_change_of_readers_and_splitter(release, save):
    shutil.copy(STORED / "workspace-1-reread.json", save)
    record, cluster = json.loads(save.read_text()), read_by(release)
    for _ in range(2):  # as it was stored, and as it is saved again
        workspace = Workspace(cluster, REQUEST, save=save)
        choices = workspace.choices
        assert not any(mark.lapsed for mark in choices.marks)
        assert [Path(name).suffix for name in sources_among(choices.read, cluster)] == [".vtt"]
        for name in ("kept", "removed"):
            assert all(says(getattr(choices, name), text) for text in record[name])
        for answer, stored in zip(choices.answers, record["answers"], strict=True):
            assert all(says(answer.a, text) for text in stored["a"])
        summary = workspace.result(choices)
        assert set(choices.kept) <= {sentence.text for sentence in summary.sentences}
        workspace.change(words=choices.words + 1)


def test_a_sentence_that_was_edited_is_not_taken_for_its_like_in_another_file(tmp_path):
    folder, save = tmp_path / "notes", tmp_path / "work.json"
    rise, no_rise = "The new wall will be higher.", "The new wall will not be higher."
    write(folder, first_txt=rise, second_txt=no_rise)
    Workspace(Cluster.from_paths(folder), REQUEST, save=save).change(marks=(Mark(rise, keep=True),))
    write(folder, first_txt="The plan was withdrawn.")
    choices = Workspace(Cluster.from_paths(folder), REQUEST, save=save).choices
    assert choices.marks == (Mark(rise, keep=True, lapsed=True),)


def test_a_workspace_is_a_reward_for_its_folder_as_that_grows(relis, save, tmp_path):
    folder = write(shutil.copytree(FLOOD, tmp_path / "moved"), new_txt="The wall was finished.")
    plain, tuned = (
        relis("summarize", folder, "--reward", reward, "--format", "json").json()["utility"]
        for reward in ("concepts-v1", save)
    )
    assert plain != tuned
    assert relis("summarize", folder / "new.txt", "--reward", save).failed_with("other documents")
    before = save.read_bytes()
    assert relis("tune", folder, "--save", save).failed_with("not a relis preferences file")
    assert save.read_bytes() == before


def test_a_kept_sentence_waits_while_its_file_is_marked_as_read(example):
    workspace, first = Workspace(example, REQUEST), example.sentences[0]
    workspace.change(
        marks=(Mark(first.text, keep=True),), read=(current_files(example)[first.source],)
    )
    assert first.text not in workspace.result(workspace.choices).text
    assert "kept sentence" in workspace.warnings()[0]
    workspace.change(read=())
    assert first.text in workspace.result(workspace.choices).text
    assert not workspace.warnings()


def test_a_change_that_cannot_be_saved_does_not_count(example, save):
    workspace = Workspace(example, REQUEST, save=save)
    before = workspace.choices
    save.unlink()
    save.mkdir()
    with pytest.raises(RelisError, match="cannot write"):
        workspace.change(words=200)
    assert workspace.choices == before


def test_the_answers_of_tune_are_carried_on(example):
    tuner = Tuner(example)
    tuner.answer("b")
    workspace = Workspace(example, REQUEST, reward=tuner.reward())
    assert (
        workspace.result(workspace.choices).text == summarize(example, reward=tuner.reward()).text
    )
    assert workspace.choices.answers == tuner.written


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 4}, "newer"),
        ({"format": "relis-preferences"}, "not a relis workspace"),
        ({"kept": "one"}, "damaged"),
        ({"words": 0}, "damaged"),
        ({"view": None}, "damaged"),
        ({"files": []}, "other documents"),
        ({"base": "os:getcwd"}, "unknown reward"),
    ],
)
def test_an_unusable_file_is_named_and_left_as_it_is(relis, save, changes, cause):
    save.write_text(text := json.dumps(json.loads(save.read_text()) | changes))
    assert relis("serve", FLOOD, "--save", save).failed_with(cause)
    assert save.read_text() == text


def test_a_document_is_not_a_place_to_save(relis, tmp_path):
    (tmp_path / "a.txt").write_text("The mill closed.")
    assert relis("serve", tmp_path, "--save", tmp_path / "a.txt").failed_with("is an input")
    assert relis("serve", tmp_path, "--port", 70000).failed_with("port 70000")
