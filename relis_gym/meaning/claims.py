"""Whether two sentences on the same subject agree.

Shared words and cosines say what a sentence is about, not what it claims: a sentence is closer to
its own denial than to its paraphrase. So the caller finds sentences on one subject, and `compare`
looks for the three ways in which they can still differ. It reads words and needs no model.
"""

import tomllib
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import regex

from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.words import TOKEN, fold

_NEARBY = 3  # content words on either side, which say what a word is said of
_SHORTEST_ROOT = 4  # letters after a negative prefix: "unsafe", but not "unit"
_LAST_DAY = 31
_GROUPED = r"\d{1,3}(?:[,.']\d{3})+(?!\d)"
_find_pieces = regex.compile(
    rf"(?V1){_GROUPED}|\d+(?:[.,:]\d+)?|[\p{{Sc}}%,;:()—–]|\b\w+n['’]t\b|"
    + TOKEN.removeprefix("(?V1)")
).findall
_is_grouped = regex.compile(_GROUPED).fullmatch
_is_year = regex.compile(r"(?:19|20)\d\d").fullmatch
_is_currency = regex.compile(r"\p{Sc}").fullmatch
# The ending of an ordinal, and the narrow space between thousands.
_DIGIT_TRIMMINGS = regex.compile(r"(?<=\d)(?:(?:st|nd|rd|th)\b(?: of\b)?|\u202f(?=\d))")
_BREAKS = frozenset(",;:()—–")


class Relation(Enum):
    AGREES = "agrees"  # nothing was found that sets the two apart
    DENIES = "denies"  # "was approved", "was not approved"
    OPPOSITE = "opposite"  # "was approved", "was rejected"
    OTHER_FIGURE = "other figure"  # "12 dead", "40 dead"; "on 12 April", "on 17 May"


class Figure(NamedTuple):
    kind: str  # count, money, percent, year, month, day, weekday or time
    value: float | str
    unit: str = ""  # of a count: the stem of the next content word, such as "boat"


class Claim(NamedTuple):
    """What a sentence says, as far as its words show."""

    stems: tuple[str, ...]  # of its content words, in order
    denials: tuple[tuple[str, ...], ...]  # the stems that each negation governs, nearest first
    figures: tuple[Figure, ...]
    roots: dict[str, str]  # by stem, the stem without its negative prefix
    language: str


def compare(one: str, other: str, language: str) -> Relation:
    """How two sentences on one subject stand to each other. Their order does not matter."""
    a = claim_of(one, language)
    b = claim_of(other, language)
    opposed = set(_opposed_stems(a, b))
    at_issue = (set(a.stems) & set(b.stems)) | opposed
    denied = _denies(a, at_issue) != _denies(b, at_issue)
    if denied != bool(opposed):  # "not approved" agrees with "rejected"
        return Relation.DENIES if denied else Relation.OPPOSITE
    return Relation.OTHER_FIGURE if figures_differ(a.figures, b.figures) else Relation.AGREES


def figures_differ(these: tuple[Figure, ...], those: tuple[Figure, ...]) -> bool:
    """Whether both give figures of one kind, or count one thing, and share no value for it."""
    ours = _values(these)
    theirs = _values(those)
    return any(ours[what].isdisjoint(theirs[what]) for what in ours.keys() & theirs.keys())


@lru_cache(maxsize=1 << 14)
def claim_of(sentence: str, language: str) -> Claim:
    """The words, denials and figures by which a sentence is compared with another."""
    lists = _lists(language)
    words = words_of(sentence)
    stems = stem_words(words, language)
    content = [
        stem if _is_content(word, language) else "" for word, stem in zip(words, stems, strict=True)
    ]
    denials = tuple(_denials(words, content, language))
    figures = tuple(_figures(words, content, lists))
    roots = {
        stem: stem_words([word.removeprefix(prefix)], language)[0]
        for word, stem in zip(words, content, strict=True)
        for prefix in lists.prefixes
        if stem and word.startswith(prefix) and len(word) >= len(prefix) + _SHORTEST_ROOT
    }
    return Claim(tuple(filter(None, content)), denials, figures, roots, language)


