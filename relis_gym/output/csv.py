"""CSV for a spreadsheet: the user's own rows with their themes, or else the chosen sentences."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, repeat
from typing import NamedTuple

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.columns import Where, matching
from relis_gym.grouping.divisions import NON_ANSWERS, OTHER
from relis_gym.grouping.parts import is_row, origin_of
from relis_gym.grouping.themes import find_themes
from relis_gym.output.wording import CLOSEST, RECOGNISED, Result, Sharing, known_answer, parts_of
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import ScoredSentence, Summary
from relis_gym.text.display import printable, spreadsheet_cell
from relis_gym.text.document import Document

BETWEEN_THEMES = " | "
_BYTE_ORDER_MARK = "\ufeff"  # without which Excel does not read UTF-8
_OF_SENTENCE = ("sentence", "scope", "source", "support", "among", "note")

Line = dict[str, str]
_Table = tuple[str, str | None] | None  # a file and its sheet, or None for short texts


class _Row(NamedTuple):
    document: Document
    themes: list[tuple[str, str]]  # each with its stance


def as_csv(result: Result, sharing: Sharing | None = None, where: Where | None = None) -> str:
    """A line for each row if the result is their themes, and else one for each chosen sentence.

    `where` is the filter that chose the rows, which those without any text must meet too.
    """
    parts = parts_of(result)
    sharing = sharing or Sharing.of(parts[0].cluster)
    lines = list(_rows(parts, sharing, where) if _are_themes(parts) else _chosen(parts, sharing))
    file = io.StringIO()
    names = list(dict.fromkeys(name for line in lines for name in line))
    writer = csv.writer(file)
    writer.writerow(map(_as_text, names))
    writer.writerows([_as_text(line.get(name, "")) for name in names] for line in lines)
    return _BYTE_ORDER_MARK + file.getvalue()


def _as_text(cell: str) -> str:
    """Never a formula, and with its line breaks."""
    first, *others = cell.strip().splitlines() or [""]
    return "\n".join([str(spreadsheet_cell(first)), *map(printable, others)])


def _are_themes(parts: Sequence[Summary]) -> bool:
    """Rows may hold names and addresses, so they never stand in for another result."""
    first = parts[0]
    is_minutes = isinstance(first, Group) and first.kind == "minutes"
    if first.cluster.query or first.cluster.known or is_minutes:
        return False
    in_rows = is_row(first.cluster)[_summarised(parts)]
    is_mixed = in_rows.any() and not in_rows.all()
    return not is_mixed and any(part.themes for part in parts)


def _summarised(parts: Sequence[Summary]) -> list[int]:
    everything = range(len(parts[0].cluster.documents))
    own = (part.documents if isinstance(part, Group) else everything for part in parts)
    return sorted(set(chain.from_iterable(own)))


def _rows(parts: Sequence[Summary], sharing: Sharing, where: Where | None) -> Iterator[Line]:
    cluster = parts[0].cluster
    found = find_themes(cluster.asked())
    themes = defaultdict(list)
    for theme in found.themes:
        for row in theme.rows.tolist():
            themes[row].append((theme.title, theme.stance or ""))
    # A list of contacts may lie beside the reviews.
    with_themes = {_table_of(cluster.documents[row]) for row in themes}
    for row in found.non_answers.tolist():
        themes[row].append((NON_ANSWERS, ""))

    tables: dict[_Table, list[_Row]] = defaultdict(list)
    for number in _summarised(parts):
        document = cluster.documents[number]
        if _table_of(document) in with_themes:
            tables[_table_of(document)].append(_Row(document, themes[number] or [(OTHER, "")]))
    for document in _empty_rows(cluster, where):
        if _table_of(document) in with_themes:
            tables[_table_of(document)].append(_Row(document, []))

    names = (name for rows in tables.values() for row in rows for name in _cells(row.document))
    columns = dict.fromkeys(names, "")
    added = [_unused(name, columns) for name in ("themes", "stance", "source")]
    for rows in tables.values():
        previous = None
        for document, pairs in sorted(rows, key=lambda row: row.document.row or 0):
            if previous and document.row and not where:
                # Blank and hidden rows keep their places, so that the lines match the table's.
                yield from repeat(columns, document.row - previous - 1)
            previous = document.row
            values = [
                BETWEEN_THEMES.join(title for title, _ in pairs),
                BETWEEN_THEMES.join(stance for _, stance in pairs),
                sharing.name(document.source_at(0)),
            ]
            yield columns | _cells(document) | dict(zip(added, values, strict=True))


def _table_of(document: Document) -> _Table:
    return None if document.row is None else (document.source, document.part)


def _empty_rows(cluster: Cluster, where: Where | None) -> list[Document]:
    origin = origin_of(cluster)
    whole = origin.whole if origin else cluster.unasked
    empty = [row for document in whole.documents for row in document.empty_rows]
    with_empty = replace(whole, documents=(*whole.documents, *empty))
    return list(compress(empty, matching(with_empty, where)[len(whole.documents) :]))


def _cells(document: Document) -> Line:
    place, name = document.text_column
    return dict([*document.cells[:place], (name, document.text), *document.cells[place:]])


def _unused(name: str, columns: Line) -> str:
    taken = {column.casefold() for column in columns}
    while name in taken:
        name = f"relis {name}"
    return name


def _chosen(parts: Sequence[Summary], sharing: Sharing) -> Iterator[Line]:
    for part in parts:
        group = {"group": part.title} if isinstance(part, Group) else {}
        if not part.sentences:
            note = " ".join(filter(None, [part.note, known_answer(part, sharing.name)]))
            yield group | dict.fromkeys(_OF_SENTENCE, "") | {"note": note}
        for sentence in part.sentences:
            yield group | _line(sentence, part.note, sharing)
        for sentence in part.closest:
            yield group | _line(sentence, CLOSEST, sharing)


def _line(sentence: ScoredSentence, note: str | None, sharing: Sharing) -> Line:
    notes = " ".join(filter(None, [note, RECOGNISED if sentence.recognised else None]))
    source = sharing.name(sentence.source)
    counts = (sentence.support, sentence.support_among)
    values = sentence.text, sentence.scope, source, *counts, notes
    line = {name: str(value or "") for name, value in zip(_OF_SENTENCE, values, strict=True)}
    return line | ({"replaces": sentence.replaces.text} if sentence.replaces else {})
