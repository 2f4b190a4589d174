"""The words of a page in Arabic, Hebrew or a script of India or South-East Asia.

PDFium's order and spaces are unreliable in these, so both are found again from the glyphs' places.
"""

import re
import statistics
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import pypdfium2 as pdfium
from pypdfium2 import raw

from relis_gym.readers.pdf.characters import NARROWEST_SPACE, Characters, spelt
from relis_gym.readers.pdf.runs import WIDE_GAP, Run, gap, right_to_left_share
from relis_gym.readers.pdf.unseen import bounds

SHAPED = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")

_PRESENTATION_FORMS = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")


def shaped_words(page: pdfium.PdfPage, characters: Characters) -> Iterator[Run]:
    """The page's words, with their letters in the order in which they are read."""
    page_share = right_to_left_share(characters.text)
    for line in _lines(_glyphs(page, characters)):
        share = right_to_left_share("".join(glyph.text for glyph in line))
        if not share:
            yield from _words(_spaced(line))
            continue
        from_right = share > (0.2 if page_share > 0.5 else 0.6)
        stretches = list(_stretches(_with_marks(line)))
        for stretch in reversed(stretches) if from_right else stretches:
            texts = in_logical_order([glyph.text for glyph in _spaced(stretch)], from_right)
            text = with_brackets_turned(" ".join("".join(texts).split()))
            yield replace(_main(stretch), text=text, left=stretch[0].left, right=stretch[-1].right)


def _glyphs(page: pdfium.PdfPage, characters: Characters) -> list[Run]:
    """In the order in which they are drawn. One glyph may stand for several characters."""
    objects = [drawn.raw for drawn in page.get_objects([raw.FPDF_PAGEOBJ_TEXT])]
    order = {bytes(drawn): place for place, drawn in enumerate(objects)}
    parts: dict[tuple[int, tuple[float, float]], list[Run]] = {}
    for index, character in enumerate(characters.text):
        if (place := order.get(characters.owner(index))) is not None:
            part = characters.measure(index, " " if character.isspace() else character)
            part.text = spelt(part)
            if part.text and not characters.is_guessed(index):
                parts.setdefault((place, characters.origin(index)), []).append(part)
    heard = {place for place, _ in parts}
    glyphs = []
    for (place, (x, _)), own in sorted(parts.items(), key=lambda item: item[0][0]):
        glyph = _glyph(own)
        if glyph.style.turns == 0:
            glyph.left = min(glyph.left, x)
        # A syllable's text may belong to the first of several objects that draw it.
        while (place := place + 1) < len(objects) and place not in heard:
            left, bottom, right, top = bounds(objects[place])
            is_letter = left < right and bottom < glyph.baseline + 0.3 * glyph.style.size < top
            if is_letter and gap(glyph, replace(glyph, left=left, right=right)) < WIDE_GAP:
                glyph.left = min(glyph.left, left)
                glyph.right = max(glyph.right, right)
        glyphs.append(glyph)
    return glyphs


def _glyph(parts: list[Run]) -> Run:
    if right_to_left_share("".join(part.text for part in parts)):
        # PDFium reverses the letters of a ligature along with those of its word.
        parts.reverse()
        parts.sort(key=lambda part: (_is_mark(part), -_middle(part)))
    text = "".join(part.text for part in parts)
    text = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    left = min(part.left for part in parts)
    right = max(part.right for part in parts)
    return replace(parts[0], text=text, left=left, right=right)


def _is_mark(glyph: Run) -> bool:
    return unicodedata.category(glyph.text[0]) == "Mn"


def _lines(glyphs: list[Run]) -> Iterator[list[Run]]:
    line: list[Run] = []
    baseline = 0.0
    for glyph in glyphs:
        if line and abs(glyph.baseline - baseline) > 0.7 * glyph.style.size:
            yield line
            line = []
        if not line or not any(map(unicodedata.combining, glyph.text)):
            baseline = glyph.baseline
        line.append(glyph)
    if line:
        yield line


def _with_marks(line: list[Run]) -> list[Run]:
    """From left to right, with each vowel sign joined to the letter that it stands on."""
    glyphs = sorted((glyph for glyph in line if not _is_mark(glyph)), key=_middle)
    letters = [glyph for glyph in glyphs if glyph.text[0].isalpha()]
    for mark in filter(_is_mark, line if letters else ()):
        min(letters, key=lambda letter: abs(_middle(letter) - _middle(mark))).text += mark.text
    return glyphs


