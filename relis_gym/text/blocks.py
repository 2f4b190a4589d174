"""Paragraphs, list items and headings of plain text: the stretches that no sentence crosses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from relis_gym.support.limits import SENTENCES
from relis_gym.text.languages import stop_words
from relis_gym.text.ordinals import SURELY_MONTH


class Block(NamedTuple):
    start: int  # after its bullet or number
    end: int
    list_item: bool


_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
_BULLET = re.compile(
    r"\s*(?:[-*•◦▪‣·●○■➢]|\(?(?P<number>\d{1,2}|(?<!\()\d{3})[.)])\s++"
    rf"(?!(?<=\. ){SURELY_MONTH})"  # "3. Oktober" is a date
)
_INLINE_NUMBER = re.compile(rf"(?<=\s)(\d{{1,2}})\.\s+(?=[^\W\d])(?!{SURELY_MONTH})")
# Words that a number belongs to, as in "Fig. 2." or "Section 2."
_NUMBERED = re.compile(
    r"\W*(?:(?:art|ch|eqn?|ex|fig|no|pp?|para|ref|sec|tab|vol|jan|feb|mar|apr|jun|jul|aug|sept?"
    r"|oct|nov|dec)s?\.?|chapter|equation|example|figure|page|phase|section|step|table|version)",
    re.I,
)
_SHORT_LINE = 0.7  # of the paragraph's width


def find_blocks(text: str, language: str) -> Iterator[Block]:
    for number, paragraph in enumerate(_PARAGRAPH.finditer(text), 1):
        SENTENCES.check(number, "the input")
        content = paragraph[0]
        if "\n" in content or " 1." in content or not content[0].isalpha():
            yield from _cut_paragraph(text, *paragraph.span(), language)
        else:
            yield Block(*paragraph.span(), False)


def list_items(text: str, language: str) -> list[Block]:
    """The blocks that follow a bullet or a list's number."""
    return [block for block in find_blocks(text, language) if block.list_item]


def _cut_paragraph(text: str, start: int, end: int, language: str) -> Iterator[Block]:
    """Cut where a line end is meant: before a bullet or after a heading."""
    lines = text[start:end].split("\n")
    width = max(map(len, lines))
    bullets = [*map(_BULLET.match, lines), None]
    offset, number = start, 0
    in_list = is_item = False
    for place, line in enumerate(lines):
        previous, bullet = lines[place - 1] if place else "", bullets[place]
        # A dash or "12." that wrapping moved to the head of a line is no bullet.
        if bullet and (in_list or bullets[place + 1] or _may_precede_list(previous, width)):
            if offset > start:
                yield from _cut_run_in_list(text, Block(start, offset, is_item), number, language)
            start, number = offset + bullet.end(), int(bullet["number"] or 0)
            in_list = is_item = True
        elif previous and _ends_early(previous, line, width, language):
            yield from _cut_run_in_list(text, Block(start, offset, is_item), number, language)
            start, number, is_item = offset, 0, False
        offset += len(line) + 1
    yield from _cut_run_in_list(text, Block(start, end, is_item), number, language)


def _may_precede_list(line: str, width: int) -> bool:
    return line.rstrip()[-1:] in ".:!?" or len(line) < width / 2


def _ends_early(line: str, following: str, width: int, language: str) -> bool:
    """Whether the next word would easily have fitted, and starts something new."""
    if len(line) > _SHORT_LINE * width:
        return False
    word, last = following.split(None, 1)[0], line.rsplit(None, 1)[-1]
    return (
        len(line) + len(word) < _SHORT_LINE * width
        and not word[0].islower()
        and last[-1] not in ",;.-"
        and last not in stop_words(language)
    )


def _cut_run_in_list(text: str, block: Block, number: int, language: str) -> Iterator[Block]:
    """Cut "Two steps. 1. Open it. 2. Shut it." at numbers that count on from the block's own."""
    start, end, is_item = block
    marks: list[re.Match[str]] = []
    if text.find(f"{number + 1}.", start, end) >= 0:
        for mark in _INLINE_NUMBER.finditer(text, start + 1, end):
            if int(mark[1]) != number + len(marks) + 1 or not text[mark.end()].isupper():
                continue
            before = "".join(text[max(start, mark.start() - 40) : mark.start()].split()[-1:])
            after_stop = before.rstrip("\"”’')")[-1:] in ".:;!?"
            after_item = marks and before.islower() and before not in stop_words(language)
            if (after_stop or after_item) and not _NUMBERED.fullmatch(before):
                marks.append(mark)
    if number + len(marks) > 1:  # a lone "1." is a number
        for mark in marks:
            yield Block(start, mark.start(), is_item)
            start, is_item = mark.end(), True
    yield Block(start, end, is_item)
