"""Words that make a sentence lean on the one before it."""

import re

from relis_gym.text.languages import stop_words

_FIRST_WORD = re.compile(r"\W*(\w*)")
_DANGLING = {
    code: frozenset(words.split())
    for code, words in {
        "en": """he she it they him her his its their them this that these those such but and
            however or nor so yet also then still thus therefore instead meanwhile moreover
            nevertheless nonetheless furthermore besides otherwise likewise similarly indeed
            unfortunately fortunately consequently finally again plus hence accordingly
            additionally specifically conversely alternatively secondly thirdly lastly which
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
_CONNECTIVE = re.compile(
    r"(?:In addition|As a result|For (?:example|instance)|At the same time|Even so|Since then"
    r"|On the other hand|(?:In|By) contrast|After all|(?:Now|Next|Second|Third|Further|Rather),"
    r"|We (?:then|next)|On the flip side|As such"
    r"|In (?:fact|response|turn|any case|particular|other words|doing so)|More specifically"
    r"|The (?:latter|same|other|two|rest)|(?:At|By|Until) (?:the|that) time,)(?!\w)"
)
# "This" that means the present time or the document itself.
_AT_HAND = (
    r" (?:year|quarter|month|week|weekend|morning|afternoon|evening|spring|summer|fall|autumn"
    r"|winter|season|decade|century|country|days|paper|article|study|work|report|release"
    r"|document|proposal|project|meeting|product)\b"
)
_ONLY_SEEMS_TO_LEAN = re.compile(
    rf"This{_AT_HAND}|Here,? we |It (?:is|was|has been) (?:\w+ly |well[ -])?"
    r"(?:known|shown|agreed|decided|argued|found|believed|important|essential|possible)"
    r" (?:that|to)\b"
    r"|It (?:seems|appears|turns out) that|So-called|So far,|Both [A-Z][\w ]{1,30} and "
)
_PRONOUN = re.compile(r" (?:th(?:ese|is|ey|em|eir)|s?he|hi[ms]|her)\b")
_NAMELESS_SPEAKER = re.compile(r",['\"”’]* (?:s?he|they) (?:said|says?|added|wrote|told)\b")
_LATE_SUBJECT = re.compile(
    r"(?:After|At|By|During|For|In|On|Last|Under|With) [^,]*, (?:s?he|they)\b"
)
_DEMONSTRATIVE = re.compile(rf" th(?:ese|is)\b(?!{_AT_HAND})")
_PERSON = re.compile(r" (?:he|she|him|his|her)\b")
_PLURAL = re.compile(r" the(?:y|m|ir)\b")
_PLURAL_NOUN = re.compile(r"\w{2}s\b|\b(?:and|people|police|men|women|children|many)\b", re.I)
_QUOTATION = re.compile(r"``.*?''|\".*?\"|“.*?”|«.*?»|^['‘].*['’]")
_CAPITALISED = re.compile(r"\b[A-Z][A-Za-z]+")


def first_word(text: str) -> str:
    found = _FIRST_WORD.match(text)
    return found[1].lower() if found else ""


def has_dangling_start(text: str, language: str) -> bool:
    dangles = first_word(text) in _DANGLING.get(language, ())
    return dangles and not _ONLY_SEEMS_TO_LEAN.match(text)


def refers_back(text: str, language: str) -> bool:
    """Beyond the first word, only English is understood."""
    return has_dangling_start(text, language) or (language == "en" and _refers_back(text))


def opens_with_a_person(text: str) -> bool:
    return first_word(text) in {"he", "she", "him", "her", "his"}


def _refers_back(text: str) -> bool:
    narration = _QUOTATION.sub("", text) if text[0] in "`\"“«'‘" else text
    if _CONNECTIVE.match(text) or (
        narration is not text and not narration.strip(" .")
    ):  # or nobody is speaking
        return True
    if not _PRONOUN.search(text):
        return False
    if _LATE_SUBJECT.match(text) or _NAMELESS_SPEAKER.search(text):
        return True
    if (found := _DEMONSTRATIVE.search(text)) and found.end() <= 80:
        return True
    person = _PERSON.search(narration)
    if person and not _names_someone(narration[: person.start()]):
        return True
    plural = _PLURAL.search(text)
    return plural is not None and not _PLURAL_NOUN.search(text, 0, plural.start())


def _names_someone(text: str) -> bool:
    return any(word.lower() not in stop_words("en") for word in _CAPITALISED.findall(text))
