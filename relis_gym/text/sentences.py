"""Sentence boundaries, as offsets into the text that they were found in."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import regex
import sentencex

from relis_gym.support.limits import SENTENCES
from relis_gym.text.languages import stop_words
from relis_gym.text.words import count_words

Span = tuple[int, int]
Found = tuple[str, int, int]  # a sentence, its start and its end

# Stands where something was taken out of a sentence, so that no space is left before a comma.
GAP = "\u2060"
SENTENCE_END = re.compile(r"[.!?。！？؟।…][\"”’»')\]]*$")
_INNER_SENTENCE_END = re.compile(r"[a-z]{3}[.!?] [A-Z]|。")
_FEWEST_WORDS = 5  # of prose
_SPACES = re.compile(r"\s\s+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_DATELINE = re.compile(
    r"(?:[A-Z][A-Z.'-]{2,}(?: [A-Z][A-Z.'-]+){0,3}(?:, [A-Z][\w. ]{1,24}?)?(?: \([\w ./]+\))?"
    r" ?(?:--|—|[–_-](?= ))"
    r"|(?:[A-Z][\w.,'-]*+ ){0,5}\((?:AP|AFP|UPI|CNN|dpa|Reuters?|Xinhua)\) ?(?:--|[—–_:-])?)"
    r" ?(?=[A-Z0-9\"“'‘`])"
)
_GLUED = regex.compile(r"\p{Ll}{3}[.!?](?=\p{Lu}\p{Ll}*[ ,])")
_DOTTED = regex.compile(
    r"(?<=(?P<before>[\w./@-]{0,40}+)\.)(?=\p{Lu})"
    r"(?:(?P<word>\p{Lu}\p{Ll}*)(?:['’,]| (?P<next>\w*)))?"
)
_PLAIN_WORD = regex.compile(r"(?=.*[aeiouy\P{ASCII}])\p{L}[\p{Ll}-]{2,}")
_VERBS = frozenset(("are", "were", "had", "have"))
_NO_OPENERS = frozenset(("As", "Is", "Do", "Now", "Once", "After"))  # as in `time.Now`
# "in May.12 The", and "in 2022.5 The", which no decimal or section's number is likely to be.
_FOOTNOTE = regex.compile(
    r"\.(?:(?<=(?:\b\p{Ll}\p{Ll}+(?<!\b(?:ch|eq|fig|no|pp|sec|ver|vol))|\p{Ll}{4}|\p{Ll}[)%”\"])\.)"
    r"[”\"]?\d{1,3}(?:[,–-]\d{1,3})*|[”\"]?[⁰¹²³⁴-⁹]+"
    r"|(?<=(?:\p{L} (?:1[5-9]|20)\d\d|\p{Lu}\p{Ll}+|\d%)\.)(?P<doubtful>\d{1,3}))"
    r" (?=[“\"]?(?P<word>\p{Lu}\w*))"
)
_BEFORE_NUMBER = (
    r"[Ff]igs|[Ee]qn?s?|Sec[st]?|Sects|Tabs?|Vols|Chs|Chaps?|Thm|Alg|Suppl|[Pp]aras?|[Aa]pprox"
    r"|incl|excl"
)
# Places where the splitter cuts and no sentence ends.
_FALSE_END = regex.compile(
    r"(?<=[ap]\.m\. )(?:[A-Z]{1,3}T\b|[A-Z][a-z]+day\b|\()"  # 6 a.m. | EDT
    r"|(?<=\b(?:Ms|Mx|Assoc|Cllr|Govs|Profs)\. )"  # Ms. | Vale
    rf"|(?<=\b(?:{_BEFORE_NUMBER})\. )(?:[(\[$£€]?[A-Z]?\d|[IVX]{{2}}|Fig|Tab)"  # Figs. | 6
    r"|[⁰¹²³⁴-⁹]+ "  # a footnote's number
    r"|(?<=-(?:Gov|Sen|Rep|Gen|Col|Sgt|Jan|Feb|Aug|Oct|Nov|Dec)\. )"  # ex-Gov. | Vale
    r"|(?<=\d\]) ?[a-z,;:.()\[]"  # et al. [7] | found
    r"|(?<=\bet al\. )[\[(\d]"  # et al. | (2014)
    r"|(?<=\W\d\. )(?<=[:;,] ...)[a-z]"  # two steps: 1. | open
)
# Whole words that the splitter takes for abbreviations.
_MISSED_END = re.compile(
    r"\. (?:(?<= May\. )|(?<= no\. )|(?<= (?:art|fig|ill)\. ))(?=[A-Z][a-z]|[AI] [a-z])"
)
_LIST_NUMBER = re.compile(r"(?:\d{1,2}\.){1,3}|[ivx]{2,4}\.|[IVX]{2,4}\.")
_QUOTES = re.compile("[\"“”„«»`]|''")
_HEBREW = re.compile("[א-ת]")
# Typed for a geresh or gershayim. After a prefix such as "the", a mark may open a quotation.
_HEBREW_MARK = regex.compile(r"""(?<=[א-ת])["”“](?=[א-ת])(?!(?<=\b[ובהכלמש]{1,2}.)[א-ת]{3})""")
_GERESH = re.compile(r"(?<=[גזצץ])'|(?<=[א-ת])'(?=[א-ת])|(?<=פרופ)'|(?<=\b(?:מס|עמ|רח))'")
_INCHES = re.compile(r'(?<=\d)(?<!\d{4})["”]')
_OPENING_MARK = re.compile(r'(?<![\w.,!?])"|[“„`]')
_WINDOW = 4000  # characters; the splitter's time is quadratic in a paragraph's length
_LONGEST_QUOTATION = 400  # characters; a longer one is split into its sentences


