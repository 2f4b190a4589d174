"""How far a sentence can be understood without the text around it, judged by its own words."""

import re
from enum import IntEnum

import regex

from relis_gym.text.back_references import opens_with_a_person, refers_back
from relis_gym.text.courtesies import is_courtesy
from relis_gym.text.pointers import only_points
from relis_gym.text.sentences import has_open_quotation

FEWEST_WORDS = 7  # in a sentence that stands alone
_FEWEST_WORDS_OF_ITEM = 4
_FEWEST_WORDS_AT_ALL = 3

_END = regex.compile(
    r"(?<!\. ?\.)[\p{Sentence_Terminal}][\p{Pe}\p{Pf}\p{Pi}\"' ]*\Z", regex.REVERSE
)
_START = regex.compile(
    r"[\p{Pi}\p{Pf}„「\"'`¿¡$€£]* ?[\p{Lu}\p{Lt}\p{Lo}\p{N}]|[a-z]{1,3}[A-Z]"  # or "mRNA"
)
_CITATIONS = regex.compile(r"(?<=\S)(?: ?\[\d{1,3}\])+\Z", regex.REVERSE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TIMELINE = re.compile(r"(?:[A-Z][a-z]+\.? )?\d[\d:,. -]*(?:[ap]\.m\. )?(?:_|--|[—–:-]) ")
_OPEN_ENDS = (":", ",", "=", " and", " or")  # of a list item
_BEFORE_LAST_ITEM = ("; and", "; or")
_CUT_SHORT = (" a.", " and.", " but.", " or.", " the.", " uh.", " um.", " so.")


class Standing(IntEnum):
    """A note is a short text, such as a review or a message, whose subject is taken for granted."""

    ALONE = 0
    QUESTION = 1  # it stands alone in a note, and leans elsewhere
    SLIGHT = 2  # short, or without a capital: it may open a note, or carry on its paragraph
    IMPLICIT = 3  # "It leaks": it may open a note, and leans elsewhere
    LEANS = 4  # on the sentence before it
    UNUSABLE = 5


def without_citations(text: str) -> str:
    """Without the marks that follow its end, as in text copied from an encyclopaedia.[1][2]"""
    marks = _CITATIONS.match(text) if text[-1] == "]" else None
    return text[: marks.start()] if marks else text


def is_heading(text: str) -> bool:
    """Whether it lacks a sentence's end, as titles, dates and bylines do."""
    return text[-1] != "." and not _END.match(text)


def is_fragment(text: str, words: int, fewest_words: int = FEWEST_WORDS) -> bool:
    text = without_citations(text)
    return words < fewest_words or not _starts_a_sentence(text) or _is_unfinished(text)


def stands_alone(text: str, words: int, language: str) -> bool:
    return standing(text, words, language) is Standing.ALONE


def standing(text: str, words: int, language: str, *, informal: bool = False) -> Standing:
    """An `informal` sentence, such as a list item, needs no capital and no full stop."""
    if words < _FEWEST_WORDS_AT_ALL or _is_damaged(text):
        return Standing.UNUSABLE
    text = without_citations(text)
    if language == "en" and (
        only_points(text) or text.endswith(_CUT_SHORT) or is_courtesy(text, words)
    ):
        return Standing.UNUSABLE
    if informal:
        is_closed = not text.endswith(_OPEN_ENDS) or text.endswith(_BEFORE_LAST_ITEM)
        is_whole = words >= _FEWEST_WORDS_OF_ITEM
    else:
        is_closed = not _is_unfinished(text) and not (language == "en" and _TIMELINE.match(text))
        is_whole = words >= FEWEST_WORDS and _starts_a_sentence(text)
    if not is_closed:
        return Standing.UNUSABLE
    leans = refers_back(text, language)
    if leans and opens_with_a_person(text):
        return Standing.LEANS
    if not is_whole:
        return Standing.UNUSABLE if _is_a_name(text) and not informal else Standing.SLIGHT
    if leans:
        return Standing.IMPLICIT
    return Standing.QUESTION if text[-1] == "?" and not informal else Standing.ALONE


def _is_a_name(text: str) -> bool:
    """As in a signature or an address, every word has a capital."""
    return all(word[0].isupper() for word in text.split()) and "," in text


def _starts_a_sentence(text: str) -> bool:
    return "A" <= text[0] <= "Z" or _START.match(text) is not None


def _is_unfinished(text: str) -> bool:
    plainly_ends = text[-1] == "." and text[-2:-1].isalnum()
    return not plainly_ends and _END.match(text) is None


def _is_damaged(text: str) -> bool:
    return (
        text[0] in ",;="  # the rest of a formula
        or has_open_quotation(text)
        or (("(" in text or ")" in text) and text.count("(") != text.count(")"))
        or ("|" in text or "...." in text or "----" in text or "====" in text)  # a table or a rule
        or ("@" in text and ("<" in text or "@ @" in text))  # a mail header, or markup
        or "\ufffd" in text
        or (not text.isprintable() and _CONTROL.search(text) is not None)
    )
