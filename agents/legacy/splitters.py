"""How text was cut into sentences when policies had formats 1 and 2.

Such a policy knows its sentences by their numbers and a digest alone, so stored files depend on
every rule here: on bibliographies, speakers' turns and stop lists too. Later formats do not.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import regex
import sentencex

from relis_gym.text.document import Document, Sentence

_HEADING = (
    r"(?:[\dIVX]+\.? *)?(?:references?(?: list)?|bibliography|works cited|literature cited|sources"
    r"|further reading|external links|see also|footnotes|literatur(?:verzeichnis)?"
    r"|bibliographie|références|referencias|bibliograf[ií]a):?"
)
_ALONE = re.compile(_HEADING, re.I)
_AFTER_A_BLANK_LINE = re.compile(rf"\n\n *({_HEADING}) *\n", re.I)
_BLANK_LINE = re.compile(r"\n\s*\n")
_CITATION = re.compile(
    r"^\W{0,3}(?:\d{1,3}[.)\]] *)?(?:"
    r"(?:[a-z]{2,3} )?[^\W\d][\w'’-]+(?: [A-Z][\w'’-]+)?, (?:[A-Z][a-z]+ )?[A-Z]\."  # Vale, A.
    r"|[A-Z][\w'’-]+ [A-Z]{1,2}[,.] "  # Vale AB,
    r"|[A-Z][\w'’-]+, [A-Z][a-z]+(?:\.|,? and [A-Z])"  # Vale, Ann.
    r"|(?:[A-Z]\.[ -]?){1,3}[A-Z][\w'’-]+(?:[,.:]| and | et al)"  # A. Vale,
    r")|^\[\w{1,8}\]|^[\^↑]"
    r"|^[^.]{0,80}\((?:1[5-9]|20)\d\d[a-z]?\)[.:,]"  # Harbour Office (2019).
    r"|\. (?:1[5-9]|20)\d\d[a-z]?\. "  # Ann Vale. 2019. Title
    r"|(?<!\d), (?:1[5-9]|20)\d\d\)?\.?$"  # Oakham Press, 2019.
    r"|\b(?:doi:|ISBN|arXiv:|pp\. ?\d|Retrieved )|\d\(\d+\)[:,] ?\d"
)
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d[a-z]?[.,;)]")
_LINK = re.compile(r"https?://|www\.")
_SENTENCE_END = re.compile(r"[.!?。][\"”’')]*(?:\s|$)")
_LONGEST_NAME = 12  # words in an entry that is only a title or a link
_LONGEST_ENTRY = 500  # characters
_LONGEST_GAP = 2  # entries of no known form between two citations


@cache
def stop_words(language: str) -> frozenset[str]:
    """The list that those releases had, if any."""
    lists = tomllib.loads(Path(__file__).with_name("stop_words.toml").read_text("utf-8"))
    return frozenset(lists.get(language, "").casefold().split())


def is_bibliography_heading(text: str) -> bool:
    """Whether a paragraph is only "References" or the like."""
    return _ALONE.fullmatch(text) is not None and not text[0].islower()


def count_entries(paragraphs: Iterable[str]) -> int:
    """How many of the paragraphs after such a heading are its bibliography. It may be none."""
    entries = citations = 0
    for place, paragraph in enumerate(paragraphs):
        if place - entries > min(citations, _LONGEST_GAP):
            break
        text = " ".join(paragraph[:_LONGEST_ENTRY].split())
        if _CITATION.search(text):
            entries = place + 1
            citations += 1
        elif place == entries:
            is_dated = citations > 1 and len(paragraph) < _LONGEST_ENTRY and _YEAR.search(text)
            entries += bool(is_dated or _is_names(paragraph[:_LONGEST_ENTRY]))
    return entries


def _is_names(paragraph: str) -> bool:
    """Whether it holds only titles or links, one to a line."""
    is_short = all(len(line.split()) <= _LONGEST_NAME for line in paragraph.splitlines())
    return is_short and bool(_LINK.search(paragraph) or not _SENTENCE_END.search(paragraph))


def without_bibliography(version: int, text: str) -> str:
    """Format 1 cut the text at such a heading. Format 2 blanked out the entries after it."""
    headings = list(_AFTER_A_BLANK_LINE.finditer(text, len(text) // 3))
    if not headings:
        return text
    if version == 1:
        return text[: headings[0].start()]
    pieces = [text[: headings[0].start(1)]]
    limits = [heading.start(1) for heading in headings[1:]] + [len(text)]
    for heading, limit in zip(headings, limits, strict=True):
        start = heading.start(1)
        end = _end_of_entries(text, heading.end(), limit)
        pieces += [" " * (end - start), text[end:limit]] if end else [text[start:limit]]
    return "".join(pieces)


def _end_of_entries(text: str, start: int, limit: int) -> int | None:
    section = text[start:limit]
    paragraphs = _BLANK_LINE.split(section.strip())
    entries = count_entries(paragraphs)
    end = 0
    for paragraph in paragraphs[:entries]:
        end = section.index(paragraph, end) + len(paragraph)
    return start + end if entries else None


_NAME = r"[^\W\d_a-z][\w.'’()&/-]*(?:,? [\w.'’()&/-]+){0,7}"
_TIME_OF_TURN = r"\d\d?(?::\d\d){1,2}"
# Each matches the part of a label that belongs to no sentence.
_LABELS = (
    rf"^(?=(?:[\[(]?{_TIME_OF_TURN}[\])]? +)?(?P<name>{_NAME}): +\S)",
    rf"^\[?\d{{1,4}}[./-]\d\d?[./-]\d{{1,4}},? {_TIME_OF_TURN}(?:\s[AaPp][Mm])?(?:\]| [-–]) "
    rf"(?=(?P<name>{_NAME}): )",
    rf"^[ \t]*\[?(?P<name>[^\d\s][^\d\n]{{0,39}}?(?: \d\d?)?)\]?[^\S\n]+[\[(]?{_TIME_OF_TURN}"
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
_WINDOW = 4000  # characters
_LONGEST_QUOTATION = 400  # characters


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
                start = offset + first
                end = offset + last
                words = " ".join(text[start:end].split())
                if any(map(str.isalnum, words)):
                    sentences.append(Sentence(words, document.source_at(start), start, end, number))
    return tuple(sentences)


def has_open_quotation(text: str) -> bool:
    """Whether its quotation marks do not pair up."""
    opened = text.count("``")
    closed = text.count("''")
    straight = text.count('"')
    curly = sum(map(text.count, "“”„«»")) - len(_HEBREW_ACRONYM.findall(text))
    return (opened + closed + straight + curly) % 2 == 1 or opened > closed + straight


class _Splitter:
    def __init__(self, version: int, language: str) -> None:
        self._version = version
        self._language = language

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
        offset = start
        number = 0
        in_list = False
        for place, line in enumerate(lines):
            previous = lines[place - 1] if place else ""
            bullet = bullets[place]
            opens_list = previous.rstrip()[-1:] in ".:!?"
            if self._version > 1:
                opens_list = opens_list or bool(bullets[place + 1]) or len(previous) < width / 2
            if bullet and (in_list or opens_list):
                yield from self._run_in_items(text, start, offset, number)
                start = offset + bullet.end()
                number = int(bullet["number"] or 0)
                in_list = True
            elif previous and self._ends_early(previous, line, 0.7 * width):
                yield from self._run_in_items(text, start, offset, number)
                start = offset
                number = 0
            offset += len(line) + 1
        yield from self._run_in_items(text, start, end, number)

    def _ends_early(self, line: str, following: str, short: float) -> bool:
        word = following.split()[0]
        last = line.split()[-1]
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
            first = start + (flat[start] == " ")
            last = end - (flat[end - 1] == " ")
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
