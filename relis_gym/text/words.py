"""How length is counted, and what a token is."""

import math
import unicodedata
from collections.abc import Iterator, Sequence

import regex

_IDEOGRAPHIC = r"\p{Han}\p{Hiragana}\p{Katakana}"
_SOUTHEAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED = f"[{_IDEOGRAPHIC}{_SOUTHEAST_ASIAN}]"
_find_unspaced = regex.compile(_UNSPACED).search
_find_ideographs = regex.compile(f"[{_IDEOGRAPHIC}]").findall
_find_southeast_asian = regex.compile(f"[{_SOUTHEAST_ASIAN}]").findall

# A run of letters and digits; in a script without spaces, one character and its marks.
TOKEN = rf"(?V1)[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]+|{_UNSPACED}\p{{M}}*"
find_tokens = regex.compile(TOKEN).findall


def has_unspaced_script(text: str) -> bool:
    """Whether it holds a script that is written without spaces, such as Chinese."""
    return not text.isascii() and _find_unspaced(text) is not None


def count_words(text: str) -> int:
    """Runs of non-space characters, as ROUGE counts them.

    In a run, two Chinese or Japanese characters make a word, as do five Thai, Lao, Khmer or
    Burmese ones.
    """
    runs = text.split()
    if not has_unspaced_script(text):
        return len(runs)
    return sum(
        max(1, math.ceil(len(_find_ideographs(run)) / 2 + len(_find_southeast_asian(run)) / 5))
        for run in runs
    )


def count_collapsed(text: str) -> int:
    """`count_words` of a text with single spaces between its words, as a sentence has."""
    return count_words(text) if has_unspaced_script(text) else text.count(" ") + 1


def first_words(text: str, limit: int) -> str:
    """As much of `text` as `limit` words hold, with its line ends."""
    end = 0
    for run in regex.finditer(r"\S+", text):
        size = count_words(run[0])
        if size > limit:
            return text[: run.start() + len(run[0]) * limit // size]
        limit -= size
        end = run.end()
    return text[:end]


def fold(token: str) -> str:
    """One spelling for a token, whatever its case, ligatures or way of composing accents."""
    return token.lower() if token.isascii() else unicodedata.normalize("NFKC", token).casefold()


def fold_all(tokens: Sequence[str]) -> list[str]:
    """`fold` of each token."""
    joined = " ".join(tokens)
    return joined.lower().split() if joined.isascii() else list(map(fold, tokens))


def grams(tokens: Sequence[str], n: int) -> Iterator[tuple[str, ...]]:
    """Every run of n neighbouring tokens, in order."""
    return zip(*(tokens[skip:] for skip in range(n)), strict=False)