def words_of(sentence: str) -> list[str]:
    """Its folded words and numbers, with the marks that part clauses. "didn't" is one word."""
    return _find_pieces(fold(_DIGIT_TRIMMINGS.sub("", sentence)))


def is_negation(word: str, language: str) -> bool:
    """Whether the word denies, as "not" and "didn't" do."""
    return word in _lists(language).negations or word.endswith(("n't", "n’t"))


def opposite_of(word: str, language: str) -> str | None:
    """A listed word of the opposite sense, if there is one."""
    lists = _lists(language)
    against = lists.opposites.get(stem_words([word], language)[0], ())
    return min(
        (pole for pole in lists.poles if stem_words([pole], language)[0] in against), default=None
    )


def contrast_words(language: str) -> frozenset[str]:
    """Those that set one clause against another, such as "but"."""
    return _lists(language).contrasts


@cache
def listed_stems(language: str) -> dict[str, set[str]]:
    """The stems of numbers, dates, negations and words that have an opposite, by those names."""
    lists = _lists(language)
    words = {
        "number": [*lists.numbers, *lists.scales],
        "date": [*(lists.months - lists.light), *lists.weekdays],
        "capitalised date": [*lists.months],
        "negation": [*lists.negations],
        "opposite": [*lists.poles],
    }
    return {name: set(stem_words(listed, language)) for name, listed in words.items()}


def clauses_of(words: list[str], language: str) -> Iterator[range]:
    """The range of words of each clause."""
    contrasts = contrast_words(language)
    breaks = [at for at, word in enumerate(words) if word in _BREAKS or word in contrasts]
    return map(range, [0, *breaks], [*breaks, len(words)])


def negates(words: list[str], at: int, language: str) -> bool:
    """Whether this word denies what follows: "not safe" or "failed to", but not "not only"."""
    lists = _lists(language)
    pair = "_".join(words[at : at + 2])
    return pair in lists.refusals or (is_negation(words[at], language) and pair not in lists.idioms)


class _Lists(NamedTuple):
    """claims.toml for one language."""

    negations: frozenset[str]
    refusals: frozenset[str]
    idioms: frozenset[str]
    contrasts: frozenset[str]
    light: frozenset[str]
    prefixes: tuple[str, ...]
    numbers: dict[str, int]
    scales: dict[str, int]
    units: dict[str, str]
    months: frozenset[str]
    weekdays: frozenset[str]
    poles: frozenset[str]  # the words that have an opposite
    opposites: dict[str, frozenset[str]]  # by stem
    synonyms: dict[str, frozenset[str]]  # by stem, with itself


@cache
def _lists(language: str) -> _Lists:
    tables = tomllib.loads(Path(__file__).with_name("claims.toml").read_text("utf-8"))

    def words(table: str) -> list[str]:
        return fold(tables[table].get(language, "")).split()

    poles: set[str] = set()
    opposites: dict[str, frozenset[str]] = defaultdict(frozenset)
    synonyms: dict[str, frozenset[str]] = defaultdict(frozenset)
    for line in tables["opposites"].get(language, []):
        poles.update(fold(line).replace("/", " ").split())
        sides = [frozenset(stem_words(side.split(), language)) for side in fold(line).split("/")]
        for side, against in (sides, sides[::-1]):
            for stem in side:
                opposites[stem] |= against
                synonyms[stem] |= side
    return _Lists(
        negations=frozenset(words("negations")),
        refusals=frozenset(words("refusals")),
        idioms=frozenset(words("idioms")),
        contrasts=frozenset(words("contrasts")),
        light=frozenset(words("light")),
        prefixes=tuple(words("prefixes")),
        numbers={word: value for value, word in enumerate(words("numbers"), 2)}
        | tables["tens"].get(language, {}),
        scales=tables["scales"],
        units=tables["units"],
        months=frozenset(words("months")),
        weekdays=frozenset(words("weekdays")),
        poles=frozenset(poles),
        opposites=dict(opposites),
        synonyms=dict(synonyms),
    )


