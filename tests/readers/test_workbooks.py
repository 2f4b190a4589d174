"""Cells as a spreadsheet shows them, and workbooks that are damaged or unfold without bound."""

import datetime
import struct

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from relis_gym import RelisError
from relis_gym.readers import office
from relis_gym.readers.tables.sheet_views import format_code, shown_number
from tests.readers.helpers import FILES, MILL, cited, read, zipped

A, B, C, D = MILL
SHOWN = {"Date": "2024-05-01", "Rate": "7.5%", "Cost": "£1,234.50", "Sacks": "1,234,567"}


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.075, "0.0%", "7.5%"),
        (2.675, "0.00", "2.68"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012, "@", "123456789012"),
        (-1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$(1,234.50)"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (1234.5, "[$-409]#,##0", "1,235"),
        (2.5, "0", "3"),
        (-2.5, "0", "-3"),
        (0.285, "0%", "29%"),
        (999.995, "#,##0.00", "1,000.00"),
        (1e30, "0.00", f"{10**30}.00"),
        (1e-9, "0.00", "0.00"),
        (-0.001, "0.00", "0.00"),
        (1.5, "0.0##", "1.5"),
        (42, "00000", "00042"),
        (-5, "£0.00", "-£5.00"),
        (5, '0"%"', "5%"),
        (5, '0" days; net"', "5 days; net"),
        (-5, "0.0;@", "-5.0"),
        (5, "+0;-0;0", "+5"),
        (-5, "0.0;[Red]-0.0", "-5.0"),
        (0, '0;-0;"none"', "none"),
        (0, format_code(43, None), "-"),
        (-5, ";;;", ""),
        (-5, "0.0;[Red]0.0", "-5"),
        (-5, '0" (kg)";[Red]0" (kg)"', "-5"),
        (12345, "0.00E+00", "12345"),
        (1.5, "# ?/?", "1.5"),
        (1234567, '0.0,,"M"', "1234567"),
        (5, '0.0;[<10]"few";0', "5"),
        (5551234, "000-0000", "5551234"),
        (12, '0.0 "kg"', "12.0 kg"),
        (12, "0.0 kg", "12"),
        (45413, "DD.MM.YYYY", "2024-05-01"),
        (45413.75, "h:mm AM/PM", "2024-05-01 18:00:00"),
        (0.75, "h:mm AM/PM", "18:00:00"),
        (1.5, "[h]:mm", "36:00:00"),
        (61.5 / 86400, "mm:ss.0", "00:01:01.500"),
        (45413, format_code(31, None), "2024-05-01"),
        (1234, format_code(5, None), "1,234"),
        (-1, "yyyy", "-1"),
        (3e6, "yyyy", "3000000"),
        (float("inf"), "0.0", "inf"),
    ],
)
def test_a_number_is_shown_by_its_format(value, code, shown):
    assert shown_number(value, code, False) == shown


@pytest.mark.parametrize("suffix", [".xls", ".xlsb"])
def test_binary_workbooks_show_their_formats(suffix):
    first = read(FILES / f"formats{suffix}").documents[0]
    assert dict(first.cells).items() >= (SHOWN | {"Code": "00042", "Paid": "TRUE"}).items()
    assert first.date == "2024-05-01"


def test_xlsb_leaves_out_what_is_hidden(caplog):
    cluster = read(FILES / "formats.xlsb")
    assert cited(cluster) == [(A, "#sheet=May&row=2"), (C, "#sheet=May&row=4")]
    assert "Note" not in dict(cluster.documents[0].cells)
    assert "left out hidden" in caplog.text


@pytest.mark.parametrize("from_1904", [False, True])
def test_xlsx_shows_its_formats(tmp_path, from_1904):
    book = openpyxl.Workbook()
    if from_1904:
        book.epoch = CALENDAR_MAC_1904
    book.active.append([*SHOWN, "Text"])
    book.active.append([datetime.date(2024, 5, 1), 0.075, 1234.5, 1234567, A])
    codes = ["d mmm yyyy", "0.0%", '"£"#,##0.00', "#,##0", "0.0%"]
    for cell, code in zip(book.active[2], codes, strict=True):
        cell.number_format = code
    book.save(tmp_path / "a.xlsx")
    (row,) = read(tmp_path / "a.xlsx").documents
    assert (row.text, dict(row.cells), row.date) == (A, SHOWN, "2024-05-01")


