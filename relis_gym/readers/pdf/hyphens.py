"""Whether a hyphen at the end of a line belongs to the word."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from relis_gym.readers.prose import word_set

_WORD = re.compile(r"\w+(?:-\w+)*")
_HEAD = re.compile(r"\w+(?:-\w+)*(?=-$)")
_BROKEN_ADDRESS = re.compile(r"(?:://\S*[.-]|www\.)$")
# First halves that keep their hyphen before a word, even where a dictionary has the two as one.
_COMPOUNDING = word_set("cross full half high long self short well")
_PREFIXES = word_set("ab ad al be bi con de di dis em en im in mis per pro re sub un")
_ENDINGS = word_set("able age ally ance ant ate ful hood ing ion less ness ship some wise")
_CONJUNCTIONS = frozenset(("and", "or", "und", "oder"))
_COMMON = 200  # uses in the dictionary's corpus


class Hyphens:
    """Goes by how the document spells the word elsewhere, and then by an English dictionary."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words = {word for line in lines for word in _WORD.findall(line.lower())}
        self._is_english = not self._words.isdisjoint(("the", "and", "of", "with"))

    def join(self, line: str, following: str) -> str:
        """`line` with whatever must stand between it and the next."""
        head, tail = _HEAD.search(line[-60:]), _WORD.match(following)
        if line.endswith(("\xad", "—", "/")) or _is_unspaced(line[-1], following[0]):
            return line.removesuffix("\xad")
        if _BROKEN_ADDRESS.search(line[-100:]) and following[0].islower():
            return line
        if not (head and tail):
            return line if re.search(r"\S[-–]$", line[-2:]) else f"{line} "
        if tail[0] in _CONJUNCTIONS and f"{head[0]}{tail[0]}".lower() not in self._words:
            return f"{line} "  # short- and long-term
        return line if self._is_compound(head[0], tail[0]) else line[:-1]

    def _is_compound(self, head: str, tail: str) -> bool:
        if f"{head}-{tail}".lower() in self._words:
            return True
        first, second = head.rpartition("-")[2], tail.partition("-")[0]
        if (first + second).lower() in self._words:
            return False
        if not (first.isalpha() and second.isalpha()) or first[-1].isupper() != second[0].isupper():
            return True
        first, second = first.lower(), second.lower()
        if not self._is_english or second in _ENDINGS:
            return False
        uses = _dictionary()
        is_chain = "-" in head + tail
        are_words = min(uses[first], uses[second]) >= _COMMON and (is_chain or len(second) > 2)
        if first in _COMPOUNDING:
            return are_words
        is_one_word = uses[first + second] >= _COMMON / 2
        return are_words and not is_one_word and first not in _PREFIXES


def _is_unspaced(*characters: str) -> bool:
    return all("\u3000" <= c <= "\u9fff" or "\uff00" <= c <= "\uff65" for c in characters)


@cache
def _dictionary() -> Any:
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency
