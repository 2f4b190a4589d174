"""How far a sentence can be understood without the text around it, judged by its own words."""

import re
from enum import IntEnum

import regex

from relis_gym.text.languages import stop_words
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


class Dependence(IntEnum):
    """A note is a short text, such as a review or a message, whose subject is taken for granted."""

    ALONE = 0
    QUESTION = 1  # it stands alone in a note, and depends elsewhere
    SLIGHT = 2  # short, or without a capital: it may open a note, or carry on its paragraph
    IMPLICIT = 3  # "It leaks": it may open a note, and depends elsewhere
    NEEDS_CONTEXT = 4  # on the sentence before it
    UNUSABLE = 5


def without_citations(text: str) -> str:
    """Without the marks that follow its end, as in text copied from an encyclopaedia.[1][2]"""
    marks = _CITATIONS.match(text) if text[-1] == "]" else None
    return text[: marks.start()] if marks else text


def is_heading(text: str) -> bool:
    """Whether it lacks a sentence's end, as titles, dates and bylines do."""
    return text[-1] != "." and not _END.match(text)


def is_fragment(text: str, words: int, fewest_words: int = FEWEST_WORDS) -> bool:
    """Whether it is too short, or lacks a sentence's start or end."""
    text = without_citations(text)
    return words < fewest_words or not _starts_a_sentence(text) or _is_unfinished(text)


def stands_alone(text: str, words: int, language: str) -> bool:
    """Whether it can be understood without the text around it."""
    return dependence(text, words, language) is Dependence.ALONE


def dependence(text: str, words: int, language: str, *, informal: bool = False) -> Dependence:
    """An `informal` sentence, such as a list item, needs no capital and no full stop."""
    if words < _FEWEST_WORDS_AT_ALL or _is_damaged(text):
        return Dependence.UNUSABLE
    text = without_citations(text)
    if language == "en" and (
        only_points(text) or text.endswith(_CUT_SHORT) or is_courtesy(text, words)
    ):
        return Dependence.UNUSABLE
    if informal:
        is_closed = not text.endswith(_OPEN_ENDS) or text.endswith(_BEFORE_LAST_ITEM)
        is_whole = words >= _FEWEST_WORDS_OF_ITEM
    else:
        is_closed = not _is_unfinished(text) and not (language == "en" and _TIMELINE.match(text))
        is_whole = words >= FEWEST_WORDS and _starts_a_sentence(text)
    if not is_closed:
        return Dependence.UNUSABLE
    needs_context = refers_back(text, language)
    if needs_context and opens_with_a_person(text):
        return Dependence.NEEDS_CONTEXT
    if not is_whole:
        return Dependence.UNUSABLE if _is_a_name(text) and not informal else Dependence.SLIGHT
    if needs_context:
        return Dependence.IMPLICIT
    return Dependence.QUESTION if text[-1] == "?" and not informal else Dependence.ALONE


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