def has_open_quotation(text: str) -> bool:
    """Whether its quotation marks do not pair up."""
    if not _may_quote(text):
        return False
    text = _without_false_quotes(text)
    opened = text.count("``")
    closed = text.count("''")
    straight = text.count('"')
    marks = opened + closed + straight
    if not text.isascii():
        # Counting by parity covers every national habit: “a”, „a“, ”a” and »a«.
        marks += sum(map(text.count, "“”„«»"))
    return marks % 2 == 1 or opened > closed + straight


def split_sentences(text: str, language: str, offset: int = 0) -> Iterator[Found]:
    """Each sentence with its white space collapsed, and its start and end from `offset`."""
    for start, end, _ in find_blocks(text, language):
        block = text[start:end].strip()
        if not block:
            continue
        start = offset + text.index(block[0], start)
        # Splitting the collapsed text makes the result independent of how lines were wrapped.
        is_flat = block.isprintable() and "  " not in block
        flat = block if is_flat else " ".join(block.split())
        if len(flat) == len(block):
            yield from _split_flat(flat, start, language)
        else:
            yield from _in_block(_split_flat(flat, 0, language), block, start)


def _in_block(sentences: list[Found], block: str, start: int) -> list[Found]:
    """Move offsets in the collapsed block to where they stood before its spaces were collapsed."""
    places = []
    shifts = [start]
    for run in _SPACES.finditer(block):
        places.append(run.start() - (shifts[-1] - start))
        shifts.append(shifts[-1] + len(run[0]) - 1)
    return [
        (text, first + shifts[bisect_left(places, first)], last + shifts[bisect_left(places, last)])
        for text, first, last in sentences
    ]


def _split_flat(flat: str, offset: int, language: str) -> list[Found]:
    may_quote = _may_quote(flat)
    masked = _without_false_quotes(flat) if may_quote else flat
    spans = _spans(masked, language)
    if len(spans) > 1 and may_quote:
        spans = _join_quotations(masked, spans)
    sentences = []
    for start, end in spans:
        if dateline := _DATELINE.match(flat, start, end):
            start = dateline.end()
        sentences.append((flat[start:end], offset + start, offset + end))
    return sentences


def _spans(flat: str, language: str) -> list[Span]:
    """From each boundary to the next, without the space between them."""
    spans = []
    start = 0
    for end in _boundaries(flat if flat.isascii() else _SURROGATE.sub("?", flat), language):
        # The splitter hands an opening quotation mark to the sentence before it.
        if flat[end - 1] == '"' and flat[end - 2 : end - 1] == " " and flat[end : end + 1].strip():
            end -= 1
        first = start + (flat[start] == " ")
        last = end - (flat[end - 1] == " ")
        if last - first > 9 or (first < last and not _is_list_number(flat, first, last)):
            spans.append((first, last))
        start = end
    return spans


def _is_list_number(flat: str, start: int, end: int) -> bool:
    return end < len(flat) and _LIST_NUMBER.fullmatch(flat, start, end) is not None


