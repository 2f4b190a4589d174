"""The runs of each page of a PDF: from its text and its form, or else from its picture."""

import ctypes
import logging
import statistics
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from relis_gym.readers.pdf import recognition
from relis_gym.readers.pdf.characters import Characters
from relis_gym.readers.pdf.runs import Run, Style, page_runs
from relis_gym.readers.pdf.scripts import SHAPED, shaped_words
from relis_gym.readers.pdf.unseen import Box, Concealment, bounds
from relis_gym.readers.source import Source
from relis_gym.readers.typography import EMPTY_BOX, SMALLEST_PRINT, TICKED_BOX
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import TEXT_SIZE

# PDFium keeps global state, so two threads crash it even on different files.
_PDFIUM = threading.Lock()
# It advises another build for any form with an XFA part. We read the ordinary fields beside that.
logging.getLogger(pdfium.PdfDocument.__module__).addFilter(lambda line: "XFA" not in line.msg)
_LONGEST_STAMP = 100  # characters, such as a scanner's name or a case number
_FEWEST_OUTLINES = 200  # shapes on a page whose letters were turned into drawings
_MOST_BULLETS = 100  # more dots on a page are a chart
_SCAN_PIXELS = 3300  # along the longer side, which is about 300 to the inch


def read_pages(source: Source) -> tuple[list[list[Run]], dict[str, str]]:
    """Each page's runs in the order in which they are drawn, and the file's metadata."""
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(source.data)) as pdf:
            if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
                raise RelisError(
                    "it is an XFA form, which only Adobe Reader shows; print it to PDF"
                )
            form = _open_form(pdf)
            pages = []
            characters = 0
            for number in range(len(pdf)):
                with closing(pdf[number]) as page:
                    pages.append(page_runs(with_answers(_upright_words(page), page, form)))
                TEXT_SIZE.check(characters := characters + _size(pages[-1]))
            _recognise_scans(pdf, pages, source)
            try:
                return pages, pdf.get_metadata_dict()
            except UnicodeError:
                return pages, {}
    except pdfium.PdfiumError as error:
        locked = "password" in str(error).lower()
        cause = "it is locked with a password" if locked else "it is damaged, or not a PDF"
        raise RelisError(cause) from error


def _open_form(pdf: pdfium.PdfDocument) -> object:
    pdf.init_forms()
    return pdf.formenv and pdf.formenv.raw


def _size(runs: list[Run]) -> int:
    return sum(len(run.text) for run in runs)


def _upright_words(page: pdfium.PdfPage) -> list[Run]:
    """PDFium orders text as the page is shown, so show it with its text level."""
    concealment = Concealment(page)

    def shown(turns: int) -> list[Run]:
        page.set_rotation(90 * turns)
        with closing(page.get_textpage()) as text:
            TEXT_SIZE.check(text.count_chars())
            characters = Characters(text, concealment)
            is_shaped = SHAPED.search(characters.text)
            words = shaped_words(page, characters) if is_shaped else characters.words()
            return _main_text(list(words))

    words = shown(0)
    if words and words[0].style.turns > 0:
        return shown(words[0].style.turns)
    _write_bullets(words, concealment.dots)
    return words


def _write_bullets(words: list[Run], dots: list[Box]) -> None:
    if not 0 < len(dots) < _MOST_BULLETS:
        return
    for before, word in zip([None, *words], words, strict=False):
        size = word.style.size
        if (before is None or abs(before.baseline - word.baseline) > size) and any(
            0 < word.left - right < 1.5 * size and 0 < bottom - word.baseline < 0.4 * size
            for _, bottom, right, _ in dots
        ):
            word.text = f"• {word.text}"


def _main_text(words: list[Run]) -> list[Run]:
    """Without specks, and stamps and watermarks at an angle. Invisible text counts on a scan."""
    sizes: Counter[tuple[int, bool]] = Counter()
    for word in words:
        sizes[word.style.turns, word.style.recognised] += len(word.text)
    turns, is_scan = max(
        sizes, key=lambda kind: sizes[kind] / (1 + 9 * kind[1]), default=(0, False)
    )
    kept = [
        word for word in words if word.style.turns == turns and word.style.recognised <= is_scan
    ]
    legible = [word for word in kept if not _is_speck(word)]
    return legible if 10 * _size(legible) > _size(kept) else kept  # the whole page may be tiny


def _is_speck(word: Run) -> bool:
    """A bitmap font states no true size, so the width of the letters must agree."""
    is_small = word.style.size <= SMALLEST_PRINT
    return is_small and word.right - word.left < 0.6 * SMALLEST_PRINT * len(word.text.strip())


