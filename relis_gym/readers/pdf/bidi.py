"""From the order in which a line is seen, left to right, to the order in which it is read."""

import re
import unicodedata

# A glyph is written as its kind: R reads from the right, L from the left, and 0 is a digit.
_NUMBER = r"0+(?:[.,:/]0+)*"
_LEFT_TO_RIGHT = {
    "Arabic": re.compile(rf"(?:{_NUMBER})?L(?:[^R]*[L0])?|{_NUMBER}"),
    # In Hebrew a range and a sign such as % hold together with their number.
    "Hebrew": re.compile(rf"(?:{_NUMBER})?L(?:[^R]*[L0])?|%?{_NUMBER}(?:-{_NUMBER})*%?"),
}
_RIGHT_TO_LEFT = re.compile(r"R(?:[^L]*R)?")
_KIND_OF_CLASS = {"R": "R", "AL": "R", "L": "L", "EN": "0", "AN": "0", "ET": "%"}
_OPENING, _CLOSING = "([{«", ")]}»"
_BRACKET = re.compile(f"[{re.escape(_OPENING + _CLOSING)}]")
_OPEN, _CLOSE = str.maketrans(_CLOSING, _OPENING), str.maketrans(_OPENING, _CLOSING)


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
        before, after = text[: bracket.start()][-1:], text[bracket.end() :][:1]
        if after.strip() and after not in ".,:;!?،؛؟" and not before.strip():
            return bracket[0].translate(_OPEN)
        if before.strip() and not after.isalnum():
            return bracket[0].translate(_CLOSE)
        return bracket[0]

    return _BRACKET.sub(turned, text)
