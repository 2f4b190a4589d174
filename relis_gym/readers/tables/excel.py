"""The sheets of Excel's `.xlsx` and `.xlsb` files as they are shown. Calamine gives only values."""

import posixpath
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from io import BytesIO

from lxml import etree
from xlrd.sheet import unpack_RK

from relis_gym.readers import office
from relis_gym.readers.office import Element
from relis_gym.readers.tables.sheet_views import (
    GENERAL,
    Place,
    Rows,
    Sheet,
    View,
    format_code,
    shown_number,
    without_gaps,
    without_unseen,
)
from relis_gym.readers.typography import BLACK, WHITE, Colour, blends_in, colour
from relis_gym.text.sentences import GAP

_ON = {"1", "true"}
_MAY_HIDE = re.compile(rb'hidden="[1t]|<(?:\w+:)?strike')
_MERGED_RANGE = re.compile(rb'mergeCell ref="([A-Z]+\d+):([A-Z]+\d+)"')
_PAINTS_CELLS = re.compile(rb"<(?:\w+:)?(?:tablePart|conditionalFormatting|picture)\b")
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d+)")
_THEME = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)))
_INDEXED = {"0": BLACK, "1": WHITE, "8": BLACK, "9": WHITE}
LAST_COLUMN = 16_384


def linked_parts(parts: dict[str, bytes], workbook: str) -> dict[str, bytes]:
    """The parts that the workbook refers to, by the id of each link."""
    links = office.parse_part(parts[f"xl/_rels/{workbook}.rels"])
    paths = {link.get("Id"): posixpath.join("/xl", link.get("Target")) for link in links}
    return {link: parts[path[1:]] for link, path in paths.items() if path[1:] in parts}


class Views:
    def __init__(self, parts: dict[str, bytes]) -> None:
        self._parts = parts
        self._theme = office.theme_colours(parts.get("xl/theme/theme1.xml", b""))
        styles = self._part("styles.xml")
        self._codes = _format_codes(styles)
        self._struck, self._blending = self._unseen_styles(styles)
        self._blank = {style for style, code in self._codes.items() if code == ";;;"}
        self._from_1904 = any(e.get("date1904") in _ON for e in self._part("workbook.xml"))

    def __getitem__(self, name: str) -> View:
        sheet = self._sheets.get(name, b"")
        view = View()
        for corners in _MERGED_RANGE.findall(sheet):
            first, last = (_place(corner.decode()) for corner in corners)
            view.merged.append((first, last[0]))
        blank = self._blank | (set() if _PAINTS_CELLS.search(sheet) else self._blending)
        has_styles = blank or self._struck or self._codes
        if sheet and (has_styles or self._rich_strings or _MAY_HIDE.search(sheet)):
            self._look_through(sheet, view, blank)
        return view

    def _look_through(self, sheet: bytes, view: View, blank: set[str]) -> None:
        row = -1
        kinds = ("{*}row", "{*}col")
        for _, line in etree.iterparse(BytesIO(sheet), tag=kinds, resolve_entities=False):
            is_hidden = line.get("hidden") in _ON or "0" in (line.get("ht"), line.get("width"))
            if line.tag.endswith("col"):
                columns = range(int(line.get("min")) - 1, min(int(line.get("max")), LAST_COLUMN))
                view.hidden_columns.update(columns if is_hidden else ())
                continue
            row = int(line.get("r", row + 2)) - 1
            column = -1
            view.hidden_rows.update([row] * is_hidden)
            for cell in line.iterchildren("{*}c"):
                column = (
                    column_number(name.rstrip("0123456789"))
                    if (name := cell.get("r"))
                    else column + 1
                )
                if len(cell) and (text := self._text(cell, blank)) is not None:
                    view.texts[row, column] = text
            line.clear()

    def _text(self, cell: Element, blank: set[str]) -> str | None:
        """What is shown of a cell, or None if that is its value."""
        style = cell.get("s", "0")
        kind = cell.get("t", "n")
        if style in blank:
            return ""
        is_struck = style in self._struck
        if kind == "n" and not is_struck:
            value = style in self._codes and cell.findtext("{*}v")
            return (
                shown_number(float(value), self._codes[style], self._from_1904) if value else None
            )
        string = self._rich_strings.get(cell[-1].text) if kind == "s" else cell.find("{*}is")
        if string is None or not (runs := string.findall("{*}r")):
            return "" if is_struck else None
        # A run without a font of its own has the cell's.
        fonts = [run.find("{*}rPr") for run in runs]
        struck = [is_struck if font is None else _is_struck(font) for font in fonts]
        texts = (
            GAP if gone else run.findtext("{*}t", "")
            for run, gone in zip(runs, struck, strict=True)
        )
        return without_gaps("".join(texts)) if any(struck) else None

    def _part(self, name: str) -> Element:
        return office.parse_part(self._parts.get(f"xl/{name}") or b"<none/>")

    @cached_property
    def _sheets(self) -> dict[str, bytes]:
        linked = linked_parts(self._parts, "workbook.xml")
        return {
            sheet.get("name"): linked.get(link, b"")
            for sheet in self._part("workbook.xml").iter("{*}sheet")
            for attribute, link in sheet.items()
            if attribute.endswith("}id")
        }

    @cached_property
    def _rich_strings(self) -> dict[str, Element]:
        """The shared strings that change their font, if any text is struck out at all."""
        if not (self._struck or _MAY_HIDE.search(self._parts.get("xl/sharedStrings.xml", b""))):
            return {}
        strings = enumerate(self._part("sharedStrings.xml").iterchildren("{*}si"))
        return {str(n): string for n, string in strings if string.find("{*}r") is not None}

    def _unseen_styles(self, styles: Element) -> tuple[set[str], set[str]]:
        """Those that strike out, and those whose ink is their paper."""
        fonts, fills = (dict(enumerate(styles.iterfind(f"{{*}}{k}/*"))) for k in ("fonts", "fills"))
        struck = set()
        blending = set()
        for number, style in enumerate(styles.iterfind("{*}cellXfs/*")):
            font = fonts.get(int(style.get("fontId", 0)))
            fill = fills.get(int(style.get("fillId", 0)))
            if font is not None and _is_struck(font):
                struck.add(str(number))
            if font is not None and blends_in(
                self._colour(font.find("{*}color")), self._paper(fill)
            ):
                blending.add(str(number))
        return struck, blending

    def _paper(self, fill: Element | None) -> Colour | None:
        pattern = None if fill is None else fill.find("{*}patternFill")
        if pattern is None:
            return None
        kind = pattern.get("patternType", "none")
        if kind == "solid":
            return self._colour(pattern.find("{*}fgColor"))
        return WHITE if kind == "none" else None

    def _colour(self, setting: Element | None) -> Colour | None:
        if setting is None or float(setting.get("tint", 0)):
            return None
        if (theme := setting.get("theme")) is not None:
            return self._theme.get(_THEME[int(theme)]) if int(theme) < len(_THEME) else None
        return colour(setting.get("rgb")) or _INDEXED.get(setting.get("indexed"))


