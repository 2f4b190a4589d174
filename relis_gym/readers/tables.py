"""CSV and JSON Lines: one document per row, from one text column."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import islice
from typing import Any

from relis_gym.readers.source import Source, decode
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import FILE_SIZE, SENTENCES
from relis_gym.text.document import Document, normalise_lines

Row = tuple[int, dict[str, Any]]

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r"sep=(.)\n")
_SAMPLE_ROWS = 50


def read(source: Source) -> list[Document]:
    text = decode(source.data)
    is_json = text.lstrip().startswith("{") or source.name.lower().endswith("jsonl")
    found = json_rows(text.split("\n")) if is_json else _csv_rows(text, source.column)
    rows = list(islice(found, SENTENCES.most + 1))
    SENTENCES.check(len(rows))
    if not rows:
        raise RelisError("it has no rows")
    column = _text_column(rows, source.column)
    return [
        Document(normalise_lines(cell), source.name, row=number)
        for number, row in rows
        if isinstance(cell := row.get(column), str) and cell.strip()
    ]


def json_rows(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield number, json_row(line, number)


def json_row(line: str, number: int) -> dict[str, Any]:
    try:
        row = json.loads(line.strip(), strict=False)
    except (ValueError, RecursionError) as error:
        raise RelisError(f"line {number} is not valid JSON") from error
    if not isinstance(row, dict):
        raise RelisError(f"line {number} is not a JSON object")
    return row


def _key(name: str) -> str:
    return " ".join(name.split()).casefold()


def _width(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _parse(text: str, delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), FILE_SIZE.most))
    return csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_header(rows: list[list[str]], column: str | None) -> int:
    """The row that names the columns, below any title and blank rows."""
    for number, cells in enumerate(rows):
        if column and _key(column) in map(_key, cells):
            return number
    widths = Counter(width for width in map(_width, rows) if width)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    return next((number for number, cells in enumerate(rows) if _width(cells) >= usual), 0)


def _regularity(text: str, delimiter: str, column: str | None) -> tuple[bool, float]:
    """How well a delimiter explains the first rows. Prose is full of commas, but not evenly."""
    rows = list(islice(_parse(text, delimiter), _SAMPLE_ROWS))
    header, *body = rows[_find_header(rows, column) :]
    sizes = [len(cells) for cells in body if _width(cells)]
    even = sizes.count(len(header)) / max(len(sizes), 1)
    named = column is not None and _key(column) in map(_key, header)
    return named, even + 0.5 * (len(header) > 1)


def _csv_rows(text: str, column: str | None) -> Iterator[Row]:
    if not text.strip():
        return
    hint = _EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    delimiter = hint[1] if hint else max(_DELIMITERS, key=lambda d: _regularity(text, d, column))
    number = _find_header(list(islice(_parse(text, delimiter), _SAMPLE_ROWS)), column)
    # Tab-separated files seldom quote their cells, so a quotation mark there is only text.
    rows = islice(_parse(text, delimiter, strict=delimiter != "\t"), number, None)
    try:
        header = [" ".join(name.split()) for name in next(rows)]
        number += 1
        for cells in rows:
            if len(header) == 1:
                cells = [f"{delimiter} ".join(cells)]
            if _width(cells[len(header) :]):
                raise csv.Error(f"it has more cells than the header; quote text with {delimiter!r}")
            number += 1
            if _width(cells) and cells != header:
                yield number, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise RelisError(f"row {number + 1} is not valid CSV: {error}") from error


def _text_column(rows: list[Row], wanted: str | None) -> str:
    """The column that was asked for, or else the only one that holds prose."""
    sizes: Counter[str] = Counter()
    for _, row in rows[:: max(1, len(rows) // 1000)]:
        for name, cell in row.items():
            sizes[name] += len(cell) if isinstance(cell, str) else 0
    names = ", ".join(repr(name) for name in sizes if name)
    if wanted:
        for name in (name for _, row in rows for name in row if _key(name) == _key(wanted)):
            return name
        raise RelisError(f"it has no column {wanted!r}; its columns are {names}")
    (longest, most), (_, second) = [*sizes.most_common(2), ("", 0), ("", 0)][:2]
    if 2 * second >= most:
        if "text" in sizes:
            return "text"
        raise RelisError(f"choose its text column with --column: {names}")
    return longest
