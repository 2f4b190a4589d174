"""The speakers' turns that plain text showed when policies had format 2. Stored files need them."""

import re
from collections import Counter
from typing import NamedTuple

_NAME = r"[^\W\d_a-z][\w.'’()&/-]*(?:,? [\w.'’()&/-]+){0,7}"
_CLOCK = r"\d\d?(?::\d\d){1,2}"
# Each matches the part of a label that belongs to no sentence.
_LABELS = (
    rf"^(?=(?:[\[(]?{_CLOCK}[\])]? +)?(?P<name>{_NAME}): +\S)",
    rf"^\[?\d{{1,4}}[./-]\d\d?[./-]\d{{1,4}},? {_CLOCK}(?:\s[AaPp][Mm])?(?:\]| [-–]) "
    rf"(?=(?P<name>{_NAME}): )",
    rf"^[ \t]*\[?(?P<name>[^\d\s][^\d\n]{{0,39}}?(?: \d\d?)?)\]?[^\S\n]+[\[(]?{_CLOCK}"
    r"[\])]?:?[ \t]*$",
)
_FEWEST_TURNS = 4
_LONGEST_MEAN_TURN = 2500  # characters


class Turn(NamedTuple):
    label: int  # the offset of its first line
    start: int  # and of its first sentence
    speaker: str


def turns_in_format_2(text: str) -> list[Turn]:
    """None, unless labels of one form abound and most of their speakers return."""
    if text.count(":") < _FEWEST_TURNS:
        return []
    text = text.replace("\xa0", " ")
    labels = max((list(re.finditer(form, text, re.M)) for form in _LABELS), key=len)
    turns = [Turn(*label.span(), label["name"]) for label in labels]
    returning = sum(n for n in Counter(turn.speaker for turn in turns).values() if n > 1)
    frequent = returning >= max(_FEWEST_TURNS - 1, len(text) / _LONGEST_MEAN_TURN)
    return turns if frequent and 2 * returning > len(turns) else []
