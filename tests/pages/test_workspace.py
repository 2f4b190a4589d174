import json
import shutil
from dataclasses import replace

import pytest

from relis_gym import Cluster, RelisError, Request, summarize
from relis_gym.pages.workspace import Workspace
from relis_gym.tuning import Tuner
from tests.helpers import FLOOD, ROOT

REQUEST = Request(readable=True)


@pytest.fixture(autouse=True)
def never_serving(monkeypatch):
    monkeypatch.setattr("relis_gym.pages.server.run", lambda *_, **__: pytest.fail("it started"))


@pytest.fixture
def save(tmp_path):
    return shutil.copy(ROOT / "tests" / "stored" / "workspace-1.json", tmp_path / "work.json")


def test_a_stored_workspace_opens_whole(example, save):
    record, workspace = json.loads(save.read_text()), Workspace(example, REQUEST, save=save)
    choices = workspace.choices
    assert (choices.view, choices.query, choices.words) == ("compare", "flood wall", 70)
    assert (choices.by, [answer.choice for answer in choices.answers]) == ("document", ["b", "a"])
    assert workspace.read_sources(choices) == {"fictional-1-flood.txt"}
    text = workspace.result(choices).text
    assert (record["kept"][0] in text, record["removed"][0] in text) == (True, False)
    workspace.change(view="summary")
    rewritten = json.loads(save.read_text())
    assert rewritten | {"files": record["files"], "view": "compare"} == record


def test_a_folder_may_move_grow_and_change(save, tmp_path):
    folder = shutil.copytree(FLOOD, tmp_path / "moved")
    (folder / "new.txt").write_text("The new flood wall was finished in May.")
    (folder / "fictional-1-flood.txt").write_text("The first report was withdrawn.")
    workspace = Workspace(Cluster.from_paths(folder), REQUEST.but(words=90), save=save)
    assert (workspace.choices.words, workspace.choices.query) == (90, "flood wall")
    assert not workspace.read_sources(workspace.choices)
    assert workspace.choices.kept[0] in workspace.result(workspace.choices).text


def test_a_kept_sentence_is_found_when_it_is_read_differently(example, save):
    documents = [
        replace(d, text=d.text.replace("flood wall", "flood-wall")) for d in example.documents
    ]
    documents[0] = example.documents[0]
    workspace = Workspace(Cluster.from_documents(documents), REQUEST, save=save)
    (kept,) = workspace.choices.kept
    assert "flood-wall" in kept
    assert kept in workspace.result(workspace.choices).text


def test_a_kept_sentence_waits_while_its_file_is_marked_as_read(example):
    workspace, first = Workspace(example, REQUEST), example.sentences[0]
    workspace.change(kept=(first.text,), read=(workspace.files[first.source],))
    assert first.text not in workspace.result(workspace.choices).text
    assert "kept sentences" in workspace.warnings()[0]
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
        ({"version": 2}, "newer"),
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
