"""The turns of a transcript, a chat or minutes, from the labels that start their lines."""

import re
from collections import Counter
from typing import NamedTuple

from relis_gym.text.names import Label, is_field, is_name, speakers_among

_WORD = r"[\w.'’()&/-]"
_NAME = rf"[^\W\d_a-z]{_WORD}*+(?:,? {_WORD}++){{0,7}}"
_NICK = r"[~@+]?[^\W\d][\w.'’|^`-]{1,30}+(?:\[\w+\])?(?: [\w.'’()-]{1,20}+){0,2}"
_CLOCK = r"\d\d?(?::\d\d){1,2}"
_STAMP = rf"(?:[\[(]?{_CLOCK}[\])]? +)?"
_DATE = r"\d{1,4}[./-]\d\d?(?:[./-]\d{1,4})?"
_TIME_OF_DAY = rf"{_CLOCK}(?:[^\S\n]?[AaPp][Mm])?"
# "Ann Vale: ", which is part of the sentence that follows it.
SPEAKER = re.compile(rf"{_STAMP}(?P<name>{_NAME}): +(?=\S)")
# The same, or "ann_v: ", "[ann] " or "<ann> ".
LABEL = re.compile(
    rf"{_STAMP}(?:({_NAME}|{_NICK}): |\[(?!.\])({_NAME}|{_NICK})\]:? |<[ @+]?({_NICK})> ) *(?=\S)"
)
# "Ann Vale  0:03" or "[Ann Vale] 10:00:03", alone on a line.
NAME_AND_TIME = re.compile(
    rf"[ \t]*\[?(?P<name>[^\d\s][^\d\n]{{0,39}}?(?: \d\d?)?)\]?[^\S\n]+[\[(]?(?P<time>{_CLOCK})"
    r"[\])]?:?[ \t]*"
)
_INLINE = re.compile(rf"^(?:[ \t]*+[-*•] ++)?{LABEL.pattern}", re.M)
_ABOVE = re.compile(rf"^{NAME_AND_TIME.pattern}$", re.M)
_SENDER = r"(?P<name>[^\W\d][^\d\n\[\]:]{0,50}?)"
_SENT = rf"(?:(?:{_DATE}|\w+day(?: at)?),? )?{_TIME_OF_DAY}"
# What a chat puts before a message. Its time is no place in a recording.
_HEADERS = [
    re.compile(pattern, re.M)
    for pattern in (
        rf"^\[?{_DATE},? {_TIME_OF_DAY}(?:\]| [-–]) (?=(?P<name>{_NAME}|{_NICK}): )",
        rf"^\[(?:[\w ,./-]{{1,25}} )?{_TIME_OF_DAY}\] {_SENDER}(?<![.!?]) *$",  # from Teams
        rf"^{_SENDER}(?:,| —|\n)? +\[?{_SENT}\]? *$",  # from Slack, Telegram or Discord
    )
]
_MINUTES = re.compile(r":\d\d")
_FEWEST_TURNS = 4
_LONGEST_MEAN_TURN = 2500  # characters; rarer labels than this are "Note:" and the like
_LABELLED_SHARE = 0.8  # of the lines of a chat


class Turn(NamedTuple):
    label: int  # the offset of its first line
    start: int  # and of its first sentence
    speaker: str | None  # none after a label such as "Decision:"
    time: str | None = None  # as HH:MM:SS


def seconds(clock: str) -> float:
    """The length of a time such as `1:02:03,5`."""
    parts = clock.replace(",", ".").split(":")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))


def as_clock(time: float) -> str:
    """Seconds as HH:MM:SS."""
    return f"{int(time // 3600):02}:{int(time // 60 % 60):02}:{int(time % 60):02}"


def parts_turns(line: str, following: str) -> bool:
    """Whether a label may start after the line's end, or stands alone before it."""
    if label := LABEL.match(following):
        name = label[1] or label[2] or label[3]
        return is_name(name) or is_field(name)
    return any(f.match(line) for f in (_ABOVE, *_HEADERS))


def find_turns(text: str) -> list[Turn]:
    """None, unless labels of one form abound."""
    if text.count(":") + text.count("] ") + text.count("> ") < _FEWEST_TURNS - 1:
        return []
    text = text.replace("\xa0", " ")
    forms = []
    if _MINUTES.search(text):
        above = _ABOVE.finditer(text)
        forms = [[Turn(*at.span(), at["name"], as_clock(seconds(at["time"]))) for at in above]]
        forms += [[Turn(*at.span(), at["name"]) for at in form.finditer(text)] for form in _HEADERS]
    headed = [turns for turns in forms if _is_exchange(turns, text)]
    return max([*headed, _inline_turns(text)], key=len)


def _is_exchange(turns: list[Turn], text: str) -> bool:
    """Whether someone returns, and each header has a name above it and a message below it."""
    names = Counter(turn.speaker or "" for turn in turns)
    ends = [*(turn.label for turn in turns[1:]), len(text)]
    said = sum(bool(text[turn.start : end].strip()) for turn, end in zip(turns, ends, strict=False))
    returning = sum(n for name, n in names.items() if n > 1 and not is_field(name))
    are_full_names = all(" " in name and is_name(name) and not is_field(name) for name in names)
    is_likely = 2 * returning > len(turns) or (returning > 1 and are_full_names)
    return is_likely and 2 * said > len(turns) >= _fewest_turns(text)


def _fewest_turns(text: str) -> float:
    return max(_FEWEST_TURNS - 1, len(text) / _LONGEST_MEAN_TURN)


def _inline_turns(text: str) -> list[Turn]:
    found = [Label(at[1] or at[2] or at[3], *at.span()) for at in _INLINE.finditer(text)]
    if len(found) < _fewest_turns(text):
        return []
    lines = sum(map(bool, map(str.strip, text.split("\n"))))
    is_chat = len(found) >= max(_FEWEST_TURNS, _LABELLED_SHARE * lines)
    counts = Counter(label.name for label in found)
    labels = [
        label
        for label in found
        if is_chat or counts[label.name] > 1 or not _is_wrapped(text, label)
    ]
    speakers = speakers_among(labels, text, is_chat)
    returning = sum(n for n in counts.values() if n > 1)
    if not (speakers or is_chat or (returning > 2 and 2 * returning > len(labels))):
        return []
    return [Turn(start, start, name if name in speakers else None) for name, start, _ in labels]


def _is_wrapped(text: str, label: Label) -> bool:
    """Whether it is rather the rest of a sentence from the line above."""
    above = text[max(label.start - 2, 0) : label.start].rstrip("\n")
    is_open = above.isalnum() or above == ","
    return (
        is_open
        and text[label.start].isalpha()
        and (label.name.islower() or not is_name(label.name))
    )


def between_labels(text: str) -> list[tuple[int, int]]:
    """The start and end of the text before the first turn, and of each turn."""
    turns = find_turns(text)
    starts = [0, *(turn.start for turn in turns)]
    ends = [*(turn.label for turn in turns), len(text)]
    return list(zip(starts, ends, strict=True))
