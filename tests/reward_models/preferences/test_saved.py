import json
import shutil
import sys
from dataclasses import replace

import pytest

from relis_gym import Cluster, RelisError, brief, summarize
from relis_gym.reward_models import WeightedSum, make_reward
from relis_gym.reward_models.preferences.matching import readings
from relis_gym.tuning import Tuner
from tests.helpers import FLOOD
from tests.reward_models.preferences.releases import RELEASES, STORED, read_by, says

DOCUMENTS = {path.suffix[1:]: path for path in (STORED / "preferences-1-documents").iterdir()}


@pytest.fixture
def save(tmp_path):
    return tmp_path / "mine.json"


@pytest.fixture
def folder(tmp_path, save):
    """A copy of the example, about which `save` holds two answers."""
    folder = shutil.copytree(FLOOD, tmp_path / "flood")
    tuner = Tuner(Cluster.from_paths(folder), save=save)
    tuner.answer("a")
    tuner.answer("b")
    return folder


def reread(cluster, change):
    """The same files, as another release might read them."""
    return Cluster.from_documents(replace(d, text=change(d.text)) for d in cluster.documents)


def check_whole(preferences, cluster):
    for answer, stored in zip(preferences.answers(cluster), preferences.written, strict=True):
        assert answer.choice == stored.choice
        for indices, texts in zip(answer[:2], stored[:2], strict=True):
            assert all(says([cluster.text(indices)], text) for text in texts)


@pytest.mark.parametrize("release", RELEASES)
def test_version_2_outlives_a_change_of_readers_and_splitter(release, caplog):
    check_whole(make_reward(STORED / "preferences-2-reread.json"), read_by(release))
    assert not caplog.records


def test_answers_on_an_earlier_default_keep_their_values(example, save):
    shutil.copy(STORED / "preferences-2-concepts-v2.json", save)
    for reward in (make_reward(save), Tuner(example, save=save).reward()):
        assert reward([0, 5, 22], example) == pytest.approx(0.366702, rel=1e-4)


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
def test_only_its_owner_can_read_the_file(folder, save):
    assert save.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("kind", sorted(DOCUMENTS))
def test_version_1_applies_to_its_files_and_to_no_others(kind, caplog):
    cluster, path = Cluster.from_paths(DOCUMENTS[kind]), STORED / f"preferences-1-{kind}.json"
    preferences = make_reward(path)
    check_whole(preferences, cluster)
    assert not caplog.records
    assert preferences([0, 1], cluster) != make_reward("concepts-v1")([0, 1], cluster)
    others = Cluster.from_paths([file for file in DOCUMENTS.values() if file != DOCUMENTS[kind]])
    with pytest.raises(RelisError, match="other documents"):
        summarize(others, reward=path)


def test_version_2_applies_to_its_files_and_to_no_fewer(caplog):
    preferences = make_reward(STORED / "preferences-2.json")
    answers = preferences.answers(Cluster.from_paths(DOCUMENTS.values()))
    assert ([answer.choice for answer in answers], caplog.records) == (["b", "skip", "a"], [])
    with pytest.raises(RelisError, match=r"fictional-ferry\.pdf is missing"):
        preferences.answers(Cluster.from_paths(DOCUMENTS["csv"]))


def test_a_lost_sentence_is_named_and_survives_saving(example, save, caplog):
    shutil.copy(STORED / "preferences-1.json", save)
    before = json.loads(save.read_text())["answers"]
    lost = before[0]["a"][1]
    tuner = Tuner(reread(example, lambda text: text.replace(lost, "")), save=save)
    (warning,) = caplog.messages
    assert lost[:60] in warning
    assert save.read_bytes() == (STORED / "preferences-1.json").read_bytes()
    tuner.answer("a")
    after = json.loads(save.read_text())
    assert (after["version"], after["answers"][:-1]) == (3, before)


