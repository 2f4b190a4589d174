"""Running headers and footers, page numbers and line numbers."""

import re
from collections import Counter

from relis_gym.readers.pdf.layout import Line
from relis_gym.readers.pdf.paragraphs import is_finished

_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*(?:page *)?(?:\d+|[ivx]+)(?: *(?:of|/) *\d+)?[-–—\]) ]*", re.I
)
_EDGE = 2  # rows at the top and the bottom of a page that may be a header or a footer


def without_furniture(pages: list[list[Line]]) -> list[list[Line]]:
    edges = list(map(_edge, pages))
    recurrence = Counter(key for edge in edges for key in set(map(_pattern, edge)))
    kept = []
    for page, edge in zip(pages, edges, strict=True):
        numbers = {line for line in edge if _PAGE_NUMBER.fullmatch(line.text)}
        # A header that names the section may not recur, but stands level with the page's number.
        numbered = {
            _row(line)
            for line in numbers
            if recurrence[_pattern(line)] > 1 and _stands_apart(line, page)
        }
        furniture = numbers | {
            line for line in edge if recurrence[_pattern(line)] > 1 or _row(line) in numbered
        }
        kept.append([line for line in page if not (line in furniture or line.text.isdigit())])
    return kept


def _stands_apart(number: Line, page: list[Line]) -> bool:
    others = [line for line in page if _row(line) != _row(number)]
    distances = (abs(line.baseline - number.baseline) for line in others)
    return min(distances, default=0) > 2 * number.size


def _row(line: Line) -> int:
    return round(line.baseline)


def _edge(page: list[Line]) -> set[Line]:
    rows = sorted(set(map(_row, page)))
    return {line for line in page if _row(line) in rows[:_EDGE] + rows[-_EDGE:]}


def _pattern(line: Line) -> tuple[str, int]:
    # Headers differ in their page number. Sentences that differ in a number are not alike.
    text = line.text if is_finished(line) else re.sub(r"\d+", "#", line.text)
    return text, 0 if line.recognised else _row(line)  # no two sheets are scanned at one height
