"""Each row of a table in a report as one sentence: "Depot: Elmby; Staff: 138."

Headers and cells are verbatim. Only the punctuation between them is ours.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from relis_gym.readers.prose import tidy
from relis_gym.text.sentences import SENTENCE_END, is_prose
from relis_gym.text.words import count_words

_CAPTION = re.compile(
    r"(?:(?i:table|tab\.|tabelle|tableau|tabla|tabell?a|tabel)|表) ?[A-Z]?[\dIVX]+(?:[.-]\d+)?"
    r"(?:[.:：]| [–—|-]| (?=[A-Z]))"
)
_FIGURE = re.compile(r"\W{0,3}\d[\d\W]*(?:[^\W\d]{1,8}\W?)?")  # perhaps with a unit
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[/–-]\d{2,4})?\D{0,8}")
_LIST_MARKER = re.compile(r"\W*(?:\w|\d{1,3}(?:\.\d{1,2})*)?\W*")
_MOST_COLUMNS = 100
_MOST_HEADER_ROWS = 3
_LONGEST_HEADER = 15  # words
_LONGEST_CELL = 40  # words


@dataclass(frozen=True, eq=False, slots=True)
class Cell:
    """A merged cell is one object in each place that it covers."""

    text: str
    is_header: bool = False  # marked as one, or bold throughout
    columns: int = 1
    rows: int = 1


Row = Sequence[Cell]
_BLANK = Cell("")


def is_caption(text: str) -> bool:
    """Whether it reads as "Table 2: Staff", and not as "Table 2 shows the staff"."""
    return _CAPTION.match(text) is not None and count_words(text) <= 2 * _LONGEST_CELL


def spread(table: Sequence[Row]) -> list[list[Cell]]:
    """From rows that list a merged cell once, as HTML does, to a rectangle."""
    places: list[dict[int, Cell]] = [{} for _ in table]
    for number, row in enumerate(table):
        column = 0
        for cell in row:
            while column in places[number]:
                column += 1
            covered = range(column, min(column + cell.columns, _MOST_COLUMNS))
            for below in places[number : number + cell.rows] if covered else ():
                below.update(dict.fromkeys(covered, cell))
    width = max((max(row) + 1 for row in places if row), default=0)
    return [[row.get(column, _BLANK) for column in range(width)] for row in places]


def row_sentences(grid: Sequence[Row]) -> list[str]:
    """One for each row. It is empty for a header, and throughout a table that is only layout."""
    full = [row for row in grid if len(_filled(row)) > 1]
    if len(full) < 2:
        return [""] * len(grid)
    header = header_rows(full)
    if not header:
        return [_sentence(_labelled(_filled(row), len(row))) or _unnamed(row) for row in grid]
    names = [_name(column) for column in zip(*header, strict=True)]
    repeats = [_texts(row) for row in header]
    sentences = []
    group = ""
    in_body = False
    for row in grid:
        cells = _filled(row)
        parts = []
        if _texts(row) in repeats:
            in_body = True
        elif in_body and len(cells) == 1 and cells[0] is row[0]:
            opens_group = (row[0] is row[1] or row[0].is_header) and _is_name(row[0].text)
            group = row[0].text if opens_group else ""
        elif in_body and len(cells) > 1:
            parts = list(_named(row, names))
        sentences.append(_sentence([group, *parts]) if len(parts) > 1 else "")
    return sentences


def header_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """The opening rows that name the columns. In doubt none, since a wrong name misleads."""
    first, second = rows[:2]
    if not all(_is_name(cell.text) for cell in first):
        return []
    marked = list(takewhile(_is_marked, rows))
    if not 0 < len(marked) < len(rows) and not _reads_as_header(rows):
        return []
    is_grouped = any(a is b and a.text for a, b in pairwise(first))
    if len(rows) > 2 and is_grouped and not any(_is_figure(cell.text) for cell in second):
        return rows[: min(max(len(marked), 2), _MOST_HEADER_ROWS, len(rows) - 1)]
    return rows[:1]


def opens_with_data(rows: Sequence[Sequence[str]]) -> bool:
    """Whether a cell of the first row is one of several values in its column.

    A survey's second header may repeat a name, and a ticked answer is its column's only value.
    """
    first, *body = rows
    columns = zip(first, *(row for row in body if row != first), strict=False)
    return any(top and top in below[1:] and {*below} - {top, ""} for top, *below in columns)


def _is_marked(row: Row) -> bool:
    return all(cell.is_header for cell in _filled(row))


def _reads_as_header(rows: Sequence[Row]) -> bool:
    first, *body = rows
    has_labels = any(cell.text.endswith(":") for cell in first) or (
        first[0].text and first[0].is_header and not _is_marked(first)
    )
    if has_labels:
        return False
    # Under a blank corner, "5 kg" can head a column of "£4", though not one of "9 kg".
    figures = [
        (top, below) for top, below in zip(first, body[0], strict=False) if _is_figure(top.text)
    ]
    if any(first[0].text or _unit(top.text) == _unit(below.text) for top, below in figures):
        return False
    if len(first) > 2:
        return all(cell.text for cell in first[1:]) and not opens_with_data([*map(_texts, rows)])
    # Two columns are more often a label and its value, unless one has figures under a word.
    keys, values = ([bool(_FIGURE.fullmatch(row[n].text)) for row in body] for n in (0, 1))
    names_keys, names_values = (not any(map(str.isdigit, cell.text)) for cell in first)
    if names_keys and 2 * sum(keys) > len(keys):
        return True
    return names_values and len(values) > 1 and all(values)


def _unit(figure: str) -> str:
    return figure.strip("0123456789.,+-− ")


def _is_name(text: str) -> bool:
    return count_words(text) <= _LONGEST_HEADER and (text.endswith("?") or not is_prose(text))


def _is_figure(text: str) -> bool:
    return len(text) < 40 and bool(_FIGURE.fullmatch(text)) and not _PERIOD.fullmatch(text)


def _filled(row: Row) -> list[Cell]:
    return [cell for cell in dict.fromkeys(row) if cell.text]


def _texts(row: Row) -> list[str]:
    return [cell.text for cell in row]


def _name(column: Row) -> str:
    return " ".join(cell.text for cell in _filled(column)).rstrip(": ")


def _named(row: Row, names: list[str]) -> Iterator[str]:
    names_of: dict[Cell, dict[str, None]] = {}
    for cell, name in zip(row, names, strict=True):
        names_of.setdefault(cell, {})[name] = None
    for cell, covered in names_of.items():
        if cell.text and count_words(cell.text) <= _LONGEST_CELL:
            name = " / ".join(filter(None, covered))
            yield f"{name}: {cell.text}" if name else cell.text


def _labelled(cells: list[Cell], width: int) -> Iterator[str]:
    """A form, or a box of facts. A value that is a sentence is read as prose instead."""
    labels = cells[::2]
    values = cells[1::2]
    are_labels = width == 2 or all(cell.is_header or cell.text.endswith(":") for cell in labels)
    if are_labels and len(labels) == len(values):
        for label, value in zip(labels, values, strict=True):
            is_fact = count_words(value.text) <= _LONGEST_CELL and not is_prose(value.text)
            if is_fact and _is_name(label.text) and not _LIST_MARKER.fullmatch(label.text):
                yield f"{label.text.rstrip(': ')}: {value.text}"


def _unnamed(row: Row) -> str:
    """Three or more short cells under no header, as in a timetable."""
    texts = [cell.text for cell in _filled(row)]
    return _sentence(texts) if len(texts) > 2 and all(map(_is_name, texts)) else ""


def _sentence(parts: Iterable[str]) -> str:
    text = tidy("; ".join(filter(None, parts)))
    return f"{text}." if text and not SENTENCE_END.search(text[-8:]) else text
