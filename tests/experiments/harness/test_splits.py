import gzip
import json
import textwrap

import pytest

from relis_gym import Cluster, RelisError, read_corpus, summarize
from relis_gym.experiments.harness.setup import Setup, apart_from, deal
from relis_gym.reward_models import RougeMetric
from tests.experiments.tables import column
from tests.helpers import STORY, read_rows, write_rows

OTHER = "The ferry to the island will not run until the harbour has been dredged again."


def ids(clusters):
    return [cluster.id for cluster in clusters]


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        (" ".join(STORY), True),
        (textwrap.fill(" ".join(STORY).upper().replace("“", "``"), 30), True),
        (" ".join([*STORY[:2], OTHER]), True),
        (" ".join([STORY[0], OTHER, OTHER.replace("ferry", "boat")]), False),
        ("Very good.", False),
    ],
)
def test_a_document_is_known_by_its_content(text, shared):
    tested = Cluster.from_texts([" ".join(STORY), "Very good."])
    candidate = Cluster.from_texts(["A different report, about the mill and its wheel.", text])
    reader = Cluster.from_texts(["Unrelated."]).asked(known=[text])
    assert apart_from([tested], [tested, candidate, reader]) == [candidate, reader] * (not shared)


def test_questions_about_one_text_stay_in_one_fold(corpus):
    a, b, c, d, *_ = read_corpus(corpus)
    again = a.asked(query="what else?")
    assert deal([a, again, b, c, d], 3) == [[a, again], [b, d], [c]]
    assert deal(iter([a, again, b, c, None]), 3, limit=1) == [[a], [b], [c]]
    with pytest.raises(RelisError, match="share no document"):
        deal([a, again], 3)


@pytest.fixture
def overlapping(corpus, tmp_path):
    """Two corpora, where synthetic-2 has a rewrapped document of synthetic-0."""
    rows = read_rows(corpus)
    rows[2]["documents"].append(textwrap.fill(rows[0]["documents"][0], 60))
    first, second = write_rows(tmp_path / "a.jsonl", rows[:2]), tmp_path / "b.jsonl"
    return "--corpus", first, "--corpus", write_rows(second, rows[2:4]), "--test-year", "a"


@pytest.mark.parametrize(
    ("name", "row"), [("table2", "RELIS"), ("table3", "RELIS"), ("losses", "ce")]
)
def test_no_model_is_tested_on_its_training_data(experiment, audit, overlapping, name, row):
    experiment(name, "--row", row, data=overlapping)
    assert ids(audit.trained_on) == ["synthetic-3"]


def test_the_audit_of_every_experiment_notices_a_leak(
    experiment, overlapping, monkeypatch, tmp_path
):
    guard = "relis_gym.experiments.harness.setup.apart_from"
    monkeypatch.setattr(guard, lambda tested, candidates: list(candidates))
    with pytest.raises(AssertionError, match="trained on synthetic-0's text"):
        experiment("table3", "--row", "RELIS", data=overlapping, out=tmp_path)


def test_a_corpus_cannot_be_trained_on_its_copy(relis, corpus, tmp_path):
    twice = ["--corpus", corpus] * 2
    result = relis("experiment", "table3", *twice, "--out", tmp_path, "--jobs=1")
    assert result.failed_with("shares a document")


def test_a_corpus_keeps_its_budgets_queries_and_column_names(experiment, corpus, tmp_path):
    rows = [
        {"id": row["id"], "body": row["documents"], "gist": row["references"]}
        | {"budget": 40 + 10 * number, "query": row["references"][0]}
        for number, row in enumerate(read_rows(corpus))
    ]
    path, columns = tmp_path / "asked.jsonl.gz", {"documents": "body", "references": "gist"}
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    data = ["--corpus", path, "--columns", "documents=body,references=gist", "--test-year=fold 1"]
    table = experiment("table3", "--reward=default", "--row=default", data=data, out=tmp_path)
    recalls = [
        RougeMetric(words=c.budget).recall(summarize(c).text, c.references, 1)
        for c in read_corpus(path, columns=columns)[::3]
    ]
    assert column(table)["default"] == pytest.approx(100 * sum(recalls) / 2, abs=0.005)


def test_without_duc_it_says_how_to_obtain_it(relis, tmp_path):
    for arguments in ([], ["--duc", tmp_path], ["--duc", tmp_path / "nowhere"]):
        assert relis("experiment", "table3", *arguments).failed_with("duc.nist.gov")


def test_other_data_may_lie_in_the_duc_folder(corpus, tmp_path):
    rows = read_rows(corpus)
    for number, name in enumerate(("duc2001", "duc2002", "duc2004", "duc2001-training")):
        write_rows(tmp_path / f"{name}.jsonl", [rows[number]])
    (tmp_path / "bench").mkdir()
    categories = write_rows(tmp_path / "bench" / "categories-news.jsonl", [])
    setup = Setup(duc=str(tmp_path))
    assert ids(setup.training("2002")) == ["synthetic-0", "synthetic-2"]
    assert ids(setup.training("2002", among=setup.development)) == ["synthetic-0"]
    assert setup.categories_file == str(categories)


def test_duc_years_are_found_by_number_and_their_shared_articles_left_out(duc, tmp_path, link):
    for name, year in zip("abc", (2001, 2002, 2004), strict=True):
        link(duc / f"duc{year}").rename(tmp_path / name)
    setup = Setup(duc=str(tmp_path))
    assert {year: len(c) for year, c in setup.splits.items()} == {
        "2001": 30,
        "2002": 59,
        "2004": 50,
    }
    left_out = set(ids(setup.splits["2001"])) - set(ids(setup.training("2002")))
    assert left_out == {"d04a", "d11b", "d13c", "d28e", "d34f", "d57k"}
    assert len(setup.training("2001")) == 50 + 50
    assert len(setup.training("2004")) == 30 + 59
