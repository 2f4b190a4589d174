import pytest

from tests.helpers import read_rows


@pytest.mark.experiment("scaling")
def test_the_scaling_benchmark_needs_no_corpus(relis, tmp_path):
    assert "| 1,000 |" in relis("experiment", "scaling", "--limit", 1, "--out", tmp_path).out
    (line,) = read_rows(tmp_path / "scaling.jsonl")
    assert all(line["rows"][0][name] > 0 for name in ("seconds", "peak", "bytes"))
