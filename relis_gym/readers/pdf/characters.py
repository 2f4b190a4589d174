"""The characters of a page, as PDFium finds them, and its words."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from relis_gym.readers.pdf.runs import Run, Style
from relis_gym.readers.pdf.unseen import Concealment, Ink, ink_of
from relis_gym.readers.typography import as_shown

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
# TeX draws an accent as a character of its own, over or under the letter.
_MARK_OF_ACCENT = {
    **{accent: unicodedata.normalize("NFKD", accent)[-1] for accent in "´¨¸˜¯˘˙˚˛˝"},
    "`": "\u0300",
    "ˆ": "\u0302",
    "ˇ": "\u030c",
}
_ACCENT = re.compile(f"[{''.join(_MARK_OF_ACCENT)}]")
_ACCENT_REACH = 120  # characters; PDFium moves a raised accent to the end of its line
_SIGN_FONT = re.compile(r"(?:\w+\+)?(?:open)?(symbol|wingdings\d?)(?:mt|-regular)?")
_SIGN_CODES = re.compile("[A-Za-z\uf020-\uf0ff]+")
_MONOSPACED = ("courier", "mono", "consol", "cmtt", "sftt", "menlo")
_BOLD = ("bold", "black", "cmbx", "sfbx", "-medi")
# PDFium misses the space after "k" in some papers, so the ink has to show it.
_WIDENED = re.compile(r"(?<=[A-Za-z])k(?=[A-Za-z\d\ufb00-\ufb04])")
_SPACE_OF_HEIGHT = 0.3  # the narrowest space, as a share of that letter's height
NARROWEST_SPACE = 0.15  # ems
_WIDEST_SPACE = 0.4  # ems


class Characters:
    def __init__(self, text_page: pdfium.PdfTextPage, concealment: Concealment) -> None:
        self._handle = text_page.raw
        self._concealment = concealment
        count = text_page.count_chars()
        codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(count))
        self.text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        self._styles: dict[bytes, tuple[Style, Ink]] = {}
        self._x = ctypes.c_double()
        self._y = ctypes.c_double()
        self._box = raw.FS_RECTF()

    def owner(self, index: int) -> bytes:
        """The address of the object that draws a character."""
        return bytes(raw.FPDFText_GetTextObject(self._handle, index))

    def origin(self, index: int) -> tuple[float, float]:
        raw.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
        return self._x.value, self._y.value

    def is_guessed(self, index: int) -> bool:
        """Whether it is a space or a line end that PDFium inferred from a gap."""
        return bool(raw.FPDFText_IsGenerated(self._handle, index) == 1)

    def measure(self, index: int, text: str) -> Run:
        """`text` in the place of a character, or what stands in for it if it cannot be seen."""
        owner = self.owner(index)
        box = self._box
        style, ink = self._styles.get(owner) or self._styles.setdefault(owner, self._style(index))
        raw.FPDFText_GetLooseCharBox(self._handle, index, box)
        piece = Run(text, *_upright(box, *self.origin(index), style.turns), style)
        corners = box.left, box.bottom, box.right, box.top
        stand_in = self._concealment.stand_in(piece, corners, ink)
        is_under_scan = style.recognised and stand_in != ""
        if stand_in is not None and not is_under_scan:
            piece.text = stand_in
        return piece

    def words(self) -> Iterator[Run]:
        """Words, or their single characters where a word is not all of a kind."""
        mended = dict(self._mended_accents())
        before = None
        for start, end, is_spaced in self._word_spans():
            word = self.text[start:end]
            first = self.measure(start, word)
            last = self.measure(end - 1, word)
            is_alike = (first.text, first.style) == (last.text, last.style)
            is_level = abs(first.baseline - last.baseline) < 0.1 or first.style.recognised
            is_mended = bool(mended) and any(index in mended for index in range(start, end))
            if is_alike and is_level and word[:-1].isalpha() and not is_mended:
                first.left = min(first.left, last.left)
                first.right = max(first.right, last.right)
                pieces = [first]
            else:
                pieces = [self.measure(i, mended.get(i, self.text[i])) for i in range(start, end)]
            for piece in pieces:
                if not piece.text:
                    continue
                piece.text = spelt(piece)
                if is_spaced:
                    piece.is_placed = self._is_placed(start, before, piece)
                    is_by_accent = "" in (mended.get(start - 2), mended.get(start))
                    if not (is_by_accent and _touch(before, piece)):
                        piece.text = f" {piece.text}"
                is_spaced = False
                before = piece
                yield piece

    def _word_spans(self) -> Iterator[tuple[int, int, bool]]:
        """Each word's start and end, and whether a space leads up to it."""
        for found in _WORD.finditer(self.text):
            start, end = found.span()
            is_spaced = self.text[start - 1 : start] in {" ", "\t", "\xa0"}
            for letter in _WIDENED.finditer(self.text, start, end):
                if self._hides_space(letter.start()):
                    yield start, letter.end(), is_spaced
                    start = letter.end()
                    is_spaced = True
            yield start, end, is_spaced

    def _hides_space(self, index: int) -> bool:
        """Whether far more blank follows a letter's ink than leads up to it."""
        inks = []
        for place in (index - 1, index, index + 1):
            edges = [ctypes.c_double() for _ in range(4)]
            raw.FPDFText_GetCharBox(self._handle, place, *edges)
            inks.append([edge.value for edge in edges])
        (_, before, _, _), (left, right, bottom, top), (after, *_) = inks
        height = top - bottom
        is_level = abs(self.origin(index)[1] - self.origin(index + 1)[1]) < 0.1
        return (
            is_level and after - right > max(_SPACE_OF_HEIGHT * height, 1.4 * (left - before)) > 0
        )

    def _is_placed(self, index: int, before: Run | None, word: Run) -> bool:
        """Cells may stand as close as words do. But a tag parts them, or the lack of a space."""
        if not before or word.style.recognised or not self.is_guessed(index - 1):
            return False
        if self._draws_spaces and word.left - before.right > _WIDEST_SPACE * word.style.size:
            return True
        owners = (raw.FPDFText_GetTextObject(self._handle, index - back) for back in (0, 2))
        return len(set(map(raw.FPDFPageObj_GetMarkedContentID, owners))) > 1

    @cached_property
    def _draws_spaces(self) -> bool:
        spaces = [space.start() for space in re.finditer(" ", self.text[:2000])]
        return sum(map(self.is_guessed, spaces)) < 0.9 * len(spaces)

    def _mended_accents(self) -> Iterator[tuple[int, str]]:
        """Each letter with the accent that is drawn on it, and nothing for that accent."""
        for found in _ACCENT.finditer(self.text):
            place = found.start()
            accent = self.measure(found.start(), found[0])
            middle = (accent.left + accent.right) / 2
            for index in (place + 1, *range(place - 1, max(place - _ACCENT_REACH, -1), -1)):
                letter = self.text[index : index + 1]
                if not letter.isalpha() or letter in _MARK_OF_ACCENT:
                    continue
                base = self.measure(index, letter)
                is_level = abs(base.baseline - accent.baseline) < 0.5 * base.style.size
                if is_level and base.left < middle < base.right:
                    composed = letter.replace("ı", "i") + _MARK_OF_ACCENT[found[0]]
                    yield from ((index, unicodedata.normalize("NFC", composed)), (place, ""))
                    break

    def _font(self, index: int) -> str:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._handle, index, name, len(name), None)
        return name.value.decode("latin-1").lower()

    def _style(self, index: int) -> tuple[Style, Ink]:
        matrix = raw.FS_MATRIX()
        font = self._font(index)
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        drawn = raw.FPDFText_GetTextObject(self._handle, index)
        mode = raw.FPDFTextObj_GetTextRenderMode(drawn)
        turns = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
        size = abs(raw.FPDFText_GetFontSize(self._handle, index)) * math.hypot(matrix.c, matrix.d)
        style = Style(
            size=round(size, 1) or 1.0,
            turns=round(turns) % 4 if abs(turns - round(turns)) < 0.1 else -1,
            monospaced=any(part in font for part in _MONOSPACED),
            bold=any(part in font for part in _BOLD),
            recognised=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
            sign_font=signs[1] if (signs := _SIGN_FONT.fullmatch(font)) else None,
        )
        return style, Ink(False, False) if style.recognised else ink_of(drawn)


def spelt(piece: Run) -> str:
    """The piece's text, with the codes of ligatures and symbol fonts as what they show."""
    if font := piece.style.sign_font:  # any other character was already given its meaning
        return _SIGN_CODES.sub(lambda codes: as_shown(codes[0], font), piece.text)
    return piece.text.translate(_CHARACTER_OF_CODE)


def _touch(a: Run | None, b: Run) -> bool:
    return a is not None and abs(b.left - a.right) < NARROWEST_SPACE * b.style.size


def _upright(box: Any, x: float, y: float, turns: int) -> tuple[float, float, float]:
    """A character's left, right and baseline, once the page is turned so that it reads level."""
    if turns <= 0:
        return box.left, box.right, y
    if turns == 1:
        return box.bottom, box.top, -x
    return (-box.right, -box.left, -y) if turns == 2 else (-box.top, -box.bottom, x)
