"""The sheets of an `.ods` file. It holds each cell's text as shown, which Calamine would drop."""

import re
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from itertools import product

from lxml import etree

from relis_gym.readers.office import Element
from relis_gym.readers.office.open_document import Style, Styles, attributes, is_struck, plain_names
from relis_gym.readers.tables.documents import NumberCell
from relis_gym.readers.tables.sheet_views import Rows, Sheet, View, clock_time, without_gaps
from relis_gym.readers.typography import WHITE, blends_in, colour
from relis_gym.support.limits import REPEATS
from relis_gym.text.sentences import GAP

_PARTS = ("{*}automatic-styles", "{*}table", "{*}table-column", "{*}table-row")
_VALUES = ("string-value", "date-value", "time-value", "boolean-value", "value")
_DURATION = re.compile(r"PT(\d{1,9})H(\d\d?)M(\d\d?(?:\.\d+)?)S")
_HIDDEN = {"collapse", "filter"}
_LAST = {"rows": 1_048_576, "columns": 16_384}
_SHORT_RUN = 500  # equal cells, as any table may have


def sheets(parts: dict[str, bytes]) -> Iterator[Sheet]:
    """The visible ones."""
    content = parts["content.xml"]
    shared = plain_names(parts.get("styles.xml"))
    styles = Styles(shared)
    may_be_painted = b"conditional-formats" in content
    table = _Table(may_be_painted, copies=0)
    for _, element in etree.iterparse(BytesIO(content), tag=_PARTS, resolve_entities=False):
        about = attributes(element)
        if element.tag.endswith("styles"):
            styles = Styles(shared, plain_names(etree.tostring(element)))
        elif next(element.iterancestors("{*}frame"), None) is not None:  # the data of a chart
            continue
        elif element.tag.endswith("column"):
            table.add_column(about)
        elif element.tag.endswith("row"):
            table.add_row(element, about, styles)
        else:
            if styles[about.get("style-name")].get("display") != "false":
                yield Sheet.of(about.get("name", ""), table.rows, table.view)
            table = _Table(may_be_painted, table.copies)
        element.clear()


class _Table:
    def __init__(self, may_be_painted: bool, copies: int) -> None:
        self.rows: Rows = defaultdict(dict)
        self.view = View()
        self.copies = copies  # of cells, in the whole file
        self._may_be_painted = may_be_painted
        self._column_styles: dict[int, str | None] = {}
        self._last_rows = range(0)

    def add_column(self, about: Style) -> None:
        columns = _repeated(len(self._column_styles), about, "columns")
        self.view.hidden_columns.update(columns if about.get("visibility") in _HIDDEN else ())
        self._column_styles |= dict.fromkeys(columns, about.get("default-cell-style-name"))

    def add_row(self, row: Element, about_row: Style, styles: Styles) -> None:
        rows = self._last_rows = _repeated(self._last_rows.stop, about_row, "rows")
        columns = range(0)
        for cell in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
            about = attributes(cell)
            columns = _repeated(columns.stop, about, "columns")
            lines = list(cell.iterchildren("{*}p"))
            if not (text := _value(about, [_text(line, styles, None) for line in lines])):
                continue
            if (count := len(rows) * len(columns)) > _SHORT_RUN:
                self.copies += count
                REPEATS.check(self.copies)
            for number in rows:
                self.rows[number] |= dict.fromkeys(columns, text)
            self.view.hidden_rows.update(rows if about_row.get("visibility") in _HIDDEN else ())
            style = styles[about.get("style-name") or self._column_styles.get(columns.start)]
            if (left_over := self._left_over(lines, style, styles)) is not None:
                self.view.texts |= dict.fromkeys(product(rows, columns), left_over)
            if (height := int(about.get("number-rows-spanned", 1))) > 1:
                self.view.merged.append(((rows.start, columns.start), rows.start + height - 1))

    def _left_over(self, lines: list[Element], style: Style, styles: Styles) -> str | None:
        """What is left of a cell, or None if all of it is shown."""
        if "color" in style and not self._may_be_painted:
            paint = style.get("background-color", "transparent")
            if blends_in(
                colour(style["color"]), WHITE if paint == "transparent" else colour(paint)
            ):
                return ""
        struck = bool(style) and is_struck(style)
        if not (struck or any(map(len, lines))):
            return None
        text = "\n".join(_text(line, styles, struck) for line in lines)
        return without_gaps(text) if GAP in text else None


def _repeated(start: int, about: Style, way: str) -> range:
    """The rows or columns that one element stands for."""
    return range(start, min(start + int(about.get(f"number-{way}-repeated", 1)), _LAST[way]))


def _value(about: Style, lines: list[str]) -> str:
    kind = about.get("value-type", "string")
    text = "\n".join(lines) if lines else next(filter(None, map(about.get, _VALUES)), "")
    if kind in {"string", "boolean", "error"}:
        return "" if kind == "error" else text
    if moment := about.get("date-value"):
        text = moment.replace("T", " ").removesuffix(" 00:00:00")
    elif duration := _DURATION.fullmatch(about.get("time-value", "")):
        hours, minutes, seconds = map(float, duration.groups())
        text = clock_time(3600 * hours + 60 * minutes + seconds)
    return NumberCell(text.strip())


def _text(element: Element, styles: Styles, struck: bool | None) -> str:
    """With a gap for what is struck out, unless `struck` is None."""
    if space := {"s": " ", "tab": " ", "line-break": "\n"}.get(element.tag.rpartition("}")[2]):
        return space
    if struck is not None:
        struck = is_struck(styles[attributes(element).get("style-name")], struck)
    pieces = [GAP if struck and element.text else element.text or ""]
    for child in element.iterchildren("{*}*"):
        pieces += [_text(child, styles, struck), GAP if struck and child.tail else child.tail or ""]
    return "".join(pieces)
