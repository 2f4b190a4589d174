"""The turns of a transcript or a chat, from the labels that start its lines."""

import re
from collections import Counter
from typing import NamedTuple

_NAME = r"[^\W\d_a-z][\w.'’()&/-]*(?:,? [\w.'’()&/-]+){0,7}"
_CLOCK = r"\d\d?(?::\d\d){1,2}"
# "Ann Vale: ", which is part of the sentence that follows it.
SPEAKER = re.compile(rf"(?:[\[(]?{_CLOCK}[\])]? +)?(?P<name>{_NAME}): +(?=\S)")
# "Ann Vale  0:03" or "[Ann Vale] 10:00:03", alone on a line.
NAME_AND_TIME = re.compile(
    rf"[ \t]*\[?(?P<name>[^\d\s][^\d\n]{{0,39}}?(?: \d\d?)?)\]?[^\S\n]+[\[(]?(?P<time>{_CLOCK})"
    r"[\])]?:?[ \t]*"
)
_INLINE = re.compile(rf"^{SPEAKER.pattern}", re.M)
_ABOVE = re.compile(rf"^{NAME_AND_TIME.pattern}$", re.M)
# "03/03/2026, 10:01 - " before "Ann Vale: ".
_DATED = re.compile(
    rf"^\[?\d{{1,4}}[./-]\d\d?[./-]\d{{1,4}},? {_CLOCK}(?:\s[AaPp][Mm])?(?:\]| [-–]) "
    rf"(?=(?P<name>{_NAME}): )",
    re.M,
)
_MINUTES = re.compile(r":\d\d")
_FEWEST_TURNS = 4
_LONGEST_MEAN_TURN = 2500  # characters; rarer labels than this are "Note:" and the like


class Turn(NamedTuple):
    label: int  # the offset of its first line
    start: int  # and of its first sentence
    speaker: str
    time: str | None = None  # as HH:MM:SS


def seconds(clock: str) -> float:
    parts = clock.replace(",", ".").split(":")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))


def as_clock(time: float) -> str:
    return f"{int(time // 3600):02}:{int(time // 60 % 60):02}:{int(time % 60):02}"


def find_turns(text: str) -> list[Turn]:
    """None, unless labels of one form abound and most of their speakers return."""
    if text.count(":") < _FEWEST_TURNS:
        return []
    text = text.replace("\xa0", " ")
    forms = [[Turn(at.start(), at.start(), at["name"]) for at in _INLINE.finditer(text)]]
    if _MINUTES.search(text):
        forms.append([Turn(*at.span(), at["name"]) for at in _DATED.finditer(text)])
        above = _ABOVE.finditer(text)
        forms.append([Turn(*at.span(), at["name"], as_clock(seconds(at["time"]))) for at in above])
    turns = max(forms, key=len)
    returning = sum(n for n in Counter(turn.speaker for turn in turns).values() if n > 1)
    frequent = returning >= max(_FEWEST_TURNS - 1, len(text) / _LONGEST_MEAN_TURN)
    return turns if frequent and 2 * returning > len(turns) else []


def between_labels(text: str) -> list[tuple[int, int]]:
    """The start and end of the text before the first turn, and of each turn."""
    turns = find_turns(text)
    starts, ends = [0, *(t.start for t in turns)], [*(t.label for t in turns), len(text)]
    return list(zip(starts, ends, strict=True))