def _format_codes(styles: Element) -> dict[str, str]:
    """Of each style that has one."""
    stated = {int(f.get("numFmtId")): f.get("formatCode") for f in styles.iterfind("{*}numFmts/*")}
    numbers = (int(style.get("numFmtId", 0)) for style in styles.iterfind("{*}cellXfs/*"))
    codes = (format_code(number, stated.get(number)) for number in numbers)
    return {str(style): code for style, code in enumerate(codes) if code != GENERAL}


def _is_struck(font: Element) -> bool:
    strike = font.find("{*}strike")
    return strike is not None and strike.get("val", "1") in _ON


def _place(reference: str) -> Place:
    letters, row = _REFERENCE.findall(reference)[0]
    return int(row) - 1, column_number(letters)


@lru_cache(maxsize=LAST_COLUMN)
def column_number(letters: str) -> int:
    """From 0, which is column A."""
    return sum(26**place * (ord(letter) - 64) for place, letter in enumerate(reversed(letters))) - 1


# The sheets of an `.xlsb` file, by the records of [MS-XLSB].
#
# Calamine would not say what is hidden in them, nor how a number is shown.

_ROW = 0
_SHARED_STRING = 19
_FONT = 43
_FORMAT = 44
_STYLE = 47
_COLUMNS = 60
_PROPERTIES = 153
_SHEET = 156
_MERGED = 176
_CELL_STYLES_BEGIN = 617
_PACKED_NUMBER = 2
_SHARED = 7
_RICH_TEXT = 62
# As a constant, and from a formula.
_NUMBERS = {5, 9}
_BOOLEANS = {4, 10}
_TEXTS = {6, 8}
_CELLS = {*range(1, 12), _RICH_TEXT}
_IN_NEXT_COLUMN = {kind + 11: kind for kind in range(1, 8)}  # SheetJS's, which state no column

