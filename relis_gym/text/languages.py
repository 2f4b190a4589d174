"""What differs between languages: stop words and stems, and how to tell which one a text is in.

The detector is CLD3, which loads in 3 ms and has wheels for every Python that we support. CLD2 has
none for 3.14, and py3langid takes a second to load.
"""

import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import gcld3
import regex
import Stemmer

from relis_gym.support.errors import check_choice

UNDETERMINED = "und"

# Snowball has no stemmer for these.
_UNSTEMMED = {"he", "ja", "ko", "th", "uk", "zh", UNDETERMINED}
_HEBREW_PREFIX = regex.compile(r"^(?:ו?[שמ]ה|ו?[בהלשמ]|ו)(?=.{3})")
_CODE_OF_CLD3 = {"iw": "he"}
_SURROGATE = regex.compile(r"\p{Cs}")
_LATIN = regex.compile(r"\p{Latin}+")
_ACCENTED = regex.compile(r"(?V1)[\p{Latin}--\p{ASCII}]")
_OTHER_SCRIPT = regex.compile(r"(?V1)[[\p{L}\p{M}]--\p{Latin}]+")
_SAMPLE_TEXTS = 20
_SAMPLE_CHARACTERS = 3000
_DETECTOR_BYTES = 700  # which CLD3 takes from all over the sample
_SHORT_SAMPLE = 200  # characters
_FEW_WORDS = 8
_SURELY_ENGLISH = 0.3  # as a share of stop words; English prose has about 0.4


@cache
def _stop_lists() -> dict[str, frozenset[str]]:
    lists = tomllib.loads(files(__package__).joinpath("stop_words.toml").read_text("utf-8"))
    sets = {code: frozenset(words.casefold().split()) for code, words in lists.items()}
    return {**sets, UNDETERMINED: frozenset()}


def known_languages() -> list[str]:
    return sorted(_stop_lists())


def check_language(language: str) -> None:
    check_choice("language", language, known_languages())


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
    language, is_sure = _ask_cld3(sample)
    if _count_stop_words(words, language) > max(english, 1):
        return language
    # "A", "in" and "to" are words of many languages.
    if _count_stop_words([word for word in words if len(word) > 2], "en") > len(words) / 20:
        return "en"
    accents = len(_ACCENTED.findall(sample))
    has_many_accents = accents > max(1, len(sample) / 100)
    is_enough = len(words) >= (_FEW_WORDS / 2 if accents else _FEW_WORDS)
    return language if has_many_accents or (is_sure and is_enough) else "en"


def _in_another_script(sample: str) -> str:
    language, _ = _ask_cld3(sample)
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


def _ask_cld3(text: str) -> tuple[str, bool]:
    """The language, and whether CLD3 is sure of it."""
    found = gcld3.NNetLanguageIdentifier(0, _DETECTOR_BYTES).FindLanguage(_SURROGATE.sub("", text))
    code = _CODE_OF_CLD3.get(found.language, found.language)
    return code if code in _stop_lists() else UNDETERMINED, found.probability > 0.9
