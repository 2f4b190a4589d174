"""What differs between languages: stop words and stems, and how to tell which one a text is in."""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import pycld2
import regex
import Stemmer

from relis_gym.support.errors import check_choice

UNDETERMINED = "und"

# Snowball has no stemmer for these.
_UNSTEMMED = {"he", "ja", "ko", "th", "uk", "zh", UNDETERMINED}
_HEBREW_PREFIX = regex.compile(r"^(?:ו?[שמ]ה|ו?[בהלשמ]|ו)(?=.{3})")
_CODE_OF_CLD2 = {"iw": "he", "nn": "no", "zh-Hant": "zh"}
_UNPRINTABLE = regex.compile(r"\p{C}")
_NOT_LATIN = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
_CYRILLIC = regex.compile(r"[\u0400-\u04ff]")
_NOT_ASCII = regex.compile(r"(?V1)[\p{L}--\p{ASCII}]")
_SAMPLE_TEXTS = 20
_SAMPLE_CHARACTERS = 3000
_SHORT_SAMPLE = 200
_FEW_WORDS = 30  # characters


@cache
def _stop_lists() -> dict[str, frozenset[str]]:
    lists = tomllib.loads(files(__package__).joinpath("stop_words.toml").read_text("utf-8"))
    sets = {code: frozenset(words.casefold().split()) for code, words in lists.items()}
    return {**sets, UNDETERMINED: frozenset()}


def check_language(language: str) -> None:
    check_choice("language", language, sorted(_stop_lists()))


def stop_words(language: str) -> frozenset[str]:
    return _stop_lists()[language]


def stem_words(words: list[str], language: str) -> list[str]:
    """The stem of each case-folded word."""
    if language == "he":
        return [_HEBREW_PREFIX.sub("", word) for word in words]
    if language in _UNSTEMMED:
        return words
    # A stemmer is not thread-safe and costs little to make. Its cache only slows unique words.
    stems = Stemmer.Stemmer("porter" if language == "en" else language, 0).stemWords(words)
    # As in ROUGE, short words stay whole: "is" is no plural of "i".
    return [
        stem if stem and len(word) > 3 else word for word, stem in zip(words, stems, strict=True)
    ]


def detect_language(texts: Sequence[str]) -> str:
    """The main language of the texts, or `und` if it has no stop list."""
    some = list(dict.fromkeys(texts[:: max(1, len(texts) // _SAMPLE_TEXTS)]))[:_SAMPLE_TEXTS]
    sample = " ".join(text[: _SAMPLE_CHARACTERS // len(some)] for text in some)
    if not sample.isprintable():  # CLD2 refuses control characters and unassigned code points
        sample = _UNPRINTABLE.sub(" ", sample)
    # In a few words of the Latin script, names resemble many languages. English is the likeliest.
    is_short = len(sample) < _SHORT_SAMPLE and not _NOT_LATIN.search(sample)
    is_plain = sample.isascii() or not _NOT_ASCII.search(sample)
    hint = {"hintLanguage": "en"} if is_short and is_plain else {}
    if len(sample) < _SHORT_SAMPLE and _CYRILLIC.search(sample):
        hint = {"hintLanguage": "ru"}  # unaided, CLD2 gives up on a few lines of Russian
    guess = not (is_short or is_plain)
    _, _, ((_, code, _, _), *_) = pycld2.detect(sample, isPlainText=True, bestEffort=guess, **hint)
    code = _CODE_OF_CLD2.get(code, code)
    if code in _stop_lists():
        return code
    undecided = code == "un" or (is_plain and len(sample) < _FEW_WORDS)
    return "en" if undecided and not guess else UNDETERMINED
