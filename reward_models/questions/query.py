"""A query as the documents would write it: their language, accents, codes and acronyms."""

import tomllib
import unicodedata
import zlib
from collections import defaultdict
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.questions.passages import QUESTION_MARKS, passages
from relis_gym.support.arrays import Floats, Ints
from relis_gym.text.languages import detect_language, known_languages, stem_words, stop_words
from relis_gym.text.words import TOKEN, find_tokens, fold, has_unspaced_script

# In Thai, Hindi or Japanese a mark makes another letter, and stays.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Hebrew}\p{Arabic}])\p{Mn}+")
_BARRED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "œ": "oe", "æ": "ae"})
_KOREAN_PARTICLES = regex.compile(
    r"(?<=\p{Hangul})(?:에서|에게|으로|부터|까지|보다|처럼|[은는이가을를의에로와과도만])[은는도의]?$"
)
# A number, or a word with a digit in it, as E401, E-401 or v2.1.
CODE = regex.compile(r"(?<!\w)(?:[A-Za-z]{1,4}-?)?\d+(?:[-.,/]?\d+|-?[A-Za-z]{1,2}(?![A-Za-z]))*")
_PARTS_OF_CODE = regex.compile(r"[A-Za-z]+|\d+")
_THOUSANDS = regex.compile(r"(?<=\d)(?=(?:\d{3})+$)")
_ACRONYM = regex.compile(r"\((\p{Lu}[\p{Lu}\p{Ll}&]{0,4}\p{Lu})s?\)")
_LONGEST_LONG_FORM = 120  # characters


class Query(NamedTuple):
    text: str  # what the models read
    language: str
    terms: str  # what BM25 reads: its words, in each spelling that the documents have
    codes: tuple[regex.Pattern[str], ...]  # each finds one of its codes, years or numbers
    absent_codes: int  # how many of those stand nowhere in the documents
    names: tuple[str, ...]  # the stems of its capitalised words, but for the first


def read_query(cluster: Cluster) -> Query:
    """The cluster's query, spelt as its documents spell it."""
    text = " ".join((cluster.query or "").split())
    language = query_language(text, cluster)
    later_words = find_tokens(text)[1:] if not text.isupper() and not text.istitle() else []
    names = [fold(word) for word in later_words if word[0].isupper() and word.isalpha()]
    names = [name for name in names if name not in stop_words(language)]

    codes = {code: _pattern_of(code) for code in CODE.findall(text)}
    written = {code: pattern.search(_all_text(cluster)) for code, pattern in codes.items()}
    text = CODE.sub(lambda code: (written[code[0]] or code)[0], text)
    text = _with_long_forms(text, cluster)
    spellings = {word: _other_spellings(word, cluster) for word in find_tokens(text)}
    others = [other for own in spellings.values() for other in own]
    # A spelling of the query's own would count as a word that the documents lack.
    as_typed = [word for word, own in spellings.items() if not own or _is_held(word, cluster)]
    terms = " ".join([*as_typed, *others]) if others else text
    if language != "en":  # the English models ignore accents and case
        text = regex.sub(TOKEN, lambda word: _accented(word[0], spellings[word[0]]), text)
    return Query(
        text=text,
        language=language,
        terms=terms,
        codes=tuple(codes.values()),
        absent_codes=list(written.values()).count(None),
        names=tuple(stem_words(names, cluster.language)),
    )


def query_language(text: str, cluster: Cluster) -> str:
    """A detector needs more text than a query has, so its function words decide if they can."""
    words = [fold(token) for token in find_tokens(text)]
    likely = max(cluster.language, "en", key=lambda code: len(_function_words(code) & set(words)))
    # Words that the documents hold too, as those of "Juan de los Santos", show no other language.
    stems = stem_words(words, cluster.language)
    held = cluster.ngrams.stem_numbers
    unseen = {word for word, stem in zip(words, stems, strict=True) if stem not in held}
    best = max(known_languages(), key=lambda code: len(_function_words(code) & unseen))
    for_best = len(_function_words(best) & set(words)) * bool(_function_words(best) & unseen)
    for_likely = len(_function_words(likely) & set(words))
    opens_in_best = words[0] in _function_words(best)
    if words[0] in _function_words(likely) and not opens_in_best:
        return likely
    asks_in_best = words[0] in _question_words().get(best, ())
    if for_best > max(for_likely, 0 if asks_in_best else 1):
        return best
    if for_likely or text.isascii():
        return likely
    is_latin = any(map(str.isalpha, text.encode("ascii", "ignore").decode()))
    if is_latin and not has_unspaced_script(text):
        return best if for_best else cluster.language
    return detect_language([text])


@cache
def _question_words() -> dict[str, frozenset[str]]:
    lists = tomllib.loads(Path(__file__).with_name("question_words.toml").read_text("utf-8"))
    return {language: frozenset(words.split()) for language, words in lists.items()}


@cache
def _function_words(language: str) -> frozenset[str]:
    return stop_words(language).union(_question_words().get(language, ()))


