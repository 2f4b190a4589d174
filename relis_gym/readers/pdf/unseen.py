"""Text that a page holds and does not show: struck out, white on white, or under a box."""

import ctypes
import math
from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from relis_gym.readers.pdf.runs import Run
from relis_gym.readers.typography import FAINTEST, WHITE, blank_on, blends_in
from relis_gym.text.sentences import GAP

Box = tuple[float, float, float, float]  # left, bottom, right and top

_THIN_STROKE = 2.5  # points
_THICKEST_STROKE = 10  # points
_WIDEST_DOT = 6  # points
_BAND = 20  # points of height, by which covers are looked up
_PIXELS = 1600  # along the page's longer side
_COVERING_NOTES = {raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_REDACT}


class Stroke(NamedTuple):
    left: float
    right: float
    thickness: float


class Ink(NamedTuple):
    is_faint: bool
    has_font: bool  # in the file


def ink_of(text: Any) -> Ink:
    """How a text object is drawn: whether faintly, and whether in an embedded font."""
    return Ink(_is_faint(text), raw.FPDFFont_GetIsEmbedded(raw.FPDFTextObj_GetFont(text)) == 1)


def _is_faint(drawn: Any) -> bool:
    """Whether an object is filled with white, or with nothing."""
    red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
    if not raw.FPDFPageObj_GetFillColor(drawn, red, green, blue, opacity):
        return False
    return opacity.value <= FAINTEST or blends_in((red.value, green.value, blue.value), WHITE)


class Concealment:
    """Strokes are measured. Colours are judged on a picture of the page, drawn only in doubt."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page
        self._bounds = page.get_bbox()
        self._strokes: dict[int, list[Stroke]] = defaultdict(list)  # by height
        self._covers: dict[int, list[Box]] = defaultdict(list)  # by band
        self.dots: list[Box] = []  # a browser draws the bullets of a list as shapes
        self._has_backdrop = False  # perhaps a scan, whose letters stand only near their text
        self._find_shapes()
        self._find_annotations()

    def stand_in(self, piece: Run, box: Box, ink: Ink) -> str | None:
        """What is read in place of a character that cannot be seen, or None if it can."""
        west, south, east, north = self._bounds
        left, bottom, right, top = box
        if right < west or left > east or top < south or bottom > north:
            return ""
        if self._strokes and self._is_struck(piece):
            return GAP
        if ink.is_faint or (self._covers and self._is_covered(box)):
            # Without its font, a character would be missing from our picture alone.
            is_drawn = ink.is_faint or ink.has_font or piece.text.isascii()
            return self._if_blank(box, piece) if is_drawn and piece.text.strip() else None
        return None

    def _find_shapes(self) -> None:
        follows_text = False
        fill = ctypes.c_int()
        stroke = ctypes.c_int()
        for index in range(raw.FPDFPage_CountObjects(self._page)):
            drawn = raw.FPDFPage_GetObject(self._page, index)
            kind = raw.FPDFPageObj_GetType(drawn)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                follows_text = True
                continue
            left, bottom, right, top = box = bounds(drawn)
            if kind != raw.FPDF_PAGEOBJ_PATH:
                if kind == raw.FPDF_PAGEOBJ_IMAGE and 2 * _area(box) > _area(self._bounds):
                    self._has_backdrop = True
                elif follows_text:
                    self._add_cover(box)
                continue
            if top - bottom < min(right - left, _THICKEST_STROKE) and right - left > _THIN_STROKE:
                self._strokes[round((top + bottom) / 2)].append(Stroke(left, right, top - bottom))
            is_round = abs(top - bottom - (right - left)) < 0.2
            if is_round and _THIN_STROKE < top - bottom < _WIDEST_DOT:
                self.dots.append(box)
            if min(top - bottom, right - left) > 2 * _THIN_STROKE:
                raw.FPDFPath_GetDrawMode(drawn, fill, stroke)
                if fill.value and (follows_text or not _is_faint(drawn)):
                    self._add_cover(box)

    def _find_annotations(self) -> None:
        corners = raw.FS_QUADPOINTSF()
        box = raw.FS_RECTF()
        for index in range(raw.FPDFPage_GetAnnotCount(self._page)):
            note = raw.FPDFPage_GetAnnot(self._page, index)
            kind = raw.FPDFAnnot_GetSubtype(note)
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                for place in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                    raw.FPDFAnnot_GetAttachmentPoints(note, place, corners)
                    height = round((corners.y1 + corners.y3) / 2)
                    self._strokes[height].append(Stroke(corners.x1, corners.x2, 0.0))
            elif kind in _COVERING_NOTES and raw.FPDFAnnot_GetRect(note, box):
                self._add_cover((box.left, box.bottom, box.right, box.top))
            raw.FPDFPage_CloseAnnot(note)

    def _add_cover(self, box: Box) -> None:
        bottom = max(box[1], self._bounds[1])
        top = min(box[3], self._bounds[3], box[1] + 20_000)
        for band in range(int(bottom // _BAND), int(top // _BAND) + 1):
            self._covers[band].append(box)

    def _is_covered(self, box: Box) -> bool:
        x = (box[0] + box[2]) / 2
        y = (box[1] + box[3]) / 2
        covers = self._covers.get(int(y // _BAND), ())
        return any(left < x < right and bottom < y < top for left, bottom, right, top in covers)

    def _is_struck(self, piece: Run) -> bool:
        middle = (piece.left + piece.right) / 2
        size = min(piece.style.size, 100)
        heights = range(round(piece.baseline + 0.2 * size), round(piece.baseline + 0.42 * size) + 1)
        thickest = max(_THIN_STROKE, 0.2 * size)  # a thicker one is a highlight
        return piece.style.turns == 0 and any(
            stroke.left < middle < stroke.right and stroke.thickness < thickest
            for height in heights
            for stroke in self._strokes.get(height, ())
        )

    def _if_blank(self, box: Box, piece: Run) -> str | None:
        """A character that can be seen makes a contrast between its baseline and its top."""
        left, bottom, right, top = box
        if piece.style.turns == 0:
            size = piece.style.size
            inset = -size if self._has_backdrop else 0.15 * (right - left)
            left += inset
            right -= inset
            below, above = (0.1, 0.65) if piece.text[0].isalnum() else (0.2, 0.75)
            bottom = piece.baseline - below * size
            top = piece.baseline + above * size
        pixels, scale = self._picture
        west, _, _, north = self._bounds
        rows = slice(max(round((north - top) * scale), 0), round((north - bottom) * scale))
        columns = slice(max(int((left - west) * scale), 0), math.ceil((right - west) * scale))
        patch = pixels[rows, columns]
        if not patch.size or (patch.max((0, 1)) - patch.min((0, 1))).max() > FAINTEST:
            return None
        return blank_on(tuple(patch[0, 0]))

    @cached_property
    def _picture(self) -> tuple[Any, float]:
        scale = _PIXELS / max(*self._page.get_size(), 1)
        rotation = self._page.get_rotation()
        bitmap = self._page.render(scale, rotation=-rotation % 360, may_draw_forms=False)
        pixels = bitmap.to_numpy()[..., :3].copy()
        bitmap.close()
        return pixels, scale


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def bounds(drawn: Any) -> Box:
    """A page object's left, bottom, right and top."""
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    raw.FPDFPageObj_GetBounds(drawn, left, bottom, right, top)
    return left.value, bottom.value, right.value, top.value
