"""Excel and OpenDocument workbooks. Each visible sheet is read as a CSV file is."""

from collections.abc import Iterator
from io import BytesIO

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from relis_gym.readers import office
from relis_gym.readers.prose import is_wordy
from relis_gym.readers.source import Source, decode
from relis_gym.readers.tables import delimited, exports, ods_views, xlsx_views
from relis_gym.readers.tables.documents import Row, column_key, row_documents
from relis_gym.readers.tables.grids import named_rows
from relis_gym.readers.tables.sheet_views import Sheet, as_text
from relis_gym.readers.tables.workbook_limits import check_unfolded_size
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import CELLS
from relis_gym.text.document import Document


def read(source: Source) -> list[Document]:
    is_binary = source.data.startswith((b"PK", office.OLE_MAGIC))
    if not is_binary and source.name.lower().endswith("xls"):  # as many programs name an export
        if not decode(source.data).lstrip().startswith("<"):
            return delimited.read(source)
        return _documents(list(exports.sheets(source.data)), source)
    with office.damage_named("a workbook"):
        found = list(_sheets(source.data))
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
        from relis_gym.readers.tables import old_excel

        yield from old_excel.sheets(data)
        return
    parts = office.unpack(data, ".xls")
    check_unfolded_size(parts)
    tamed = xlsx_views.without_far_dates(parts)
    try:
        file = BytesIO(data) if tamed == parts else office.repack(tamed)
        workbook = CalamineWorkbook.from_filelike(BytesIO(file.getvalue()))
    except PasswordError as error:
        raise RelisError("it is locked with a password") from error
    views = ods_views.views(parts) if "content.xml" in parts else xlsx_views.Views(parts)
    cells = 0
    for about in workbook.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(about.name)
            CELLS.check(cells := cells + sheet.height * sheet.width)
            grid = [[as_text(cell) for cell in row] for row in sheet.to_python()]
            yield Sheet(about.name, grid, views[about.name], sheet.start or (0, 0))


def _sheets_of_text(sheets: dict[str, list[Row]], column: str | None) -> list[str]:
    """A sheet of figures beside a sheet of prose is no loss."""

    def has_text(rows: list[Row]) -> bool:
        if column and column_key(column) in map(column_key, rows[0][1]):
            return True
        return any(is_wordy(cell) for _, row in rows for cell in row.values())

    return [name for name, rows in sheets.items() if has_text(rows)] or list(sheets)
