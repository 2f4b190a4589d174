"""From lines to paragraphs. Only whole paragraphs are ever left out, so no sentence is spliced."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

from relis_gym.readers.pdf.layout import Line
from relis_gym.readers.prose import word_set
from relis_gym.readers.typography import needs_no_space
from relis_gym.text.languages import english_stems, stem_words
from relis_gym.text.sentences import GAP, SENTENCE_END

Paragraph = list[Line]

_BULLET = re.compile(r"[•◦▪‣●○■➢\uf0a7\uf0b7]")
_ITEM = re.compile(r"(?:[-–*]|\(?\d{1,2}[.)]|\[\d+\]) ")
_ABBREVIATION = re.compile(r"(?:\b[A-Za-z]\.[A-Za-z]|\b(?:Mrs?|Ms|Dr|St|Fig|No|vs|al))\.$")
_HEADING = 1.3  # times the size of the next line, which no code or emphasis explains
_LOOK_AHEAD = 100  # paragraphs among which a broken sentence may go on


def is_finished(line: Line) -> bool:
    """Whether the line ends a sentence, or with a colon."""
    text = line.text.rstrip(GAP)
    has_stop = SENTENCE_END.search(text[-8:]) and not _ABBREVIATION.search(text[-8:])
    return bool(has_stop) or text.endswith(":")


def paragraphs(lines: list[Line]) -> Iterator[Paragraph]:
    """Lines that follow each other down a column."""
    leading = _leadings(lines)
    column: list[Line] = []
    for line in lines:
        if column and not _is_next_line(column[-1], line, leading):
            yield from _cut(column)
            column = []
        column.append(line)
    if column:
        yield from _cut(column)


def _leadings(lines: list[Line]) -> dict[float, float]:
    """For each size of type, the usual distance between two lines of one paragraph."""
    drops: dict[float, Counter[int]] = defaultdict(Counter)
    for a, b in pairwise(lines):
        if a.page == b.page and a.size == b.size and 0.8 < (a.baseline - b.baseline) / a.size < 3:
            drops[a.size][round(a.baseline - b.baseline)] += 1 + 9 * b.text[0].islower()
    return {size: counts.most_common(1)[0][0] for size, counts in drops.items()}


def _is_next_line(a: Line, b: Line, leading: dict[float, float]) -> bool:
    drop = a.baseline - b.baseline
    if a.page != b.page or drop < -0.3 * a.size:
        return False
    if drop < 0.3 * a.size:  # the cells of a row, or the parts of a loosely set line
        return _goes_on(a, b) and b.left - a.right < 4 * a.size
    if b.left > a.right or b.right < a.left - 4 * a.size:
        return False
    if a.size > _HEADING * b.size or (a.bold and not b.bold and a.size > 1.08 * b.size):
        return False  # even if the text below starts with "mRNA" or "eBay"
    usual = leading.get(a.size, 1.3 * a.size)
    if abs(a.size - b.size) > 0.08 * a.size:  # a line may be mostly code or emphasis
        is_near = drop < 1.2 * max(usual, leading.get(b.size, 0))
        return is_near and not is_finished(a) and (b.text[0].islower() or b.monospaced)
    return drop <= (1.6 if _goes_on(a, b) else 1.25) * usual


def _goes_on(a: Line, b: Line) -> bool:
    return b.text[0].islower() and not is_finished(a)


def _cut(column: list[Line]) -> Iterator[Paragraph]:
    """Where no space parts two paragraphs, a short line, a bullet or a change of type does."""
    left = min(line.left for line in column)
    right = max(line.right for line in column)
    paragraph = column[:1]
    for a, b in pairwise(column):
        word = (b.right - b.left) * len(b.text.partition(" ")[0]) / len(b.text)
        is_short = a.right - a.left + word < 0.7 * (right - left)
        is_open = not is_finished(a) and (a.text.endswith((",", "-")) or _ends_in_small_word(a))
        is_item = _ITEM.match(b.text) and (is_finished(a) or _ITEM.match(paragraph[0].text))
        is_heading = a.bold != b.bold and (is_finished(a) if b.bold else paragraph[0].bold)
        is_code = a.monospaced != b.monospaced and (is_finished(a) or paragraph[0].monospaced)
        signs_needed = 2 if _goes_on(a, b) else 1
        is_break = is_short + is_heading >= signs_needed and not is_open
        if _BULLET.match(b.text) or is_item or is_code or is_break:
            yield paragraph
            paragraph = []
        paragraph.append(b)
    yield paragraph


def _ends_in_small_word(line: Line) -> bool:
    word = line.text.rpartition(" ")[2]
    return word.islower() and word.isalpha() and len(word) < 4


def rejoined(found: list[Paragraph], headings: set[int]) -> list[Paragraph]:
    """Join the parts of a paragraph that the end of a column or a page has parted.

    `headings` holds the places of the headings, across which no sentence runs. What stood between
    the parts moves before or after them, so that the pages stay in order.
    """
    ordered: list[Paragraph] = []
    place = 0
    while place < len(found):
        paragraph = list(found[place])
        after: list[Paragraph] = []
        while place not in headings and (rest := _continuation(found, place, headings)):
            for between in found[place + 1 : rest]:
                (ordered if between[0].page == paragraph[0].page else after).append(between)
            paragraph += found[rest]
            place = rest
        ordered += [paragraph, *(later for later in after if later[0].page == paragraph[-1].page)]
        place += 1
    return ordered


def _continuation(found: list[Paragraph], place: int, headings: set[int]) -> int | None:
    """The place of the paragraph that finishes this one's sentence, past any table or figure."""
    last = found[place][-1]
    width = _width(found[place])
    if is_finished(last) or sum(len(line.text) for line in found[place]) < 20:
        return None
    is_running = len(found[place]) > 1 or _ends_in_small_word(last) or last.text.count(" ") > 6
    for later in range(place + 1, min(place + _LOOK_AHEAD, len(found))):
        first = found[later][0]
        if later in headings or first.page > last.page + 1:
            return None
        is_below = first.page == last.page and 0 < last.baseline - first.baseline < 2.5 * last.size
        if is_below and first.size > 0.92 * last.size:  # the column goes on, as with a formula
            return None
        has_sentence = is_finished(found[later][-1]) or _width(found[later]) > 0.8 * width
        if abs(first.size - last.size) > 0.08 * last.size or not has_sentence:
            continue
        has_moved = first.page > last.page or first.baseline > last.baseline + last.size
        is_full = last.right - last.left > 0.8 * max(width, _width(found[later]))
        is_new = _BULLET.match(first.text) or _ITEM.match(first.text)
        goes_on = first.text[0].islower() or (is_full and is_running and not is_new)
        return later if has_moved and goes_on else None
    return None


