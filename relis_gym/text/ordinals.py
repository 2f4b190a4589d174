"""Numbers that a full stop makes ordinal, as in "am 3. Oktober" or "ve 2. patře"."""

import re

from relis_gym.text.languages import stop_words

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
