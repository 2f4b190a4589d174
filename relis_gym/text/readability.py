"""How far a sentence can be understood without the text around it, judged by its own words."""

import re
from enum import IntEnum

import regex

from relis_gym.text.back_references import first_word, refers_back
from relis_gym.text.pointers import only_points
from relis_gym.text.sentences import has_open_quotation

FEWEST_WORDS = 8  # in a sentence that stands alone
_FEWEST_WORDS_OF_ITEM = 4
_FEWEST_WORDS_AT_ALL = 3

_END = regex.compile(
    r"(?<!\. ?\.)[\p{Sentence_Terminal}][\p{Pe}\p{Pf}\p{Pi}\"' ]*\Z", regex.REVERSE
)
_START = regex.compile(r"[\p{Pi}\p{Pf}„「\"'`¿¡$€£]* ?[\p{Lu}\p{Lt}\p{Lo}\p{N}]")
_DEBRIS = re.compile(r"\||\ufffd|@ @|\.\.\.\.|----|====")  # of tables, rules and failed decoding
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TIMELINE = re.compile(r"(?:[A-Z][a-z]+\.? )?\d[\d:,. -]*(?:[ap]\.m\. )?(?:_|--|[—–:-]) ")
_CUT_SHORT = (" a.", " and.", " but.", " or.", " the.", " uh.", " um.", " so.")
_PERSONS = frozenset(("he", "she", "him", "her", "his"))


class Standing(IntEnum):
    """A note is a short text, such as a review or a message, whose subject is taken for granted."""

    ALONE = 0
    QUESTION = 1  # it stands alone in a note, and leans elsewhere
    SLIGHT = 2  # short, or without a capital: it may open a note, or carry on its paragraph
    IMPLICIT = 3  # "It leaks": it may open a note, and leans elsewhere
    LEANS = 4  # on the sentence before it
    UNUSABLE = 5


def is_heading(text: str) -> bool:
    """Whether it lacks a sentence's end, as titles, dates and bylines do."""
    return text[-1] != "." and not _END.match(text)


def is_fragment(text: str, words: int, fewest_words: int = FEWEST_WORDS) -> bool:
    return words < fewest_words or not _START.match(text) or not _END.match(text)


def stands_alone(text: str, words: int, language: str) -> bool:
    return standing(text, words, language) is Standing.ALONE


def standing(text: str, words: int, language: str, *, informal: bool = False) -> Standing:
    """An `informal` sentence, such as a list item, needs no capital and no full stop."""
    if words < _FEWEST_WORDS_AT_ALL or _is_damaged(text):
        return Standing.UNUSABLE
    is_closed = text[-1] not in ":," if informal else _END.match(text)
    if not is_closed or (language == "en" and only_points(text)):
        return Standing.UNUSABLE
    if language == "en" and (text.endswith(_CUT_SHORT) or (not informal and _TIMELINE.match(text))):
        return Standing.UNUSABLE
    whole = (
        words >= _FEWEST_WORDS_OF_ITEM if informal else words >= FEWEST_WORDS and _START.match(text)
    )
    if first_word(text) in _PERSONS:
        return Standing.LEANS
    if not whole:
        return Standing.SLIGHT
    if refers_back(text, language):
        return Standing.IMPLICIT
    return Standing.QUESTION if text[-1] == "?" and not informal else Standing.ALONE


def _is_damaged(text: str) -> bool:
    return bool(
        has_open_quotation(text)
        or text.count("(") != text.count(")")
        or _DEBRIS.search(text)
        or (not text.isprintable() and _CONTROL.search(text))
    )