# Words that make a sentence depend on the one before it.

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
_ONLY_SEEMS_DEPENDENT = re.compile(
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
    """In lower case, without the marks around it."""
    found = _FIRST_WORD.match(text)
    return found[1].lower() if found else ""


def has_dangling_start(text: str, language: str) -> bool:
    """Whether it opens with a pronoun or a connective that points back."""
    dangles = first_word(text) in _DANGLING.get(language, ())
    return dangles and not _ONLY_SEEMS_DEPENDENT.match(text)


def refers_back(text: str, language: str) -> bool:
    """Beyond the first word, only English is understood."""
    return has_dangling_start(text, language) or (language == "en" and _refers_back(text))


def opens_with_a_person(text: str) -> bool:
    """Whether it opens with "he", "she" or one of their forms."""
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


# English sentences of politeness, which mail is full of and which tell a third reader nothing.

_LONGEST = 14  # words; a longer one has gone on to say something
_COURTESY = re.compile(
    r"(?:(?:great|perfect|ok(?:ay)?),? )?(?:many |and )?thank(?:s| you)\b"
    r"(?! to\b)(?!.*\b(?:but|I|we)\b)"
    r"|(?:I |we )?hope (?:you(?:'re|’re| are| all| had| have had)|this (?:helps|e?mail|message)"
    r"|that helps|all is well)"
    r"|have a (?:good|great|nice|lovely|wonderful) \w+(?:,? \w+)?\W*$"
    r"|(?:please )?(?:let (?:me|us) know|reach out|feel free to|do not hesitate|don['’]t hesitate)"
    r".* (?:any (?:\w+ )?questions|anything else)\W*$"
    r"|(?:I |we )?look(?:ing)? forward to (?:hearing|your reply|your response)"
    r"|(?:sorry|apologies) for (?:the|my) (?:delay|late \w+|slow \w+)\W*$",
    re.I,
)


def is_courtesy(text: str, words: int) -> bool:
    """Whether it only thanks, wishes well or apologises."""
    return words <= _LONGEST and _COURTESY.match(text) is not None


# English sentences that send the reader to a figure, table, note or section.

_PART = (
    r"(?:[Ff]igures?|[Ff]igs?\.?|[Tt]ables?|(?:[Ss]ub)?[Ss]ections?|Sec\.|§|[Ee]quations?|[Ee]qn?s?\.?"
    r"|Notes?|[Ff]ootnotes?|[Aa]ppendix|Annex|Exhibit|Chart|Slide|Algorithm|Listing|[Ee]xample)"
)
# "Section 12 of the Mills Act" is a law, and no part of this document.
_NUMBERED = re.compile(
    rf"(?<!\w){_PART} ?\(?(?:[A-Z]?\d{{1,2}}(?:\.\d+)*[a-z]?|[IVX]+|[A-H])\b(?![,.]?\d|%|-[a-z])"
    r"(?!(?:\(\w+\))* of the (?:[\w.]+ ){0,5}(?:Act|Code|Constitution|Treaty|Regulation|Law)\b)"
)
_UNSEEN = r"(?:figure|table|chart|graph|diagram|slide|(?:sub)?section|appendix|footnote|chapter)s?"
_UNNUMBERED = re.compile(
    rf"\b(?:[Tt]his|next|following|previous|preceding|above|accompanying) {_UNSEEN}\b"
    r"(?! of the [^pr])"
    rf"|\b{_UNSEEN} (?:below|above)\b(?! (?:\d|the|that|a)\b)"
    r"|\b(?:in|[Ss]ee) the (?:tables?|figures?|charts?|appendix)\b(?! of| for| released)"
    r"|\b(?:shown|listed|described|discussed|given|summari[sz]ed|detailed|set out) below[.:,]"
    r"|\b(?:organi[sz]ed|structured) as follows|\bre(?:st|mainder) of (?:this|the) (?:paper|report)"
    r"|^(?:Please )?(?:[Ss]ee|[Rr]efer to) (?!you\b)"
    r"|^For (?:more|further|additional) (?:details|information)"
    r"|\bforward-looking statements\b"
    r"|^(?:We|I)(?: will|'ll)? (?:begin|start|conclude|end|close) (?:by|with)\b"
    r"|^(?:Moving|Turning)(?: now| on)? to [^,:;]*$|^This paper (?:continues|proceeds)\b"
)
_ASIDE = re.compile(r"\([^()]*\)")
# Nearly all sentences hold none of these, and are spared the patterns.
_SIGN = re.compile(
    r" (?:[Ff](?:ig[^h]|ootn|orward-|ollows)|[Tt]able|[Ss](?:ec(?:ti|\.)|ubsec|lide)"
    r"|[Ee](?:q(?:uat|[n. s])|x(?:amp|hib))|Note|[Aa](?:ppend|nnex|lgo)|[Cc]ha[rp]t"
    r"|Listing|§|below|graph|diagram|re(?:st|mainder) of)"
)
_OPENINGS = (
    *("See ", "see ", "Please ", "Refer ", "refer ", "For more", "For further", "For additional"),
    *("We ", "We'", "I ", "I'", "Moving ", "Turning ", "This paper "),
)


def only_points(text: str) -> bool:
    """A claim that merely cites its evidence in brackets is more than a pointer."""
    if not text.startswith(_OPENINGS) and not _SIGN.search(f" {text}"):
        return False
    claim = _ASIDE.sub(lambda aside: aside[0] if aside[0][1:-1].isdigit() else "", text)
    return bool(_NUMBERED.search(claim) or _UNNUMBERED.search(claim))


def names_numbered_part(text: str) -> bool:
    """Whether it names a part such as "Figure 2" or "Section 3"."""
    return _NUMBERED.search(text) is not None


# English sentences that report how an amount changed, as readers of results want to know.

# As one pattern, these two would be searched for three times as slowly.
_MONEY = re.compile(r"[$€£¥] ?\d")
_MEASURE = re.compile(r"\d ?(?:%|percent|per cent|[mb]illion|bn\b|points?\b|times\b)")
_CHANGE = re.compile(
    r"\b(?:rose|fell|grew|(?:up|down)(?: by| from)? [$€£¥]?\d|increas|decreas|declin|improv|reduc"
    r"|outperform|record |cut |compared (?:to|with)|versus|gain|drop|growth)"
)


def reports_a_change(text: str) -> bool:
    """Whether it holds an amount, and a word for rising or falling."""
    return bool((_MEASURE.search(text) or _MONEY.search(text)) and _CHANGE.search(text))
