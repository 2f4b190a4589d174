import pytest

from relis_gym import batch


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def expected(relis, corpus, tmp_path):
    assert relis("batch", corpus, "--out", tmp_path / "expected").status == 0
    return (tmp_path / "expected").read_bytes()


@pytest.fixture
def summarised(monkeypatch):
    """The ids of the clusters that this process has summarised."""
    ids, make_row = [], batch.make_row
    monkeypatch.setattr(batch, "make_row", lambda job: ids.append(job.entry.id) or make_row(job))
    return ids
