import csv
import datetime
import io
import json
import zipfile

import openpyxl
import pytest

from relis_gym import Cluster, RelisError
from tests.helpers import STORY
from tests.readers.helpers import MILL, cited, read, sentences

A, B, C, D = MILL


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("above", [[], [["Exported reviews"], []], [["Reviews", "", ""]]])
@pytest.mark.parametrize("column", [None, "REVIEW"])
def test_csv_as_spreadsheets_save_it(tmp_path, delimiter, above, column):
    buffer = io.StringIO()
    rows = [[i, "4,5", text] for i, text in enumerate(STORY)]
    csv.writer(buffer, delimiter=delimiter).writerows(
        [*above, ["id", "stars", "review"], *rows, []]
    )
    assert sentences(tmp_path / "a.csv", buffer.getvalue(), column=column) == STORY
    last = Cluster.from_paths(tmp_path / "a.csv").sentences[-1]
    assert last.source.endswith(f"a.csv#row={len(above) + 4}")


def test_json_lines(tmp_path):
    lines = "\n\n".join(json.dumps({"id": i, "body": text}) for i, text in enumerate(STORY))
    assert sentences(tmp_path / "a.jsonl", lines) == STORY


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("a.csv", f",text\n0,{A}\n1,{B}"),
        ("a.csv", f",0\n0,{A}\n1,{B}"),
        ("a.csv", f",who,text\nx,Ann,{A}\ny,Bo,{B}"),
        ("a.csv", f"id,\n1,{A}\n2,{B}"),
        ("a.csv", f"note,note\nok,{A}\nok,{B}"),
        ("a.csv", f"text;stars\n{A};3,5\n{B};4,5"),
        ("a.csv", f"1,{A}\n2,{B}"),
        ("a.csv", f"{A}\n{B}"),
        ("a.csv", f"id, text\n1, {A}\n2, {B}"),
        (
            "a.csv",
            f"Timestamp,Please tell us what you have heard.\n1/2/2024 9:00,{A}\n2/2/2024 9:10,{B}",
        ),
        ("a.csv", f"sep=|\nid|text\n1|{A}\nid|text\n2|{B}"),
        ("a.csv", f"link,text\nhttps://example.org/{'a' * 200},{A}\n,{B}"),
        ("a.tsv", f'id\ttext\tsize\n1\t{A}\t"big\n2\t{B}\t12"'),
        ("a.tsv", f'a,b\ttext\n1,2\t"{A}\n{B}"'),
        ("a.xls", f"id\ttext\n1\t{A}\n2\t{B}"),
        ("a.csv", f"id,text\n1,<p>{A}</p><p>{B.replace('oats', '<b>o&#97;ts</b>')}</p>"),
    ],
    ids=range(16),
)
def test_no_row_is_lost(tmp_path, name, table):
    assert sentences(tmp_path / name, table) == [A, B]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@pytest.mark.parametrize(
    "rows",
    [
        ["Good, but dear.", "Bad, and late."],
        ["It cost 1,200 crowns.", "It lost 3,400 more."],
        ['"Never again," said the miller.', "Use AT&T; a < b, and <name> stays."],
    ],
)
def test_one_column_keeps_its_commas_and_quotation_marks(tmp_path, name, rows):
    assert sentences(tmp_path / name, "\n".join(["text", *rows])) == rows


def test_an_unquoted_comma_is_named(tmp_path):
    with pytest.raises(RelisError, match=r"row 2 .* more cells than the header"):
        read(tmp_path / "a.csv", "id,text\n1,Good, but dear.\n2,Bad, and late.")


def test_the_other_cells_are_kept(tmp_path):
    table = f"Title,Date,author,stars,,text,stars\nShut,2024-03-01 09:00,Ann,4,,{A}\n"
    (document,) = read(tmp_path / "a.csv", table).documents
    assert (document.title, document.date, document.author) == ("Shut", "2024-03-01", "Ann")
    assert document.cells[3:] == (("stars", "4"), ("column 5", ""), ("stars (2)", ""))


def test_a_second_column_of_prose_is_reported(tmp_path, caplog):
    assert sentences(tmp_path / "a.csv", f"text,reply\n{A},{B}") == [A]
    assert "only its column 'text' is read" in caplog.text


def test_every_visible_sheet_with_text_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Region", "Sacks"])
    book.active.append(["North East", 40])
    may, june, old = map(book.create_sheet, ["May", "June", "Old"])
    may["B2"] = "Complaints in May"
    for row in [[], [None, "date", "id", "text"], [None, datetime.date(2024, 5, 1), 7, A]]:
        may.append(row)
    june.append([B])
    old.append([C])
    old.sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    cluster = read(tmp_path / "a.xlsx")
    assert cited(cluster) == [(A, "#sheet=May&row=5"), (B, "#sheet=June&row=1")]
    assert cluster.documents[0].cells == (("date", "2024-05-01"), ("id", "7"))


def test_a_stray_cell_far_away_is_refused_before_it_fills_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = A, 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(RelisError, match="workbook size limit"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize("name", ["a.ods", "a"])
def test_open_document(tmp_path, name):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(x)}</table:table-row>" for x in ("text", A))
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="May">{rows}</table:table>')
    assert cited(read(tmp_path / name)) == [(A, "#sheet=May&row=2")]


@pytest.mark.parametrize("name", ["a.ods", "a.xlsx"])
def test_a_small_workbook_cannot_unfold_without_bound(tmp_path, name):
    repeated = (
        '<table:table-row table:number-rows-repeated="999999">'
        '<table:table-cell table:number-columns-repeated="99" office:value-type="string">'
    )
    shared = {
        "xl/sharedStrings.xml": f"<si><t>{A * 1000}</t></si>",
        "xl/worksheets/sheet1.xml": '<c t="s"><v>0</v></c>' * 5000,
    }
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        for part, content in ({"content.xml": repeated} if name == "a.ods" else shared).items():
            archive.writestr(part, content)
    with pytest.raises(RelisError, match="size limit"):
        read(tmp_path / name)


def test_a_table_of_numbers_is_named_as_such(tmp_path):
    with pytest.raises(RelisError, match="only numbers"):
        read(tmp_path / "a.csv", "id\n1\n2")
