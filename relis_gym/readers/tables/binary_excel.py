"""The sheets of an `.xlsb` file, by the records of [MS-XLSB].

Calamine would not say what is hidden in them, nor how a number is shown.
"""

import struct
from collections import defaultdict
from collections.abc import Iterator

from xlrd.sheet import unpack_RK

from relis_gym.readers.tables.number_formats import GENERAL, format_code, shown_number
from relis_gym.readers.tables.sheet_views import Rows, Sheet, View, without_unseen
from relis_gym.readers.tables.xlsx_views import LAST_COLUMN, linked_parts

_ROW, _SHARED_STRING, _FONT, _FORMAT, _STYLE, _COLUMNS = 0, 19, 43, 44, 47, 60
_PROPERTIES, _SHEET, _MERGED, _CELL_STYLES_BEGIN = 153, 156, 176, 617
_PACKED_NUMBER, _SHARED, _RICH_TEXT = 2, 7, 62
_NUMBERS, _BOOLEANS, _TEXTS = {5, 9}, {4, 10}, {6, 8}  # as a constant, and from a formula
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
