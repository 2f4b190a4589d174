"""The running text of a PDF, mended across lines and pages."""

import ctypes
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from relis_gym.readers.prose import Block, prose
from relis_gym.readers.source import Source
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import TEXT_SIZE
from relis_gym.text.document import Document

# PDFium marks a hyphen at the end of a line with one of these, and drops the line end.
_LINE = re.compile(r"[^\r\n\x02\ufffe]+[\x02\ufffe]?")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_PAGE_NUMBER = re.compile(r"\W*(?:page *)?(?:\d+|[ivx]+)(?: *(?:of|/) *\d+)?\W*", re.I)
_SENTENCE_END = re.compile(r"[.!?:。][\"”’')\]]*$")
_CAPTION = re.compile(r"(?:Figure|Fig\.|Table) \d+[.:]")
_MONOSPACED = re.compile(rb"courier|mono|consol|cmtt", re.I)
_EDGE = 2  # lines at the top and the bottom of a page that may be a header or a footer


class _Line(NamedTuple):
    text: str
    page: int
    baseline: float
    size: float
    monospaced: bool


def read(source: Source) -> list[Document]:
    pages = _read_pages(source.data)
    if not any(pages):
        raise RelisError("it has no text layer, so it is probably scanned; run OCR on it first")
    blank = [str(number) for number, page in enumerate(pages, 1) if not page]
    if blank:
        source.warn(f"{source.name} has no text on page {', '.join(blank)} (blank or scanned)")
    lines = _without_furniture(pages)
    text, page_starts = _join(list(prose(_blocks(lines))))
    return [Document(text, source.name, page_starts)]


def _read_pages(data: bytes) -> list[list[_Line]]:
    try:
        with closing(pdfium.PdfDocument(data)) as pdf:
            pages, characters = [], 0
            for number in range(len(pdf)):
                with closing(pdf[number]) as page, closing(page.get_textpage()) as text:
                    characters += text.count_chars()
                    TEXT_SIZE.check(characters)
                    pages.append(list(_lines(text, number)))
            return pages
    except pdfium.PdfiumError as error:
        locked = "password" in str(error).lower()
        cause = "it is locked with a password" if locked else "it is damaged, or not a PDF"
        raise RelisError(cause) from error


def _lines(page: pdfium.PdfTextPage, number: int) -> Iterator[_Line]:
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    font = ctypes.create_string_buffer(128)
    for match in _LINE.finditer(page.get_text_range()):
        text = _LIGATURE.sub(lambda m: unicodedata.normalize("NFKC", m[0]), match[0]).strip()
        if text:
            middle = (match.start() + match.end()) // 2
            middle += len(match.string[middle : match.end()].partition(" ")[0]) == 0
            index = raw.FPDFText_GetCharIndexFromTextIndex(page, min(middle, match.end() - 1))
            raw.FPDFText_GetCharOrigin(page, index, x, y)
            raw.FPDFText_GetMatrix(page, index, matrix)
            raw.FPDFText_GetFontInfo(page, index, font, len(font), None)
            size = raw.FPDFText_GetFontSize(page, index) * (abs(matrix.d) or 1)
            text = re.sub("[\x02\ufffe\xad]$", "-", text).replace("\xad", "")
            yield _Line(text, number, y.value, round(size, 1), bool(_MONOSPACED.search(font.value)))


def _without_furniture(pages: list[list[_Line]]) -> list[_Line]:
    """Drop page numbers, and lines that recur at the same height on the edge of several pages."""

    def pattern(line: _Line) -> tuple[str, int]:
        # Headers differ in their page number. Sentences that differ in a number are not alike.
        text = line.text if _SENTENCE_END.search(line.text) else re.sub(r"\d+", "#", line.text)
        return text, round(line.baseline)

    by_height = [sorted(page, key=lambda line: line.baseline) for page in pages]
    edges = [{*page[:_EDGE], *page[-_EDGE:]} for page in by_height]
    recurrence = Counter(key for edge in edges for key in set(map(pattern, edge)))
    return [
        line
        for page, edge in zip(pages, edges, strict=True)
        for line in page
        if line not in edge
        or not (recurrence[pattern(line)] > 1 or _PAGE_NUMBER.fullmatch(line.text))
    ]


def _blocks(lines: list[_Line]) -> Iterator[Block]:
    """One block per line of body text or heading."""
    if not lines:
        return
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body = sizes.most_common(1)[0][0]
    typewritten = 2 * sum(line.monospaced for line in lines) > len(lines)
    # Small print is footnotes and captions.
    lines = [ln for ln in lines if ln.size > 0.85 * body and (typewritten or not ln.monospaced)]
    drops = [a.baseline - b.baseline for a, b in pairwise(lines) if a.baseline > b.baseline]
    leading = sorted(drops)[len(drops) // 4] if drops else body
    width = sorted(len(line.text) for line in lines)[len(lines) * 3 // 4] if lines else 0
    in_caption = False
    for previous, line in zip([None, *lines], lines, strict=False):
        opens = previous is None or _starts_paragraph(previous, line, leading, width)
        in_caption = bool(_CAPTION.match(line.text)) if opens else in_caption
        if line.size > 1.15 * body:
            yield Block(line.text, 1, line.page)
        elif not in_caption and not _is_table_row(line.text):
            yield Block(line.text, 0, line.page, continues=not opens)


def _starts_paragraph(previous: _Line, line: _Line, leading: float, width: int) -> bool:
    short = len(previous.text) < 0.6 * width
    if line.text[0].islower() and not _SENTENCE_END.search(previous.text):
        return short and previous.page != line.page and not previous.text.endswith("-")
    gap = previous.page == line.page and previous.baseline - line.baseline > 1.3 * leading
    resized = abs(previous.size - line.size) > 0.1 * line.size
    return gap or resized or short or line.text[0] in "•▪◦"


def _is_table_row(text: str) -> bool:
    cells = text.split()
    numbers = sum(not any(map(str.isalpha, cell)) for cell in cells)
    return len(cells) > 2 and 2 * numbers > len(cells) and not _SENTENCE_END.search(text)


def _join(lines: list[Block]) -> tuple[str, tuple[int, ...]]:
    """The text, and the offset at which each page starts."""
    vocabulary = {w for line in lines for w in re.findall(r"\w+(?:-\w+)*", line.text.lower())}
    pieces: list[str] = []
    page_starts: list[int] = []
    offset = 0
    for line, following in pairwise([*lines, Block("")]):
        page_starts += [offset] * (line.page + 1 - len(page_starts))
        text = line.text
        head, tail = re.search(r"\b(\w+)-$", text), re.match(r"\w+", following.text)
        if head and tail:
            # The hyphen belongs to the word if the document writes it so elsewhere.
            compound = not tail[0].islower() or f"{head[1]}-{tail[0]}".lower() in vocabulary
            pieces.append(text if compound else text[:-1])
        else:
            pieces.append(text + (" " if following.continues else "\n\n"))
        offset += len(pieces[-1])
    return "".join(pieces).rstrip(), tuple(page_starts)
