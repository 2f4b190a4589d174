"""CSV with one cluster to a row, as Hugging Face, pandas and spreadsheets save it."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from relis_gym.data.entry import Entry
from relis_gym.data.formats import Location
from relis_gym.data.formats.columns import TEXT_ROLES, RowReader, check_header, find_columns
from relis_gym.data.lines import plain_suffix, read_lines
from relis_gym.readers.source import decode
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import FILE_SIZE

_DELIMITERS = ",;\t|"
_HEADER_LINES = 20  # a title or Excel's `sep=;` may stand above the header
# pandas writes a list as ['a', 'b'], and Hugging Face, which holds arrays, as ['a' 'b'].
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_LIST = re.compile(rf"\[\s*+(?:(?:{_STRING})[\s,]*+)*+\]")


def scan(location: Location) -> Iterator[Entry]:
    path = location.path
    if path.is_dir() or plain_suffix(path) not in {".csv", ".tsv"}:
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
        raise RelisError(f"row {number + 1} of {path} is not valid CSV: {error}") from error


def _decoded_lines(location: Location) -> Iterator[str]:
    for number, line in enumerate(read_lines(location.path), 1):
        try:
            yield decode(line)
        except RelisError as error:
            raise RelisError(f"cannot read line {number} of {location.path}: {error}") from error


def _find_header(lines: list[str], location: Location) -> tuple[int, str, list[str]]:
    """The first line that names a column of documents: its number, delimiter and names."""

    def split(line: str) -> tuple[str, list[str]]:
        delimiter = max(_DELIMITERS, key=line.count)
        names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        return delimiter, [name.strip() for name in names]

    headers = [(number, *split(line)) for number, line in enumerate(lines) if line.strip()]
    usable = (found for found in headers if "documents" in find_columns(found[2], location.columns))
    number, delimiter, names = next(usable, headers[0])
    check_header(names, location.columns, str(location.path))
    return number, delimiter, names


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
            with suppress(ValueError):  # it stays a text, which is then refused
                row[name] = float(row[name])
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
