"""Users' text on its way to a terminal or a page, where it must stay text."""

import json
import re
import unicodedata
from itertools import takewhile
from typing import Any

from relis_gym.text.languages import stop_words

_CONTROLS = "\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff"  # with halves of a character
_DIRECTION_MARKS = "\u202a-\u202e\u2066-\u2069"
_OVERRIDES = "\u202d\u202e"  # the two marks that can make letters read backwards
_LINE_ENDS = "\n\v\f\r\x85\u2028\u2029"
_UNSAFE = re.compile(f"[{_CONTROLS}{_DIRECTION_MARKS}]")

_FIGURE = r"[$£€¥]?[\d.,]*(?: ?[%€])?(?:$| ±)"
_FORMULA = re.compile(rf"^(?=\s*(?:[=@]|[+-](?!{_FIGURE})))")  # a signed figure is none


def printable(text: str) -> str:
    """`text` on one line, without direction marks, and with U+FFFD for what steers a terminal."""

    def shown(found: re.Match[str]) -> str:
        if found[0] in f"\t{_LINE_ENDS}":
            return " "
        return "" if _is_mark(found[0]) else "\ufffd"

    return _UNSAFE.sub(shown, text)


def displayable(text: str) -> str:
    """`text` for a page, which keeps its lines and confines direction marks to their element."""

    def shown(found: re.Match[str]) -> str:
        if found[0] in _LINE_ENDS:
            return "\n"
        if found[0] in _OVERRIDES:
            return ""
        return found[0] if found[0] == "\t" or _is_mark(found[0]) else "\ufffd"

    return _UNSAFE.sub(shown, text)


def _is_mark(character: str) -> bool:
    return unicodedata.category(character) == "Cf"


def json_line(value: Any) -> str:
    """JSON that loses nothing, is readable in any script, and is safe to print."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def spreadsheet_cell(value: object) -> object:
    """A spreadsheet would run a text as a formula if it began like one."""
    return _FORMULA.sub("'", printable(value)) if isinstance(value, str) else value


# Whether a text that mixes scripts runs from the left or from the right.

_RIGHT_TO_LEFT_LANGUAGES = {"ar", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT_RUN = re.compile(rf"([{_RIGHT_TO_LEFT}](?:[^A-Za-z()]*[{_RIGHT_TO_LEFT}])?)")
QUOTATION = re.compile(
    r"""((?<!\w)(?:"[^"]+"|'[^']+'|`[^`]+`|‘[^‘’]+’|[“„][^“”]+[“”]|«[^«»]+»)(?!\w))"""
)
_WORDS = re.compile(r"[^\W\d_]\S*")
_SAMPLE = 2000  # characters


def direction(text: str, language: str = "") -> str:
    """`rtl` or `ltr`, by the words that frame the text, and not by what it names or quotes.

    Browsers go by the first word, which may be a name or a command.
    """
    if text.isascii():
        return "ltr"
    sample = text[:_SAMPLE]
    words = _WORDS.findall(QUOTATION.sub(" ", sample)) or _WORDS.findall(sample)
    if not words:
        return "rtl" if language in _RIGHT_TO_LEFT_LANGUAGES else "ltr"
    opening = list(takewhile(lambda word: not RIGHT_TO_LEFT_RUN.search(word), words))
    if opening == words or _opens_a_sentence(opening, words[-1]):
        return "ltr"
    others = [word for word in words if not RIGHT_TO_LEFT_RUN.search(word)]
    lead = len(words) - len(others) - sum(map(_is_prose, others))
    return "rtl" if lead > 0 or (lead == 0 and not opening) else "ltr"


def _is_prose(word: str) -> bool:
    """Unlike the words of names and commands."""
    return word in stop_words("en") or not word.isascii()


def _opens_a_sentence(opening: list[str], last_word: str) -> bool:
    """As "The sign said" and "She wrote:" do, unlike "Windows update" and "git push origin"."""
    common = sum(word.islower() for word in opening)
    if not common or not (opening[0].istitle() or any(map(_is_prose, opening))):
        return False
    return common > 1 or opening[-1].endswith(":") or last_word.islower()