def cell(text, settings='value-type="string"'):
    return f"<table-cell {settings}><p>{text}</p></table-cell>"


def open_workbook(*tables):
    style = '<style name="gone"><table-properties display="false"/></style>'
    content = f'<d xmlns="urn:a"><automatic-styles>{style}</automatic-styles>{"".join(tables)}</d>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "content.xml": content})


@pytest.mark.parametrize("name", ["a.ods", "a"])
def test_open_document_shows_its_formats(tmp_path, name):
    cells = [
        cell("1. Mai 24", 'value-type="date" date-value="2024-05-01"'),
        cell("7,5 %", 'value-type="percentage" value="0.075"'),
        '<table-cell value-type="float" value="4" number-columns-repeated="2"/>',
        cell(A),
    ]
    header = "".join(map(cell, [*SHOWN, "Text"]))
    rows = f"<table-row>{header}</table-row><table-row>{''.join(cells)}</table-row>"
    hidden = f'<table name="Old" style-name="gone">{rows}</table>'
    cluster = read(tmp_path / name, open_workbook(hidden, f'<table name="May">{rows}</table>'))
    assert cited(cluster) == [(A, "#sheet=May&row=2")]
    assert [text for _, text in cluster.documents[0].cells] == ["2024-05-01", "7,5 %", "4", "4"]
    assert cluster.documents[0].date == "2024-05-01"


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ('value-type="time" time-value="PT18H05M00S"', "18:05:00"),
        ('value-type="date" date-value="2024-05-01T18:05:00"', "2024-05-01 18:05:00"),
    ],
)
def test_open_document_times_are_in_iso_form(tmp_path, settings, shown):
    header = f"<table-row>{cell('At')}{cell('Text')}</table-row>"
    row = f"<table-row>{cell('6:05 PM', settings)}{cell(A)}</table-row>"
    cluster = read(tmp_path / "a.ods", open_workbook(f"<table>{header}{row}</table>"))
    assert cluster.documents[0].cells == (("At", shown),)


def far_xlsb():
    row = b"\0\x11" + struct.pack("<I13x", 1_000_000)
    number = b"\x05\x10" + struct.pack("<IId", 16_000, 0, 1.0)
    parts = office.unpack((FILES / "formats.xlsb").read_bytes(), "")
    parts["xl/worksheets/sheet1.bin"] += row + number
    return zipped(parts)


REPEATED = f'<table><table-row number-rows-repeated="999999">{cell(A)}</table-row></table>'
SHARED = {
    "xl/sharedStrings.xml": f"<si><t>{A * 1000}</t></si>",
    "xl/worksheets/sheet1.xml": '<c t="s"><v>0</v></c>' * 5000,
}


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("a.ods", open_workbook(REPEATED), "repetition"),
        ("a.xlsx", zipped(SHARED), "text size"),
        ("a.xlsb", far_xlsb(), "workbook size"),
    ],
    ids=range(3),
)
def test_a_small_workbook_cannot_unfold_without_bound(tmp_path, name, content, limit):
    with pytest.raises(RelisError, match=f"{limit} limit"):
        read(tmp_path / name, content)


@pytest.mark.timeout(30)
def test_a_loop_in_the_sectors_of_an_xls_stops_no_folder(tmp_path):
    data = bytearray((FILES / "formats.xls").read_bytes())
    (small_table,) = struct.unpack_from("<I", data, 60)
    struct.pack_into("<2I", data, 512 * (small_table + 1), 0, 1)  # each sector leads to itself
    (tmp_path / "a.xls").write_bytes(data)
    (tmp_path / "b.txt").write_text(D)
    cluster = read(tmp_path)
    assert [sentence.text for sentence in cluster.sentences] == [D]
    assert "damaged" in cluster.skipped[0][1]
