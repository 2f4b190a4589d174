"""Which sentences were readable when policies had format 1. Stored files depend on every rule."""

import re
from collections.abc import Sequence

import numpy as np
import regex

from relis_gym.agents.legacy.splitters import has_open_quotation, stop_words
from relis_gym.support.arrays import Bools, Ints

_FEWEST_WORDS = 8
_LONGEST_UNCOUNTED = 50  # words, under a budget of sentences

_END = regex.compile(
    r"(?<!\. ?\.)[\p{Sentence_Terminal}][\p{Pe}\p{Pf}\p{Pi}\"' ]*\Z", regex.REVERSE
)
_START = regex.compile(r"[\p{Pi}\p{Pf}„「\"'`¿¡$€£]* ?[\p{Lu}\p{Lt}\p{Lo}\p{N}]")
_FIRST_WORD = re.compile(r"\W*(\w*)")
_DEBRIS = ("|", "\ufffd", "....", "----", "====")  # of tables, rules and failed decoding
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

# First words that depend on the sentence before.
_DANGLING = {
    code: frozenset(words.split())
    for code, words in {
        "en": """he she it they him her his its their them this that these those such but and
            however or nor so yet also then still thus therefore instead meanwhile moreover
            nevertheless nonetheless furthermore besides otherwise likewise similarly indeed
            unfortunately fortunately consequently finally again plus
            another other others both neither either later afterward afterwards here""",
        "cs": "on ona oni jeho její jejich to ten ta tento tato toto ale a však také",
        "de": "er sie es ihr ihre sein seine dies diese dieser dieses aber und doch jedoch auch",
        "el": "αυτός αυτή αυτό αυτοί αυτά αλλά και όμως ωστόσο επίσης",
        "es": "él ella ellos ellas esto este esta eso ese esa pero y además también",
        "fr": "il elle ils elles ce cet cette ces cela celui celle mais et cependant toutefois",
        "it": "egli lui lei loro questo questa ciò ma e però tuttavia inoltre",
        "nl": "hij zij ze dit deze dat die maar en echter ook",
        "pt": "ele ela eles elas isso isto este esta esse essa mas e porém também",
        "ru": "он она оно они его её их это этот эта эти но и а однако также",
    }.items()
}
_ENGLISH_BACK_REFERENCE = re.compile(
    r"(?:In addition|As a result|For (?:example|instance)|At the same time|Even so|Since then"
    r"|On the other hand|(?:In|By) contrast|In (?:fact|response|turn|any case)|After all"
    r"|The (?:latter|same|other|two|rest)|(?:At|By|Until) (?:the|that) time,)\b"
)
# "May 4 _ Students march", and a speaker or subject whom the sentence does not name.
_ENGLISH_TIMELINE = re.compile(r"(?:[A-Z][a-z]+\.? )?\d[\d:,. -]*(?:[ap]\.m\. )?(?:_|--|[—–:-]) ")
_ENGLISH_NAMELESS = re.compile(r",['\"”’]* (?:s?he|they) (?:said|says?|added|wrote|told)\b")
_ENGLISH_LATE_SUBJECT = re.compile(
    r"(?:After|At|By|During|For|In|On|Last|Under|With) [^,]*, (?:s?he|they)\b"
)
_ENGLISH_POINTER = re.compile(
    r" th(?:ese|is)\b(?! (?:year|month|week|weekend|morning|afternoon|evening|spring|summer|fall"
    r"|autumn|winter|season|decade|century|country|days)\b)"
)
_ENGLISH_PERSON = re.compile(r" (?:he|she|him|his|her)\b")
_ENGLISH_PLURAL = re.compile(r" the(?:y|m|ir)\b")
_ENGLISH_PLURAL_NOUN = re.compile(r"\w{2}s\b|\b(?:and|people|police|men|women|children|many)\b")
_QUOTATION = re.compile(r"``.*?''|\".*?\"|“.*?”|«.*?»|^['‘].*['’]")
_CAPITALISED = re.compile(r"\b[A-Z][A-Za-z]+")


def readable_in_format_1(
    texts: Sequence[str], lengths: Ints, language: str, words: int | None
) -> Bools:
    """Of sentences with these texts and lengths. `words` is None under a budget of sentences."""
    seen: dict[str, int] = {}
    original = np.array([seen.setdefault(t.casefold(), i) == i for i, t in enumerate(texts)])
    eligible = original & (lengths >= _FEWEST_WORDS)
    eligible &= [_stands_alone(text, language) for text in texts]
    if words is None:
        eligible &= lengths <= _LONGEST_UNCOUNTED
    return eligible if (eligible & (lengths <= (words or np.inf))).any() else original


def _stands_alone(text: str, language: str) -> bool:
    first_word = _FIRST_WORD.findall(text)[0].lower()
    return not (
        not _START.match(text)
        or not _END.match(text)
        or first_word in _DANGLING.get(language, ())
        or has_open_quotation(text)
        or text.count("(") != text.count(")")
        or any(map(text.__contains__, _DEBRIS))
        or _CONTROL.search(text)
        or (language == "en" and _depends_on_context(text))
    )


def _depends_on_context(text: str) -> bool:
    narration = _QUOTATION.sub("", text) if text[0] in "`\"“«'‘" else text
    if _ENGLISH_BACK_REFERENCE.match(text) or not narration.strip(" ."):  # or nobody is speaking
        return True
    if text.endswith("?") or _ENGLISH_TIMELINE.match(text) or _ENGLISH_LATE_SUBJECT.match(text):
        return True
    if _ENGLISH_NAMELESS.search(text) or _ENGLISH_POINTER.search(text, 0, 80):
        return True
    person = _ENGLISH_PERSON.search(narration)
    if person and not _names_someone(narration[: person.start()]):
        return True
    plural = _ENGLISH_PLURAL.search(text)
    return plural is not None and not _ENGLISH_PLURAL_NOUN.search(text, 0, plural.start())


def _names_someone(text: str) -> bool:
    return any(word.lower() not in stop_words("en") for word in _CAPITALISED.findall(text))
