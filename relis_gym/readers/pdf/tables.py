"""Tables, found from the order and the places in which their cells are drawn.

A table is drawn cell by cell, from row to row, and its cells keep to their columns.
"""

import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import NamedTuple

from relis_gym.readers.pdf.characters import NARROWEST_SPACE
from relis_gym.readers.pdf.layout import Line, line_of
from relis_gym.readers.pdf.paragraphs import Hyphens, is_finished
from relis_gym.readers.pdf.runs import WIDE_GAP, Run, gap
from relis_gym.readers.prose import Block, is_wordy, tidy
from relis_gym.readers.table_rows import Cell, is_caption, row_sentences

_MARKER = re.compile(r"\W|\(?\w{1,3}[.)]|\[\w+\]|\d{1,3}(?:\.\d+)*|[a-z]")  # of an item or a line
# The most ems between two lines of a cell, and between two rows.
_LEADING = 1.55
_ROW_GAP = 3.5
_ALIGNED = 0.2  # ems
_SHORT_CELL = 25  # characters, which tell a column of a table from a column of text
_RECENT_ROWS = 5  # against which the next is held
_FURNITURE = 4  # rows of a header or a footer that may part a table at the end of a page


@dataclass(slots=True)
class _Stack:
    """Lines under each other, as in a cell or a paragraph."""

    lines: list[Line]
    runs: list[list[Run]]  # of each line

    @property
    def left(self) -> float:
        return min(line.left for line in self.lines)

    @property
    def right(self) -> float:
        return max(line.right for line in self.lines)


_Row = list[_Stack]
_Span = tuple[float, float]


@dataclass(slots=True)
class _Table:
    rows: list[_Row] = field(default_factory=list)
    first: int = 0  # its place among the rows of its first page
    after: int = 0  # how many rows follow it on its last page
    caption: _Stack | None = None


class PlacedRow(NamedTuple):
    line: Line  # its first
    blocks: list[Block]  # the row, then its cells that are prose


def take_tables(pages: list[list[Run]], hyphens: Hyphens) -> list[PlacedRow]:
    """The rows of all tables. Their runs are taken off the pages."""
    tables: list[_Table] = []
    for number, runs in enumerate(pages):
        for table in _tables(_rows(runs, number)):
            if tables and _continues(tables[-1], table):
                tables[-1].rows += table.rows
                tables[-1].after = table.after
            elif len(table.rows) > 1:  # a lone row may be a running header
                tables.append(table)
    placed = []
    taken = set()
    for table in filter(_is_table, tables):
        grid = _grid(table.rows, hyphens)
        sentences = row_sentences(grid)
        if not any(sentences):
            continue
        caption = _text(table.caption, hyphens) if table.caption else None
        for row, cells, sentence in zip(table.rows, grid, sentences, strict=True):
            prose = [Block(cell.text) for cell in dict.fromkeys(cells) if is_wordy(cell.text)]
            line = row[0].lines[0]
            blocks = [
                block._replace(page=line.page, recognised=line.recognised)
                for block in (Block(sentence, table_row=True, caption=caption), *prose)
            ]
            placed.append(PlacedRow(line, blocks))
            taken |= {id(run) for stack in row for runs in stack.runs for run in runs}
    for runs in pages if taken else ():
        runs[:] = [run for run in runs if id(run) not in taken]
    return placed


def _fragments(runs: list[Run]) -> Iterator[list[Run]]:
    fragment = runs[:1]
    for a, b in pairwise(runs):
        is_apart = gap(a, b) > (NARROWEST_SPACE if b.is_placed else WIDE_GAP)
        if is_apart or abs(a.baseline - b.baseline) > 0.7 * max(a.style.size, b.style.size):
            yield fragment
            fragment = []
        fragment.append(b)
    if fragment:
        yield fragment


def _rows(runs: list[Run], page: int) -> list[_Row]:
    """Text that is no table comes out as rows of one cell."""
    rows: list[_Row] = []
    for fragment in _fragments(runs):
        if not (line := line_of(fragment, page)).text:
            continue
        if rows and _wraps(rows[-1], line):
            rows[-1][-1].lines.append(line)
            rows[-1][-1].runs.append(fragment)
            continue
        if rows and len(rows[-1]) == 1:
            rows[-1:] = _apart_from_text_above(rows[-1][0], line)
        if rows and _is_beside(rows[-1], line):
            rows[-1].append(_Stack([line], [fragment]))
        else:
            rows.append([_Stack([line], [fragment])])
    return rows


