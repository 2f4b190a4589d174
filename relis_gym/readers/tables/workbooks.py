"""Excel and OpenDocument workbooks. Each visible sheet is read as a CSV file is."""

from collections.abc import Iterator
from io import BytesIO

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from relis_gym.readers import office
from relis_gym.readers.prose import is_wordy
from relis_gym.readers.source import Source
from relis_gym.readers.tables import (
    binary_excel,
    delimited,
    exports,
    old_excel,
    open_sheets,
    xlsx_views,
)
from relis_gym.readers.tables.documents import Row, column_key, row_documents
from relis_gym.readers.tables.grids import named_rows
from relis_gym.readers.tables.sheet_views import Sheet
from relis_gym.readers.tables.workbook_limits import check_unfolded_size
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import CELLS
from relis_gym.text.document import Document


def read(source: Source) -> list[Document]:
    is_binary = source.data.startswith((b"PK", office.OLE_MAGIC))
    if not is_binary and source.name.lower().endswith("xls"):  # as many programs name an export
        if not source.text(is_table=True).lstrip().startswith("<"):
            return delimited.read(source)
        return _documents(list(exports.sheets(source)), source)
    with office.damage_named("a workbook"):
        found = []
        cells = 0
        for sheet in _sheets(source.data):
            CELLS.check(cells := cells + sum(len(row) or 1 for row in sheet.grid))
            found.append(sheet)
    return _documents(found, source)


def _documents(found: list[Sheet], source: Source) -> list[Document]:
    if unseen := sum(sheet.count_unseen() for sheet in found):
        cells = "1 cell" if unseen == 1 else f"{unseen:,} cells"
        source.warn(f"left out hidden or struck-out text in {cells} of {source.name}")
    named = ((sheet.name, list(named_rows(sheet.shown_rows(), source.column))) for sheet in found)
    sheets = {name: rows for name, rows in named if rows}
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


def _sheets(data: bytes) -> Iterator[Sheet]:
    if data.startswith(office.OLE_MAGIC):
        return old_excel.sheets(data)
    parts = office.unpack(data, ".xls")
    if "content.xml" in parts:
        return open_sheets.sheets(parts)
    return binary_excel.sheets(parts) if "xl/workbook.bin" in parts else _excel_sheets(parts)


def _excel_sheets(parts: dict[str, bytes]) -> Iterator[Sheet]:
    check_unfolded_size(parts)
    # Without styles Calamine makes no dates, of which one beyond the calendar would stop it.
    unstyled = {name: part for name, part in parts.items() if name != "xl/styles.xml"}
    workbook = CalamineWorkbook.from_filelike(BytesIO(office.repack(unstyled).getvalue()))
    views = xlsx_views.Views(parts)
    for about in workbook.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(about.name)
            rows = sheet.to_python()
            grid = [list(map(_as_text, row)) if row.count("") < len(row) else [] for row in rows]
            yield Sheet(about.name, grid, views[about.name], sheet.start or (0, 0))


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _sheets_of_text(sheets: dict[str, list[Row]], column: str | None) -> list[str]:
    """A sheet of figures beside a sheet of prose is no loss."""

    def has_text(rows: list[Row]) -> bool:
        if column and column_key(column) in map(column_key, rows[0][1]):
            return True
        return any(is_wordy(cell) for _, row in rows for cell in row.values())

    return [name for name, rows in sheets.items() if has_text(rows)] or list(sheets)
