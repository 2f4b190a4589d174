"""The characters of a PDF, as PDFium finds them, gathered into runs."""

import ctypes
import math
import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from relis_gym.readers.prose import GAP
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import TEXT_SIZE

# PDFium keeps global state, so two threads crash it even on different files.
_PDFIUM = threading.Lock()
WIDE_GAP = 0.7  # ems
_THIN_STROKE, _THICKEST_STROKE = 2.5, 10  # points
_WORD = re.compile(r"[^ \t\xa0\r\n\x02\ufffe]+|[\x02\ufffe]")
_CHARACTER_OF_CODE = {
    **dict.fromkeys(range(0x20), "\ufffd"),
    **dict.fromkeys((0x02, 0xFFFE), "-"),  # PDFium's marks for a hyphen at the end of a line
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
    # TeX's bitmap fonts give their own codes.
    0x10: "“",
    0x11: "”",
    0x15: "–",
    0x16: "—",
    0x88: "•",
    0x1B: "ff",
    0x1C: "fi",
    0x1D: "fl",
    0x1E: "ffi",
    0x1F: "ffl",
}
_MONOSPACED = (b"courier", b"mono", b"consol", b"cmtt", b"sftt", b"menlo")
_BOLD = (b"bold", b"black", b"cmbx", b"sfbx", b"-medi")


class Style(NamedTuple):
    size: float
    turns: int  # the direction of writing in quarter turns, or -1 if it is slanted
    monospaced: bool
    bold: bool
    invisible: bool


class Stroke(NamedTuple):
    left: float
    right: float
    thickness: float


@dataclass(slots=True)
class Run:
    """Characters of one style on one baseline, with no wide gap. The page is turned upright."""

    text: str
    left: float
    right: float
    baseline: float
    style: Style


def read_pages(data: bytes) -> tuple[list[list[Run]], dict[str, str]]:
    """Each page's runs in the order in which they are drawn, and the file's metadata."""
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as pdf:
            pages, characters = [], 0
            for number in range(len(pdf)):
                with closing(pdf[number]) as page:
                    pages.append(_page_runs(page))
                TEXT_SIZE.check(characters := characters + sum(len(run.text) for run in pages[-1]))
            try:
                return pages, pdf.get_metadata_dict()
            except UnicodeError:
                return pages, {}
    except pdfium.PdfiumError as error:
        locked = "password" in str(error).lower()
        cause = "it is locked with a password" if locked else "it is damaged, or not a PDF"
        raise RelisError(cause) from error


def _page_runs(page: pdfium.PdfPage) -> list[Run]:
    """PDFium orders text as the page is shown, so show it with its text level."""

    def shown(turns: int) -> list[Run]:
        page.set_rotation(90 * turns)
        with closing(page.get_textpage()) as text:
            TEXT_SIZE.check(text.count_chars())
            return _main_text(list(_runs(page, text)))

    runs = shown(0)
    return shown(runs[0].style.turns) if runs and runs[0].style.turns > 0 else runs


def _main_text(runs: list[Run]) -> list[Run]:
    """Without stamps and watermarks at an angle. Invisible text counts only on a scan."""
    sizes: Counter[tuple[int, bool]] = Counter()
    for run in runs:
        sizes[run.style.turns, run.style.invisible] += len(run.text)
    turns, is_scan = max(
        sizes, key=lambda kind: sizes[kind] / (1 + 9 * kind[1]), default=(0, False)
    )
    return [run for run in runs if run.style.turns == turns and run.style.invisible <= is_scan]