def _wraps(row: _Row, line: Line) -> bool:
    last = row[-1].lines[-1]
    is_below = 0.7 * last.size < last.baseline - line.baseline < _LEADING * last.size
    is_alike = (last.size, last.bold) == (line.size, line.bold)
    stays_in_column = len(row) == 1 or line.left > row[-2].right
    return is_below and is_alike and stays_in_column and _overlap(last, line) > 0


def _apart_from_text_above(stack: _Stack, beside: Line) -> list[_Row]:
    """A first cell may follow a paragraph or a caption as closely as a line of it would."""
    if stack.lines[-1].right > beside.left:
        return [[stack]]
    above = [
        place
        for place, line in enumerate(stack.lines[:-1], 1)
        if line.right > beside.left
        or (line.baseline > beside.baseline + 1 and (is_finished(line) or is_caption(line.text)))
    ]
    cuts = pairwise([0, *above[-1:], len(stack.lines)])
    return [[_Stack(stack.lines[start:end], stack.runs[start:end])] for start, end in cuts]


def _is_beside(row: _Row, line: Line) -> bool:
    top, bottom = _extent(row)
    is_level = bottom - _LEADING * line.size < line.baseline < top + 2 * _ROW_GAP * line.size
    return is_level and line.left > row[-1].right


def _extent(row: _Row) -> _Span:
    top = max(stack.lines[0].baseline for stack in row)
    return top, min(stack.lines[-1].baseline for stack in row)


def _overlap(a: Line | _Stack, b: Line | _Stack) -> float:
    return min(a.right, b.right) - max(a.left, b.left)


def _tables(rows: list[_Row]) -> Iterator[_Table]:
    """Rows of several cells that follow each other, and the labels of groups among them."""
    place = 0
    while place < len(rows):
        end = place + 1
        if _has_cells(rows[place]):
            while step := _step(rows, place, end):
                end += step
            beside = [row[0] for row in rows[max(place - 1, 0) : place] + rows[end : end + 1]]
            caption = next((stack for stack in beside if is_caption(stack.lines[0].text)), None)
            yield _Table(rows[place:end], place, len(rows) - end, caption)
        place = end


def _has_cells(row: _Row) -> bool:
    return len(row) > 2 or (len(row) == 2 and not _MARKER.fullmatch(row[0].lines[0].text))


def _step(rows: list[_Row], start: int, end: int) -> int:
    """How many more rows belong to the table: the next, or a label and the next, or none."""
    for count, (above, row) in enumerate(pairwise(rows[end - 1 : end + 2]), 1):
        first = row[0].lines[0]
        drop = _extent(above)[1] - _extent(row)[0]
        if not -_ROW_GAP * first.size < drop < _ROW_GAP * first.size:
            return 0
        if _has_cells(row):
            recent = rows[max(start, end - _RECENT_ROWS) : end]
            return count if _fits(row, recent, follows_label=count > 1) else 0
        is_label = len(row) == len(row[0].lines) == 1 and not is_finished(first)
        if not is_label or is_caption(first.text) or first.size > 1.1 * above[0].lines[0].size:
            return 0
    return 0


def _fits(row: _Row, recent: list[_Row], follows_label: bool) -> bool:
    """A row with more or fewer cells than those above must not be a line of text in pieces."""
    if alike := [other for other in recent if len(other) == len(row)]:
        return _are_apart(_columns([*alike, row]))
    fewer, more = sorted([max(recent, key=len), row], key=len)
    is_short = all(len(line.text) <= _SHORT_CELL for stack in fewer for line in stack.lines)
    keeps_columns = all(sum(_overlap(a, b) > 0 for b in more) <= 1 for a in fewer)
    is_sentence = any(stack.lines[0].text[0].islower() for stack in row[1:]) and not keeps_columns
    return not (follows_label or is_sentence) and (is_short or keeps_columns)


def _columns(rows: list[_Row]) -> list[_Span]:
    width = max(map(len, rows))
    columns = zip(*(row for row in rows if len(row) == width), strict=True)
    return [(min(c.left for c in column), max(c.right for c in column)) for column in columns]


def _are_apart(columns: list[_Span]) -> bool:
    return all(a[1] < b[0] for a, b in pairwise(columns))


def _continues(table: _Table, rest: _Table) -> bool:
    turns_page = rest.rows[0][0].lines[0].page == table.rows[-1][0].lines[0].page + 1
    if not turns_page or max(table.after, rest.first) > _FURNITURE:
        return False
    is_in_columns = all(
        any(_overlap(cell, above) > 0 for above in table.rows[-1]) for cell in rest.rows[0]
    )
    if len(rest.rows) == 1 and not (is_in_columns and len(rest.rows[0]) > 2):
        return False
    has_own_header = _is_bold(rest.rows[0]) and _opening(rest) != _opening(table)
    is_as_wide = max(map(len, table.rows)) == max(map(len, rest.rows))
    return is_as_wide and not has_own_header and _are_apart(_columns(table.rows + rest.rows))


