import csv
import io
from dataclasses import replace

import openpyxl
import pytest

from relis_gym import Cluster, brief, summarize
from relis_gym.output.csv import as_csv
from relis_gym.output.markdown import as_markdown
from relis_gym.output.wording import CLOSEST, split_of
from relis_gym.summarizing.summary import NOT_FOUND
from tests.grouping.texts import REVIEWS, review_rows
from tests.helpers import FLOOD, write_rows
from tests.readers.test_workbooks import cell, open_workbook

TEXTS = [row["review"] for row in review_rows().values()]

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


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def test_no_cell_becomes_a_formula_and_no_column_is_lost(tmp_path):
    table = [
        ["=id", "text", "Stance", "change"],
        ["@home", "=1+1 is what the till showed.\nThen it froze.", "+cmd", "-3.5"],
        *(["a", text, "b", "-2%+cmd"] for text in TEXTS),
    ]
    write_table(tmp_path / "a.csv", table)
    line, other, *_ = read(as_csv(summarize(Cluster.from_paths(tmp_path, column="text"))))
    assert list(line.items())[:4] == [
        ("'=id", "'@home"),
        ("text", f"'{table[1][1]}"),
        ("Stance", "'+cmd"),
        ("change", "-3.5"),
    ]
    assert list(line)[4:] == ["themes", "relis stance", "source"]
    assert other["change"] == "'-2%+cmd"


@pytest.mark.parametrize("options", [[], ["--by", "topic"], ["--by", "shop"]])
def test_empty_rows_keep_their_places_and_are_not_counted(relis, tmp_path, options):
    full = [["ab"[n % 2], text] for n, text in enumerate(TEXTS)]
    body = [["", ""], ["", ""], ["a", ""], *full[:5], ["", ""], ["b", ""], *full[5:], ["a", ""]]
    table = write_table(tmp_path / "a.csv", [["shop", "review"], *body])

    def written(*more):
        return read(relis("summarize", table, "--format", "csv", *options, *more).out)

    lines = written()
    assert [[line["shop"], line["review"]] for line in lines] == body
    assert all(bool(line["themes"]) == bool(line["review"]) for line in lines)
    chosen = [[line["shop"], line["review"]] for line in written("--where", "shop=b")]
    assert chosen == [row for row in body if row[0] == "b"]
    assert {theme.among for theme in summarize(Cluster.from_paths(table)).themes} == {len(TEXTS)}


def test_a_record_without_the_text_field_is_a_row_too(relis, tmp_path):
    records = [{"id": "first"}, *({"id": "later", "text": text} for text in TEXTS)]
    path = write_rows(tmp_path / "a.jsonl", records)
    lines = read(relis("summarize", path, "--format", "csv").out)
    assert [line["id"] for line in lines] == [record["id"] for record in records]


def test_cells_appear_as_the_spreadsheet_shows_them(relis, tmp_path):
    rates = [(0.075, "7.5%", TEXTS[0]), (-0.02, "-2.0%", "")]
    rates += [(0.5, "50.0%", text) for text in TEXTS[1:]]
    workbook = openpyxl.Workbook()
    workbook.active.append(["rate", "review"])
    rows = [cell("rate") + cell("review")]
    for number, (value, shown, text) in enumerate(rates, 2):
        workbook.active.append([value, text])
        workbook.active.cell(number, 1).number_format = "0.0%"
        rows.append(cell(shown, f'value-type="percentage" value="{value}"') + cell(text))
    workbook.save(tmp_path / "a.xlsx")
    table = "".join(f"<table-row>{row}</table-row>" for row in rows)
    (tmp_path / "a.ods").write_bytes(open_workbook(f"<table>{table}</table>"))
    for name in ("a.xlsx", "a.ods"):
        lines = read(relis("summarize", tmp_path / name, "--format", "csv").out)
        assert [line["rate"] for line in lines] == [shown for _, shown, _ in rates]


@pytest.mark.parametrize(
    ("with_prose", "options"),
    [
        (False, ["--query", "Who won the chess final?"]),
        (False, ["--query", "What do people complain about?"]),
        (False, ["--known", FLOOD]),
        (False, ["--by", "minutes"]),
        (True, []),
        (True, ["--by", "topic"]),
    ],
)
def test_rows_never_stand_in_for_another_result(relis, tmp_path, with_prose, options):
    rows = [["address", "review"], *(["4 Mill Lane", text] for text in TEXTS)]
    paths = [write_table(tmp_path / "a.csv", rows), *[FLOOD] * with_prose]
    written = relis("summarize", *paths, "--format", "csv", *options).out
    assert "sentence" in read(written)[0]
    assert "Mill Lane" not in written


def test_a_table_without_themes_gives_no_rows(relis, tmp_path):
    contacts = [["address", "text"], ["4 Mill Lane", "The invoice goes to the head office."]]
    table = write_table(tmp_path / "contacts.csv", contacts)
    (line,) = read(relis("summarize", table, "--format", "csv").out)
    assert line["sentence"] == contacts[1][1]
    beside = relis("summarize", table, REVIEWS, "--format", "csv").out
    assert len(read(beside)) == len(TEXTS)
    assert "Mill Lane" not in beside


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
