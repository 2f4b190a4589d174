"""Sentence boundaries, as offsets into the text that they were found in."""

import re
from bisect import bisect_left
from collections.abc import Iterator

import regex
import sentencex

from relis_gym.text.languages import stop_words

Span = tuple[int, int]

_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
_BULLET = re.compile(r"\s*(?:[-*•◦▪‣·]|\(?\d{1,2}[.)])\s+")
_SPACES = re.compile(r"\s\s+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_DATELINE = re.compile(
    r"(?:[A-Z][A-Z.'-]{2,}(?: [A-Z][A-Z.'-]+){0,3}(?:, [A-Z][\w. ]{1,24}?)?(?: \([\w ./]+\))?"
    r" ?(?:--|—|[–_-](?= ))"
    r"|(?:[A-Z][\w.,'-]* ){0,5}\((?:AP|AFP|UPI|CNN|dpa|Reuters?|Xinhua)\) ?(?:--|[—–_:-])?)"
    r" ?(?=[A-Z0-9\"“'‘`])"
)
_GLUED = regex.compile(r"\p{Ll}{3}[.!?](?=\p{Lu}\p{Ll}*[ ,])")
_CLOCK = re.compile(r"(?<=[ap]\.m\. )(?:[A-Z]{1,3}T\b|[A-Z][a-z]+day\b|\()")  # "6 a.m. EDT"
_QUOTES = re.compile("[\"“”„«»`]|''")
_HEBREW_ACRONYM = re.compile(r'(?<=[א-ת])"(?=[א-ת]{1,2}\b)')
_WINDOW = 4000  # characters; the splitter's time is quadratic in a paragraph's length
_LONGEST_QUOTATION = 400  # characters; a longer one is split into its sentences


def has_open_quotation(text: str) -> bool:
    opened, closed, straight = text.count("``"), text.count("''"), text.count('"')
    marks = opened + closed + straight
    if not text.isascii():
        # Counting by parity covers every national habit: “a”, „a“, ”a” and »a«.
        marks += sum(map(text.count, "“”„«»")) - len(_HEBREW_ACRONYM.findall(text))
    return marks % 2 == 1 or opened > closed + straight


def split_sentences(text: str, language: str) -> Iterator[tuple[str, int, int]]:
    """Each sentence with its white space collapsed, and its start and end in `text`."""
    for start, end in _blocks(text, language):
        block = text[start:end]
        flat = " ".join(block.split())
        # Splitting the collapsed text makes the result independent of how lines were wrapped.
        places, shifts = [], [start + len(block) - len(block.lstrip())]
        if len(flat) != len(block):
            for run in _SPACES.finditer(block.strip()):
                places.append(run.start() - (shifts[-1] - shifts[0]))
                shifts.append(shifts[-1] + len(run[0]) - 1)
        for first, last in _join_quotations(flat, _spans(flat, language)):
            dateline = _DATELINE.match(flat, first, last)
            first = dateline.end() if dateline else first
            yield (
                flat[first:last],
                first + shifts[bisect_left(places, first)],
                last + shifts[bisect_left(places, last)],
            )


def _blocks(text: str, language: str) -> Iterator[Span]:
    """Paragraphs, cut where a line end is meant: before a bullet or after a heading."""
    for paragraph in _PARAGRAPH.finditer(text):
        lines = paragraph[0].split("\n")
        width = max(map(len, lines))
        start = offset = paragraph.start()
        in_list = False
        for previous, line in zip(["", *lines], lines, strict=False):
            bullet = _BULLET.match(line)
            # A dash or "12." that wrapping moved to the head of a line is no bullet.
            if bullet and (in_list or previous.rstrip()[-1:] in ".:!?"):
                yield start, offset
                start, in_list = offset + bullet.end(), True
            elif previous and _ends_early(previous, line, width, language):
                yield start, offset
                start = offset
            offset += len(line) + 1
        yield start, paragraph.end()


def _ends_early(line: str, following: str, width: int, language: str) -> bool:
    """Whether the next word would easily have fitted, and starts something new."""
    if len(line) > 0.7 * width:
        return False
    word, last = following.split(None, 1)[0], line.rsplit(None, 1)[-1]
    return (
        len(line) + len(word) < 0.7 * width
        and not word[0].islower()
        and last[-1] not in ",;.-"
        and last not in stop_words(language)
    )


def _spans(flat: str, language: str) -> Iterator[Span]:
    plain = flat if flat.isascii() else _SURROGATE.sub("?", flat)
    start = 0
    for end in _boundaries(plain, language):
        # The splitter hands an opening quotation mark to the sentence before it.
        if flat[end - 2 : end] == ' "' and flat[end : end + 1].strip():
            end -= 1
        piece = flat[start:end]
        if piece.strip():
            yield start + piece.startswith(" "), end - piece.endswith(" ")
        start = end


def _boundaries(text: str, language: str) -> Iterator[int]:
    start = 0
    while start < len(text):
        window = text[start : start + _WINDOW]
        ends = _ends(window, language)
        if start + _WINDOW < len(text):
            # The window's edge is no boundary, unless there is no other.
            ends = ends[:-1] or [window.rfind(" ") + 1 or len(window)]
        yield from (start + end for end in ends)
        start += ends[-1]


def _ends(text: str, language: str) -> list[int]:
    ends, start = [], 0
    for end in _library_ends(text, language):
        if end - start > _LONGEST_QUOTATION:  # a stray mark can make the splitter skip a page
            unquoted = _QUOTES.sub(lambda mark: "\x01" * len(mark[0]), text[start:end])
            inner = _library_ends(unquoted, language)[:-1]
            ends += [start + cut for cut in inner if unquoted[cut - 1] == " "]
        ends.append(end)
        start = end
    return ends


def _library_ends(text: str, language: str) -> list[int]:
    found = {bound["end_index"] for bound in sentencex.get_sentence_boundaries(language, text)}
    if language != "en":  # only its English rules see a sentence end without a space after it
        found.update(match.end() for match in _GLUED.finditer(text))
    inner = (end for end in found if 0 < end < len(text))
    return [*sorted(end for end in inner if not _CLOCK.match(text, end)), len(text)]


def _join_quotations(flat: str, spans: Iterator[Span]) -> Iterator[Span]:
    """Keep a short quotation of several sentences in one piece."""
    held: list[Span] = []
    for start, end in spans:
        if held and end - held[0][0] > _LONGEST_QUOTATION:
            yield from held
            held = []
        if held and not has_open_quotation(flat[held[0][0] : end]):
            yield held[0][0], end
            held = []
        elif held or _opens_quotation(flat[start:end]):
            held.append((start, end))
        else:
            yield start, end
    yield from held


def _opens_quotation(sentence: str) -> bool:
    """Whether the odd mark opens a quotation, as against closing an earlier one."""
    if not has_open_quotation(sentence):
        return False
    last = [*_QUOTES.finditer(sentence)][-1]
    return last[0] in "`„«" or sentence[last.end() : last.end() + 1].isalnum()
