import csv
import gzip

import pytest
from scipy import stats

from relis_gym.evaluation import METRICS
from relis_gym.metrics.rouge import RougeMetric
from tests.helpers import read_rows, write_rows


@pytest.fixture
def files(corpus, tmp_path):
    """Summaries that are each cluster's first document, and others that copy its reference."""
    return [
        write_rows(
            tmp_path / f"{field}.jsonl",
            [{"id": row["id"], "summary": row[field][0]} for row in read_rows(corpus)],
        )
        for field in ("documents", "references")
    ]


def test_it_reports_intervals_and_refuses_gaps(relis, corpus, files):
    report = relis("evaluate", files[0], corpus, "--format", "json").json()
    for metric, (low, high) in report["intervals"].items():
        assert 0 < low < report[metric] < high < 100
    assert "wordnet:no" in report["signature"]
    rows = read_rows(files[1])
    for kept, cause in (
        (rows[1:], "references.jsonl has no summary for cluster synthetic-0"),
        (rows * 2, "repeats the id"),
        ([*rows, {"id": "odd", "summary": ""}], "has no cluster odd"),
    ):
        write_rows(files[1], kept)
        assert relis("evaluate", *files, corpus).failed_with(cause)


def test_each_cluster_is_cut_at_its_own_budget_unless_words_is_given(relis, tmp_path):
    row = {"documents": ["Any."], "references": ["one two three four"]}
    corpus = write_rows(tmp_path / "c", [{"id": 1, **row, "budget": 2}, {"id": 2, **row}])
    mine = write_rows(tmp_path / "s", [{"id": n, "summary": "four three two one"} for n in (1, 2)])
    own = relis("evaluate", mine, corpus, "--format", "json").json()
    assert own["rouge1"] == (0 + 100) / 2
    assert "words:2+100|" in own["signature"]
    cut = relis("evaluate", mine, corpus, "--format", "json", "--words", 3).json()
    assert cut["rouge1"] == pytest.approx(200 / 3, abs=0.001)


def test_files_are_compared_as_scipy_compares_their_clusters(relis, corpus, files, tmp_path):
    scores = tmp_path / "scores.jsonl"
    report = relis("evaluate", *files, corpus, "--per-cluster", scores, "--format", "json").json()
    rows, (comparison,) = read_rows(scores), report["comparisons"]
    first = read_rows(corpus)[0]
    assert rows[0]["rouge2"] == 100 * RougeMetric().recall(
        first["documents"][0], first["references"], 2
    )
    for metric in METRICS:
        baseline, other = ([r[metric] for r in rows if r["file"] == str(f)] for f in files)
        assert comparison[metric]["p"] == pytest.approx(stats.ttest_rel(other, baseline).pvalue)
        means = [system[metric] for system in report["systems"]]
        assert comparison[metric]["difference"] == pytest.approx(means[1] - means[0], abs=0.002)
    text = relis("evaluate", files[0], *files, corpus).out
    assert text.count("+0.00  p = 1.000") == 3
    assert f"{comparison['rouge2']['difference']:+.2f}  p " in text


def test_one_cluster_has_no_p_and_its_id_is_no_formula(relis, tmp_path):
    corpus = write_rows(tmp_path / "c", [{"id": "=1+1", "document": "Any.", "summary": "A b."}])
    packed, scores = tmp_path / "s.gz", tmp_path / "scores.csv"
    packed.write_bytes(gzip.compress(corpus.read_bytes()))
    assert "n/a" in relis("evaluate", corpus, packed, corpus, "--per-cluster", scores).out
    rows = list(csv.DictReader(scores.read_text().splitlines()))
    assert [(row["id"], row["rouge1"]) for row in rows] == [("'=1+1", "100.0")] * 2


def test_a_broken_row_of_the_corpus_is_never_passed_over_in_silence(relis, corpus, files, tmp_path):
    clusters, summaries = read_rows(corpus), read_rows(files[0])
    broken = write_rows(tmp_path / "broken", [clusters[0] | {"budget": "long"}, *clusters[1:]])
    assert relis("evaluate", files[0], broken).failed_with('"budget" on line 1')
    write_rows(files[0], summaries[1:])
    result = relis("evaluate", files[0], broken)
    assert "over 5 clusters" in result.out
    assert '"budget" on line 1' in result.err


def test_questions_on_one_text_are_one_source(relis, corpus, files, tmp_path):
    def fivefold(path):
        rows = [row | {"id": f"{row['id']}-{n}"} for row in read_rows(path) for n in range(5)]
        return write_rows(tmp_path / f"five-{path.name}", rows)

    once = relis("evaluate", *files, corpus, "--format", "json").json()
    often = relis("evaluate", *map(fivefold, [*files, corpus]), "--format", "json").json()
    assert often["systems"][0]["sources"] == once["systems"][0]["clusters"]
    p = [report["comparisons"][0]["rouge1"]["p"] for report in (once, often)]
    assert p[0] == pytest.approx(p[1], rel=1e-6, abs=0)


def test_precision_forgives_a_summary_that_is_only_short(relis, corpus, tmp_path):
    rows = [row | {"references": row["references"][:1]} for row in read_rows(corpus)]
    short = [{"id": r["id"], "summary": " ".join(r["references"][0].split()[:4])} for r in rows]
    paths = write_rows(tmp_path / "short.jsonl", short), write_rows(tmp_path / "one.jsonl", rows)
    recall, precision, f1 = (
        relis("evaluate", *paths, "--measure", measure, "--format", "json").json()
        for measure in ("recall", "precision", "f1")
    )
    assert recall["rouge1"] < f1["rouge1"] < precision["rouge1"] == 100
    assert f1["signature"].startswith("f1|")
