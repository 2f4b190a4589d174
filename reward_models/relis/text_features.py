"""Features of a summary as a text: its sentences' faults, and how they follow one another.

They read the summary's own sentences and nothing else of the cluster. Each is a mean or is bounded,
so that they serve at any budget.
"""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import PADDING, Bools, Floats, Ints, offsets
from relis_gym.support.jit import kernel
from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.words import find_tokens, fold

# What `quality` reads from each sentence's own text.
#
# Its weights were learnt for exactly these definitions, so they borrow no rule that may change,
# such as those of eligibility.

_PRONOUN = r"(?:He|She|They|It|His|Her|Their|Its|This|That|These|Those|Such)\b"
_CONNECTIVE = r"(?:But|And|However|Yet|So|Also|Still|Meanwhile|Then|Instead|Or|Now|Even)\b"
_SPEECH = r"(?:said|says|told|added)\b"
_NEEDS_CONTEXT = rf"^\W*(?:{_PRONOUN}|{_CONNECTIVE})|, ?\W*(?:s?he|they) {_SPEECH}"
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
        "leaning": _NEEDS_CONTEXT,
        "number": r"\d",
    }
)
_OPENING_PATTERNS = _compiled(
    {
        "opens with a day": r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun|[Tt]o|[Yy]ester)day",
        "opens with a reference": rf"""{_NEEDS_CONTEXT}|^(?:``|["“„«])|{_SPEAKER.pattern}""",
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


# Features of the set of sentences, and of their order.

_OF_SET = ("many sentences", "repeated trigrams", "retold sentences")
_OF_ORDER = (
    "links to the sentence before",
    "links to the opening",
    "sentences with nothing given",
    "surnames not introduced",
)
_TO_PREVIOUS, _TO_OPENING, _UNGIVEN, _UNNAMED = range(len(_OF_ORDER))
ORDER_FEATURE_NAMES = (*OPENINGS, "ends cut off", *_OF_ORDER)
TEXT_FEATURE_NAMES = (*FLAGS, *MEASURES, *_OF_SET, *ORDER_FEATURE_NAMES)

_BROKEN_END = FLAGS.index("broken end")
# Sentences; outside this range their number neither helps nor harms.
_FEW = 8
_MANY = 14
_RETOLD_FROM = 0.35  # the cosine of two sentences' stems above which one repeats the other
_AMPLE_LINK = 2.0


class Sets(NamedTuple):
    """Sentence s holds `item[start[s]:start[s + 1]]`, each once and each below `size`."""

    start: Ints
    item: Ints
    size: int


class Sentences(NamedTuple):
    flags: Floats
    measures: Floats
    openings: Floats
    stems: Sets  # other than stop words
    surnames: Sets  # numbered as the stems are
    trigrams: Sets


@once_per_cluster
def describe(cluster: Cluster) -> Sentences:
    """What the features read of each sentence of the cluster."""
    texts = [sentence.text for sentence in cluster.sentences]
    language = cluster.language
    stop = stop_words(language)
    words = [[fold(token) for token in find_tokens(text)] for text in texts]
    names = [[fold(name) for name in bare_surnames(text)] for text in texts]
    forms = list({word for listed in words + names for word in listed})
    stem = dict(zip(forms, stem_words(forms, language), strict=True))
    numbers: dict[Hashable, int] = {}
    stems, surnames = (
        _sets(([stem[word] for word in row if word not in stop] for row in rows), numbers)
        for rows in (words, names)
    )
    tokens = np.array([len(row) for row in words])
    return Sentences(
        flags(texts),
        measures(texts, cluster.lengths, tokens),
        openings(texts),
        stems._replace(size=len(numbers)),
        surnames,
        _sets((zip(row, row[1:], row[2:], strict=False) for row in words), {}),
    )


def _sets(rows: Iterable[Iterable[Hashable]], numbers: dict[Hashable, int]) -> Sets:
    listed = [[numbers.setdefault(key, len(numbers)) for key in dict.fromkeys(row)] for row in rows]
    items = np.array([item for row in listed for item in row], np.int32)
    return Sets(offsets(np.array([len(row) for row in listed])), items, len(numbers))


def text_features(sentences: Sentences, summaries: Ints) -> Floats:
    """(summaries, TEXT_FEATURE_NAMES)."""
    features = np.zeros((len(summaries), len(TEXT_FEATURE_NAMES)))
    _fill(sentences, summaries, features)
    return features


@kernel
def _fill(sentences: Sentences, summaries: Ints, features: Floats) -> None:
    flags, measures, openings, stems, surnames, trigrams = sentences
    holders = np.zeros((3, stems.size), np.int32)
    seen = np.zeros(max(trigrams.size, stems.size), np.bool_)
    for row in range(len(summaries)):
        summary = summaries[row][summaries[row] != PADDING]
        if len(summary) == 0:
            continue
        out = _append_means(flags, summary, 0.5, features[row])  # the first fault jars most
        out = _append_means(measures, summary, 1.0, out)
        out[0] = min(max(len(summary), _FEW), _MANY)
        out[1] = _repeated(trigrams, summary, seen)
        out[2] = _retold(stems, summary, seen)
        out = _append_means(openings, summary[:1], 1.0, out[len(_OF_SET) :])
        out[0] = flags[summary[-1], _BROKEN_END]
        _links(stems, surnames, summary, holders, out[1:])


@kernel
def _append_means(table: Floats, summary: Ints, power: float, out: Floats) -> Floats:
    """Write a power of each column's mean over the summary, and return the rest of `out`."""
    for column in range(table.shape[1]):
        for sentence in summary:
            out[column] += table[sentence, column]
        out[column] = (out[column] / len(summary)) ** power
    return out[table.shape[1] :]


@kernel
def _held(sets: Sets, sentence: int) -> Ints:
    return sets.item[sets.start[sentence] : sets.start[sentence + 1]]


@kernel
def _mark(items: Ints, seen: Bools, value: bool) -> None:
    for item in items:
        seen[item] = value


@kernel
def _marked(items: Ints, seen: Bools) -> int:
    total = 0
    for item in items:
        total += seen[item]
    return total


@kernel
def _repeated(trigrams: Sets, summary: Ints, seen: Bools) -> float:
    """The mean share of a sentence's trigrams that came earlier."""
    total = 0.0
    for sentence in summary:
        own = _held(trigrams, sentence)
        total += _marked(own, seen) / max(len(own), 1)
        _mark(own, seen, True)
    for sentence in summary:
        _mark(_held(trigrams, sentence), seen, False)
    return total / len(summary)


@kernel
def _retold(stems: Sets, summary: Ints, seen: Bools) -> float:
    """The root of the mean excess of a sentence's cosine with the most similar earlier one."""
    total = 0.0
    for place, sentence in enumerate(summary):
        own = _held(stems, sentence)
        closest = _RETOLD_FROM
        _mark(own, seen, True)
        for earlier in summary[:place]:
            other = _held(stems, earlier)
            closest = max(closest, _marked(other, seen) / np.sqrt(max(len(own) * len(other), 1)))
        _mark(own, seen, False)
        total += closest - _RETOLD_FROM
    return np.sqrt(total / len(summary))


@kernel
def _links(stems: Sets, surnames: Sets, summary: Ints, holders: Ints, out: Floats) -> None:
    """A stem that c sentences hold links any two of them by 1 / (c − 1): the topic says least."""
    # Places are counted from 1.
    count = holders[0]
    first = holders[1]
    last = holders[2]
    n = len(summary)
    for place, sentence in enumerate(summary, 1):
        for stem in _held(stems, sentence):
            count[stem] += 1
            first[stem] = first[stem] or place
    for place, sentence in enumerate(summary, 1):
        for name in _held(surnames, sentence):
            out[_UNNAMED] += (last[name] == 0) / n
        given = 0
        to_previous = to_opening = 0.0
        for stem in _held(stems, sentence):
            if last[stem]:
                given += 1
                to_previous += (last[stem] == place - 1) / (count[stem] - 1)
                to_opening += (first[stem] == 1) / (count[stem] - 1)
            last[stem] = place
        if place > 1:
            out[_TO_PREVIOUS] += np.sqrt(min(to_previous, _AMPLE_LINK)) / (n - 1)
            out[_TO_OPENING] += np.sqrt(min(to_opening, _AMPLE_LINK)) / (n - 1)
            out[_UNGIVEN] += (given == 0) / (n - 1)
    if n == 1:
        out[_UNGIVEN] = 1  # or a lone sentence would pass for a text without gaps
    out[_UNNAMED] = np.sqrt(out[_UNNAMED])
    for sentence in summary:
        for stem in _held(stems, sentence):
            count[stem] = first[stem] = last[stem] = 0
