"""The sheets of a page of HTML, or of Excel 2003's XML, that was given the name of a workbook."""

from collections.abc import Iterator

from relis_gym.readers import office
from relis_gym.readers.markup import cell_text, parse_page, table_grid
from relis_gym.readers.office import Element
from relis_gym.readers.prose import is_wordy
from relis_gym.readers.source import Source
from relis_gym.readers.tables.sheet_views import Sheet, View
from relis_gym.readers.visible import keep_visible
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import CELLS

_SPREADSHEET = "urn:schemas-microsoft-com:office:spreadsheet"
_SS = f"{{{_SPREADSHEET}}}"


def sheets(source: Source) -> Iterator[Sheet]:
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
    view, texts, row = View(), {}, -1
    for line in sheet.iter(f"{_SS}Row"):
        row, column = int(line.get(f"{_SS}Index", row + 2)) - 1, -1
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
