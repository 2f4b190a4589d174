"""What `quality` reads from each sentence's own text.

Its weights were learnt for exactly these definitions, so they borrow no rule that may change, such
as those of eligibility.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from relis_gym.support.arrays import Floats, Ints

_PRONOUN = r"(?:He|She|They|It|His|Her|Their|Its|This|That|These|Those|Such)\b"
_CONNECTIVE = r"(?:But|And|However|Yet|So|Also|Still|Meanwhile|Then|Instead|Or|Now|Even)\b"
_SPEECH = r"(?:said|says|told|added)\b"
_LEANS = rf"^\W*(?:{_PRONOUN}|{_CONNECTIVE})|, ?\W*(?:s?he|they) {_SPEECH}"
_SPEAKER = re.compile(
    rf"(?:^|[a-z,'\"”] )(?<![Tt]he )([A-Z][a-z]+)(?:,? (?:{_SPEECH}|who\b)|, \d\d,)"
    r"|said ([A-Z][a-z]+)[.,]"
)


def _compiled(patterns: Mapping[str, str]) -> dict[str, re.Pattern[str]]:
    return {name: re.compile(pattern) for name, pattern in patterns.items()}


_PATTERNS = _compiled(
    {
        "loose punctuation": r" (?:[,.;:](?: |$)|'s|n't|\))|\( |[,;:][,.;]",
        "broken start": r"""^(?:\W*[a-z]|[^\w`"“‘'„«¿¡$€£])""",
        "broken end": r"""[^.!?'")”’»。！？؟।]$""",
        "run together": r"[a-z,] (?:The|A|In|It|But|He|She|They|This|We|There) |[a-z]{3}\. [a-z]",
        "markup": r"&\w+;|^\W*[QA]:|www\.|http|\d{3}-\d{4}|\. ?\. ?\.",
        "capitals": r"[A-Z]{4}",
        "leaning": _LEANS,
        "number": r"\d",
    }
)
_OPENING_PATTERNS = _compiled(
    {
        "opens with a day": r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun|[Tt]o|[Yy]ester)day",
        "opens with a reference": rf"""{_LEANS}|^(?:``|["“„«])|{_SPEAKER.pattern}""",
        "opens with 'the'": r"^The [a-z]",
    }
)
_QUOTATION_MARK = re.compile("``|''|[\"“”„«»]")

# A sentence earns nothing by going beyond these, as an optimiser would have it do.
_AMPLE_WORDS = 35
_AMPLE_COMMAS = 3
_AMPLE_TOKENS_PER_WORD = 1.1

FLAGS = (*_PATTERNS, "unclosed quotation or bracket")
MEASURES = ("log length", "commas", "tokens per word")
OPENINGS = tuple(_OPENING_PATTERNS)


def flags(texts: Sequence[str]) -> Floats:
    """(sentences, FLAGS), each 0 or 1."""
    unclosed = [
        len(_QUOTATION_MARK.findall(text)) % 2 == 1 or text.count("(") != text.count(")")
        for text in texts
    ]
    return np.column_stack([*_matches(_PATTERNS, texts), unclosed]).astype(float)


def measures(texts: Sequence[str], words: Ints, tokens: Ints) -> Floats:
    """(sentences, MEASURES), from each sentence's counts."""
    commas = [text.count(", ") for text in texts]
    return np.column_stack(
        [
            np.log(np.clip(words, 1, _AMPLE_WORDS)),
            np.sqrt(np.minimum(commas, _AMPLE_COMMAS)),
            np.minimum(tokens / np.maximum(words, 1), _AMPLE_TOKENS_PER_WORD),
        ]
    )


def openings(texts: Sequence[str]) -> Floats:
    """(sentences, OPENINGS), which count for the first sentence of a summary alone."""
    return np.column_stack(_matches(_OPENING_PATTERNS, texts)).astype(float)


def opening_traits(text: str) -> list[str]:
    """The names of the `OPENINGS` that one sentence has."""
    return [name for name, pattern in _OPENING_PATTERNS.items() if pattern.search(text)]


def bare_surnames(text: str) -> list[str]:
    """People named by one word, as in "Varga said"."""
    return [before or after for before, after in _SPEAKER.findall(text)]


def _matches(patterns: Mapping[str, re.Pattern[str]], texts: Sequence[str]) -> list[list[bool]]:
    return [[bool(found) for found in map(p.search, texts)] for p in patterns.values()]