@pytest.mark.parametrize(
    ("stored", "found"),
    [
        ("The hall holds 104 seats in all.", [0]),
        ("The co\xadoperative has not approved the new plan.3", [1]),
        ("The hall holds 104 seats in all.2 The cooperative has approved the new plan.", [0, 1]),
        ("Sales to non-U.S.", []),
        ("buyers rose by a third in the spring.", [2]),
        ("The pump should allowed to run dry again.", [3]),
        ("The barn holds 104 goats in all.", []),
        ("The hall holds 105 seats in all.", []),
        ("Ka¿dy ¿eglarz wróci³ do portu przed burz¹.", [4]),
        ("The fee is crowns.", [5]),
        ("...", []),
    ],
)
def test_another_reading_is_found_and_another_sentence_is_not(stored, found):
    sentences = [
        "The hall holds 10⁴ seats in all.",
        "The cooperative has approved the new plan.",
        "Sales to non-U.S. buyers rose by a third in the spring.",
        "The pump should never be allowed to run dry again.",
        "Każdy żeglarz wrócił do portu przed burzą.",
        "The fee is 5 crowns.",
    ]
    for others in ([], [f"Entry {number} lists sacks of grain." for number in range(300)]):
        cluster = Cluster.from_sentences([sentences + others], language="en")
        assert readings([stored], cluster, ()).get(stored, ()) == tuple(sentences[i] for i in found)


def test_version_2_depends_on_no_reader(folder, save):
    cluster = reread(Cluster.from_paths(folder), lambda text: f"A heading\n\n{text.upper()}")
    assert len(make_reward(save).answers(cluster)) == 2


def test_a_file_saved_again_with_the_same_words_is_the_same(folder, save):
    for path in folder.iterdir():
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert len(make_reward(save).answers(Cluster.from_paths(folder))) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda path: path.write_text(f"{path.read_text()} It rained."), "2-wall.txt has changed$"),
        (lambda path: path.unlink(), ": fictional-2-wall.txt is missing$"),
        (lambda path: path.with_name("more.txt").write_text("It rained."), "more.txt is new$"),
    ],
)
def test_a_refusal_names_the_file(folder, save, change, cause):
    change(folder / "fictional-2-wall.txt")
    with pytest.raises(RelisError, match=cause):
        summarize(Cluster.from_paths(folder), reward=save)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_is_no_damage(folder, save, encoding):
    written = make_reward(save).written
    save.write_text(f"\n{save.read_text()}", encoding)
    assert make_reward(save).written == written


@pytest.mark.parametrize("is_code", [True, False])
def test_a_file_imports_nothing(folder, save, tmp_path, monkeypatch, is_code):
    (tmp_path / "never_imported.py").write_text("reward = len")
    monkeypatch.syspath_prepend(tmp_path)
    named = {"base": "never_imported:reward", "base_is_code": is_code}
    save.write_text(json.dumps(json.loads(save.read_text()) | named))
    cluster = Cluster.from_paths(folder)
    for use in (lambda: summarize(cluster, reward=save), lambda: Tuner(cluster, save=save)):
        with pytest.raises(RelisError, match="never_imported:reward"):
            use()
    assert "never_imported" not in sys.modules


def test_answers_on_an_object_resume_when_it_is_given_again(example, save):
    def mixture(share):
        return WeightedSum([(1, "default"), (share, "reaper")])

    first = Tuner(example, reward=mixture(0.5), save=save)
    first.answer("b")
    assert Tuner(example, reward=mixture(0.5), save=save).summary().text == first.summary().text
    with pytest.raises(RelisError, match="was started from"):
        Tuner(example, reward=mixture(2), save=save)


def test_a_file_that_another_release_skips_or_reads_is_no_change(folder, save):
    whole = Cluster.from_paths(folder)
    *documents, last = whole.documents
    fewer = replace(Cluster.from_documents(documents), skipped=((last.source, "unsupported"),))
    assert len(make_reward(save).answers(fewer)) == 2
    assert Tuner(fewer).reward().answers(whole) == []


def test_answers_shape_each_group_of_a_briefing(folder, save):
    cluster = Cluster.from_paths(folder)
    plain, tuned = (brief(cluster, by="document", words=40, reward=r) for r in ("default", save))
    assert [group.utility for group in tuned] != [group.utility for group in plain]
    with pytest.raises(RelisError, match="is missing"):
        brief(Cluster.from_documents(cluster.documents[1:]), reward=save)
