"""The characters of a PDF, as PDFium finds them, gathered into runs."""

import ctypes
import math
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
_LINE_END_HYPHENS = {0x02, 0xFFFE}
_MONOSPACED = (b"courier", b"mono", b"consol", b"cmtt", b"sftt", b"menlo")
_BOLD = (b"bold", b"black", b"cmbx", b"sfbx", b"-medi")


class Style(NamedTuple):
    size: float
    turns: int  # the direction of writing in quarter turns, or -1 if it is slanted
    monospaced: bool
    bold: bool
    invisible: bool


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
                with closing(pdf[number]) as page, closing(page.get_textpage()) as text:
                    TEXT_SIZE.check(characters := characters + text.count_chars())
                    pages.append(_main_text(list(_runs(page, text))))
            try:
                return pages, pdf.get_metadata_dict()
            except UnicodeError:
                return pages, {}
    except pdfium.PdfiumError as error:
        locked = "password" in str(error).lower()
        cause = "it is locked with a password" if locked else "it is damaged, or not a PDF"
        raise RelisError(cause) from error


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
    handle, x, y, box = text.raw, ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    west, south, east, north = page.get_bbox()
    strokes = _strokes(page)
    styles: dict[int | None, Style] = {}
    run, space = None, ""
    for index in range(text.count_chars()):
        character = _character(raw.FPDFText_GetUnicode(handle, index))
        if character.isspace():
            space = " " if character == " " else space
            continue
        owner = ctypes.cast(raw.FPDFText_GetTextObject(handle, index), ctypes.c_void_p).value
        style = styles.get(owner) or styles.setdefault(owner, _style(text, index))
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        if box.right < west or box.left > east or box.top < south or box.bottom > north:
            continue
        left, right, baseline = _upright(box, x.value, y.value, style.turns)
        if strokes and style.turns == 0 and _is_struck(strokes, left, right, baseline, style.size):
            character = GAP
        if (
            run
            and run.style == style
            and abs(run.baseline - baseline) < 0.1 * style.size
            and max(left - run.right, run.left - right) < 0.7 * style.size
        ):
            run.text += space + character
            run.left, run.right = min(run.left, left), max(run.right, right)
        else:
            if run:
                yield run
            run = Run(space + character, left, right, baseline, style)
        space = ""
    if run:
        yield run


def _character(code: int) -> str:
    if code in _LINE_END_HYPHENS:
        return "-"
    if 0xFB00 <= code <= 0xFB06:  # ligatures
        return unicodedata.normalize("NFKC", chr(code))
    if code in {0x09, 0xA0}:
        return " "
    return chr(code) if 0x20 <= code <= 0x10FFFF or code in {0x0A, 0x0D} else "\ufffd"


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


def _strokes(page: pdfium.PdfPage) -> dict[int, list[tuple[float, float]]]:
    """The ends of thin level lines and of strike-out annotations, by height."""
    strokes = defaultdict(list)
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = path.get_bounds()
        if top - bottom < 2.5 < right - left:
            strokes[round((top + bottom) / 2)].append((left, right))
    corners = raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_STRIKEOUT:
            for place in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                raw.FPDFAnnot_GetAttachmentPoints(note, place, corners)
                strokes[round((corners.y1 + corners.y3) / 2)].append((corners.x1, corners.x2))
        raw.FPDFPage_CloseAnnot(note)
    return dict(strokes)


def _is_struck(
    strokes: dict[int, list[tuple[float, float]]],
    left: float,
    right: float,
    baseline: float,
    size: float,
) -> bool:
    middle = (left + right) / 2
    heights = range(round(baseline + 0.2 * size), round(baseline + 0.42 * min(size, 100)) + 1)
    return any(a < middle < b for height in heights for a, b in strokes.get(height, ()))
