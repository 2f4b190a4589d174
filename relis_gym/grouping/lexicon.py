"""What words alone show of a remark: its languages, its side, and whether it says anything."""

import tomllib
from collections import Counter
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.labels import sample_of
from relis_gym.meaning.claims import clauses_of, negates, words_of
from relis_gym.support.arrays import Ints
from relis_gym.text.languages import UNDETERMINED, detect_language, stem_words, stop_words

Languages = tuple[str, ...]  # the cluster's own first

ASKING = ("asks_for_praise", "asks_for_complaints", "asks_for_views")

_KEYWORDS = 3  # words at most, in a query that only names a subject
_DETECTED = 300  # rows
_FOREIGN_SHARE = 0.04
_NEGATED = 5  # words after a negation
_SCARCELY = frozenset({"barely", "hardly", "rarely", "seldom"})
_MODALS = frozenset({"can", "can't", "cannot", "could", "couldn't", "never"})


class Wording(NamedTuple):
    """Each is 1 for praise, -1 for complaint, or 0."""

    plain: int
    negated: int  # "never leaks" and "could not be better" count 1 here, and "not good" -1


def languages_of(cluster: Cluster, documents: Ints) -> Languages:
    """The cluster's language, and any other that several of these documents are in."""
    texts = [cluster.documents[row].text for row in sample_of(documents, _DETECTED).tolist()]
    found = Counter(detect_language([text]) for text in texts)
    del found[cluster.language], found[UNDETERMINED]
    if found.total() < max(2, _FOREIGN_SHARE * len(texts)):
        return (cluster.language,)
    return (cluster.language, *(language for language, _ in found.most_common()))


@cache
def listed(kind: str, languages: Languages) -> frozenset[str]:
    """The words of a list in words.toml."""
    lists = _lists()[kind]
    return frozenset(" ".join(lists.get(code, "") for code in languages).casefold().split())


def plain_words(text: str) -> list[str]:
    return [word for word in words_of(text.replace("’", "'")) if word[0].isalnum()]


def content_words(text: str, languages: Languages) -> list[str]:
    stop_lists = list(map(stop_words, languages))
    return [
        word
        for word in plain_words(text)
        if word == "too" or not any(word.partition("'")[0] in stops for stops in stop_lists)
    ]


def stems_of(text: str, languages: Languages) -> set[str]:
    return set(stem_words(content_words(text, languages), languages[0]))


def is_non_answer(text: str, languages: Languages) -> bool:
    """Such as "n/a", "-", "see above" or "nothing that I can think of"."""
    languages = (*languages, "en")  # "n/a" is written in every language
    words = set(plain_words(text))
    declining = words & listed("declining", languages)
    return not words or (bool(declining) and words - declining <= listed("empty", languages))


def asks_for_themes(query: str, language: str) -> bool:
    """Whether a query is a few keywords, or asks what people say, and not for one fact."""
    words, languages = plain_words(query), (language, detect_language([query]), "en")
    is_keywords = len(words) <= _KEYWORDS and not query.rstrip().endswith(("?", "？"))
    return is_keywords or any(listed(kind, languages).intersection(words) for kind in ASKING)


def wording(text: str, languages: Languages) -> Wording:
    words = words_of(text.replace("’", "'"))
    plain, negated = set[int](), set[int]()
    for clause in clauses_of(words, languages[0]):
        own = words[clause.start : clause.stop]
        is_stressed = _MODALS.intersection(own) and listed("stressing", languages).intersection(own)
        negation = -np.inf
        for at, word in enumerate(own[:-1] if own[-1:] == ["too"] else own):
            if word in _SCARCELY or any(negates(own, at, language) for language in languages):
                negation = at
            elif at - negation <= 2 and word in listed("unwelcome", languages):
                negated.add(1)
            elif side := _side_at(own, at, languages):
                if at - negation <= _NEGATED:
                    negated.add(side if is_stressed else -side)
                    negation = -np.inf
                else:
                    plain.add(side)
    # A complaint may hold a good word, as "fades fast" does, more often than the reverse.
    return Wording(min(plain, default=0), min(negated, default=0))


def _side_at(words: list[str], at: int, languages: Languages) -> int:
    pair = f"{words[at - 1] if at else ''}_{words[at]}"
    as_pair = (pair in listed("praise", languages)) - (pair in listed("complaint", languages))
    return as_pair or side_of_word(words[at], languages)


@lru_cache(maxsize=1 << 16)
def side_of_word(word: str, languages: Languages) -> int:
    """1 for a word of praise, -1 for one of complaint, and else 0."""
    # In a mix of languages, "die" is more likely a German article than an English complaint.
    likely = [language for language in languages if word in stop_words(language)] or languages
    sides = (_sides(language).get(stem_words([word], language)[0]) for language in likely)
    return next(filter(None, sides), 0)


@cache
def _sides(language: str) -> dict[str, int]:
    return {
        stem: side
        for kind, side in (("praise", 1), ("complaint", -1))
        for stem in stem_words(sorted(listed(kind, (language,))), language)
    }


@cache
def _lists() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