def _width(paragraph: Paragraph) -> float:
    return max(line.right - line.left for line in paragraph)


# Whether a hyphen at the end of a line belongs to the word.

_WORD = re.compile(r"\w+(?:-\w+)*")
_HEAD = re.compile(r"\w+(?:-\w+)*(?=-$)")
_BROKEN_ADDRESS = re.compile(r"(?:://\S*[.-]|www\.)$")
# First halves that keep their hyphen before a word, even where a dictionary has the two as one.
_COMPOUNDING = word_set("cross full half high long self short well")
_PREFIXES = word_set("ab ad al be bi con de di dis em en im in mis per pro re sub un")
_ENDINGS = word_set("able age ally ance ant ate ful hood ing ion less ness ship some wise")
_CONJUNCTIONS = frozenset(("and", "or", "und", "oder"))


class Hyphens:
    """Goes by how the document spells the word elsewhere, and then by an English dictionary."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words = {word for line in lines for word in _WORD.findall(line.lower())}
        self._is_english = not self._words.isdisjoint(("the", "and", "of", "with"))

    def join(self, line: str, following: str) -> str:
        """`line` with whatever must stand between it and the next."""
        head = _HEAD.search(line[-60:])
        tail = _WORD.match(following)
        if line.endswith(("\xad", "—", "/")) or needs_no_space(line, following):
            return line.removesuffix("\xad")
        if _BROKEN_ADDRESS.search(line[-100:]) and following[0].islower():
            return line
        if not (head and tail):
            return line if re.search(r"\S[-–]$", line[-2:]) else f"{line} "
        if tail[0] in _CONJUNCTIONS and f"{head[0]}{tail[0]}".lower() not in self._words:
            return f"{line} "  # short- and long-term
        return line if self._is_compound(head[0], tail[0]) else line[:-1]

    def _is_compound(self, head: str, tail: str) -> bool:
        if f"{head}-{tail}".lower() in self._words:
            return True
        first = head.rpartition("-")[2]
        second = tail.partition("-")[0]
        if (first + second).lower() in self._words:
            return False
        if not (first.isalpha() and second.isalpha()) or first[-1].isupper() != second[0].isupper():
            return True
        first = first.lower()
        second = second.lower()
        if not self._is_english or second in _ENDINGS:
            return False
        is_chain = "-" in head + tail
        are_words = _is_word(first) and _is_word(second) and (is_chain or len(second) > 2)
        if first in _COMPOUNDING:
            return are_words
        return are_words and not _is_word(first + second) and first not in _PREFIXES


def _is_word(letters: str) -> bool:
    return stem_words([letters], "en")[0] in _dictionary()


@cache
def _dictionary() -> frozenset[str]:
    return frozenset(english_stems())


# Running headers and footers, page numbers and line numbers.

_PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*(?:page *)?(?:\d+|[ivx]+)(?: *(?:of|/) *\d+)?[-–—\]) ]*", re.I
)
_EDGE = 2  # rows at the top and the bottom of a page that may be a header or a footer


def without_furniture(pages: list[list[Line]]) -> list[list[Line]]:
    """Each page's lines, less running headers, footers and numbers."""
    edges = list(map(_edge, pages))
    recurrence = Counter(key for edge in edges for key in set(map(_pattern, edge)))
    kept = []
    for page, edge in zip(pages, edges, strict=True):
        numbers = {line for line in edge if _PAGE_NUMBER.fullmatch(line.text)}
        # A header that names the section may not recur, but stands level with the page's number.
        numbered = {
            _row(line)
            for line in numbers
            if recurrence[_pattern(line)] > 1 and _stands_apart(line, page)
        }
        furniture = numbers | {
            line for line in edge if recurrence[_pattern(line)] > 1 or _row(line) in numbered
        }
        kept.append([line for line in page if not (line in furniture or line.text.isdigit())])
    return kept


def _stands_apart(number: Line, page: list[Line]) -> bool:
    others = [line for line in page if _row(line) != _row(number)]
    distances = (abs(line.baseline - number.baseline) for line in others)
    return min(distances, default=0) > 2 * number.size


def _row(line: Line) -> int:
    return round(line.baseline)


def _edge(page: list[Line]) -> set[Line]:
    rows = sorted(set(map(_row, page)))
    return {line for line in page if _row(line) in rows[:_EDGE] + rows[-_EDGE:]}


def _pattern(line: Line) -> tuple[str, int]:
    # Headers differ in their page number. Sentences that differ in a number are not alike.
    text = line.text if is_finished(line) else re.sub(r"\d+", "#", line.text)
    return text, 0 if line.recognised else _row(line)  # no two sheets are scanned at one height
