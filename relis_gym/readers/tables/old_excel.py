"""The sheets of an `.xls` file. Calamine would not say what is hidden or struck out in them."""

from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO, StringIO
from typing import Any

import olefile
import xlrd

from relis_gym.readers.tables.sheet_views import (
    Rows,
    Sheet,
    View,
    format_code,
    shown_number,
    without_unseen,
)
from relis_gym.readers.typography import WHITE, blends_in
from relis_gym.support.errors import RelisError


def sheets(data: bytes) -> Iterator[Sheet]:
    """The visible ones."""
    try:
        book = xlrd.open_workbook(
            file_contents=_workbook_stream(data),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=StringIO(),
        )
    except Exception as error:
        raise RelisError("it is locked with a password, damaged, or not a workbook") from error
    for sheet in map(book.sheet_by_index, range(book.nsheets)):
        if not sheet.visibility:
            yield _sheet(sheet, book)


def _workbook_stream(data: bytes) -> bytes:
    """xlrd would follow a damaged chain of sectors for ever. olefile stops at the stated size."""
    with olefile.OleFileIO(BytesIO(data)) as file:
        name = "Workbook" if file.exists("Workbook") else "Book"
        if max(file.get_size(name), file.root.size) > len(data):
            raise ValueError("a stream is larger than its file")
        return bytes(file.openstream(name).read())


def _sheet(sheet: Any, book: Any) -> Sheet:
    rows: Rows = defaultdict(dict)
    view = View(
        {row for row, about in sheet.rowinfo_map.items() if about.hidden},
        {column for column, about in sheet.colinfo_map.items() if about.hidden},
        merged=[((top, left), below - 1) for top, below, left, _ in sheet.merged_cells],
    )
    for row, cells in enumerate(sheet.get_rows()):
        for column, cell in enumerate(cells):
            if cell.value == "" or cell.ctype == xlrd.XL_CELL_ERROR:
                continue
            style = book.xf_list[cell.xf_index]
            text = rows[row][column] = _text(cell, style, book)
            fonts = [(0, style.font_index), *sheet.rich_text_runlist_map.get((row, column), [])]
            runs = [(at, _is_unseen(book.font_list[font], style, book)) for at, font in fonts]
            if (left_over := without_unseen(text, runs)) is not None:
                view.texts[row, column] = left_over
    return Sheet.of(sheet.name, rows, view)


def _text(cell: Any, style: Any, book: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_TEXT:
        return str(cell.value)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    code = format_code(style.format_key, book.format_map[style.format_key].format_str)
    return shown_number(cell.value, code, bool(book.datemode))


def _is_unseen(font: Any, style: Any, book: Any) -> bool:
    fill = style.background
    paper = book.colour_map.get(fill.pattern_colour_index) if fill.fill_pattern else WHITE
    return bool(font.struck_out) or blends_in(book.colour_map.get(font.colour_index), paper)
