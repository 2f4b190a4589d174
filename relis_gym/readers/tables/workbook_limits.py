"""How much a workbook would unfold into. Calamine allocates it all before we see a cell."""

import re

from relis_gym.support.limits import CELLS, TEXT_SIZE

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^<>]*?\br="([A-Z]{1,3})(\d+)"[^<>]*(?<!/)>')
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si\b")
_USE_OF_STRING = re.compile(rb'\bt="s"[^<>]*><(?:\w+:)?v>(\d+)')
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)([\s/][^<>]*)?>")
_REPEATS = re.compile(rb'-repeated="(\d+)"')


def check_unfolded_size(parts: dict[str, bytes]) -> None:
    """A sheet takes the whole rectangle around its cells, and each cell a copy of its text."""
    strings = _SHARED_STRING.split(parts.get("xl/sharedStrings.xml", b""))[1:]
    sizes = {b"%d" % number: len(string) for number, string in enumerate(strings)}
    for name, part in parts.items():
        if name.startswith("xl/worksheets/"):
            CELLS.check(_excel_span(part), "the span of one of its sheets")
            TEXT_SIZE.check(sum(sizes.get(use[1], 0) for use in _USE_OF_STRING.finditer(part)))
    CELLS.check(_open_document_span(parts.get("content.xml", b"")), "the span of its sheets")


def _excel_span(sheet: bytes) -> int:
    height, columns = 0, {b""}
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    last = max(columns, key=lambda letters: (len(letters), letters))
    return height * sum(26**place * (letter - 64) for place, letter in enumerate(reversed(last)))


def _open_document_span(content: bytes) -> int:
    earlier = row = column = height = width = 0
    for tag in _OPEN_DOCUMENT_TAG.finditer(content):
        attributes = tag[2] or b""
        repeats = int(found[1]) if (found := _REPEATS.search(attributes)) else 1
        if tag[1] == b"table":
            earlier += height * width
            row = height = width = 0
        elif tag[1] == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"value-type" in attributes:
                height, width = row, max(width, column)
    return earlier + height * width
