"""What the rows hold."""

import logging

import pytest

from relis_gym import summarize, synthetic_cluster
from relis_gym.reward_models import RougeReward
from relis_gym.support.storage import exclusive
from tests.helpers import FLOOD, STORY, read_rows, write_rows


@pytest.fixture
def asked(tmp_path, plugin):
    """A corpus whose first row asks for much, and a reward that logs what it was asked."""
    row = {"documents": STORY, "query": "coffee", "known": ["Old news."], "budget": 12}
    rows = [{"id": "asks", **row}, {"id": "plain", "documents": STORY}]
    reward = plugin(
        "import logging\n"
        "from relis_gym.reward_models import Reward, make_reward\n"
        "class Mine(Reward):\n"
        "    def bind(self, cluster, words):\n"
        "        asked = cluster.query, [known.text for known in cluster.known], words\n"
        "        logging.getLogger('relis_gym.mine').warning('%s %s %s', *asked)\n"
        "        return make_reward('concepts-v1').bind(cluster, words)\n"
    )
    return write_rows(tmp_path / "asked.jsonl", rows), "--reward", f"{reward}:Mine"


def test_each_row_has_its_own_request_and_its_own_warnings(relis, asked, out):
    result = relis("batch", *asked, "--out", out)
    asks, plain = read_rows(out)
    assert "coffee ['Old news.'] 12" in asks["warnings"]
    assert plain["warnings"] == ["None [] 100"]
    assert asks["words"] <= 12 < plain["words"]
    assert result.err.count("None [] 100") == result.err.count("cluster plain: None [] 100") == 1
    assert not logging.getLogger("relis_gym").handlers


def test_flags_override_the_rows_but_add_to_what_they_know(relis, asked, out, tmp_path):
    (tmp_path / "read.txt").write_text("Stale news.")
    flags = "--words", 30, "--query", "kitchen", "--known", tmp_path / "read.txt"
    relis("batch", *asked, "--out", out, *flags)
    asks, plain = read_rows(out)
    assert "kitchen ['Old news.', 'Stale news.'] 30" in asks["warnings"]
    assert "kitchen ['Stale news.'] 30" in plain["warnings"]


def test_rows_equal_summarize_and_only_the_oracle_sees_references(relis, corpus, out, plugin):
    relis("batch", corpus, "--out", out, "--reward", "rouge", "--seed", 3, "--words", 40)
    best = summarize(synthetic_cluster(30, seed=0), reward=RougeReward(), seed=3, words=40)
    assert read_rows(out)[0]["summary"] == best.text
    peeking = plugin("from relis_gym.reward_models import RougeReward")
    relis("batch", corpus, "--out", out, "--reward", f"{peeking}:RougeReward")
    assert all("needs reference" in row["error"] for row in read_rows(out))


def test_failed_clusters_get_error_rows_while_the_rest_finish(relis, corpus, tmp_path, out):
    good = read_rows(corpus)[0]
    rows = [{"id": "empty", "documents": []}, [], good, good, {**good, "id": "x", "budget": -1}]
    bad = write_rows(tmp_path / "bad.jsonl", rows)
    assert relis("batch", bad, "--out", out).failed_with("4 of the clusters failed")
    assert ["error" in row for row in read_rows(out)] == [True, True, False, True, True]
    assert '"budget" on line 5' in read_rows(out)[-1]["error"]


def test_a_bad_request_fails_before_any_writing(relis, corpus, out):
    assert relis("batch", corpus, "--out", out, "--query", " ").failed_with("query is empty")
    assert relis("batch", corpus, "--out", out, "--known", "gone").failed_with("--known: no such")
    assert not out.exists()


def test_other_peoples_files_are_left_alone(relis, corpus, out):
    for content in (corpus.read_bytes(), b"my notes"):
        out.write_bytes(content)
        assert relis("batch", corpus, "--out", out).failed_with("summaries file")
        assert out.read_bytes() == content
    assert relis("batch", corpus, "--out", out.parent).failed_with("not a file")
    out.unlink()
    with exclusive(out):
        assert relis("batch", corpus, "--out", out).failed_with("in use")
    assert relis("batch", FLOOD, "--out", out).failed_with("no clusters")
