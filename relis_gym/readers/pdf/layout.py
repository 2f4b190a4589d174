"""From a page's runs to its lines in reading order, column by column."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from relis_gym.readers.pdf.runs import WIDE_GAP, Run, gap
from relis_gym.readers.typography import is_run_in, raised_text
from relis_gym.text.sentences import GAP

_MARKER = re.compile(r"\W|\(?\w{1,3}[.)]|\[\w+\]")  # a bullet or a list's number
_COLUMN_LINE = 20  # characters, which tell a column of text from a column of a table


class Line(NamedTuple):
    text: str
    page: int
    left: float
    right: float
    baseline: float
    size: float
    monospaced: bool  # throughout
    bold: bool  # throughout
    is_marked: bool  # it opens with a raised mark, as a footnote does
    recognised: bool


def page_lines(runs: list[Run], page: int) -> list[Line]:
    """The lines that a page's runs make."""
    rows = list(_rows(runs)) if runs else []
    margins = Counter(round(row[0].left) for row in rows)
    margins.update(round(b.left) for row in rows for a, b in pairwise(row) if gap(a, b) > WIDE_GAP)
    lines = []
    for number, row in enumerate(rows):
        around = [
            other
            for other in rows[max(number - 1, 0) : number + 2]
            if other is not row and abs(other[0].baseline - row[0].baseline) < 2 * row[0].style.size
        ]
        cuts = [] if _is_justified(row, around) else _gutters(row, around, margins)
        for start, end in pairwise([0, *cuts, len(row)]):
            lines += _heading_apart(row[start:end], page)
    return [line for line in lines if line.text]


def _heading_apart(runs: list[Run], page: int) -> list[Line]:
    """One line, or two if a bold heading runs into it."""
    bold = next((place for place, run in enumerate(runs) if not run.style.bold), 0)
    if bold:
        heading = line_of(runs[:bold], page)
        rest = line_of(runs[bold:], page)
        if is_run_in(heading.text, f" {rest.text}"):
            # Side by side, they would be taken for the cells of a table.
            above = heading._replace(baseline=heading.baseline + heading.size / 2)
            return [above, rest._replace(left=heading.left)]
    return [line_of(runs, page)]


def _gutters(row: list[Run], around: list[list[Run]], margins: Counter[int]) -> Iterator[int]:
    """A wide gap may be chance. A gutter is open above or below too, and ends at a margin."""
    for place, (a, b) in enumerate(pairwise(row), 1):
        if gap(a, b) > WIDE_GAP and not _MARKER.fullmatch(a.text.strip()):
            middle = (max(a.left, b.left) + min(a.right, b.right)) / 2
            bridges = sum(_covers(other, middle) for other in around)
            is_aligned = margins[round(b.left)] > 2 and bridges < max(len(around), 1)
            if is_aligned or (gap(a, b) > 2.5 and not bridges):
                yield place


def _covers(row: list[Run], x: float) -> bool:
    return any(run.left <= x <= run.right for run in row[:100])


def _is_justified(row: list[Run], around: list[list[Run]]) -> bool:
    """Whether it is single words, spread evenly between the margins of a line next to it."""
    gaps = [width for a, b in pairwise(row) if (width := gap(a, b)) > WIDE_GAP]
    is_words = not any(" " in run.text.strip() for run in row) and not row[0].text.strip().isdigit()
    at_margin = any(
        abs(other[0].left - row[0].left) < 1 and abs(other[-1].right - row[-1].right) < 2
        for other in around
    )
    return bool(gaps) and is_words and at_margin and max(gaps) - min(gaps) < 0.2


def _rows(runs: list[Run]) -> Iterator[list[Run]]:
    row = runs[:1]
    main = runs[0]
    for last, run in pairwise(runs):
        drop = abs(run.baseline - main.baseline) / max(run.style.size, main.style.size)
        is_initial = len(row) == 1 and _is_initial(last, run)
        if not is_initial and (drop > 0.7 or (drop > 0.1 and gap(last, run) > 1)):
            yield row
            row = []
            main = run
        row.append(run)
        main = max(main, run, key=lambda run: len(run.text))
    yield row


def _is_initial(letter: Run, rest: Run) -> bool:
    """Whether it is the large first letter of a paragraph."""
    is_large = len(letter.text.strip()) == 1 and letter.style.size > 1.8 * rest.style.size
    return is_large and 0 <= rest.baseline - letter.baseline < letter.style.size


def line_of(runs: list[Run], page: int) -> Line:
    """One line from its runs, with any raised text marked."""
    main = max(runs, key=lambda run: len(run.text))
    size = main.style.size

    def is_raised(run: Run) -> bool:
        is_small = run.style.size < size if run.style.recognised else run.style.size <= size
        return is_small and run.baseline - main.baseline > 0.15 * size

    text = ""
    raised = ""
    for before, run in zip([runs[0], *runs], runs, strict=False):
        is_apart = gap(before, run) > 0.2 and not run.text.startswith(" ")
        piece = " " * is_apart + run.text
        if is_raised(run):
            raised += piece if gap(before, run) > 0.15 else piece.lstrip()
        else:
            text += (raised and raised_text(text, raised, piece)) + piece
            raised = ""
    text += raised and raised_text(text, raised)
    return Line(
        text.strip(f" {GAP}") and text.strip(),
        page,
        min(run.left for run in runs),
        max(run.right for run in runs),
        main.baseline,
        size,
        all(run.style.monospaced for run in runs),
        all(run.style.bold for run in runs),
        is_raised(runs[0]),
        main.style.recognised,
    )


def in_reading_order(lines: list[Line]) -> list[Line]:
    """Most programs draw text as it is read, which no geometry betters. The others are sorted."""
    wide = [line for line in lines if len(line.text) >= _COLUMN_LINE]
    body = statistics.mode([line.size for line in wide] or [0])
    hops = 0
    for a, b in pairwise(wide):
        is_beside = b.left > a.right or b.right < a.left
        hops += is_beside and abs(a.baseline - b.baseline) < 2 * a.size
        goes_back = not is_beside or b.right < a.left
        if goes_back and b.baseline > a.baseline + a.size and a.size == b.size == body:
            return _by_column(lines)
    return _by_column(lines) if hops > 2 else lines


def _by_column(lines: list[Line], depth: int = 0) -> list[Line]:
    """Lines that cross the gutter part the page into bands, each read left column first."""
    lines = sorted(lines, key=lambda line: (-round(line.baseline), line.left))
    gutter = _gutter(lines) if depth < 4 else None
    if gutter is None:
        return lines
    ordered: list[Line] = []
    left: list[Line] = []
    right: list[Line] = []
    for line in lines:
        if line.left < gutter < line.right:
            ordered += [*_by_column(left, depth + 1), *_by_column(right, depth + 1), line]
            left = []
            right = []
        else:
            (left if line.right <= gutter else right).append(line)
    return ordered + _by_column(left, depth + 1) + _by_column(right, depth + 1)


def _gutter(lines: list[Line]) -> float | None:
    """Just left of the commonest margin that has lines of text wholly to its left."""
    wide = [line for line in lines if len(line.text) >= _COLUMN_LINE]
    for margin, _ in Counter(round(line.left) for line in wide).most_common(8):
        if sum(line.right < margin - 1 for line in wide) > 1:
            return margin - 1
    return None
