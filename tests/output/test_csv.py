import csv
import io
from dataclasses import replace

import pytest

from relis_gym import Cluster, brief, summarize
from relis_gym.output.csv import as_csv
from relis_gym.output.markdown import as_markdown
from relis_gym.output.wording import CLOSEST, split_of
from relis_gym.summarizing.summary import NOT_FOUND
from tests.grouping.texts import REVIEWS, review_rows

pytestmark = pytest.mark.usefixtures("models")


def read(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


@pytest.mark.parametrize("options", [[], ["--by", "topic"], ["--by", "model"]])
def test_every_row_comes_back_with_the_themes_that_counted_it(relis, options):
    lines = read(relis("summarize", REVIEWS, "--format", "csv", *options).out)
    assert list(lines[0]) == ["model", "stars", "review", "themes", "stance", "source"]
    assert [dict(list(line.items())[:3]) for line in lines] == list(review_rows().values())
    for theme in summarize(Cluster.from_paths(REVIEWS)).themes:
        own = [n for n, line in enumerate(lines) if theme.title in line["themes"].split(" | ")]
        assert own == theme.rows.tolist()
        assert all(theme.stance in lines[n]["stance"] for n in own)


def test_no_cell_becomes_a_formula_and_no_column_is_lost(tmp_path):
    table = [
        ["=id", "text", "Stance", "change"],
        ["@home", "=1+1 is what the till showed.\nThen it froze.", "+cmd", "-3.5"],
    ]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(table)
    (line,) = read(as_csv(summarize(Cluster.from_paths(tmp_path, column="text"))))
    assert list(line.items())[:4] == [
        ("'=id", "'@home"),
        ("text", f"'{table[1][1]}"),
        ("Stance", "'+cmd"),
        ("change", "-3.5"),
    ]
    assert list(line)[4:] == ["themes", "relis stance", "source"]


def test_prose_gives_its_chosen_sentences(example):
    summary = summarize(example)
    lines = [(line["sentence"], int(line["support"])) for line in read(as_csv(summary))]
    assert lines == [(sentence.text, sentence.support) for sentence in summary.sentences]


def test_a_summary_without_an_answer_says_so(example):
    summary = replace(summarize(example), indices=(), answered=False, closest_indices=(3,))
    lines = [(line["sentence"], line["note"]) for line in read(as_csv(summary))]
    assert lines == [("", NOT_FOUND), (example.sentences[3].text, CLOSEST)]


def test_each_theme_is_divided_over_a_column():
    groups = brief(Cluster.from_paths(REVIEWS), by="model")
    split = split_of(groups)
    assert (split.columns, split.sizes) == (["model: Ridge", "model: Vale"], [15, 15])
    assert [line[1:] for line in split.lines[1:]] == [
        ("against", 7, [7, 0]),
        ("against", 4, [0, 4]),
    ]
    assert "| against | 7 | 7 | 0 |" in as_markdown(groups)
    assert groups[0].to_dict()["themes"][1]["count"] == 7