def _recognise_scans(pdf: pdfium.PdfDocument, pages: list[list[Run]], source: Source) -> None:
    has_text = any(_size(page) > _LONGEST_STAMP for page in pages)
    bare = [number for number, page in enumerate(pages) if not (page and has_text)]
    scans = [number for number in bare if _is_picture(pdf, number, is_blank=not pages[number])]
    if not scans:
        return
    if lacking := recognition.what_to_install():
        if not has_text and len(scans) == len(pages):
            raise RelisError(f"it is scanned; {lacking}")
        listed = ", ".join(str(number + 1) for number in scans)
        source.warn(f"{source.name} has a scan or a picture on page {listed}; {lacking}")
        return
    pictures = (_picture(pdf, number) for number in scans)
    for number, runs in zip(
        scans, recognition.recognise(pictures, len(scans), source), strict=True
    ):
        if _size(runs) > 2 * _size(pages[number]):
            pages[number] = runs


def _is_picture(pdf: pdfium.PdfDocument, number: int, is_blank: bool) -> bool:
    with closing(pdf[number]) as page:
        drawn = list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]))
        images = [bounds(image) for image in drawn if image.type == raw.FPDF_PAGEOBJ_IMAGE]
        if is_blank:
            return bool(images) or len(drawn) >= _FEWEST_OUTLINES
        area = sum((right - left) * (top - bottom) for left, bottom, right, top in images)
        return bool(2 * area > page.get_width() * page.get_height())


def _picture(pdf: pdfium.PdfDocument, number: int) -> recognition.Picture:
    with closing(pdf[number]) as page:
        bitmap = page.render(_SCAN_PIXELS / max(*page.get_size(), 1), grayscale=True)
        with closing(bitmap):
            return bitmap.to_pil().copy()


# What was filled in on a form, which a PDF keeps apart from the text of its pages.

_BOXES = {raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON}
_WITH_TEXT = {raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX}
_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13  # among a field's flags
_LETTER_WIDTH = 0.5  # ems
_LEADING = 1.2  # ems


def with_answers(runs: list[Run], page: pdfium.PdfPage, form: Any) -> list[Run]:
    """Each answer follows the nearest text to its left or above it. A box leads its label."""
    style = Style(statistics.mode([run.style.size for run in runs] or [10.0]))
    runs = list(runs)
    for text, box in _answers(page, form):
        lines = [line for line in text.splitlines() if line.strip()]
        is_one_line = box.top - box.bottom < 2.5 * style.size
        top = (box.top + box.bottom + _LEADING * style.size) / 2 if is_one_line else box.top
        answer = [
            Run(
                line,
                box.left,
                min(box.right, box.left + _LETTER_WIDTH * style.size * len(line)),
                top - (1 + _LEADING * number) * style.size,
                style,
            )
            for number, line in enumerate(lines)
        ]
        if answer:
            place = _place(runs, answer[0], is_box=text in {EMPTY_BOX, TICKED_BOX})
            runs[place:place] = answer
    return runs


def _place(runs: list[Run], answer: Run, is_box: bool) -> int:
    size = answer.style.size
    level = [n for n, run in enumerate(runs) if abs(run.baseline - answer.baseline) < 0.7 * size]
    if level:
        answer.baseline = runs[level[0]].baseline
    labels = [n for n in level if 0 <= runs[n].left - answer.left < 5 * size]
    if is_box and labels:
        place = min(labels, key=lambda n: runs[n].left)
        answer.text += " "
        answer.left = runs[place].left - size
        answer.right = runs[place].left - 0.3 * size
        return place
    if to_the_left := [n for n in level if runs[n].left < answer.left]:
        return max(to_the_left, key=lambda n: runs[n].left) + 1
    above = [n for n, run in enumerate(runs) if run.baseline > answer.baseline]

    def distance(n: int) -> tuple[float, int]:
        aside = max(runs[n].left - answer.right, answer.left - runs[n].right, 0)
        return round(runs[n].baseline + aside), -n

    return min(above, key=distance, default=-1) + 1


def _answers(page: pdfium.PdfPage, form: Any) -> Iterator[tuple[str, Any]]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        box = raw.FS_RECTF()
        is_shown = (
            raw.FPDFAnnot_GetRect(note, box) and not raw.FPDFAnnot_GetFlags(note) & _NOT_SHOWN
        )
        text = _answer(note, form) if is_shown else ""
        raw.FPDFPage_CloseAnnot(note)
        if text:
            yield text, box


def _answer(note: Any, form: Any) -> str:
    kind = raw.FPDFAnnot_GetSubtype(note)
    if kind == raw.FPDF_ANNOT_FREETEXT:  # typed onto a form that has no fields
        return _string(partial(raw.FPDFAnnot_GetStringValue, note, b"Contents"))
    if kind != raw.FPDF_ANNOT_WIDGET or not form:
        return ""
    field = raw.FPDFAnnot_GetFormFieldType(form, note)
    if field in _BOXES:
        return TICKED_BOX if raw.FPDFAnnot_IsChecked(form, note) else EMPTY_BOX
    if field in _WITH_TEXT and not raw.FPDFAnnot_GetFormFieldFlags(form, note) & _PASSWORD:
        return _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, note))
    return ""


def _string(get: Callable[[Any, int], int]) -> str:
    buffer = ctypes.create_string_buffer(get(None, 0))
    get(ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
