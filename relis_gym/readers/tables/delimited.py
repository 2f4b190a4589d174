"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from io import StringIO
from itertools import islice
from typing import Any

from relis_gym.readers.source import Source
from relis_gym.readers.tables.documents import row_documents
from relis_gym.readers.tables.grids import (
    SAMPLE_ROWS,
    NumberedCells,
    filled,
    find_header,
    is_number,
    named_rows,
)
from relis_gym.readers.tables.records import json_rows
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import FILE_SIZE
from relis_gym.text.document import Document

_DELIMITERS = "\t;|,"  # a tie goes to the one that prose and numbers hold least often
_ONE_COLUMN = "\x1f"  # a delimiter that no text holds
_EXCEL_HINT = re.compile(r'"?sep=([^\w"\n])"?\n')
_JSON_OBJECT = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_SAMPLE_CHARACTERS = 1_000_000


def read(source: Source) -> list[Document]:
    """One document for each row."""
    text = source.text(is_table=True)
    if _JSON_OBJECT.match(text):
        return row_documents(json_rows(text, is_lines=True), source)
    csv.field_size_limit(max(csv.field_size_limit(), FILE_SIZE.most))
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() :]
        delimiter = hint[1]
    elif source.name.lower().endswith((".tsv", ".tab")):
        delimiter = "\t" if "\t" in text else _ONE_COLUMN
    else:
        delimiter = _find_delimiter(text[:_SAMPLE_CHARACTERS], source.column)
    return row_documents(named_rows(_grid(text, delimiter, source.column), source.column), source)


def _parse(text: str, delimiter: str, **dialect: Any) -> Iterator[list[str]]:
    return csv.reader(StringIO(text), delimiter=delimiter, **dialect)


def _sample(text: str, delimiter: str, **dialect: Any) -> list[Any]:
    return list(islice(filter(filled, _parse(text, delimiter, **dialect)), SAMPLE_ROWS))


def _find_delimiter(text: str, column: str | None) -> str:
    fit = {delimiter: _fit(text, delimiter, column) for delimiter in _DELIMITERS}
    best = max(fit, key=fit.__getitem__)
    return best if fit[best] else _ONE_COLUMN


def _fit(text: str, delimiter: str, column: str | None) -> float:
    """How well a delimiter explains the first rows, or 0 if it makes no table of them."""
    rows = _sample(text, delimiter, skipinitialspace=True)
    place = find_header(rows, column)
    table = rows[place or 0 :]
    if not table or len(table[0]) < 2:
        return 0
    even = sum(len(cells) == len(table[0]) for cells in table) / len(table)
    # Prose is full of commas too, but a space follows them.
    later_cells = [cell for cells in _sample(text, delimiter)[place or 0 :] for cell in cells[1:]]
    is_spaced = 2 * sum(cell.startswith(" ") for cell in later_cells) > len(later_cells)
    if place is None:
        return even if even == 1 and not is_spaced else 0
    is_sentence = table[0][-1].endswith(".") and delimiter.join(table[0]).count(" ") > 2
    if place > 0 and not column and is_sentence:
        return 0
    header_is_spaced = f"{table[0][0]}{delimiter} " in text
    is_doubtful = even < 1 or (place > 0 and len(table[0]) == 2 and not column)
    return 0 if is_spaced and header_is_spaced and is_doubtful else 1 + even


def _grid(text: str, delimiter: str, column: str | None) -> Iterator[NumberedCells]:
    dialect: dict[str, Any] = {"skipinitialspace": True}
    if delimiter in {"\t", _ONE_COLUMN} and not _quotes_cells(text, delimiter):
        dialect["quoting"] = csv.QUOTE_NONE
    sample = _sample(text[:_SAMPLE_CHARACTERS], delimiter, **dialect)
    place = find_header(sample, column) or 0
    width = len(sample[place]) if sample else 0
    titles = sample[:place]
    number = 0
    try:
        for number, cells in enumerate(_parse(text, delimiter, strict=True, **dialect), 1):
            if filled(cells[width:]) and cells not in titles:
                raise RelisError(
                    f"row {number} is not valid CSV: it has more cells than the header; "
                    f"put text that holds {delimiter!r} in quotation marks"
                )
            yield number, cells
    except csv.Error as error:
        raise RelisError(
            f"row {number + 1} is not valid CSV: a quotation mark is left open or stands "
            f"undoubled in a quoted cell ({error})"
        ) from error


def _quotes_cells(text: str, delimiter: str) -> bool:
    """Whether quotation marks enclose cells, as a spreadsheet writes them, or are only text."""
    try:
        rows = _parse(text, delimiter, strict=True)
        # An open mark in one row and a closing one in a later row would swallow those between.
        may_swallow = any("\n" in cell and delimiter in cell for cells in rows for cell in cells)
    except csv.Error:
        return False
    return not (may_swallow and _is_regular(text, delimiter))


def _is_regular(text: str, delimiter: str) -> bool:
    """Whether every line is a row like the others, as wide and numbered alike."""
    _, *rows = filter(filled, _parse(text, delimiter, quoting=csv.QUOTE_NONE))
    return len({(len(cells), is_number(cells[0])) for cells in rows}) == 1
