"""CSV with one cluster to a row, as Hugging Face, pandas and spreadsheets save it."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import StringIO
from itertools import chain, islice
from typing import Any, NamedTuple

from relis_gym.data.entry import Entry
from relis_gym.data.formats import Location
from relis_gym.data.formats.columns import TEXT_ROLES, RowReader, check_header, find_columns
from relis_gym.data.lines import read_lines
from relis_gym.readers.source import decode_line
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import FILE_SIZE

_DELIMITERS = ",;\t|"
_HEADER_LINES = 20  # a title or Excel's `sep=;` may stand above the header
_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:\.0)?")  # "1.000" may be one or a thousand
# pandas writes a list as ['a', 'b'], and Hugging Face, which holds arrays, as ['a' 'b'].
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_LIST = re.compile(rf"\[\s*+(?:(?:{_STRING})[\s,]*+)*+\]")


def scan(location: Location) -> Iterator[Entry]:
    if not location.is_csv:
        return
    csv.field_size_limit(max(csv.field_size_limit(), FILE_SIZE.most))
    lines = _decoded_lines(location)
    opening = list(islice(lines, _HEADER_LINES))
    if not "".join(opening).strip():
        return
    above, delimiter, header = _find_header(opening, location)
    body = chain(opening[above + 1 :], lines)
    reader, number = RowReader(location.columns, has_lists=False), above + 1
    try:
        for cells in csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True):
            number += 1
            place = f"row {number}"
            if any(map(str.strip, cells[len(header) :])):
                problem = f"{place} has more cells than the header; quote text with {delimiter!r}"
                yield reader.unreadable(place, problem)
            elif any(map(str.strip, cells)) and list(map(str.strip, cells)) != header:
                yield reader.entry(_typed_row(header, cells, location.columns), place)
    except csv.Error as error:
        raise RelisError(
            f"row {number + 1} of {location.path} is not valid CSV: {error}"
        ) from error


def _decoded_lines(location: Location) -> Iterator[str]:
    for number, line in enumerate(read_lines(location.path, location.encoding), 1):
        try:
            yield from StringIO(decode_line(line))  # a bare carriage return ends a line too
        except RelisError as error:
            raise RelisError(f"cannot read line {number} of {location.path}: {error}") from error


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    @classmethod
    def parse(cls, line: int, text: str) -> "_Header":
        delimiter = max(_DELIMITERS, key=text.count)
        names = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        return cls(line, delimiter, [name.strip() for name in names])


def _find_header(lines: list[str], location: Location) -> _Header:
    """The first line that names a column of documents, and is wider than any title above it."""
    candidates = [_Header.parse(line, text) for line, text in enumerate(lines) if text.strip()]
    header, widest = candidates[0], 0
    for candidate in candidates:
        width = sum(map(bool, candidate.names))
        if width > widest and "documents" in find_columns(candidate.names, location.columns):
            header = candidate
            break
        widest = max(widest, width)
    check_header(header.names, location.columns, str(location.path))
    return header


def _typed_row(header: list[str], cells: list[str], named: Mapping[str, str]) -> dict[str, Any]:
    """The row as JSON would hold it."""
    row: dict[str, Any] = dict.fromkeys(header)
    row |= {name: cell for name, cell in zip(header, cells, strict=False) if cell.strip()}
    for role, name in find_columns(header, named).items():
        if not isinstance(row[name], str):
            continue
        if role in TEXT_ROLES:
            row[name] = _listed(row[name].strip())
        elif role == "budget":
            whole = _WHOLE_NUMBER.fullmatch(row[name].strip())
            row[name] = int(whole[1]) if whole else row[name]  # a text is refused later
        else:
            row[name] = row[name].strip()
    return row


def _listed(cell: str) -> list[str] | str:
    if not _LIST.fullmatch(cell):
        return cell
    with suppress(ValueError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
        return [ast.literal_eval(text) for text in re.findall(_STRING, cell)]
    return cell
