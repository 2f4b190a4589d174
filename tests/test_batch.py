import time

import pytest

from relis_gym import batch
from relis_gym.support.storage import exclusive
from tests.helpers import FLOOD, read_rows, running, write_corpus, write_rows


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def expected(relis, corpus, tmp_path):
    assert relis("batch", corpus, "--out", tmp_path / "expected").status == 0
    return (tmp_path / "expected").read_bytes()


def test_output_does_not_depend_on_the_workers(relis, corpus, out, expected):
    assert relis("batch", corpus, "--out", out, "--jobs", 2).status == 0
    assert out.read_bytes() == expected
    assert [row["id"] for row in read_rows(out)] == [row["id"] for row in read_rows(corpus)]


def test_dask_gives_the_same_rows(relis, corpus, out, expected):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local:
        result = relis("batch", corpus, "--out", out, "--scheduler", local.scheduler_address)
        assert local.scheduler.n_tasks > 0
    assert result.status == 0, result.err
    assert out.read_bytes() == expected


def test_failed_clusters_get_error_rows_while_the_rest_finish(relis, corpus, tmp_path, out):
    good = read_rows(corpus)[0]
    bad = write_rows(
        tmp_path / "bad.jsonl", [{"id": "empty", "documents": []}, [], good, good, {"id": "x"}]
    )
    assert relis("batch", bad, "--out", out).failed_with("4 of the clusters failed")
    assert ["error" in row for row in read_rows(out)] == [True, True, False, True, True]


@pytest.mark.parametrize("kept", [0.001, 0.5, 1])
def test_resuming_does_only_what_is_missing(relis, corpus, out, expected, monkeypatch, kept):
    out.write_bytes(expected[: int(kept * len(expected))])
    whole_rows, calls, run = out.read_bytes().count(b"\n"), [], batch._run
    monkeypatch.setattr(batch, "_run", lambda job: calls.append(job) or run(job))
    relis("batch", corpus, "--out", out)
    assert out.read_bytes() == expected
    assert len(calls) == 6 - whole_rows
    assert sorted(path.name for path in out.parent.iterdir()) == [
        ".expected.lock",
        ".out.jsonl.lock",
        "expected",
        "out.jsonl",
    ]


def test_a_killed_run_loses_and_doubles_nothing(relis, tmp_path, out):
    corpus = write_corpus(tmp_path / "long.jsonl", 150)
    with running("batch", corpus, "--out", out) as process:
        while process.poll() is None and not (out.exists() and out.stat().st_size):
            time.sleep(0.005)
    before = out.read_bytes()
    assert 0 < before.count(b"\n") < 150
    relis("batch", corpus, "--out", out, "--jobs", 2)
    assert out.read_bytes().startswith(before)
    assert [row["id"] for row in read_rows(out)] == [f"synthetic-{i}" for i in range(150)]


def test_other_settings_start_afresh_and_keep_the_old_rows(relis, corpus, out, expected):
    out.write_bytes(expected)
    assert "out.jsonl.1.bak" in relis("batch", corpus, "--out", out, "--words", 30).err
    assert all(row["words"] <= 30 for row in read_rows(out))
    assert out.with_name("out.jsonl.1.bak").read_bytes() == expected


def test_a_changed_document_is_summarised_again(relis, tmp_path, out):
    (tmp_path / "corpus" / "mill").mkdir(parents=True)
    for text in ("The mill closed.", "The mill opened."):
        (tmp_path / "corpus" / "mill" / "a.txt").write_text(text)
        relis("batch", tmp_path / "corpus", "--out", out)
        assert [row["summary"] for row in read_rows(out)] == [text]


def test_other_peoples_files_are_left_alone(relis, corpus, out):
    for content in (corpus.read_bytes(), b"my notes"):
        out.write_bytes(content)
        assert relis("batch", corpus, "--out", out).failed_with("summaries file")
        assert out.read_bytes() == content
    assert relis("batch", corpus, "--out", out.parent).failed_with("not a file")
    with exclusive(out):
        assert relis("batch", corpus, "--out", out).failed_with("in use")
    assert relis("batch", FLOOD, "--out", out).failed_with("no clusters")
