"""How text was cut into sentences when policies had formats 1 and 2.

Such a policy knows its sentences by their numbers and a digest alone, so stored files depend on
every rule here, and on the stop lists, which a test pins. Later formats do not, and need no copy
of their splitter.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

import regex
import sentencex

from relis_gym.agents.stored.bibliography import without_bibliography
from relis_gym.agents.stored.turns import turns_in_format_2
from relis_gym.text.document import Document, Sentence
from relis_gym.text.languages import stop_words

Span = tuple[int, int]

_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
_BULLET = {
    1: re.compile(r"\s*(?:[-*•◦▪‣·]|\(?(?P<number>\d{1,2})[.)])\s+"),
    2: re.compile(r"\s*(?:[-*•◦▪‣·●○■➢]|\(?(?P<number>\d{1,2}|(?<!\()\d{3})[.)])\s+"),
}
_INLINE_NUMBER = re.compile(r"(?<=\s)(\d{1,2})\.\s+(?=[^\W\d])")
_NUMBERED = re.compile(
    r"\W*(?:(?:art|ch|eqn?|ex|fig|no|pp?|para|ref|sec|tab|vol|jan|feb|mar|apr|jun|jul|aug|sept?"
    r"|oct|nov|dec)s?\.?|chapter|equation|example|figure|page|phase|section|step|table|version)",
    re.I,
)
_LIST_NUMBER = re.compile(r"(?:\d{1,2}\.){1,3}|[ivx]{2,4}\.|[IVX]{2,4}\.")
_DATELINE = re.compile(
    r"(?:[A-Z][A-Z.'-]{2,}(?: [A-Z][A-Z.'-]+){0,3}(?:, [A-Z][\w. ]{1,24}?)?(?: \([\w ./]+\))?"
    r" ?(?:--|—|[–_-](?= ))"
    r"|(?:[A-Z][\w.,'-]*+ ){0,5}\((?:AP|AFP|UPI|CNN|dpa|Reuters?|Xinhua)\) ?(?:--|[—–_:-])?)"
    r" ?(?=[A-Z0-9\"“'‘`])"
)
_CLOCK = r"(?<=[ap]\.m\. )(?:[A-Z]{1,3}T\b|[A-Z][a-z]+day\b|\()"
_FALSE_END = {
    1: re.compile(_CLOCK),
    2: re.compile(
        rf"{_CLOCK}|(?<=\W[A-Z]\.)[A-Z]\b"
        r"|(?<=-(?:Gov|Sen|Rep|Gen|Col|Sgt|Jan|Feb|Aug|Oct|Nov|Dec)\. )"
        r"|(?<=\d\]) ?[a-z,;:.()\[]|(?<=\bet al\. )[\[(\d]|(?<=\W\d\. )(?<=[:;,] ...)[a-z]"
    ),
}
_GLUED = regex.compile(r"\p{Ll}{3}[.!?](?=\p{Lu}\p{Ll}*[ ,])")
_QUOTES = re.compile("[\"“”„«»`]|''")
_HEBREW_ACRONYM = re.compile(r'(?<=[א-ת])"(?=[א-ת]{1,2}\b)')
_WINDOW, _LONGEST_QUOTATION = 4000, 400  # characters


def sentences_of_format(
    version: int, documents: Sequence[Document], language: str
) -> tuple[Sentence, ...]:
    """The sentences that the release with this format cut the documents into."""
    splitter = _Splitter(version, language)
    sentences = []
    for number, document in enumerate(documents):
        text = without_bibliography(version, document.text)
        turns = turns_in_format_2(document.text) if version > 1 else []
        offsets = [0, *(turn.start for turn in turns)]
        limits = [*(turn.label for turn in turns), len(text)]
        for offset, limit in zip(offsets, limits, strict=True):
            for first, last in splitter.sentences(text[offset:limit]):
                start, end = offset + first, offset + last
                words = " ".join(text[start:end].split())
                if any(map(str.isalnum, words)):
                    sentences.append(Sentence(words, document.source_at(start), start, end, number))
    return tuple(sentences)


def has_open_quotation(text: str) -> bool:
    opened, closed, straight = text.count("``"), text.count("''"), text.count('"')
    curly = sum(map(text.count, "“”„«»")) - len(_HEBREW_ACRONYM.findall(text))
    return (opened + closed + straight + curly) % 2 == 1 or opened > closed + straight


class _Splitter:
    def __init__(self, version: int, language: str) -> None:
        self._version, self._language = version, language

    def sentences(self, text: str) -> Iterator[Span]:
        for paragraph in _PARAGRAPH.finditer(text):
            for start, end in self._blocks(text, *paragraph.span()):
                flat = " ".join(text[start:end].split())
                # Where each character of the collapsed block, and a last space, stood before.
                origin = [
                    start + place
                    for word in re.finditer(r"\S+", text[start:end])
                    for place in range(word.start(), word.end() + 1)
                ]
                for first, last in _with_quotations_joined(flat, self._spans(flat)):
                    dateline = _DATELINE.match(flat, first, last)
                    yield origin[dateline.end() if dateline else first], origin[last]

    def _blocks(self, text: str, start: int, end: int) -> Iterator[Span]:
        """A paragraph, cut before a bullet and after a heading."""
        lines = text[start:end].split("\n")
        width = max(map(len, lines))
        bullets = [*map(_BULLET[self._version].match, lines), None]
        offset, number, in_list = start, 0, False
        for place, line in enumerate(lines):
            previous, bullet = lines[place - 1] if place else "", bullets[place]
            opens_list = previous.rstrip()[-1:] in ".:!?"
            if self._version > 1:
                opens_list = opens_list or bool(bullets[place + 1]) or len(previous) < width / 2
            if bullet and (in_list or opens_list):
                yield from self._run_in_items(text, start, offset, number)
                start, number, in_list = offset + bullet.end(), int(bullet["number"] or 0), True
            elif previous and self._ends_early(previous, line, 0.7 * width):
                yield from self._run_in_items(text, start, offset, number)
                start, number = offset, 0
            offset += len(line) + 1
        yield from self._run_in_items(text, start, end, number)

    def _ends_early(self, line: str, following: str, short: float) -> bool:
        word, last = following.split()[0], line.split()[-1]
        goes_on = word[0].islower() or last[-1] in ",;.-" or last in stop_words(self._language)
        return len(line) + len(word) < short and not goes_on

    def _run_in_items(self, text: str, start: int, end: int, number: int) -> Iterator[Span]:
        marks: list[re.Match[str]] = []
        for mark in _INLINE_NUMBER.finditer(text, start + 1, end) if self._version > 1 else ():
            if int(mark[1]) != number + len(marks) + 1 or not text[mark.end()].isupper():
                continue
            before = "".join(text[max(start, mark.start() - 40) : mark.start()].split()[-1:])
            after_stop = before.rstrip("\"”’')")[-1:] in ".:;!?"
            after_item = marks and before.islower() and before not in stop_words(self._language)
            if (after_stop or after_item) and not _NUMBERED.fullmatch(before):
                marks.append(mark)
        for mark in marks if number + len(marks) > 1 else ():
            yield start, mark.start()
            start = mark.end()
        yield start, end

    def _spans(self, flat: str) -> Iterator[Span]:
        start = 0
        for end in self._boundaries(re.sub("[\ud800-\udfff]", "?", flat)):
            if flat[end - 2 : end] == ' "' and flat[end : end + 1].strip():
                end -= 1
            first, last = start + (flat[start] == " "), end - (flat[end - 1] == " ")
            is_number = last < len(flat) and _LIST_NUMBER.fullmatch(flat, first, last)
            if first < last and not (is_number and self._version > 1):
                yield first, last
            start = end

    def _boundaries(self, text: str) -> Iterator[int]:
        start = 0
        while start < len(text):
            window = text[start : start + _WINDOW]
            ends = list(self._ends(window))
            if start + _WINDOW < len(text):
                ends = ends[:-1] or [window.rfind(" ") + 1 or len(window)]
            yield from (start + end for end in ends)
            start += ends[-1]

    def _ends(self, text: str) -> Iterator[int]:
        start = 0
        for end in self._library_ends(text):
            if end - start > _LONGEST_QUOTATION:
                unquoted = _QUOTES.sub(lambda mark: "\x01" * len(mark[0]), text[start:end])
                inner = self._library_ends(unquoted)[:-1]
                yield from (start + cut for cut in inner if unquoted[cut - 1] == " ")
            yield end
            start = end

    def _library_ends(self, text: str) -> list[int]:
        found = set(accumulate(map(len, sentencex.segment(self._language, text))))
        if self._language != "en":
            found.update(match.end() for match in _GLUED.finditer(text))
        inner = sorted(end for end in found if 0 < end < len(text))
        is_false = _FALSE_END[self._version].match
        return [end for end in inner if not is_false(text, end)] + [len(text)]


def _with_quotations_joined(flat: str, spans: Iterator[Span]) -> Iterator[Span]:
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
    if not has_open_quotation(sentence):
        return False
    last = [*_QUOTES.finditer(sentence)][-1]
    return last[0] in "`„«" or sentence[last.end() : last.end() + 1].isalnum()
