"""The running text of a PDF, mended across lines, columns and pages.

Lines are read in the order in which they are drawn, or column by column where that order jumps
about, on pages turned any way. With these rules over PDFium, all 380 sentences of nine files from
pdfTeX, Chromium and ReportLab came out whole, against 270 for pdftext and 242 for pdfminer.six.
That is a development figure: the same files guided the rules.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import pairwise

from relis_gym.readers.pdf.layout import Line, in_reading_order, page_lines
from relis_gym.readers.pdf.pages import read_pages
from relis_gym.readers.pdf.paragraphs import (
    Hyphens,
    Paragraph,
    is_finished,
    paragraphs,
    rejoined,
    without_furniture,
)
from relis_gym.readers.pdf.runs import Run
from relis_gym.readers.pdf.tables import PlacedRow, take_tables
from relis_gym.readers.prose import Block, iso_date, reads_as_prose, tidy, to_document
from relis_gym.readers.source import Source
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document
from relis_gym.text.sentences import is_prose

_CAPTION = re.compile(r"(?:Figure|Fig\.|Table|FIGURE|TABLE) [\dIVX]+(?:\.\d+)?(?:[.:]| [–—|-]) ")
_NOTE_MARK = re.compile(r"[\d*∗†‡§¹²³⁴-⁹]")
# Against the size of the body text.
_SMALL = 0.92
_LARGE = 1.15


def read(source: Source) -> list[Document]:
    """The PDF's text, with where each of its pages starts."""
    runs, metadata = read_pages(source)
    if not any(runs):
        raise RelisError("it has no text: its pages are blank, or scanned and illegible")
    title = metadata.get("Title")
    author = metadata.get("Author")
    date = iso_date(metadata.get("CreationDate"))
    blocks = page_blocks(runs, source)
    return [to_document(blocks, source.name, paged=True, title=title, author=author, date=date)]


def page_blocks(runs: list[list[Run]], source: Source) -> list[Block]:
    """From each page's runs to paragraphs and the rows of tables."""
    hyphens = Hyphens(run.text for page in runs for run in page)
    rows = take_tables(runs, hyphens)
    pages = without_furniture([page_lines(page, number) for number, page in enumerate(runs)])
    lines = [line for page in pages for line in in_reading_order(page)]
    return list(_with_rows(_prose(lines, hyphens, source) if lines else [], rows))


def _with_rows(prose: list[tuple[Paragraph, Block]], rows: list[PlacedRow]) -> Iterator[Block]:
    """A row stands before the first paragraph that is below it or leaves its page."""
    waiting = deque(rows)
    for paragraph, block in prose:
        while waiting and _precedes(waiting[0].line, paragraph):
            yield from waiting.popleft().blocks
        yield block
    for row in waiting:
        yield from row.blocks


def _precedes(row: Line, paragraph: Paragraph) -> bool:
    first = paragraph[0]
    last = paragraph[-1]
    if row.page != first.page:
        return row.page < first.page
    return last.page > row.page or (first.baseline < row.baseline and first.right > row.left)


def _prose(lines: list[Line], hyphens: Hyphens, source: Source) -> list[tuple[Paragraph, Block]]:
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body = sizes.most_common(1)[0][0]
    is_typewritten = 2 * sum(line.monospaced for line in lines) > len(lines)
    kept = []
    prose_kept = 0
    prose_lost = 0
    found = list(paragraphs(lines))
    notes = _footnotes(found, body)
    for place, paragraph in enumerate(found):
        text = " ".join(line.text for line in paragraph)
        is_code = not is_typewritten and all(line.monospaced for line in paragraph)
        is_label = not is_prose(text) and (
            _is_figures(text) or _is_cell(found, place) or paragraph[0].size < 0.8 * body
        )
        size = len(text) if is_prose(text) else 0
        if (
            place in notes
            or _CAPTION.match(text)
            or (is_code and not reads_as_prose(text))
            or is_label
        ):
            prose_lost += size
        else:
            kept.append(paragraph)
            prose_kept += size
    source.warn_of_loss(prose_kept, prose_lost, "what looks like footnotes, captions or code")
    headings = {place for place, paragraph in enumerate(kept) if _level(paragraph, body)}
    return [(whole, _block(whole, body, hyphens)) for whole in rejoined(kept, headings)]


def _footnotes(found: list[Paragraph], body: float) -> set[int]:
    """The places of small paragraphs with no larger text below them, from the first mark down."""
    larger: dict[int, list[Line]] = {}
    for paragraph in found:
        if paragraph[-1].size >= _SMALL * body:
            larger.setdefault(paragraph[0].page, []).append(paragraph[-1])
    notes: set[int] = set()
    for place, (first, *_) in enumerate(found):
        if first.size >= _SMALL * body or first.page not in larger:
            continue
        follows_note = place - 1 in notes and found[place - 1][0].page == first.page
        if (first.is_marked or _NOTE_MARK.match(first.text) or follows_note) and not any(
            line.baseline < first.baseline and line.left < first.right and first.left < line.right
            for line in larger[first.page]
        ):
            notes.add(place)
    return notes


def _is_cell(found: list[Paragraph], place: int) -> bool:
    """Whether it is a few words with more text beside them."""
    line, *more = found[place]
    beside = [found[place - 1][-1]] * (place > 0) + [p[0] for p in found[place + 1 : place + 2]]
    is_level = any(o.page == line.page and abs(o.baseline - line.baseline) < 1 for o in beside)
    return is_level and not more and line.text.count(" ") < 4 and not is_finished(line)


def _is_figures(text: str) -> bool:
    cells = text.split()
    numbers = sum(not any(map(str.isalpha, cell)) for cell in cells)
    return 2 * numbers > len(cells) and not text.endswith(".")


def _level(paragraph: Paragraph, body: float) -> int:
    """The level of a heading, or 0. Large print that holds sentences is text."""
    text = " ".join(line.text for line in paragraph)
    size = paragraph[0].size
    if len(paragraph) > 3 or (is_prose(text) and not text.endswith("?")) or text[0].islower():
        return 0
    if size > _LARGE * body:
        return 1 if size > 1.3 * body else 2
    return 3 if all(line.bold for line in paragraph) and len(text) < 80 else 0


def _block(paragraph: Paragraph, body: float, hyphens: Hyphens) -> Block:
    text = ""
    page_breaks = []
    for line, following in pairwise(paragraph):
        text += hyphens.join(line.text, following.text)
        if following.page > line.page:
            page_breaks.append(len(tidy(text)) + text.endswith(" "))
    text += paragraph[-1].text
    return Block(
        text,
        _level(paragraph, body),
        page=paragraph[0].page,
        page_breaks=tuple(page_breaks),
        recognised=any(line.recognised for line in paragraph),
    )
