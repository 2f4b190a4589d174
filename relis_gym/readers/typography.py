"""What type shows beside its letters: colours, raised text, bold openings and symbol fonts."""

import itertools
import re
from functools import lru_cache
from typing import Any

from relis_gym.readers.prose import BLACKED_OUT
from relis_gym.text.languages import stop_words
from relis_gym.text.sentences import GAP, opens_sentence

# Raised text: an exponent stays an exponent, and a footnote's mark goes.

_PLAIN = "0123456789+-−–=()ni"
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ"
_RAISE = str.maketrans(_PLAIN, _RAISED)
_ON_THE_LINE = re.compile(r"st|nd|rd|th|è?re|[eè]me|er?s?|[oa]s?|TM|[™®©°º′'’]+")  # 1st, 2e
_MARK = re.compile(r"[\[(]?\d{1,3}(?:[,–-] ?\d{1,3})*[\])]?,?|[a-z]|[ivx]+")
_SURE_MARK = re.compile(r"(?:\[[^\[\]]*\])+|[*∗†‡§¶]+")
# A number other than a year, a bracket, a variable or a unit.
_BASE = re.compile(
    r"(?:(?<!\d)(?!(?:19|20)\d\d$)\d+|[\d+*/^=-] ?\w?\)"
    r"|(?<![^\W\d_])(?!(?:a[nst]|b[ey]|[dgnst]o|[hmw]e|i[fst]|o[fnr]|u[ps])$)[^\W\d_]{1,2}"
    r"|\b(?:cos|feet|inch|log|met(?:er|re)s?|miles?|mol|sec|sin|tan))$"
)


def raised_text(before: str, text: str, after: str = "") -> str:
    """How to write `text`, which stands raised between `before` and `after`."""
    core = text.strip()
    before = before[-20:]
    if not core or len(core) > 20 or (_ON_THE_LINE.fullmatch(core) and _takes_ending(before, core)):
        return text
    if core.isalpha() and before[-1:].isalpha() and after[:1].isupper():  # a logo, as LaTeX's
        return text
    is_isotope = core.isdigit() and before[-1:] in " (" and re.match(r"[A-Z][a-z]?\b", after)
    is_exponent = _BASE.search(before) and "," not in core
    if _SURE_MARK.fullmatch(core) or (_MARK.fullmatch(core) and not (is_exponent or is_isotope)):
        return text.replace(core, GAP)
    return text.replace(core, as_exponent(core))


def as_exponent(text: str) -> str:
    """In raised characters if there are any for it, and else after a caret."""
    if all(character in _PLAIN for character in text):
        return text.translate(_RAISE)
    return f"^{bracketed(text)}"


def bracketed(term: str) -> str:
    """In brackets, unless it is one word or number."""
    return term if term.replace(".", "").isalnum() or len(term) < 2 else f"({term})"


def _takes_ending(before: str, ending: str) -> bool:
    return before[-1:].isdigit() or not ending.islower() or len(ending) > 1


# Bold headings that open a paragraph, and have no full stop to part them from its sentence.

_HEADING = re.compile(r"\s*[A-Z\d][^.:!?]{0,80}[\w)]\s*")
_OPENING = re.compile(r"\s*(A|[A-Z][a-z]+)(?:[,'’]| (?![A-Z]))")


def is_run_in(bold: str, rest: str, *, is_habit: bool = False) -> bool:
    """Whether a sentence starts after `bold`. Only a habit of the text tells that from a name."""
    word = _OPENING.match(rest)
    if not (word and _HEADING.fullmatch(bold) and " " in bold[-1] + rest[0]):
        return False
    is_open = bold.split()[-1].lower() in stop_words("en")
    return not is_open and (is_habit or opens_sentence(word[1], "en"))


def part_run_in_headings(root: Any) -> None:
    """Make a paragraph of each in a tree of HTML."""
    leading = filter(_leads_paragraph, root.iter("b", "strong"))
    found = [(bold, bold.text_content(), bold.tail or "") for bold in leading]
    is_habit = sum(is_run_in(text, rest, is_habit=True) for _, text, rest in found) > 1
    for bold, text, rest in found:
        if is_run_in(text, rest, is_habit=is_habit):
            bold.tag = "div"


def _leads_paragraph(bold: Any) -> bool:
    parent = bold.getparent()
    is_first = bold.getprevious() is None and not (parent.text or "").strip()
    # A paragraph that is only a link would be left out as a menu.
    return is_first and parent.tag in {"p", "li"} and bold.find(".//a") is None


