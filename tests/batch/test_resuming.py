import shutil

import pytest

from tests.helpers import ROOT, read_rows, running, wait_for, write_corpus, write_rows

STORED = ROOT / "tests" / "stored"
RELEASED_ROWS = STORED / "summaries-of-corpus-1.jsonl"  # by release 0.1.0, with no options


@pytest.mark.parametrize("kept", [0.001, 0.5, 1])
def test_resuming_does_only_what_is_missing(relis, corpus, out, expected, summarised, kept):
    out.write_bytes(expected[: int(kept * len(expected))])
    whole_rows = out.read_bytes().count(b"\n")
    relis("batch", corpus, "--out", out, "--words", 100)
    assert out.read_bytes() == expected
    assert len(summarised) == 6 - whole_rows
    assert not list(out.parent.glob("*.bak"))


def test_a_killed_run_loses_and_doubles_nothing(relis, tmp_path, out):
    corpus = write_corpus(tmp_path / "long.jsonl", 150)
    with running("batch", corpus, "--out", out):
        wait_for(lambda: out.exists() and out.stat().st_size)
    before = out.read_bytes()
    assert 0 < before.count(b"\n") < 150
    relis("batch", corpus, "--out", out)
    assert out.read_bytes().startswith(before)
    assert [row["id"] for row in read_rows(out)] == [f"synthetic-{i}" for i in range(150)]


def test_other_settings_start_afresh_and_keep_the_old_rows(relis, corpus, out, expected):
    out.write_bytes(expected)
    assert "out.jsonl.1.bak" in relis("batch", corpus, "--out", out, "--words", 30).err
    assert all(row["words"] <= 30 for row in read_rows(out))
    assert out.with_name("out.jsonl.1.bak").read_bytes() == expected


@pytest.mark.parametrize("change", [{"query": "x"}, {"known": ["X."]}, {"budget": 50}])
def test_a_changed_row_alone_is_summarised_again(relis, corpus, out, expected, summarised, change):
    rows = read_rows(corpus)
    rows[2] |= change
    out.write_bytes(expected)
    relis("batch", write_rows(out.with_name("changed.jsonl"), rows), "--out", out)
    assert summarised == ["synthetic-2"]
    assert [row["id"] for row in read_rows(out)] == [row["id"] for row in rows]


def test_a_changed_document_is_summarised_again(relis, tmp_path, out):
    (tmp_path / "corpus" / "mill").mkdir(parents=True)
    for text in ("The mill closed.", "The mill opened."):
        (tmp_path / "corpus" / "mill" / "a.txt").write_text(text)
        relis("batch", tmp_path / "corpus", "--out", out)
        assert [row["summary"] for row in read_rows(out)] == [text]


def test_the_key_follows_the_users_code_and_what_it_imports(relis, corpus, out, plugin, summarised):
    helper = plugin("def count(summary): return len(summary)")
    reward = plugin(
        f"from {helper} import count\ndef mine(summary, cluster): return count(summary)"
    )
    agent = plugin("from relis_gym.agents.baselines import LeadAgent\nclass Mine(LeadAgent): ...")
    command = (
        "batch",
        corpus,
        "--out",
        out,
        "--reward",
        f"{reward}:mine",
        "--agent",
        f"{agent}:Mine",
    )
    for runs, edited in enumerate((helper, reward, agent, None), 1):
        assert relis(*command).status == relis(*command).status == 0
        assert len(summarised) == 6 * runs
        with out.with_name(f"{edited}.py").open("a") as file:
            file.write("\nedited = True")


def test_the_key_covers_the_encoder(relis, corpus, out, summarised):
    for flags in ([], ["--encoder", "words"], ["--encoder", "words"]):
        relis("batch", corpus, "--out", out, *flags)
    assert len(summarised) == 2 * len(read_rows(out))


def test_rows_of_an_earlier_release_are_kept_but_not_reused(relis, out, summarised):
    shutil.copy(RELEASED_ROWS, out)
    relis("batch", STORED / "corpus.jsonl", "--out", out)
    assert len(summarised) == 4
    assert out.with_name("out.jsonl.1.bak").read_bytes() == RELEASED_ROWS.read_bytes()