def _runs(page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> Iterator[Run]:
    run = None
    for piece in _pieces(page, text):
        size = piece.style.size
        if (
            run
            and run.style == piece.style
            and abs(run.baseline - piece.baseline) < 0.1 * size
            and max(piece.left - run.right, run.left - piece.right) < WIDE_GAP * size
        ):
            run.text += piece.text
            run.left, run.right = min(run.left, piece.left), max(run.right, piece.right)
        else:
            if run:
                yield run
            run = piece
    if run:
        yield run


def _pieces(page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> Iterator[Run]:
    """Words, or their single characters where a word is not all of a kind."""
    handle, x, y, box = text.raw, ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    west, south, east, north = page.get_bbox()
    strokes = _strokes(page)
    styles: dict[bytes, Style] = {}

    def measure(index: int, characters: str) -> Run:
        owner = bytes(raw.FPDFText_GetTextObject(handle, index))  # its address
        style = styles.get(owner) or styles.setdefault(owner, _style(text, index))
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        is_on_page = (
            box.right >= west and box.left <= east and south <= box.top and box.bottom <= north
        )
        piece = Run(
            characters if is_on_page else "", *_upright(box, x.value, y.value, style.turns), style
        )
        if strokes and _is_struck(piece, strokes):
            piece.text = GAP
        return piece

    codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(text.count_chars()))
    for found in _WORD.finditer("".join(chr(min(code, 0x10FFFF)) for code in codes)):
        word, (start, end) = found[0], found.span()
        space = " " if found.string[start - 1 : start] in {" ", "\t", "\xa0"} else ""
        first, last = measure(start, word), measure(end - 1, word)
        is_alike = (first.text, first.style) == (last.text, last.style)
        if is_alike and abs(first.baseline - last.baseline) < 0.1 and word[:-1].isalpha():
            first.left, first.right = min(first.left, last.left), max(first.right, last.right)
            pieces = [first]
        else:
            pieces = [measure(start + place, letter) for place, letter in enumerate(word)]
        for piece in pieces:
            if piece.text:
                piece.text = space + piece.text.translate(_CHARACTER_OF_CODE)
                space = ""
                yield piece


def _style(text: pdfium.PdfTextPage, index: int) -> Style:
    matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(128)
    raw.FPDFText_GetMatrix(text, index, matrix)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    font = name.value.lower()
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text, index))
    turns = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    size = abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
    return Style(
        size=round(size, 1) or 1.0,
        turns=round(turns) % 4 if abs(turns - round(turns)) < 0.1 else -1,
        monospaced=any(part in font for part in _MONOSPACED),
        bold=any(part in font for part in _BOLD),
        invisible=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
    )


def _upright(box: raw.FS_RECTF, x: float, y: float, turns: int) -> tuple[float, float, float]:
    """A character's left, right and baseline, once the page is turned so that it reads level."""
    if turns <= 0:
        return box.left, box.right, y
    if turns == 1:
        return box.bottom, box.top, -x
    return (-box.right, -box.left, -y) if turns == 2 else (-box.top, -box.bottom, x)


def _strokes(page: pdfium.PdfPage) -> dict[int, list[Stroke]]:
    """Level lines and strike-out annotations, by height."""
    strokes = defaultdict(list)
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = path.get_bounds()
        if top - bottom < min(right - left, _THICKEST_STROKE) and right - left > _THIN_STROKE:
            strokes[round((top + bottom) / 2)].append(Stroke(left, right, top - bottom))
    corners = raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_STRIKEOUT:
            for place in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                raw.FPDFAnnot_GetAttachmentPoints(note, place, corners)
                height = round((corners.y1 + corners.y3) / 2)
                strokes[height].append(Stroke(corners.x1, corners.x2, 0.0))
        raw.FPDFPage_CloseAnnot(note)
    return dict(strokes)


def _is_struck(piece: Run, strokes: dict[int, list[Stroke]]) -> bool:
    middle, size = (piece.left + piece.right) / 2, min(piece.style.size, 100)
    heights = range(round(piece.baseline + 0.2 * size), round(piece.baseline + 0.42 * size) + 1)
    thickest = max(_THIN_STROKE, 0.2 * size)  # a thicker one is a highlight
    return piece.style.turns == 0 and any(
        stroke.left < middle < stroke.right and stroke.thickness < thickest
        for height in heights
        for stroke in strokes.get(height, ())
    )
