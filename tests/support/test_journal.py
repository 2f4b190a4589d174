import codecs
from operator import itemgetter

import pytest

from relis_gym import RelisError
from relis_gym.support.journal import digest, open_journal
from relis_gym.support.storage import Format
from tests.helpers import read_rows

NOTES = Format("notes", 1)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "notes.jsonl"
    with opened(path) as journal:
        for key in "abc":
            journal.append({"key": key, "text": key * 3})
    return path


def opened(path):
    return open_journal(path, NOTES, key=itemgetter("key"))


def test_a_crash_at_any_byte_loses_only_the_unfinished_row(path):
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        with opened(path) as journal:
            assert list(journal) == list("abc")[: whole[:size].count(b"}")]
            for key in "abc"[len(journal) :]:
                journal.append({"key": key, "text": key * 3})
            assert journal["c"]["text"] == "ccc"
        assert path.read_bytes() == whole


def test_a_file_that_an_editor_saved_still_resumes(path):
    whole = path.read_bytes()
    path.write_bytes(codecs.BOM_UTF8 + whole.replace(b"\n", b"\r\n\r\n"))
    with opened(path) as journal:
        assert journal.finish(list("abc")) is None
    assert path.read_bytes() == whole


def test_finishing_orders_the_rows_and_keeps_the_others_as_private_as_they_were(path):
    path.chmod(0o600)
    with opened(path) as journal:
        backup = journal.finish(["c", "a"])
    assert [row["key"] for row in read_rows(path)] == ["c", "a"]
    assert [row["key"] for row in read_rows(backup)] == ["b"]
    assert backup.stat().st_mode == path.stat().st_mode


def test_a_failure_is_written_but_is_not_done(path):
    with opened(path) as journal:
        journal.append({"key": "d", "error": "no words"})
        journal.append({"key": "e", "error": "no words"})
    with opened(path) as journal:
        assert "d" not in journal
        journal.append({"key": "d", "text": "ddd"})
        assert journal.finish(list("abcd")) is None
    assert [row["text"] for row in read_rows(path)] == ["aaa", "bbb", "ccc", "ddd"]


def test_two_runs_cannot_share_a_file_through_a_link(path, link):
    with opened(path), pytest.raises(RelisError, match="in use"), opened(link(path)):
        pass


def test_a_digest_follows_content_and_not_names(tmp_path):
    for name, text in {"a": "same", "b": "same", "c": "other"}.items():
        (tmp_path / name).write_text(text)
    a, b, c = (digest("settings", [tmp_path / name]) for name in "abc")
    assert a == b != c
    assert a != digest("other settings", [tmp_path / "a"])