def _is_content(word: str, language: str) -> bool:
    lists = _lists(language)
    if word in lists.poles:  # "more" and "before" are stop words
        return True
    is_empty = word in stop_words(language) or word in lists.light or word in lists.numbers
    return word[0].isalpha() and not is_empty and not is_negation(word, language)


def _denials(words: list[str], content: list[str], language: str) -> Iterator[tuple[str, ...]]:
    """A negation governs the rest of its clause or, as the clause's last word, what came before."""
    for clause in clauses_of(words, language):
        at = next((at for at in clause if negates(words, at, language)), None)
        if at is not None:
            after = content[at + 1 : clause.stop]
            before = content[clause.start : at][::-1]
            if governed := tuple(filter(None, after if any(after) else before)):
                yield governed


def _denies(claim: Claim, at_issue: set[str]) -> bool:
    """A negation counts if the word that it governs is at issue, or most of its clause is."""
    return any(
        governed[0] in at_issue or 2 * len(at_issue.intersection(governed)) > len(governed)
        for governed in claim.denials
    )


def _opposed_stems(a: Claim, b: Claim) -> Iterator[str]:
    """Opposites that are said of the same thing, where neither sentence has both senses."""
    lists = _lists(a.language)
    ours = set(a.stems)
    theirs = set(b.stems)
    for stem in ours - theirs:
        against = {word for word, root in b.roots.items() if root == stem}
        against |= {a.roots[stem]} if stem in a.roots else set()
        against |= lists.opposites.get(stem, set())
        if against & ours or theirs & lists.synonyms.get(stem, set()):
            continue
        for opposite in against & theirs:
            if _near(a, stem) & _near(b, opposite):
                yield from (stem, opposite)


def _near(claim: Claim, stem: str) -> set[str]:
    at = claim.stems.index(stem)
    return set(claim.stems[max(0, at - _NEARBY) : at + _NEARBY + 1])


def _figures(words: list[str], content: list[str], lists: _Lists) -> Iterator[Figure]:
    padded = ["", *words, "", ""]
    for at, word in enumerate(words):
        before = padded[at]
        after = padded[at + 2]
        after_next = padded[at + 3]
        if word in lists.weekdays:
            yield Figure("weekday", word)
        elif word in lists.months:
            # "May" and "march" are other words too, except in a date.
            in_date = before == "in" or any(near[:1].isdigit() for near in padded[at - 1 : at + 3])
            if in_date or word not in lists.light:
                yield Figure("month", word)
        elif word[0].isdecimal() and ":" in word:
            yield Figure("time", _value(word.removesuffix(":00").replace(":", ".")))
        elif word[0].isdecimal() or (word in lists.numbers and before not in lists.numbers):
            value = lists.numbers[word] if word in lists.numbers else _value(word)
            if word in lists.numbers and after in lists.numbers:  # "twenty-eight"
                value += lists.numbers[after]
                after = after_next
            if after in lists.scales:
                value = round(value * lists.scales[after], 2)
                after = after_next
            if _is_currency(before) or _is_currency(after):
                yield Figure("money", value)
            elif after in lists.units:
                yield Figure(lists.units[after], value)
            elif _is_year(word):
                yield Figure("year", value)
            elif value <= _LAST_DAY and lists.months & {before, after}:
                yield Figure("day", value)
            else:
                yield Figure("count", value, next(filter(None, content[at + 1 : at + 4]), ""))


def _value(digits: str) -> float:
    if _is_grouped(digits):
        return float(regex.sub(r"\D", "", digits))
    return float(digits.replace(",", "."))


def _values(figures: tuple[Figure, ...]) -> dict[tuple[str, str], set[float | str]]:
    values = defaultdict(set)
    for kind, value, unit in figures:
        values[kind, ""].add(value)
        values[kind, unit].add(value)
    return values
