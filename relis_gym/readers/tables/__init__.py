"""From rows to documents: one per row, from one text column. Also the reader of JSON Lines."""

import html
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from relis_gym.readers.prose import is_prose, iso_date, without_soft_hyphens
from relis_gym.readers.source import Source, decode
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import SENTENCES, TEXT_SIZE
from relis_gym.text.document import Document, normalise_lines

Row = tuple[int, dict[str, str]]  # its number, and its cells by column

_MARKUP = re.compile(r"<(?:br ?/?|p|/(?:[abipsu]|del|div|em|h\d|li|span|strong|su[bp]))>", re.I)
_ENTITY = re.compile(r"&#?\w{1,10};")
_COLUMNS_OF_FIELD = {
    "title": re.compile(r"(?:review[ _]?)?(?:title|subject|headline)"),
    "date": re.compile(r"(?:\w+[ _])?date|(?:created|published|submitted)(?:[ _]at)?|timestamp"),
    "author": re.compile(r"author|from|reviewer|sender|speaker|user(?:[ _]?name)?"),
}
_SAMPLE_ROWS = 1000


def read(source: Source) -> list[Document]:
    return row_documents(json_rows(decode(source.data)), source)


def json_rows(text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield number, {name: _as_text(cell) for name, cell in json_row(line, number).items()}


def json_row(line: str, number: int) -> dict[str, Any]:
    try:
        row = json.loads(line.strip(), strict=False)
    except (ValueError, RecursionError) as error:
        raise RelisError(f"line {number} is not valid JSON") from error
    if not isinstance(row, dict):
        raise RelisError(f"line {number} is not a JSON object")
    return row


def column_key(name: str) -> str:
    return " ".join(name.split()).casefold()


def row_documents(found: Iterable[Row], source: Source, part: str | None = None) -> list[Document]:
    rows = list(islice(found, SENTENCES.most + 1))
    SENTENCES.check(len(rows))
    if not rows:
        raise RelisError("it has no rows")
    names = list(dict.fromkeys(name for _, row in rows for name in row))
    column = _text_column(rows, names, source)
    TEXT_SIZE.check(sum(len(row.get(column, "")) for _, row in rows))  # cells may share a string
    fields = {
        field: name
        for field, pattern in _COLUMNS_OF_FIELD.items()
        for name in reversed(names)
        if name != column and pattern.fullmatch(column_key(name))
    }
    documents = []
    for number, row in rows:
        if (text := _cell_text(row.get(column, ""))).strip():
            about = {field: row.get(name, "").strip() for field, name in fields.items()}
            documents.append(
                Document(
                    text,
                    source.name,
                    row=number,
                    part=part,
                    title=about.get("title") or None,
                    date=iso_date(about.get("date")),
                    author=about.get("author") or None,
                    cells=tuple(cell for cell in row.items() if cell[0] != column),
                    text_column=(list(row).index(column), column),
                )
            )
    return documents


def _as_text(cell: object) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    return json.dumps(cell, ensure_ascii=False, separators=(",", ":"))


def _cell_text(cell: str) -> str:
    if "<" in cell and _MARKUP.search(cell):
        from relis_gym.readers.markup import fragment_text

        return fragment_text(cell)
    unescaped = _ENTITY.sub(lambda entity: html.unescape(entity[0]), cell)
    return without_soft_hyphens(normalise_lines(unescaped))


def _text_column(rows: list[Row], names: list[str], source: Source) -> str:
    """The column that was asked for, or else the one that holds most of the words."""
    sizes, prose = Counter(dict.fromkeys(names, 0)), Counter[str]()
    for _, row in rows[:: max(1, len(rows) // _SAMPLE_ROWS)]:
        for name, cell in row.items():
            sizes[name] += 0 if _is_code(cell) else len(cell)
            prose[name] += len(cell) if is_prose(cell) else 0
    listed = ", ".join(map(repr, names))
    if source.column:
        repeats = re.compile(rf"{re.escape(column_key(source.column))}(?: \(\d+\))?")
        named = [name for name in names if repeats.fullmatch(column_key(name))]
        if not named:
            raise RelisError(f"it has no column {source.column!r}; its columns are {listed}")
        chosen = _dominant(Counter({name: sizes[name] for name in named})) or named[0]
        if len(named) > 1:
            source.warn(f"{source.name} has columns {', '.join(map(repr, named))}; read {chosen!r}")
        return chosen
    if not any(
        map(str.isalpha, "".join(c for _, row in rows[:_SAMPLE_ROWS] for c in row.values()))
    ):
        raise RelisError(f"it holds only numbers; its columns are {listed}")
    called_text = next((name for name in names if column_key(name) == "text"), None)
    if not (chosen := _dominant(sizes) or called_text or _dominant(prose)):
        raise RelisError(f"choose its text column with --column: {listed}")
    place = f"only its column {chosen!r} is read; --column chooses another"
    source.warn_of_loss(sizes[chosen], prose.total() - prose[chosen], place)
    return chosen


def _is_code(cell: str) -> bool:
    """Whether it is an address, an identifier, a time or a list, which is long but no text."""
    if cell.startswith(('["', "[{", '{"')):
        return True
    return cell.isascii() and not any(word.strip(".,!?").isalpha() for word in cell[:200].split())


def _dominant(sizes: Counter[str]) -> str:
    """The column with over twice the text of any other, if there is one."""
    (longest, most), (_, second) = [*sizes.most_common(2), ("", 0), ("", 0)][:2]
    return longest if most > 2 * second or len(sizes) == 1 else ""