_Text = tuple[str, list[tuple[int, int]]]  # with each place where its font changes, and that font


def sheets(parts: dict[str, bytes]) -> Iterator[Sheet]:
    """The visible ones."""
    book = _Book(parts)
    linked = linked_parts(parts, "workbook.bin")
    for kind, record in _records(parts["xl/workbook.bin"]):
        if kind == _PROPERTIES:
            book.from_1904 = bool(record[0] & 1)
        elif kind == _SHEET and record[0] == 0:
            link, end = _string(record, 8)
            yield book.sheet(_string(record, end)[0], linked[link])


class _Book:
    def __init__(self, parts: dict[str, bytes]) -> None:
        self.from_1904 = False
        shared = _records(parts.get("xl/sharedStrings.bin", b""))
        self._strings = [_rich_text(record) for kind, record in shared if kind == _SHARED_STRING]
        self._struck: list[bool] = []  # for each font
        self._styles: list[tuple[str, int]] = []  # a format code and a font
        codes = {}
        for kind, record in _records(parts.get("xl/styles.bin", b"")):
            if kind == _FONT:
                self._struck.append(bool(record[2] & 0x08))
            elif kind == _FORMAT:
                codes[int.from_bytes(record[:2], "little")] = _string(record, 2)[0]
            elif kind == _CELL_STYLES_BEGIN:  # those before it are named styles
                self._styles.clear()
            elif kind == _STYLE:
                number, font = struct.unpack_from("<2H", record, 2)
                self._styles.append((format_code(number, codes.get(number)), font))

    def sheet(self, name: str, part: bytes) -> Sheet:
        rows: Rows = defaultdict(dict)
        view = View()
        row = column = 0
        for kind, record in _records(part):
            if kind in _IN_NEXT_COLUMN:
                kind = _IN_NEXT_COLUMN[kind]
                record = struct.pack("<I", column + 1) + record
            if kind == _ROW:
                row, flags = struct.unpack_from("<I7xB", record)
                view.hidden_rows.update([row] if flags & 0x10 else [])
            elif kind == _COLUMNS and record[16] & 1:
                first, last = struct.unpack_from("<2I", record)
                view.hidden_columns.update(range(first, min(last + 1, LAST_COLUMN)))
            elif kind == _MERGED:
                top, bottom, left = struct.unpack_from("<3I", record)
                view.merged.append(((top, left), bottom))
            elif kind in _CELLS:
                column, style = struct.unpack_from("<IH", record)
                code, font = self._styles[style] if self._styles else (GENERAL, 0)
                text, changes = self._text(kind, record[8:], code)
                rows[row][column] = text
                runs = [(at, any(self._struck[n : n + 1])) for at, n in [(0, font), *changes]]
                if (left_over := without_unseen(text, runs)) is not None:
                    view.texts[row, column] = left_over
        return Sheet.of(name, rows, view)

    def _text(self, kind: int, value: bytes, code: str) -> _Text:
        if kind == _SHARED:
            return self._strings[int.from_bytes(value[:4], "little")]
        if kind == _RICH_TEXT:
            return _rich_text(value)
        if kind in _TEXTS:
            return _string(value, 0)[0], []
        if kind in _BOOLEANS:
            return "TRUE" if value[0] else "FALSE", []
        if kind != _PACKED_NUMBER and kind not in _NUMBERS:  # a blank, or an error
            return "", []
        number = struct.unpack_from("<d", value)[0] if kind in _NUMBERS else unpack_RK(value[:4])
        return shown_number(number, code, self.from_1904), []


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    end = 0
    while end < len(part):
        kind, start = _varint(part, end)
        size, start = _varint(part, start)
        end = start + size
        if end > len(part):
            raise ValueError("a record is cut short")
        yield kind, part[start:end]


def _varint(part: bytes, start: int) -> tuple[int, int]:
    number = 0
    for place in range(4):
        number |= (part[start + place] & 0x7F) << 7 * place
        if part[start + place] < 0x80:
            break
    return number, start + place + 1


def _string(record: bytes, start: int) -> tuple[str, int]:
    """With the place where it ends."""
    end = start + 4 + 2 * int.from_bytes(record[start : start + 4], "little")
    return record[start + 4 : end].decode("utf-16-le", "replace"), end


def _rich_text(record: bytes) -> _Text:
    text, end = _string(record, 1)
    count = int.from_bytes(record[end : end + 4], "little") if record[0] & 1 else 0
    return text, list(struct.iter_unpack("<2H", record[end + 4 : end + 4 + 4 * count]))
