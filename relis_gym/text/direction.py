"""Whether a text that mixes scripts runs from the left or from the right."""

import re
from itertools import takewhile

from relis_gym.text.languages import stop_words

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
