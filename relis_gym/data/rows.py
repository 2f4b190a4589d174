"""Corpora with a row for each cluster: JSON Lines, CSV, or rows in memory."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from io import StringIO
from itertools import chain, islice
from typing import Any, NamedTuple

from relis_gym.data.entry import Entry, Location
from relis_gym.data.lines import numbered_lines, read_lines
from relis_gym.data.request import check_query
from relis_gym.readers.source import decode_line
from relis_gym.readers.tables import json_row
from relis_gym.support.errors import RelisError, check_choice, check_count
from relis_gym.support.limits import FILE_SIZE, TEXT_SIZE, WORDS

# From the rows of a table to clusters, whatever its columns are called.

# What each column may be called without being named: ours, then Multi-News's, CNN/DailyMail's
# and those of other data sets on Hugging Face.
ROLES = {
    "id": ("id",),
    "documents": ("documents", "document", "article", "text"),
    "references": ("references", "reference", "summary", "highlights", "abstract"),
    "query": ("query",),
    "known": ("known",),
    "budget": ("budget",),
}
TEXT_ROLES = ("documents", "references", "known")
_SEPARATOR = "|||||"  # between the documents in one cell of Multi-News


def check_columns(columns: Mapping[str, str] | None) -> dict[str, str]:
    """The user's names for the columns, by role, once they are checked."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping) or not all(isinstance(n, str) for n in columns.values()):
        raise RelisError('columns must map roles to names, such as {"documents": "article"}')
    for role in columns:
        check_choice("column role", role, ROLES)
    return dict(columns)


def find_columns(header: Iterable[str], named: Mapping[str, str]) -> dict[str, str]:
    """The column that plays each role, for the roles that `header` fills."""
    spelt = {_folded(name): name for name in header}
    taken = set(map(_folded, named.values()))
    found = {}
    for role, usual in ROLES.items():
        wanted = [_folded(named[role])] if role in named else [n for n in usual if n not in taken]
        if present := [spelt[name] for name in wanted if name in spelt]:
            found[role] = present[0]
    return found


def check_header(header: Iterable[str], named: Mapping[str, str], subject: str) -> None:
    """Refuse a header that lacks a named column, or any for the documents."""
    header = list(header)
    found = find_columns(header, named)
    present = f"its columns are {', '.join(map(repr, header))}" if header else "it has none"
    for role, name in named.items():
        if role not in found:
            raise RelisError(f"{subject} has no column {name!r}; {present}")
    if "documents" not in found:
        raise RelisError(
            f'{subject} has no "documents"; {present}. Name it with --columns documents=NAME'
        )


class RowReader:
    """Reads rows in order. Those of a table without ids are numbered from 1."""

    def __init__(self, named: Mapping[str, str], *, has_lists: bool) -> None:
        self._named = named
        # Where lists can be written, our own columns hold them unless the user names the column.
        self._list_columns = {"documents", "references"} - {*named.values()} if has_lists else set()
        self._rows = 0
        self._has_ids = False

    def unreadable(self, place: str, problem: str) -> Entry:
        self._rows += 1
        return Entry(place, problem=problem)

    def entry(self, row: Mapping[str, Any], place: str) -> Entry:
        """`place`, such as "line 3", is for messages."""
        self._rows += 1
        columns = find_columns(row, self._named)
        cells = {role: row[name] for role, name in columns.items() if row[name] is not None}
        name = place
        try:
            name = self._id(cells.get("id"), place)
            files = {} if "documents" in columns else _files(row.get("files"), place)
            if not files:
                check_header(row, self._named, place)
            texts = {
                role: self._texts(cells.get(role, []), columns.get(role, role), place)
                for role in TEXT_ROLES
            }
            TEXT_SIZE.check(sum(map(len, texts["known"])), f'"known" on {place}')
            return Entry(
                name,
                texts=texts["documents"] or tuple(files.values()),
                names=tuple(files),
                reference_texts=texts["references"],
                query=_query(cells.get("query"), place),
                known=texts["known"],
                budget=_budget(cells.get("budget"), place),
            )
        except RelisError as error:
            return Entry(name, problem=str(error))

    def _id(self, cell: Any, place: str) -> str:
        if cell is None and not self._has_ids:
            return str(self._rows)
        self._has_ids = True
        if not isinstance(cell, str | int):
            raise RelisError(f'{place} has no "id", which is a text or a whole number')
        return str(cell)

    def _texts(self, cell: Any, column: str, place: str) -> tuple[str, ...]:
        if isinstance(cell, str) and (_SEPARATOR in cell or column not in self._list_columns):
            return _split_cell(cell)
        if not isinstance(cell, list | tuple) or not all(isinstance(text, str) for text in cell):
            raise RelisError(f'"{column}" on {place} must be a list of texts')
        return tuple(cell)


def _files(cell: Any, place: str) -> Mapping[str, str]:
    """In place of documents, a row may hold the contents of text files under their names."""
    if not isinstance(cell, Mapping):
        return {}
    if not all(isinstance(text, str) for text in cell.values()):
        raise RelisError(f'"files" on {place} must give the text of each file under its name')
    return cell


def _split_cell(cell: str) -> tuple[str, ...]:
    # Multi-News's own files spell out their line breaks.
    parts = cell.replace("NEWLINE_CHAR", "\n").split(_SEPARATOR)
    return tuple(filter(None, map(str.strip, parts)))


def _folded(name: str) -> str:
    return name.strip().casefold()


def _query(cell: Any, place: str) -> str | None:
    try:
        check_query(cell)
    except RelisError as error:
        raise RelisError(f"{place}: {error}") from None
    return cell


def _budget(cell: Any, place: str) -> int | None:
    if cell is None:
        return None
    if isinstance(cell, float) and cell.is_integer():  # pandas writes 100.0 beside an empty cell
        cell = int(cell)
    check_count(f'"budget" on {place}', cell)
    WORDS.check(cell, f'"budget" on {place}')
    return int(cell)


# CSV with one cluster to a row, as Hugging Face, pandas and spreadsheets save it.

_DELIMITERS = ",;\t|"
_HEADER_LINES = 20  # a title or Excel's `sep=;` may stand above the header
_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:\.0)?")  # "1.000" may be one or a thousand
# pandas writes a list as ['a', 'b'], and Hugging Face, which holds arrays, as ['a' 'b'].
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_LIST = re.compile(rf"\[\s*+(?:(?:{_STRING})[\s,]*+)*+\]")


def scan_csv(location: Location) -> Iterator[Entry]:
    """One entry for each row of a CSV or TSV file."""
    if not location.is_csv:
        return
    csv.field_size_limit(max(csv.field_size_limit(), FILE_SIZE.most))
    lines = _decoded_lines(location)
    opening = list(islice(lines, _HEADER_LINES))
    if not "".join(opening).strip():
        return
    above, delimiter, header = _find_header(opening, location)
    body = chain(opening[above + 1 :], lines)
    reader = RowReader(location.columns, has_lists=False)
    number = above + 1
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
    header = candidates[0]
    widest = 0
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


# JSON Lines with one cluster to a line.


def scan_json_lines(location: Location) -> Iterator[Entry]:
    """One entry for each line of any other file."""
    if location.path.is_dir() or location.is_csv:
        return
    reader = RowReader(location.columns, has_lists=True)
    for number, line in numbered_lines(location.path, location.encoding):
        try:
            row = json_row(decode_line(line), number)
        except RelisError as error:
            yield reader.unreadable(f"line {number}", str(error))
        else:
            yield reader.entry(row, f"line {number}")
