"""Raised text: an exponent stays an exponent, and a footnote's mark goes."""

import re

from relis_gym.readers.prose import GAP

_PLAIN, _RAISED = "0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ"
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
    core, before = text.strip(), before[-20:]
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
    if all(character in _PLAIN for character in text):
        return text.translate(_RAISE)
    return f"^{bracketed(text)}"


def bracketed(term: str) -> str:
    return term if term.replace(".", "").isalnum() or len(term) < 2 else f"({term})"


def _takes_ending(before: str, ending: str) -> bool:
    return before[-1:].isdigit() or not ending.islower() or len(ending) > 1
