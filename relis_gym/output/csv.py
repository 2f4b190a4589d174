"""CSV for a spreadsheet: the user's own rows with their themes, or else the chosen sentences."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence

from relis_gym.grouping.counting import is_row
from relis_gym.grouping.divisions import NON_ANSWERS, OTHER
from relis_gym.grouping.themes import find_themes
from relis_gym.output.sharing import Sharing
from relis_gym.output.wording import CLOSEST, RECOGNISED, Result, parts_of
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import ScoredSentence, Summary
from relis_gym.text.display import printable, spreadsheet_cell
from relis_gym.text.document import Document

BETWEEN_THEMES = " | "
_BYTE_ORDER_MARK = "\ufeff"  # without which Excel does not read UTF-8
_OF_SENTENCE = ("sentence", "scope", "source", "support", "among", "note")

Line = dict[str, str]


def as_csv(result: Result, sharing: Sharing | None = None) -> str:
    """Rows, or other short texts with themes, get a line each. Prose gets one for each sentence."""
    parts = parts_of(result)
    sharing = sharing or Sharing.of(parts[0].cluster)
    has_rows = is_row(parts[0].cluster).any() or any(part.themes for part in parts)
    is_minutes = isinstance(parts[0], Group) and parts[0].kind == "minutes"
    lines = list(_rows(parts, sharing) if has_rows and not is_minutes else _chosen(parts, sharing))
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


def _rows(parts: Sequence[Summary], sharing: Sharing) -> Iterator[Line]:
    cluster = parts[0].cluster
    found = find_themes(cluster.asked())
    themes = defaultdict(list)
    for theme in found.themes:
        for row in theme.rows.tolist():
            themes[row].append((theme.title, theme.stance or ""))
    for row in found.non_answers.tolist():
        themes[row].append((NON_ANSWERS, ""))
    titles: dict[int, str] = {}  # for the rows that have no theme
    for part in parts:
        if isinstance(part, Group):
            titles |= dict.fromkeys(part.documents, part.title if part.kind == "topic" else OTHER)
        else:
            titles |= dict.fromkeys(range(len(cluster.documents)), OTHER)
    listed = [n for n in sorted(titles) if is_row(cluster)[n] or not is_row(cluster).any()]
    cells = [_cells(cluster.documents[number]) for number in listed]
    columns = dict.fromkeys((name for own in cells for name in own), "")
    added = [_unused(name, columns) for name in ("themes", "stance", "source")]
    for number, own_cells in zip(listed, cells, strict=True):
        pairs = themes[number] or [(titles[number], "")]
        values = [BETWEEN_THEMES.join(column) for column in zip(*pairs, strict=True)]
        source = sharing.name(cluster.documents[number].source_at(0))
        yield columns | own_cells | dict(zip(added, [*values, source], strict=True))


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
            yield group | dict.fromkeys(_OF_SENTENCE, "") | {"note": part.note or ""}
        for sentence in part.sentences:
            yield group | _line(sentence, part.note, sharing)
        for sentence in part.closest:
            yield group | _line(sentence, CLOSEST, sharing)


def _line(sentence: ScoredSentence, note: str | None, sharing: Sharing) -> Line:
    notes = " ".join(filter(None, [note, RECOGNISED if sentence.recognised else None]))
    source, counts = sharing.name(sentence.source), (sentence.support, sentence.support_among)
    values = sentence.text, sentence.scope, source, *counts, notes
    line = {name: str(value or "") for name, value in zip(_OF_SENTENCE, values, strict=True)}
    return line | ({"replaces": sentence.replaces.text} if sentence.replaces else {})