def _boundaries(text: str, language: str) -> list[int]:
    boundaries = []
    start = 0
    while len(text) - start > _WINDOW:
        window = text[start : start + _WINDOW]
        # The window's edge is no boundary, unless there is no other.
        ends = _ends(window, language)[:-1] or [window.rfind(" ") + 1 or _WINDOW]
        boundaries += [start + end for end in ends]
        start = boundaries[-1]
        SENTENCES.check(len(boundaries) - 1, "the input")
    ends = _ends(text[start:], language)
    return boundaries + [start + end for end in ends] if start else ends


def _ends(text: str, language: str) -> list[int]:
    if len(text) <= _LONGEST_QUOTATION:
        return _library_ends(text, language)
    ends = []
    start = 0
    for end in _library_ends(text, language):
        if end - start > _LONGEST_QUOTATION:  # a stray mark can make the splitter skip a page
            unquoted = _QUOTES.sub(lambda mark: "\x01" * len(mark[0]), text[start:end])
            inner = _library_ends(unquoted, language)[:-1]
            ends += [start + cut for cut in inner if unquoted[cut - 1] == " "]
        ends.append(end)
        start = end
    return ends


def _library_ends(text: str, language: str) -> list[int]:
    size = len(text)
    found = list(accumulate(map(len, sentencex.segment(language, text))))
    if language != "en":  # only its English rules see a sentence end without a space after it
        found = sorted({*found, *(match.end() for match in _GLUED.finditer(text))})
    elif missed := [match.end() for match in _MISSED_END.finditer(text)]:
        found = sorted({*found, *missed})
    if notes := [at.end() for at in _FOOTNOTE.finditer(text) if _is_footnote(at, language)]:
        found = sorted({*found, *notes})
    ends = [end for end in found if 0 < end < size and not _FALSE_END.match(text, end)]
    ends = [end for end in ends if text[end - 1] != "." or not _is_in_name(text, end, language)]
    if language in LANGUAGES:
        ends = [end for end in ends if not follows_ordinal(text, end, language)]
    ends.append(size)
    return ends


def opens_sentence(word: str, language: str) -> bool:
    """Whether its capital can only be that of a sentence, as in "The" or "We"."""
    return word.istitle() and word.lower() in stop_words(language)


def _is_footnote(mark: regex.Match[str], language: str) -> bool:
    return not mark["doubtful"] or opens_sentence(mark["word"], language)


def _is_in_name(text: str, place: int, language: str) -> bool:
    """Whether the dot before `place` is that of `fmt.Errorf`, as against lacking its space."""
    dotted = _DOTTED.match(text, place)
    if not dotted or not dotted["word"]:
        return bool(dotted)
    if opens_sentence(dotted["word"], language) and dotted["word"] not in _NO_OPENERS:
        return False
    is_subject = (dotted["next"] or "").lower() not in stop_words(language) or dotted[
        "next"
    ] in _VERBS
    return not (is_subject and _PLAIN_WORD.fullmatch(dotted["before"]))


def _may_quote(text: str) -> bool:
    """A quick test that every text passes in which a quotation opens."""
    return '"' in text or "`" in text or not text.isascii() or ("'" in text and "''" in text)


def _without_false_quotes(text: str) -> str:
    """Give Hebrew abbreviations and inches their own signs. No offset moves."""
    if not text.isascii() and _HEBREW.search(text):
        text = _GERESH.sub("׳", _HEBREW_MARK.sub("״", text))
    if ('"' in text or "”" in text) and not _OPENING_MARK.search(text):
        text = _INCHES.sub("″", text)
    return text


def _join_quotations(flat: str, spans: list[Span]) -> list[Span]:
    """Keep a short quotation of several sentences in one piece."""
    joined: list[Span] = []
    held: list[Span] = []
    for span in spans:
        start, end = span
        if held and end - held[0][0] > _LONGEST_QUOTATION:
            joined += held
            held = []
        if not held:
            (held if _opens_quotation(flat[start:end]) else joined).append(span)
        elif has_open_quotation(flat[held[0][0] : end]):
            held.append(span)
        else:
            joined.append((held[0][0], end))
            held = []
    return joined + held


def _opens_quotation(sentence: str) -> bool:
    """Whether the odd mark opens a quotation, as against closing an earlier one."""
    if not has_open_quotation(sentence):
        return False
    last = [*_QUOTES.finditer(sentence)][-1]
    return last[0] in "`„«" or sentence[last.end() : last.end() + 1].isalnum()


