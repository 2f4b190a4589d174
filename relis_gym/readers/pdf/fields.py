"""What was filled in on a form, which a PDF keeps apart from the text of its pages."""

import ctypes
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from relis_gym.readers.pdf.runs import Run, Style
from relis_gym.readers.symbols import EMPTY_BOX, TICKED_BOX

_BOXES = {raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON}
_WITH_TEXT = {raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX}
_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13  # among a field's flags
_LETTER_WIDTH, _LEADING = 0.5, 1.2  # ems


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
        answer.left, answer.right = runs[place].left - size, runs[place].left - 0.3 * size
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
        note, box = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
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