def _middle(glyph: Run) -> float:
    return (glyph.left + glyph.right) / 2


def _stretches(glyphs: list[Run]) -> Iterator[list[Run]]:
    """Cut at a wide gap, and around what is raised."""
    main = _main(glyphs)

    def is_raised(glyph: Run) -> bool:
        is_smaller = glyph.style.size < 0.9 * main.style.size
        return is_smaller and glyph.baseline - main.baseline > 0.15 * main.style.size

    for _, level in groupby(glyphs, is_raised):
        stretch: list[Run] = []
        for glyph in level:
            if stretch and gap(stretch[-1], glyph) > WIDE_GAP:
                yield stretch
                stretch = []
            stretch.append(glyph)
        yield stretch


def _main(glyphs: list[Run]) -> Run:
    baseline = statistics.median_low(glyph.baseline for glyph in glyphs)
    return replace(glyphs[0], baseline=baseline, style=statistics.mode(g.style for g in glyphs))


def _spaced(glyphs: list[Run]) -> Iterator[Run]:
    """With a space wherever the glyphs so far leave a gap."""
    reach = glyphs[0].right
    for glyph in glyphs:
        is_apart = glyph.left - reach > NARROWEST_SPACE * glyph.style.size
        if is_apart and not (glyph.text.startswith("।") or _is_mark(glyph)):
            yield replace(glyph, text=" ")
        reach = max(reach, glyph.right)
        yield glyph


def _words(glyphs: Iterator[Run]) -> Iterator[Run]:
    space = ""
    before = None
    for glyph in glyphs:
        if glyph.text.isspace():
            space = " "
            continue
        if before and before.style == glyph.style and not glyph.text.isascii():
            glyph.baseline = before.baseline  # a vowel sign is drawn higher or lower
        glyph.text = space + glyph.text
        space = ""
        before = glyph
        yield glyph


# From the order in which a line is seen, left to right, to the order in which it is read.

# A glyph is written as its kind: R reads from the right, L from the left, and 0 is a digit.
_NUMBER = r"0+(?:[.,:/]0+)*"
_LEFT_TO_RIGHT = {
    "Arabic": re.compile(rf"(?:{_NUMBER})?L(?:[^R]*[L0])?|{_NUMBER}"),
    # In Hebrew a range and a sign such as % hold together with their number.
    "Hebrew": re.compile(rf"(?:{_NUMBER})?L(?:[^R]*[L0])?|%?{_NUMBER}(?:-{_NUMBER})*%?"),
}
_RIGHT_TO_LEFT = re.compile(r"R(?:[^L]*R)?")
_KIND_OF_CLASS = {"R": "R", "AL": "R", "L": "L", "EN": "0", "AN": "0", "ET": "%"}
_OPENING = "([{«"
_CLOSING = ")]}»"
_BRACKET = re.compile(f"[{re.escape(_OPENING + _CLOSING)}]")
_OPEN = str.maketrans(_CLOSING, _OPENING)
_CLOSE = str.maketrans(_OPENING, _CLOSING)


def in_logical_order(glyphs: list[str], from_right: bool) -> list[str]:
    """The inverse of Unicode's bidirectional algorithm, for one level of embedding."""
    classes = [unicodedata.bidirectional(glyph[0]) for glyph in glyphs]
    kinds = "".join(
        _KIND_OF_CLASS.get(c, glyph[0]) for c, glyph in zip(classes, glyphs, strict=True)
    )
    ordered = list(glyphs)
    if from_right:
        for island in _LEFT_TO_RIGHT["Arabic" if "AL" in classes else "Hebrew"].finditer(kinds):
            start, end = island.span()
            ordered[start:end] = reversed(glyphs[start:end])
        return ordered[::-1]
    for island in _RIGHT_TO_LEFT.finditer(kinds):
        start, end = island.span()
        ordered[start:end] = in_logical_order(glyphs[start:end], from_right=True)
    return ordered


def with_brackets_turned(text: str) -> str:
    """Programs disagree on whether a mirrored bracket is saved as seen. Its spaces tell."""

    def turned(bracket: re.Match[str]) -> str:
        before = text[: bracket.start()][-1:]
        after = text[bracket.end() :][:1]
        if after.strip() and after not in ".,:;!?،؛؟" and not before.strip():
            return bracket[0].translate(_OPEN)
        if before.strip() and not after.isalnum():
            return bracket[0].translate(_CLOSE)
        return bracket[0]

    return _BRACKET.sub(turned, text)