def is_prose(text: str) -> bool:
    """Whether it holds a sentence, as against a label, a name or figures."""
    ending = text.rstrip(f" \n\xa0{GAP}")[-8:]
    has_end = SENTENCE_END.search(ending) or _INNER_SENTENCE_END.search(text)
    return bool(has_end) and count_words(text[:200]) >= _FEWEST_WORDS


# Numbers that a full stop makes ordinal, as in "am 3. Oktober" or "ve 2. patře".

# German alone capitalises the noun that follows, so the word before the number has to tell.
LANGUAGES = frozenset(("cs", "da", "de", "fi", "hu", "no", "pl", "tr", "und"))
_DETERMINER = (
    r"am|ans|aufs|beim|das|de[mnrs]|die|im|ins|vom|zu[mr]|(?:dies|jed)e[mnrs]?|als"
    r"|(?:[dkms]?ein|ihr|unser|eur)(?:e[mnrs]?)?"
)
_NUMBER = r"(?:\d{1,3}|[IVX]{1,5})\."
_AFTER_DETERMINER = re.compile(
    rf"\b(?i:{_DETERMINER}) (?:{_NUMBER}(?:,| und| oder| bis| ?[-–/]) ?)*{_NUMBER} $"
)
_ENDS_IN_NUMBER = re.compile(r"(?:(?<![\w,])\d{1,4}|\b[IVX]{1,5})\. $")
# "Sie wählte die 3. Dann ging sie."
_ADVERB = re.compile(
    r"Da(?:nn|nach|bei|mit|her|zu|für)?|Deshalb|Doch|Heute|Jetzt|Nun|Später|Trotzdem"
)
_WORD = re.compile(r"\w+")
_MONTH = re.compile(
    r"(?:J[aä]n(?:uar|ner)?|Feb(?:ruar)?|März|Apr(?:il)?|Mai|Ju[nl]i|Aug(?:ust)?|Sept?(?:ember)?"
    r"|Okt(?:ober)?|Nov(?:ember)?|Dez(?:ember)?)\b"
)
# What makes "3." a day and no list's number, in any language: "3. April figures" is an item.
SURELY_MONTH = (
    r"(?:(?:Januar|Jänner|Februar|März|Mai|Ju[nl]i|Oktober|Dezember)\b"
    r"|(?:April|August|September|November) \d{4}\b)"
)
_CONTEXT = 40  # characters


def follows_ordinal(text: str, place: int, language: str) -> bool:
    """Whether the sentence goes on at `place`, though a number and a full stop stand before it."""
    before = text[max(0, place - _CONTEXT) : place]
    word = _WORD.match(text, place)
    if not (word and _ENDS_IN_NUMBER.search(before)):
        return False
    if word[0][0].islower() or _MONTH.fullmatch(word[0]):
        return True
    if word[0].casefold() in stop_words(language) or _ADVERB.fullmatch(word[0]):
        return False
    return language == "de" and _AFTER_DETERMINER.search(before) is not None


# Paragraphs, list items and headings of plain text: the stretches that no sentence crosses.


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
    """The paragraphs, cut further before each list item and after each heading."""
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
    offset = start
    number = 0
    in_list = is_item = False
    for place, line in enumerate(lines):
        previous = lines[place - 1] if place else ""
        bullet = bullets[place]
        # A dash or "12." that wrapping moved to the head of a line is no bullet.
        if bullet and (in_list or bullets[place + 1] or _may_precede_list(previous, width)):
            if offset > start:
                yield from _cut_run_in_list(text, Block(start, offset, is_item), number, language)
            start = offset + bullet.end()
            number = int(bullet["number"] or 0)
            in_list = is_item = True
        elif previous and _ends_early(previous, line, width, language):
            yield from _cut_run_in_list(text, Block(start, offset, is_item), number, language)
            start = offset
            number = 0
            is_item = False
        offset += len(line) + 1
    yield from _cut_run_in_list(text, Block(start, end, is_item), number, language)


def _may_precede_list(line: str, width: int) -> bool:
    return line.rstrip()[-1:] in ".:!?" or len(line) < width / 2


def _ends_early(line: str, following: str, width: int, language: str) -> bool:
    """Whether the next word would easily have fitted, and starts something new."""
    if len(line) > _SHORT_LINE * width:
        return False
    word = following.split(None, 1)[0]
    last = line.rsplit(None, 1)[-1]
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
            start = mark.end()
            is_item = True
    yield Block(start, end, is_item)