def _pattern_of(code: str) -> regex.Pattern[str]:
    """E401 finds E-401 and e 401, and neither E410 nor E4010."""
    parts = _PARTS_OF_CODE.findall(code)
    start = r"(?<!\d[.,]?)" if parts[0].isdigit() else r"(?<![A-Za-z])"
    end = r"(?![.,]?\d)" if parts[-1].isdigit() else r"(?![A-Za-z])"
    if code.isdigit():
        parts = _THOUSANDS.split(code)
    return regex.compile(start + r"[\p{Pd} .,/]?".join(parts) + end, regex.IGNORECASE)


@once_per_cluster
def _all_text(cluster: Cluster) -> str:
    return "\n".join(
        [*(document.text for document in cluster.documents), *passages(cluster).labels]
    )


def _with_long_forms(text: str, cluster: Cluster) -> str:
    """Either form of an acronym that the documents define becomes "long form (LF)"."""
    words = {fold(word): word for word in find_tokens(text)}
    for acronym, long_form in _acronyms(cluster).items():
        has_acronym = fold(acronym) in words and fold(acronym) not in stop_words(cluster.language)
        has_long_form = long_form.casefold() in text.casefold()
        if has_acronym != has_long_form:
            given = regex.escape(words[fold(acronym)] if has_acronym else long_form)
            text = regex.sub(rf"(?i)\b{given}\b", f"{long_form} ({acronym})", text, count=1)
    return text


@once_per_cluster
def _acronyms(cluster: Cluster) -> dict[str, str]:
    """Each that stands in brackets after words with its initials."""
    text = _all_text(cluster)
    defined: dict[str, str] = {}
    for found in _ACRONYM.finditer(text):
        if found[1] not in defined:
            initials = [rf"{letter}\w*" for letter in found[1] if letter.isupper()]
            spelt_out = r"[- ](?:\w{1,3} ){0,2}".join(initials)
            before = " ".join(
                text[max(found.start() - _LONGEST_LONG_FORM, 0) : found.start()].split()
            )
            if long_form := regex.search(rf"(?i)\b{spelt_out}$", before):
                defined[found[1]] = long_form[0]
    return defined


def _bare(word: str) -> str:
    """Without accents, or a Korean particle."""
    if word.isascii():
        return word
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFD", word)).translate(_BARRED)
    return _KOREAN_PARTICLES.sub("", unicodedata.normalize("NFC", unaccented))


def _keys(words: list[str], language: str) -> list[set[str]]:
    """A stemmer may treat a word differently without its accents, so each is known both ways."""
    stems = stem_words(words, language)
    of_bare = stem_words(list(map(_bare, words)), language)
    return [{_bare(stem), other} for stem, other in zip(stems, of_bare, strict=True)]


@once_per_cluster
def _spellings_by_key(cluster: Cluster) -> dict[str, list[str]]:
    spellings = list(map(fold, cluster.ngrams.spellings))
    index = defaultdict(list)
    for spelling, keys in zip(spellings, _keys(spellings, cluster.language), strict=True):
        for key in keys:
            index[key].append(spelling)
    return dict(index)


def _other_spellings(word: str, cluster: Cluster) -> list[str]:
    """The documents' words that differ from it in accents or particles alone."""
    folded = fold(word)
    (keys,) = _keys([folded], cluster.language)
    found = {other for key in keys for other in _spellings_by_key(cluster).get(key, ())}
    return sorted(other for other in found if other != folded and not (other + folded).isascii())


def _is_held(word: str, cluster: Cluster) -> bool:
    return stem_words([fold(word)], cluster.language)[0] in cluster.ngrams.stem_numbers


def _accented(word: str, spellings: list[str]) -> str:
    same = (other for other in spellings if word.isascii() and _bare(other) == word.lower())
    return next(same, word)


# What a query's own words tell: a question, a topic or the whole, and one sentence or several.
#
# It is a logistic regression on hashed words and pairs of words, so it needs no model.

# It asks for a summary; for one of the whole input; for an answer in several sentences.
OUTPUTS = ("summary", "whole", "several")
SUMMARY, WHOLE, SEVERAL = range(len(OUTPUTS))
BUCKETS = 2**16

_LONGEST = 16  # tokens, beyond which length tells nothing more
_find_tokens = regex.compile(rf"{TOKEN}|[.,{''.join(QUESTION_MARKS)}]").findall


def buckets_of(query: str) -> Ints:
    """The numbers of a query's features. The first is the bias."""
    written = _find_tokens(query)
    tokens = ["?" if token in QUESTION_MARKS else fold(token) for token in written]
    capitals = [token[0].isupper() for token in written]
    features = [
        *tokens,
        *map(" ".join, pairwise(["^", *tokens, "$"])),
        " ".join(["^", *tokens[:2]]),
        f"length {min(len(tokens), _LONGEST) // 2}",
        f"shape {capitals[0]} {all(capitals)} {tokens[-1] == '?'}",
    ]
    return np.unique([0, *(zlib.crc32(feature.encode()) % BUCKETS for feature in features)])


def wording_logits(weights: Floats, query: str) -> Floats:
    """The log-odds of each of `OUTPUTS`, under weights of the shape (buckets, outputs)."""
    return weights[buckets_of(query)].sum(axis=0)
