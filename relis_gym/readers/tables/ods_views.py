"""The views of an `.ods` file's sheets. Calamine gives only their values."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from relis_gym.readers.colours import WHITE, blends_in, colour
from relis_gym.readers.office import Element
from relis_gym.readers.office.open_styles import Styles, is_struck, plain_names
from relis_gym.readers.prose import GAP
from relis_gym.readers.tables.sheet_views import View, without_gaps
from relis_gym.support.limits import SENTENCES

_MAY_DIFFER = re.compile(rb'visibility="|line-through-\w+="[^n]|rows-spanned|fo:color="#[f0]')
_LAST = {"rows": 1_048_576, "columns": 16_384}


def views(parts: dict[str, bytes]) -> dict[str, View]:
    found: dict[str, View] = defaultdict(View)
    if _MAY_DIFFER.search(parts["content.xml"]):
        content = plain_names(parts["content.xml"])
        styles = Styles(plain_names(parts.get("styles.xml")), content)
        found |= {sheet.get("name"): _view(sheet, styles) for sheet in content.iter("table")}
    return found


def _repeated(elements: Iterator[Element], way: str) -> Iterator[tuple[range, Element]]:
    """Each with the rows or columns that it stands for."""
    start = 0
    for element in elements:
        end = min(start + int(element.get(f"number-{way}-repeated", 1)), _LAST[way])
        yield range(start, end), element
        start = end


def _view(sheet: Element, styles: Styles) -> View:
    view = View()
    column_styles: dict[int, str | None] = {}
    may_be_painted = sheet.find("conditional-formats") is not None
    for columns, column in _repeated(sheet.iter("table-column"), "columns"):
        view.hidden_columns.update(columns if _is_hidden(column) else ())
        column_styles |= dict.fromkeys(columns, column.get("default-cell-style-name"))
    for rows, row in _repeated(sheet.iter("table-row"), "rows"):
        for columns, cell in _repeated(iter(row), "columns"):
            if cell.find("p") is None:
                continue
            view.hidden_rows.update(rows if _is_hidden(row) else ())
            style = styles[cell.get("style-name") or column_styles.get(columns.start)]
            paint = style.get("background-color", "transparent")
            paper = WHITE if paint == "transparent" else colour(paint)
            blends = not may_be_painted and blends_in(colour(style.get("color")), paper)
            text = "\n".join(_shown(line, styles, is_struck(style)) for line in cell.iterfind("p"))
            if blends or GAP in text:
                SENTENCES.check(len(view.texts) + len(rows) * len(columns))
                shown = "" if blends else without_gaps(text)
                view.texts |= dict.fromkeys(product(rows, columns), shown)
            if (height := int(cell.get("number-rows-spanned", 1))) > 1:
                view.merged.append(((rows.start, columns.start), rows.start + height - 1))
    return view


def _is_hidden(line: Element) -> bool:
    return line.get("visibility") in {"collapse", "filter"}


def _shown(element: Element, styles: Styles, struck: bool) -> str:
    if element.tag in {"s", "tab", "line-break"}:
        return " "
    struck = is_struck(styles[element.get("style-name")], struck)

    def own(text: str | None) -> str:
        return GAP if text and struck else text or ""

    inner = (_shown(child, styles, struck) + own(child.tail) for child in element)
    return own(element.text) + "".join(inner)
