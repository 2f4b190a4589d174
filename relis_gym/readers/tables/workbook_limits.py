"""How much an `.xlsx` file would unfold into. Calamine allocates it all before we see a cell."""

import re

from relis_gym.support.limits import CELLS, TEXT_SIZE

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^<>]*?\br="([A-Z]{1,3})(\d+)"[^<>]*(?<!/)>')
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si\b")
_USE_OF_STRING = re.compile(rb'\bt="s"[^<>]*><(?:\w+:)?v>(\d+)')


def check_unfolded_size(parts: dict[str, bytes]) -> None:
    """A sheet takes the whole rectangle around its cells, and each cell a copy of its text."""
    strings = _SHARED_STRING.split(parts.get("xl/sharedStrings.xml", b""))[1:]
    sizes = {b"%d" % number: len(string) for number, string in enumerate(strings)}
    for name, part in parts.items():
        if name.startswith("xl/worksheets/"):
            CELLS.check(_excel_span(part), "the span of one of its sheets")
            TEXT_SIZE.check(sum(sizes.get(use[1], 0) for use in _USE_OF_STRING.finditer(part)))


def _excel_span(sheet: bytes) -> int:
    height, columns = 0, {b""}
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    last = max(columns, key=lambda letters: (len(letters), letters))
    return height * sum(26**place * (letter - 64) for place, letter in enumerate(reversed(last)))
