"""Excel and OpenDocument workbooks. Each visible sheet is read as a CSV file is."""

import datetime
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from relis_gym.readers import office
from relis_gym.readers.prose import is_wordy
from relis_gym.readers.source import Source
from relis_gym.readers.tables import Row, column_key, delimited, row_documents
from relis_gym.readers.tables.grids import named_rows
from relis_gym.readers.tables.workbook_limits import check_unfolded_size
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import CELLS
from relis_gym.text.document import Document


def read(source: Source) -> list[Document]:
    if not source.data.startswith((b"PK", office.OLE_MAGIC)) and source.name.lower().endswith(
        "xls"
    ):
        return _read_export(source)
    with office.damage_named("a workbook"):
        sheets = dict(_sheets(source))
    documents, failures = [], {}
    for name in _sheets_of_text(sheets, source.column):
        try:
            documents += row_documents(sheets[name], source, part=f"sheet={name}")
        except RelisError as error:
            failures[name] = f"sheet {name!r}: {error}"
    if failures and not documents:
        raise RelisError("; ".join(failures.values()))
    for failure in failures.values():
        source.warn(f"skipped part of {source.name}, {failure}")
    return documents


def _read_export(source: Source) -> list[Document]:
    """Many programs give the name .xls to a table of text."""
    if source.data[:100].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
        raise RelisError("it is HTML or XML under the name of a workbook; save it as .xlsx")
    return delimited.read(source)


def _sheets(source: Source) -> Iterator[tuple[str, list[Row]]]:
    if not source.data.startswith(office.OLE_MAGIC):
        check_unfolded_size(office.unpack(source.data, ".xls"))
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(source.data))
    except PasswordError as error:
        raise RelisError("it is locked with a password") from error
    except Exception as error:
        if source.data.startswith(office.OLE_MAGIC):
            raise RelisError("it is locked with a password, damaged, or not a workbook") from error
        raise
    cells = 0
    for about in workbook.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(about.name)
            CELLS.check(cells := cells + sheet.height * sheet.width)
            first_row = sheet.start[0] + 1 if sheet.start else 1
            grid = ([_as_text(cell) for cell in row] for row in sheet.to_python())
            if rows := list(named_rows(enumerate(grid, first_row), source.column)):
                yield about.name, rows


def _sheets_of_text(sheets: dict[str, list[Row]], column: str | None) -> list[str]:
    """A sheet of figures beside a sheet of prose is no loss."""

    def has_text(rows: list[Row]) -> bool:
        if column and column_key(column) in map(column_key, rows[0][1]):
            return True
        return any(is_wordy(cell) for _, row in rows for cell in row.values())

    return [name for name, rows in sheets.items() if has_text(rows)] or list(sheets)


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else str(cell)
