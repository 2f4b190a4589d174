"""From rows to documents: one per row, from one text column."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from relis_gym.readers.prose import is_wordy, iso_date, without_soft_hyphens
from relis_gym.readers.source import Source
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import SENTENCES, TEXT_SIZE
from relis_gym.text.document import Document, normalise_lines
from relis_gym.text.sentences import is_prose

Row = tuple[int, dict[str, str]]  # its number, and its cells by column

_NAMES_TEXT = re.compile(
    r".*(?:answer|body|comment|content|descri|feedback|message|note|remark|review|text|\?)", re.I
)
_COLUMNS_OF_FIELD = {
    "title": re.compile(r"(?:review[ _]?)?(?:title|subject|headline)"),
    "date": re.compile(r"(?:\w+[ _])?date|(?:created|published|submitted)(?:[ _]at)?|timestamp"),
    "author": re.compile(r"author|from|reviewer|sender|speaker|user(?:[ _]?name)?"),
}
_TOTAL = re.compile(r"(?:grand |sub-?)?total[es]?:?|sum(?:me)?:?|gesamt:?|totaal:?|合计|合計", re.I)
_SAMPLE_ROWS = 1000


class NumberCell(str):
    """A workbook's number or date, whatever words its format adds."""


def column_key(name: str) -> str:
    """A column's name, whatever its case and spacing."""
    return " ".join(name.split()).casefold()


def row_documents(found: Iterable[Row], source: Source, part: str | None = None) -> list[Document]:
    """The rows' texts, each with its other cells."""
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
    documents: list[Document] = []
    empty_rows: list[Document] = []
    texts = column_texts([row.get(column, "") for _, row in rows])
    for (number, row), text in zip(rows, texts, strict=True):
        about = {field: row.get(name, "").strip() for field, name in fields.items()}
        place = list(row).index(column) if column in row else len(row)  # a record may lack it
        document = Document(
            text,
            source.name,
            row=number,
            part=part,
            title=about.get("title") or None,
            date=iso_date(about.get("date")),
            author=about.get("author") or None,
            cells=tuple(cell for cell in row.items() if cell[0] != column),
            text_column=(place, column),
        )
        has_text = text.strip() and not (_TOTAL.fullmatch(text) and document.cells)
        (documents if has_text else empty_rows).append(document)
    if not documents:
        raise RelisError(f"its column {column!r} is empty")
    documents[0] = replace(documents[0], empty_rows=tuple(empty_rows))
    if not source.column and len(names) > 1:
        _say_if_doubtful(column, rows, names, source)
    return documents


def _say_if_doubtful(column: str, rows: list[Row], names: list[str], source: Source) -> None:
    """The column that was meant may be empty, and a column of names be read in its place."""
    meant = _empty_text_column(rows, names)
    has_prose = any(is_wordy(row.get(column, "")) for _, row in rows)
    is_called_text = _NAMES_TEXT.match(column) is not None
    if (meant and not (is_called_text and has_prose)) or not (is_called_text or has_prose):
        cause = f"{meant!r} is empty" if meant else "it holds no sentences"
        source.warn(
            f"read the column {column!r} of {source.name}; {cause}. --column chooses another"
        )


def _empty_text_column(rows: list[Row], names: list[str]) -> str | None:
    for name in filter(_NAMES_TEXT.match, names):
        if not any(row.get(name, "").strip() for _, row in rows):
            return name
    return None


def _text_column(rows: list[Row], names: list[str], source: Source) -> str:
    """The column that was asked for, or else the one that holds most of the words."""
    sizes = Counter(dict.fromkeys(names, 0))
    prose = Counter[str]()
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
        meant = _empty_text_column(rows, names)
        cause = f"its column {meant!r} is empty" if meant else "it holds only numbers"
        raise RelisError(f"{cause}; its columns are {listed}")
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


# HTML in a column of text: whether it is markup, or only spoken of, as in "I typed <br>".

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
    """A column's cells as text, with any markup read as a browser would."""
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
    before = breaks.string[max(breaks.start() - 9, 0) : breaks.start()]
    after = breaks.end()
    runs_on = breaks.string[after : after + 1].islower() or _RUNS_ON.search(before)
    return " " if runs_on and breaks[0].lower().count("br") == 1 else "<br><br>"
