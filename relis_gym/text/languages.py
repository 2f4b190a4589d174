"""What differs between languages: stop words and stems, and how to tell which one a text is in."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import regex
import Stemmer

from relis_gym.support.errors import check_choice

UNDETERMINED = "und"
ENGLISH_STEMS = Path(__file__).with_name("english_stems.txt")  # from the encoder's vocabulary

# Snowball has no stemmer for these.
_UNSTEMMED = {"he", "ja", "ko", "th", "uk", "zh", UNDETERMINED}
_HEBREW_PREFIX = regex.compile(r"^(?:ו?[שמ]ה|ו?[בהלשמ]|ו)(?=.{3})")
_SURROGATE = regex.compile(r"\p{Cs}")
_LATIN = regex.compile(r"\p{Latin}+")
_ACCENTED = regex.compile(r"(?V1)[\p{Latin}--\p{ASCII}]")
_OTHER_SCRIPT = regex.compile(r"(?V1)[[\p{L}\p{M}]--\p{Latin}]+")
_SAMPLE_TEXTS = 20
_SAMPLE_CHARACTERS = 3000
_SURE = 0.9  # the probability from which the detector is believed
_SHORT_SAMPLE = 200  # characters
_FEW_WORDS = 8
_SURELY_ENGLISH = 0.3  # as a share of stop words; English prose has about 0.4


@cache
def _stop_lists() -> dict[str, frozenset[str]]:
    lists = tomllib.loads(Path(__file__).with_name("stop_words.toml").read_text("utf-8"))
    sets = {code: frozenset(words.casefold().split()) for code, words in lists.items()}
    return {**sets, UNDETERMINED: frozenset()}


def known_languages() -> list[str]:
    """The codes of the languages that have a stop list."""
    return sorted(_stop_lists())


def check_language(language: str) -> None:
    """Refuse a language that has no stop list."""
    check_choice("language", language, known_languages())


def stop_words(language: str) -> frozenset[str]:
    """The language's function words, case-folded."""
    return _stop_lists()[language]


@cache
def english_stems() -> list[str]:
    """The stems of about 14,000 common English words, the commonest first."""
    return ENGLISH_STEMS.read_text("utf-8").split()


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
    if not sample.isascii() and _is_in_another_script(sample):
        return _in_another_script(_LATIN.sub("", sample))  # names and links would mislead
    return _in_latin_script(sample)


def _in_latin_script(sample: str) -> str:
    """Names and notes resemble many languages, so any but English needs evidence."""
    words = sample.lower().split()
    english = _count_stop_words(words, "en")
    is_long = len(sample) >= _SHORT_SAMPLE
    if is_long and english >= _SURELY_ENGLISH * len(words):
        return "en"
    # "A", "in" and "to" are words of many languages.
    seems_english = _count_stop_words([w for w in words if len(w) > 2], "en") > len(words) / 20
    accents = len(_ACCENTED.findall(sample))
    has_many_accents = accents > max(1, len(sample) / 100)
    is_enough = len(words) >= (_FEW_WORDS / 2 if accents else _FEW_WORDS)
    may_be_other = not seems_english and (has_many_accents or is_enough)
    ahead = {code for code in _stop_lists() if _count_stop_words(words, code) > max(english, 1)}
    if not (ahead or may_be_other):
        return "en"
    language, is_sure = _ask_detector(sample)
    is_believed = language in ahead or (may_be_other and (has_many_accents or is_sure))
    return language if is_believed else "en"


def _in_another_script(sample: str) -> str:
    language, _ = _ask_detector(sample)
    words = sample.split()
    # A line of Hindi passes for Marathi or Nepali.
    is_hindi = 4 * _count_stop_words(words, "hi") >= len(words) > 0
    return "hi" if is_hindi else language


def _is_in_another_script(text: str) -> bool:
    """Goes by bytes, since a Chinese character says as much as three Latin letters."""
    other = "".join(_OTHER_SCRIPT.findall(text)).encode()
    return bool(other) and len(other) > sum(map(len, _LATIN.findall(text)))


def _count_stop_words(words: list[str], language: str) -> int:
    return sum(map(stop_words(language).__contains__, words))


def _ask_detector(text: str) -> tuple[str, bool]:
    """The language, and whether the detector is sure of it."""
    code, probability = _detector().classify(_SURROGATE.sub("", text))
    return code if code in _stop_lists() else UNDETERMINED, probability > _SURE


@cache
def _detector() -> Any:
    """It takes half a second to load, so text that is plainly English never gets here."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
