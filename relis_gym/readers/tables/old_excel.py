"""The sheets of an `.xls` file. Calamine would not say what is hidden or struck out in them."""

from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import pairwise
from typing import Any

import xlrd

from relis_gym.readers.colours import WHITE, blends_in
from relis_gym.readers.prose import GAP
from relis_gym.readers.tables.sheet_views import Sheet, View, as_text, without_gaps
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import CELLS


def sheets(data: bytes) -> Iterator[Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            logfile=StringIO(),
            ignore_workbook_corruption=True,
        )
    except Exception as error:
        raise RelisError("it is locked with a password, damaged, or not a workbook") from error
    cells = 0
    for sheet in map(book.sheet_by_index, range(book.nsheets)):
        CELLS.check(cells := cells + sheet.nrows * sheet.ncols)
        if not sheet.visibility:
            rows = ([_value(cell, book) for cell in row] for row in sheet.get_rows())
            grid = [row + [""] * (sheet.ncols - len(row)) for row in rows]
            yield Sheet(sheet.name, grid, _view(sheet, book))


def _value(cell: Any, book: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_DATE:
        with suppress(OverflowError, ValueError):  # a date beyond the calendar stays a number
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            if 0 <= cell.value < 1:
                return as_text(moment.time())
            return as_text(moment.date() if cell.value.is_integer() else moment)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return ""
    return as_text(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)


def _view(sheet: Any, book: Any) -> View:
    view = View(
        {row for row, about in sheet.rowinfo_map.items() if about.hidden},
        {column for column, about in sheet.colinfo_map.items() if about.hidden},
        merged=[((top, left), below - 1) for top, below, left, _ in sheet.merged_cells],
    )
    for row, cells in enumerate(sheet.get_rows()):
        for column, cell in enumerate(cells):
            changes = sheet.rich_text_runlist_map.get((row, column), [])
            if cell.value != "" and (text := _shown(cell, changes, book)) is not None:
                view.texts[row, column] = text
    return view


def _shown(cell: Any, changes: list[tuple[int, int]], book: Any) -> str | None:
    """What is left of a cell, or None if all of it is shown. `changes` are those of its font."""
    style = book.xf_list[cell.xf_index]
    fill = style.background
    paper = book.colour_map.get(fill.pattern_colour_index) if fill.fill_pattern else WHITE
    starts, numbers = zip((0, style.font_index), *changes, strict=True)
    fonts = [book.font_list[number] for number in numbers]
    unseen = [f.struck_out or blends_in(book.colour_map.get(f.colour_index), paper) for f in fonts]
    if not any(unseen):
        return None
    pieces = (str(cell.value)[start:end] for start, end in pairwise([*starts, None]))
    text = "".join(GAP if gone else piece for piece, gone in zip(pieces, unseen, strict=True))
    return without_gaps(text)
