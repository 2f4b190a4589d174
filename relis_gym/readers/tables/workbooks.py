"""Excel and OpenDocument workbooks. Each visible sheet is read as a CSV file is."""

import re
from collections.abc import Iterator
from io import BytesIO

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from relis_gym.readers import office
from relis_gym.readers.markup import cell_text, parse_page, table_grid
from relis_gym.readers.office import Element
from relis_gym.readers.prose import is_wordy
from relis_gym.readers.source import Source
from relis_gym.readers.tables import delimited, excel, old_excel, open_sheets
from relis_gym.readers.tables.documents import Row, column_key, row_documents
from relis_gym.readers.tables.grids import named_rows
from relis_gym.readers.tables.sheet_views import Sheet, View
from relis_gym.readers.visible import keep_visible
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import CELLS, TEXT_SIZE
from relis_gym.text.document import Document


def read(source: Source) -> list[Document]:
    """One document for each visible row of each visible sheet."""
    is_binary = source.data.startswith((b"PK", office.OLE_MAGIC))
    if not is_binary and source.name.lower().endswith("xls"):  # as many programs name an export
        if not source.text(is_table=True).lstrip().startswith("<"):
            return delimited.read(source)
        return _documents(list(_disguised_sheets(source)), source)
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
    documents = []
    failures = {}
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
    return excel.sheets(parts) if "xl/workbook.bin" in parts else _excel_sheets(parts)


def _excel_sheets(parts: dict[str, bytes]) -> Iterator[Sheet]:
    _check_unfolded_size(parts)
    # Without styles Calamine makes no dates, of which one beyond the calendar would stop it.
    unstyled = {name: part for name, part in parts.items() if name != "xl/styles.xml"}
    workbook = CalamineWorkbook.from_filelike(BytesIO(office.repack(unstyled).getvalue()))
    views = excel.Views(parts)
    for about in workbook.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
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


# How much an `.xlsx` file would unfold into. Calamine allocates it all before we see a cell.

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^<>]*?\br="([A-Z]{1,3})(\d+)"[^<>]*(?<!/)>')
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si\b")
_USE_OF_STRING = re.compile(rb'\bt="s"[^<>]*><(?:\w+:)?v>(\d+)')


def _check_unfolded_size(parts: dict[str, bytes]) -> None:
    """A sheet takes the whole rectangle around its cells, and each cell a copy of its text."""
    strings = _SHARED_STRING.split(parts.get("xl/sharedStrings.xml", b""))[1:]
    sizes = {b"%d" % number: len(string) for number, string in enumerate(strings)}
    for name, part in parts.items():
        if name.startswith("xl/worksheets/"):
            CELLS.check(_excel_span(part), "the span of one of its sheets")
            TEXT_SIZE.check(sum(sizes.get(use[1], 0) for use in _USE_OF_STRING.finditer(part)))


def _excel_span(sheet: bytes) -> int:
    height = 0
    columns = {b""}
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    last = max(columns, key=lambda letters: (len(letters), letters))
    return height * (excel.column_number(last.decode()) + 1)


# The sheets of a page of HTML, or of Excel 2003's XML, that was given the name of a workbook.

_SPREADSHEET = "urn:schemas-microsoft-com:office:spreadsheet"
_SS = f"{{{_SPREADSHEET}}}"


def _disguised_sheets(source: Source) -> Iterator[Sheet]:
    """Those of a file that is HTML or XML under a workbook's name."""
    data = source.data
    if _SPREADSHEET.encode() in data[:2000] and b"<html" not in data[:2000].lower():
        with office.damage_named("a workbook"):
            yield from list(map(_xml_sheet, office.parse_part(data).iter(f"{_SS}Worksheet")))
        return
    page = parse_page(data, source.charset, source.encoding)
    tables = keep_visible(page).xpath("//table[not(.//table)]")
    if not tables:
        raise RelisError("it is a web page without a table; rename it to .html")
    for number, table in enumerate(tables, 1):
        yield Sheet(str(number), list(_html_rows(table)), View())


def _html_rows(table: Element) -> Iterator[list[str]]:
    above: list[object] = []
    for row in table_grid(table, cell_text).values():
        # As in a workbook, a merged cell fills no further column, and a comment no further row.
        yield [
            "" if cell in row[:n][-1:] or (cell in above and is_wordy(cell.text)) else cell.text
            for n, cell in enumerate(row)
        ]
        above = list(row)


def _xml_sheet(sheet: Element) -> Sheet:
    view = View()
    texts = {}
    row = -1
    for line in sheet.iter(f"{_SS}Row"):
        row = int(line.get(f"{_SS}Index", row + 2)) - 1
        column = -1
        view.hidden_rows.update([row] * (line.get(f"{_SS}Hidden") == "1"))
        for cell in line.iterchildren(f"{_SS}Cell"):
            column = int(cell.get(f"{_SS}Index", column + 2)) - 1
            for value in cell.iterchildren(f"{_SS}Data"):
                texts[row, column] = "".join(value.itertext())
            view.merged.append(((row, column), row + int(cell.get(f"{_SS}MergeDown", 0))))
            column += int(cell.get(f"{_SS}MergeAcross", 0))
    height, width = (max((place[axis] + 1 for place in texts), default=0) for axis in (0, 1))
    CELLS.check(height * width)
    grid = [[texts.get((r, c), "") for c in range(width)] for r in range(height)]
    return Sheet(sheet.get(f"{_SS}Name", ""), grid, view)