def _opening(table: _Table) -> list[str]:
    return [stack.lines[0].text for stack in table.rows[0]]


def _is_bold(row: _Row) -> bool:
    return all(line.bold for stack in row for line in stack.lines)


def _is_table(table: _Table) -> bool:
    """As against columns of text, the turns of a transcript, code, or loosely set lines."""
    width = max(map(len, table.rows))
    full = [row for row in table.rows if len(row) == width]
    has_header = _is_bold(table.rows[0]) and not _is_bold(table.rows[-1])
    if len(full) < 2 or (len(table.rows) < 3 and not has_header):
        return False
    columns = list(zip(*full, strict=True))
    lengths = [[sum(len(line.text) for line in cell.lines) for cell in c] for c in columns]
    if min(statistics.median(column) for column in lengths) > _SHORT_CELL or not _are_apart(
        _columns(full)
    ):
        return False
    is_code = all(cell.lines[0].monospaced for row in full for cell in row)
    labels = {cell.lines[0].text for cell in columns[0]}
    is_talk = width == 2 and (len(labels) < len(full) or statistics.median(lengths[1]) > 50)
    is_typed_table = is_code and any(cell.lines[0].text[-1].isdigit() for cell in columns[-1])
    if not has_header and (is_talk or (is_code and not is_typed_table)):
        return False
    return all(_is_aligned(column[1:]) for column in columns)


def _is_aligned(column: tuple[_Stack, ...]) -> bool:
    """On the left, on the right or in the middle, or else figures, which align on their point."""
    lines = [cell.lines[0] for cell in column]
    slack = _ALIGNED * lines[0].size * (1 + lines[0].recognised)
    if all(any(map(str.isdigit, line.text)) for line in lines):
        return True
    for share in (0, 0.5, 1):
        edges = [line.left + share * (line.right - line.left) for line in lines]
        usual = statistics.median_low(edges)
        if 2 * sum(abs(edge - usual) < slack for edge in edges) > len(edges):
            return True
    return False


def _grid(rows: list[_Row], hyphens: Hyphens) -> list[list[Cell]]:
    columns = _columns(rows)
    grid: list[list[Cell]] = []
    for row in rows:
        cells = [Cell(_text(stack, hyphens), _is_bold([stack])) for stack in row]
        owners = _owners(row, columns)
        if row is rows[0] and len(row) < len(rows[1]) and _is_bold(rows[1]) == _is_bold(row):
            owners = _owners_of_groups(row, owners, _owners(rows[1], columns), columns)
        spread = [Cell("") if owner is None else cells[owner] for owner in owners]
        grid.append(_parted(spread) if grid else spread)
    return grid


def _parted(row: list[Cell]) -> list[Cell]:
    """A cell with one word for each of its columns is several that stood too close to tell."""
    parted: list[Cell] = []
    for cell, places in groupby(row):
        width = len(list(places))
        words = cell.text.split()
        is_several = len(words) == width < len(row)
        parted += [replace(cell, text=word) for word in words] if is_several else [cell] * width
    return parted


def _owners(row: _Row, columns: list[_Span]) -> list[int | None]:
    """Which cell stands in each column. A row may have empty or merged cells."""
    if len(row) == len(columns):
        return [*range(len(row))]
    owners: list[int | None] = [None] * len(columns)
    for place, stack in enumerate(row):
        overlaps = [min(stack.right, right) - max(stack.left, left) for left, right in columns]
        for column, overlap in enumerate(overlaps):
            if owners[column] is None and (overlap > 0 or overlap == max(overlaps)):
                owners[column] = place
    return owners


def _owners_of_groups(
    row: _Row, owners: list[int | None], below: list[int | None], columns: list[_Span]
) -> list[int | None]:
    """A header over several headers stands in their middle, and may touch only some of them."""
    alone = {owner for owner, lower in zip(owners, below, strict=True) if lower is None}
    groups = [place for place in range(len(row)) if place not in alone]

    def nearest(column: _Span) -> int | None:
        return min(
            groups, key=lambda n: abs(row[n].left + row[n].right - sum(column)), default=None
        )

    return [
        nearest(column) if owner is None and lower is not None and place else owner
        for place, (owner, lower, column) in enumerate(zip(owners, below, columns, strict=True))
    ]


def _text(stack: _Stack, hyphens: Hyphens) -> str:
    joined = (hyphens.join(a.text, b.text) for a, b in pairwise(stack.lines))
    return tidy("".join(joined) + stack.lines[-1].text)
