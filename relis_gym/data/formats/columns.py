"""From the rows of a table to clusters, whatever its columns are called."""

from collections.abc import Iterable, Mapping
from typing import Any

from relis_gym.data.entry import Entry
from relis_gym.data.request import check_query
from relis_gym.support.errors import RelisError, check_choice, check_count
from relis_gym.support.limits import TEXT_SIZE, WORDS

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