# Fonts that draw other signs than their letters: "m" in Symbol is shown as "μ".

EMPTY_BOX = "☐"
TICKED_BOX = "☒"

_FONT = re.compile(r"['\" ]*(symbol|wingdings(?: ?[23])?|webdings)(?: ?mt|-regular)?['\" ]*", re.I)
_PRIVATE = 0xF000  # Office often adds this to a sign's code
# Several shapes serve as a check box. One form of each keeps them apart from bullets.
_BOXES = str.maketrans("□🞎🞏🗹🗷⌧⮽", "☐☐☐☑☒☒☒")


def as_shown(text: str, font: str | None) -> str:
    """The signs that a symbol font draws for these characters. Other fonts leave them."""
    found = _FONT.fullmatch(font or "")
    if not found:
        return text
    from mammoth.docx.dingbats import dingbats

    name = re.sub(r" ?(\d)", r" \1", found[1].capitalize())

    def sign(character: str) -> str:
        code = ord(character)
        plain = code - _PRIVATE if code > _PRIVATE else code
        return character if character.isspace() else chr(dingbats.get((name, plain), code))

    return "".join(map(sign, text)).translate(_BOXES)


# Line ends in Chinese and Japanese, which stand for no space.

_UNSPACED = "[\u3000-\u30ff\u3400-\u9fff\uff00-\uff65]"
_JOINT = re.compile(f"{_UNSPACED}{{2}}|[“”‘’…—]{_UNSPACED}|{_UNSPACED}[“”‘’…—]")
_LINE_END = re.compile(f"\n{_UNSPACED}")
_NARROWEST = 15  # characters
_FULL = 0.8  # of the paragraph's width


def needs_no_space(before: str, after: str) -> bool:
    """Whether two lines join without a space, as in Chinese and Japanese."""
    return _JOINT.fullmatch(before[-1:] + after[:1]) is not None


def without_unspaced_wraps(text: str) -> str:
    """Join each line that fills its paragraph's width to the next. A heading is shorter."""
    if text.isascii() or not _LINE_END.search(text):
        return text
    return "\n\n".join(map(_unwrapped, text.split("\n\n")))


def _unwrapped(paragraph: str) -> str:
    lines = paragraph.split("\n")
    full = max(_NARROWEST, _FULL * max(map(len, lines)))
    pieces = [lines[0]]
    for line, following in itertools.pairwise(lines):
        is_wrapped = len(line) >= full and not following.startswith(("\u3000", "・"))
        pieces += ["" if is_wrapped and needs_no_space(line, following) else "\n", following]
    return "".join(pieces)


# Whether text can be told from what lies behind it. A colour that is not known is None.

Colour = tuple[int, ...]  # red, green and blue, from 0 to 255

WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)
FAINTEST = 12  # the largest difference in a channel that a reader would miss
SMALLEST_PRINT = 2.0  # points; text of this size is a speck

_DARKEST_GREY = 80
_CHANNELS = re.compile(r"rgba?\( *(\d+)[ ,]+(\d+)[ ,]+(\d+)(?:[ ,/]+1(?:\.0*)?)? *\)")
_HEXADECIMAL = re.compile(r"#?(?:[0-9a-f]{2})?([0-9a-f]{6})")  # Excel puts the opacity first


@lru_cache(maxsize=1024)
def blends_in(ink: Colour | None, paper: Colour | None) -> bool:
    """Whether text of one colour cannot be seen on the other."""
    if ink is None or paper is None:
        return False
    return all(abs(a - b) <= FAINTEST for a, b in zip(ink, paper, strict=True))


def blank_on(paper: Colour | None) -> str:
    """What a reader sees in place of text that blends in: a black bar, or nothing."""
    return BLACKED_OUT if paper and max(paper) < _DARKEST_GREY else GAP


@lru_cache(maxsize=1024)
def colour(written: str | None) -> Colour | None:
    """An opaque colour as CSS or Office writes it."""
    written = (written or "").strip().lower()
    if found := _CHANNELS.fullmatch(written):
        return tuple(int(channel[:4]) for channel in found.groups())
    is_translucent = len(written) == len("#rrggbbaa")
    if (found := _HEXADECIMAL.fullmatch(written)) and not is_translucent:
        return tuple(bytes.fromhex(found[1]))
    if not written or written == "auto":
        return None
    from PIL.ImageColor import getrgb

    try:
        channels = getrgb(written)
    except ValueError:
        return None
    return channels if len(channels) == len(WHITE) else None
