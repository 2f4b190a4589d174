"""HTML in a column of text: whether it is markup, or only spoken of, as in "I typed <br>"."""

import html
import re
from collections.abc import Sequence

from relis_gym.readers.prose import without_soft_hyphens
from relis_gym.text.document import normalise_lines

_BREAK = r"(?:<|&lt;)/?br ?/?(?:>|&gt;)"
_ENTITY = re.compile(r"&(?:#\d{2,7}|#x[\da-f]{2,6}|[a-z]{2,8});", re.I)
_TAG = re.compile(rf"{_BREAK}|<(?:p|/(?:[abipsu]|del|div|em|h\d|li|span|strong|su[bp]))>", re.I)
# A break that touches the text on both sides or follows a full stop, or a cell that is a block.
_SURE = re.compile(
    rf"[\w.!?,)]{_BREAK}\s*[\w<&•*-]|[.!?]\s*{_BREAK}|\s{_BREAK}[\w<&]"
    r"|\A\s*<(?:p|div|ul|html)\b[^<>]*>.*</\w+>\s*\Z",
    re.I | re.S,
)
_LIKELY = re.compile(rf"\w</\w+>|[\w.!?]{_ENTITY.pattern}|{_ENTITY.pattern}\w", re.I)
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_BREAKS = re.compile(rf"(?:{_BREAK}\s*)+", re.I)
_RUNS_ON = re.compile(r"(?:,|\b(?:an?|and|at|by|for|from|in|my|of|on|or|the|to|with))\s*\Z")
_LEAST_SHARE = 0.02  # of a column's cells, in which markup is likely
_FEWEST_ESCAPED = 3  # cells


def column_texts(cells: Sequence[str]) -> list[str]:
    marked = [c for c in cells if ("<" in c or "&" in c) and (_TAG.search(c) or _ENTITY.search(c))]
    is_html = bool(marked) and _is_html(cells, marked)
    as_html = {cell for cell in marked if is_html or _SURE.search(cell)}
    return [
        without_soft_hyphens(normalise_lines(_shown(cell) if cell in as_html else cell))
        for cell in cells
    ]


def _is_html(cells: Sequence[str], marked: list[str]) -> bool:
    likely = sum(bool(_SURE.search(cell) or _LIKELY.search(cell)) for cell in marked)
    if 2 * likely >= len(cells) or likely >= max(2, _LEAST_SHARE * len(cells)):
        return True
    # A program that escapes an ampersand escapes every one.
    is_escaped = sum(bool(_ENTITY.search(cell)) for cell in marked) >= _FEWEST_ESCAPED
    return is_escaped and not any(map(_BARE_AMPERSAND.search, cells))


def _shown(cell: str) -> str:
    if not _TAG.search(cell):
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), cell)
    from relis_gym.readers.markup import fragment_text

    return fragment_text(_BREAKS.sub(_parting, cell))


def _parting(breaks: re.Match[str]) -> str:
    """People end a line in place of a sentence, unless the words plainly run on."""
    before, after = breaks.string[max(breaks.start() - 9, 0) : breaks.start()], breaks.end()
    runs_on = breaks.string[after : after + 1].islower() or _RUNS_ON.search(before)
    return " " if runs_on and breaks[0].lower().count("br") == 1 else "<br><br>"
