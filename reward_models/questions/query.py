"""What a query asks for, as far as its own words show."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from relis_gym.meaning.claims import opposite_of
from relis_gym.text.languages import detect_language, known_languages, stem_words, stop_words
from relis_gym.text.words import find_tokens, fold, has_unspaced_script

QUESTION_MARKS = ("?", "？", "؟")
_OPENING = 3  # words, among which a question has its asking word
_JOINED_QUESTION = re.compile(r"\band (?:how|what|why)\b")
_SECOND_SENTENCE = re.compile(r"[a-z]{3}\. +[A-Z]|\. +(?:How|What|Who|Why)\b")
_SURVEY = re.compile(
    r"^what\b.*\b(?:main|key) (?:\w+ )?(?:\w+s|setting)\b|\bsome of the\b|^what\b.* do$"
    r"|\b(?:decisions|conclusions|views?|ideas|issues|suggestions) (?:about|of|on)\b"
)
_FACT = re.compile(r"(?:who|when|where|which|how many|how much)\b")  # as in "Who said so?"
_FIGURES = {
    "money": re.compile(r"\b(?:costs?|price|fees?|salary)\b|\bhow much\b.*\b(?:pay|paid|spen[dt])"),
    "date": re.compile(r"^(?:\w+ )?when\b|\b(?:what|which) (?:century|date|day|month|time|year)"),
    "amount": re.compile(
        r"\bhow (?:big|deep|far|fast|high|large|long|many|much|often|old|soon|tall)\b"
        r"|\bwhat (?:is |was )?(?:the )?(?:age|number|percent|population|proportion|rate|size)"
    ),
}


class Query(NamedTuple):
    text: str
    language: str
    subject: tuple[str, ...]  # its folded words, with "" in place of each that names no subject
    names_the_whole: bool  # as "the story" does
    is_broad: bool  # a topic or a request for an account, and no question with one answer
    wants: str | None  # money, date, amount, name, definition, or yes or no; read from English only


def read_query(text: str, documents_language: str) -> Query:
    words = [fold(token) for token in find_tokens(text)]
    language = _language(text, words, documents_language)
    lists = ("asking", "accounts", "phrasing")
    phrasing = {stem for kind in lists for stem in _stems(kind, language)}
    is_whole = _names_the_whole(words, language)
    subject = [
        "" if word in stop_words(language) or stem in phrasing or whole else word
        for word, stem, whole in zip(words, stem_words(words, language), is_whole, strict=True)
    ]
    wants = _wants(" ".join(words)) if language == "en" else None
    is_question = _is_question(text, words, language)
    is_broad = not is_question or any(is_whole) or _asks_for_account(text, words, language)
    return Query(text, language, tuple(subject), any(is_whole), is_broad, wants)


def opposite_question(query: Query) -> str | None:
    """Of a question for a figure, as "When does it close?" is of "When does it open?"."""
    for word in filter(None, query.subject) if query.wants in _FIGURES else ():
        opposite = opposite_of(word, query.language)
        if opposite and f"how {word}" not in query.text.lower():
            return re.sub(rf"\b{word}\b", opposite, query.text, count=1, flags=re.I)
    return None


@cache
def _listed(kind: str, language: str) -> frozenset[str]:
    return frozenset(_lists()[kind].get(language, "").split())


@cache
def _lists() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))


def _stems(kind: str, language: str) -> set[str]:
    return set(stem_words(list(_listed(kind, language)), language))


def _language(text: str, words: list[str], documents_language: str) -> str:
    """A detector needs more text than a query has, so its function words decide if they can."""

    def function_words(language: str) -> int:
        return len(set(words) & (stop_words(language) | _listed("asking", language)))

    likely = max(documents_language, "en", key=function_words)
    best = max(known_languages(), key=function_words)
    # One word alone may be part of a name, as in "El Paso", unless it opens a question.
    asks = words[0] in _listed("asking", best) and text.rstrip().endswith(QUESTION_MARKS)
    if function_words(best) > max(function_words(likely), 0 if asks else 1):
        return best
    if function_words(likely) or text.isascii():
        return likely
    is_latin = any(map(str.isalpha, text.encode("ascii", "ignore").decode()))
    if is_latin and not has_unspaced_script(text):
        return best if function_words(best) else documents_language
    return detect_language([text])


def _holds(text: str, words: list[str], kind: str, language: str) -> bool:
    if language in ("ja", "ko", "zh"):  # a listed word is several tokens, or part of one
        return any(word in text for word in _listed(kind, language))
    return not _stems(kind, language).isdisjoint(stem_words(words, language))


def _is_question(text: str, words: list[str], language: str) -> bool:
    return (
        text.rstrip().endswith(QUESTION_MARKS)
        or words[0] in _listed("auxiliaries", language)
        or _holds(text, words[:_OPENING], "asking", language)
    )


def _asks_for_account(text: str, words: list[str], language: str) -> bool:
    plain = " ".join(words)
    if _SECOND_SENTENCE.search(text) or _JOINED_QUESTION.search(plain):
        return True
    has_cue = _holds(text, words, "accounts", language) or _SURVEY.search(plain)
    return bool(has_cue) and not _FACT.match(plain)


def _names_the_whole(words: list[str], language: str) -> list[bool]:
    """Which words stand for the documents, or a side of them. In "When is the meeting?" none do."""
    is_whole = [
        word in _listed("wholes", language) and before in ("the", "this", "whole")
        for before, word in zip(["", *words], words, strict=False)
    ]
    is_aspect = [stem in _stems("aspects", language) for stem in stem_words(words, language)]
    plain = " ".join(words)
    is_fact = _FACT.match(plain) and not _JOINED_QUESTION.search(plain)
    asks_for_fact = is_fact and (not any(is_aspect) or "meeting" in words)
    if asks_for_fact or not any(is_whole):
        return [False] * len(words)
    return [whole or aspect for whole, aspect in zip(is_whole, is_aspect, strict=True)]


def _wants(plain: str) -> str | None:
    for kind, pattern in _FIGURES.items():
        if pattern.search(plain):
            return kind
    if plain.partition(" ")[0] in _listed("auxiliaries", "en"):
        return "yes or no"
    if re.match(r"(?:what|who) (?:is|are|was|were) (?:an? |the )?(?:\w+ ?){1,3}$", plain):
        return "definition"
    return "name" if re.match(r"(?:\w+ )?(?:who|whom|where)\b", plain) else None
