"""Policies that earlier releases fitted to files which are read otherwise now."""

import json
import shutil
from pathlib import Path

import pytest

from relis_gym import Cluster, RelisError, summarize
from relis_gym.agents import load_agent, make_agent
from relis_gym.envs import Task

POLICIES = Path(__file__).parents[1] / "stored" / "policies-on-files"
DOCUMENTS = POLICIES / "documents"
EXPECTED = json.loads((POLICIES / "expected.json").read_text("utf-8"))
WHOLE = [name for name in EXPECTED if not name.endswith(("1-attachment", "hidden", "links"))]
UNRELATED = "Otters have come back to the mill stream after forty years. Anglers saw two in May."


def task_for(name, path=None):
    cluster = Cluster.from_paths(path or DOCUMENTS / EXPECTED[name]["document"])
    return Task.create(cluster, EXPECTED[name]["reward"], readable=True, words=50)


def summary_of(policy, task):
    return [task.cluster.sentences[index].text for index in load_agent(policy).predict(task)]


@pytest.mark.filterwarnings("ignore:.*fit it again")
@pytest.mark.parametrize("name", WHOLE)
def test_it_gives_its_summary_also_when_saved_again(name, tmp_path):
    task = task_for(name)
    assert summary_of(POLICIES / f"{name}.npz", task) == EXPECTED[name]["summary"]
    agent = load_agent(POLICIES / f"{name}.npz")
    agent.predict(task)
    agent.save(tmp_path / "again.npz")
    assert summary_of(tmp_path / "again.npz", task) == EXPECTED[name]["summary"]


def test_mail_that_was_read_as_plain_text_gives_its_sentences_as_they_are_cut_now():
    with pytest.warns(UserWarning, match="sentence 1 of the 3 .* now begins or ends elsewhere"):
        first, *others = summary_of(POLICIES / "1-attachment.npz", task_for("1-attachment"))
    assert first.endswith("reported a rise in traffic of four per cent.")
    assert others == EXPECTED["1-attachment"]["summary"][1:]


def test_files_that_its_release_could_not_read_are_passed_over(tmp_path):
    (tmp_path / "a.rtf").write_text(rf"{{\rtf1 {UNRELATED}}}")
    shutil.copy(DOCUMENTS / "fictional-tables.html", tmp_path)
    found = summary_of(POLICIES / "1-tables.npz", task_for("1-tables", tmp_path))
    assert found == EXPECTED["1-tables"]["summary"]


def test_further_paragraphs_are_passed_over_with_a_warning(tmp_path):
    page = (DOCUMENTS / "fictional-tables.html").read_text("utf-8")
    (tmp_path / "a.html").write_text(page.replace("<table>", f"<p>{UNRELATED}</p><table>"), "utf-8")
    with pytest.warns(UserWarning, match="paragraphs that it lacked"):
        found = summary_of(POLICIES / "2-tables.npz", task_for("2-tables", tmp_path))
    assert found == EXPECTED["2-tables"]["summary"]


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("2-hidden", r"none of this policy's sentences can be found.*at its best, \d"),
        ("2-links", r"sentence \d of the 2 .*Order new tyres.* cannot be found"),
        ("3-links", r"sentence 1 of the 2 in this policy's summary cannot be found"),
    ],
)
def test_it_says_which_sentences_cannot_be_found(name, warning):
    with pytest.warns(UserWarning, match=warning):
        assert summary_of(POLICIES / f"{name}.npz", task_for(name)) == []


@pytest.mark.parametrize("name", EXPECTED)
def test_an_unrelated_text_is_refused(name, tmp_path):
    (tmp_path / "a.txt").write_text(UNRELATED)
    with pytest.raises(RelisError, match="another cluster"):
        summary_of(POLICIES / f"{name}.npz", task_for(name, tmp_path))


def test_an_unrelated_page_gets_no_sentence(tmp_path):
    (tmp_path / "a.html").write_text(f"<p>{UNRELATED}</p>")
    options = {"reward": "concepts-v2", "agent": str(POLICIES / "2-tables.npz"), "words": 50}
    says_why = pytest.warns(UserWarning, match="either others or read otherwise")
    with says_why, pytest.raises(RelisError, match="no sentence that can be used"):
        summarize(Cluster.from_paths(tmp_path), **options)


def test_a_short_sentence_is_not_found_within_another(tmp_path):
    rest = "The board met on Monday to discuss the depots. " * 4
    chosen = Cluster.from_sentences([["Otters.", rest]])
    make_agent("exact").fit(Task.create(chosen, "icsi", words=9, keep=[0])).save(tmp_path / "p")
    agent = load_agent(tmp_path / "p")
    later = Cluster.from_sentences([["Two otters came back.", rest]])
    with pytest.raises(RelisError, match="other sentences kept"):
        agent.predict(Task.create(later, "icsi", words=9, keep=[0]))
