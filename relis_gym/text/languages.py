"""What differs between languages: stop words and stems, and how to tell which one a text is in."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import regex
import Stemmer

from relis_gym.support.errors import check_choice

UNDETERMINED = "und"

# Snowball has no stemmer for these.
_UNSTEMMED = {"he", "ja", "ko", "th", "uk", "zh", UNDETERMINED}
_HEBREW_PREFIX = regex.compile(r"^(?:ו?[שמ]ה|ו?[בהלשמ]|ו)(?=.{3})")
_LANGUAGES_OF_SCRIPT = {
    "Arabic": ("ar",),
    "Cyrillic": ("ru", "uk"),
    "Devanagari": ("hi",),
    "Greek": ("el",),
    "Han": ("zh", "ja"),
    "Hangul": ("ko",),
    "Hebrew": ("he",),
    "Hiragana": ("ja",),
    "Thai": ("th",),
}
_SAMPLE_CHARACTERS = 3000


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
    """The language of the commonest script whose stop words are most frequent."""
    some = list(dict.fromkeys(texts[:100]))[:20]
    sample = " ".join(text[: _SAMPLE_CHARACTERS // len(some)] for text in some).casefold()
    candidates = _candidates(sample)
    words = Counter(sample if "zh" in candidates else regex.findall(r"[\p{L}\p{M}]+", sample))
    return max(candidates, key=lambda code: sum(words[w] for w in words.keys() & stop_words(code)))


def _candidates(sample: str) -> Sequence[str]:
    if not sample.isascii():
        latin, letters = (len(regex.findall(rf"\p{{{kind}}}", sample)) for kind in ("Latin", "L"))
        if 2 * latin < letters:
            uses = {s: len(regex.findall(rf"\p{{{s}}}", sample)) for s in _LANGUAGES_OF_SCRIPT}
            script = max(uses, key=uses.__getitem__)
            return _LANGUAGES_OF_SCRIPT[script] if 4 * uses[script] > letters else (UNDETERMINED,)
    others = {UNDETERMINED}.union(*_LANGUAGES_OF_SCRIPT.values())
    return [code for code in _stop_lists() if code not in others]  # English first: it wins ties
