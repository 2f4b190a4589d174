"""The themes of reviews and tickets: many short rows, of which some make the same point.

Themes are found once, in the whole input. Any part of it, such as the rows that a filter keeps,
has the same themes with its share of their rows, so that no two views disagree about a row.
"""

import tomllib
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from relis_gym.data.analyses import analyses_of
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.parts import Origin, Part, is_row, kinds_of, members, origin_of, sample_of
from relis_gym.grouping.points import (
    MOST_POINTS,
    SMALLEST,
    Remarks,
    Settings,
    by_subject,
    find_points,
    remarks_of,
    says_nothing,
)
from relis_gym.meaning.claims import Relation, claim_of, compare, is_negation, words_of
from relis_gym.meaning.points.match import AGAINST, ASIDE, FOR, KINDS, NEUTRAL, Matcher, matcher_for
from relis_gym.meaning.terms import WordEncoder
from relis_gym.support.arrays import Bools, Floats, Ints, first_places, one_thread, unit_rows
from relis_gym.text.document import Document
from relis_gym.text.languages import UNDETERMINED, detect_language, stop_words
from relis_gym.text.ngrams import numbered
from relis_gym.text.words import count_collapsed

# The fewest documents that have themes, and their most words at the median. Others are stories.
_OF_TABLE = (10, 150)
_OF_FILES = (20, 60)


@dataclass(frozen=True, eq=False)
class Theme:
    """A point, and the rows that make it. A row may be in several themes."""

    number: int  # the same in every part of the input
    point: "Point" = field(repr=False)
    rows: Ints  # in rising order
    sentences: Ints = field(repr=False)  # that make the point, the best quotation first
    among: int  # rows

    @property
    def title(self) -> str:
        return self.point.title

    @property
    def stance(self) -> str | None:
        return self.point.stance

    def within(self, part: Part) -> "Theme":
        """A theme of `part.cluster`, numbered in the cluster that the part was taken from."""
        rows = part.documents[self.rows]
        sentences = part.sentences[self.sentences]
        return replace(self, rows=rows, sentences=sentences)

    def to_dict(self) -> dict[str, object]:
        return {"title": self.title, "stance": self.stance, "count": len(self.rows)}


class Themes(NamedTuple):
    themes: tuple[Theme, ...]  # the largest first
    themed: Bools  # (documents,) is of a kind, rows or prose, that has themes
    non_answers: Ints  # documents
    points: tuple["Point", ...]  # of the whole input, by number

    def of_sentence(self, sentence: int) -> list[Theme]:
        return [theme for theme in self.themes if sentence in theme.sentences]

    def other_rows(self) -> Ints:
        """Those that say something, but in no theme."""
        taken = np.concatenate([self.non_answers, *(theme.rows for theme in self.themes)])
        return np.setdiff1d(np.flatnonzero(self.themed), taken)


def find_themes(cluster: Cluster) -> Themes:
    """By the encoder that the cluster's request names. Prose has none, and loads no model.

    A question for one fact is not worth encoding every row, so then no row has a theme or a count.
    """
    if cluster.query and not asks_for_themes(cluster.query, cluster.language):
        themed = np.zeros(len(cluster.documents), bool)
        for rows in kinds_of(cluster):
            themed[rows] = _are_remarks(cluster, rows)
        return Themes((), themed, np.zeros(0, np.int64), ())
    return _remembered(cluster.unasked, cluster.request.encoder)


def _remembered(cluster: Cluster, encoder: object) -> Themes:
    # A user's encoder need not be hashable. It is stored too, so that no other gets its id.
    key = Themes, encoder if isinstance(encoder, str | PathLike | None) else id(encoder)
    analyses = analyses_of(cluster)
    if key not in analyses:
        if origin := origin_of(cluster):
            found = _inherited(cluster, origin, _remembered(origin.whole, encoder))
        else:
            found = _discovered(cluster, encoder)
        analyses[key] = found, encoder
    return analyses[key][0]


def _discovered(cluster: Cluster, encoder: object) -> Themes:
    themes: list[Theme] = []
    themed = np.zeros(len(cluster.documents), bool)
    non_answers = np.zeros(0, np.int64)
    for rows in kinds_of(cluster):
        if not _are_remarks(cluster, rows):
            continue
        found, silent = discover(cluster, rows, encoder)
        made = [np.unique(cluster.document_of[sentences]) for _, sentences in found]
        if not is_row(cluster)[rows[0]] and not _are_reviews(made, len(rows) - len(silent)):
            continue
        themed[rows] = bool(found)
        non_answers = np.union1d(non_answers, silent)
        for (point, sentences), own in zip(found, made, strict=True):
            themes.append(Theme(len(themes), point, own, sentences, len(rows)))
    return Themes(_by_size(themes), themed, non_answers, tuple(theme.point for theme in themes))


def _are_remarks(cluster: Cluster, rows: Ints) -> bool:
    """Whether these are many short texts, and not the messages of one conversation."""
    is_table = is_row(cluster)[rows[0]]
    fewest, longest = _OF_TABLE if is_table else _OF_FILES
    if len(rows) < fewest:
        return False
    words = np.bincount(cluster.document_of, cluster.lengths, len(cluster.documents))[rows]
    if not words.any() or np.median(words[words > 0]) > longest:
        return False
    subjects = Counter(filter(None, (subject_of(cluster.documents[row]) for row in rows.tolist())))
    return is_table or 2 * max(subjects.values(), default=0) < len(rows)


def subject_of(document: Document) -> str:
    """A message's title, without "Re: " and the like."""
    return (document.title or "").rpartition(": ")[2]


def _are_reviews(rows_of_themes: list[Ints], n_rows: int) -> bool:
    """Short files may as well be reports of one event, unless several themes hold half of them."""
    return len(rows_of_themes) > 1 and 2 * len(np.unique(np.concatenate(rows_of_themes))) >= n_rows


def _inherited(part: Cluster, origin: Origin, whole: Themes) -> Themes:
    themes = []
    for theme in whole.themes:
        if len(rows := _renumbered(theme.rows, origin.documents)):
            sentences = _renumbered(theme.sentences, origin.sentences)
            among = int(np.sum(is_row(part) == is_row(part)[rows[0]]))
            themes.append(replace(theme, rows=rows, sentences=sentences, among=among))
    non_answers = _renumbered(whole.non_answers, origin.documents)
    return Themes(_by_size(themes), whole.themed[origin.documents], non_answers, whole.points)


def _renumbered(numbers: Ints, kept: Ints) -> Ints:
    return np.searchsorted(kept, numbers[np.isin(numbers, kept)])


def _by_size(themes: list[Theme]) -> tuple[Theme, ...]:
    return tuple(sorted(themes, key=lambda theme: (-len(theme.rows), theme.number)))


# From rows to themes: read their sentences, find their points, and count the rows of each.

FINE_TUNED = Settings()
# The remarks of one point lie further apart under other encoders.
OF_OTHER_MODELS = Settings(
    cut=(0.52, -0.4, -0.25, 0.05), slack=(0.17, 0.3), rivalry=0.33, same=0.25, sure=0.86
)
OF_WORDS = Settings(cut=(0.3, -0.3, -0.4, 0), slack=(0, 0), least=0.2, same=0.25)

_DETECTED = 300  # rows, which tell the languages
_FOREIGN_SHARE = 0.04
_UNQUOTABLE = 50  # words that are added to a remark that is more or less than a sentence
_CLEAR = 0.6  # the share of a side, for a stance


@dataclass(frozen=True, eq=False)
class Point:
    """What a theme says. Its title is the sentence that stands for it."""

    title: str
    stance: str | None
    centre: Floats  # the mean vector of its remarks
    matcher: Matcher

    def is_title(self, sentence: str) -> bool:
        return _title_of(sentence) == self.title

    def __getstate__(self) -> dict[str, object]:
        """A group can be pickled, with its title. A model cannot."""
        return {"title": self.title, "stance": self.stance}


def discover(cluster: Cluster, rows: Ints, encoder: Any) -> tuple[list[tuple[Point, Ints]], Ints]:
    """Each theme's point and sentences, the largest first; and the rows that say nothing."""
    sentences, written = remarks_of(cluster, rows)
    _, wordings = numbered([text.casefold() for text in written])
    _, firsts, remark = np.unique(wordings, return_index=True, return_inverse=True)
    texts = [written[first] for first in firsts.tolist()]
    lengths = np.array(list(map(count_collapsed, texts)))
    is_no_sentence = lengths != cluster.lengths[sentences[firsts]]
    matcher = matcher_for(encoder, _languages_of(cluster, rows))
    reading = matcher.read(texts)
    says_something = ~says_nothing(texts, lengths, reading)
    silent = np.setdiff1d(rows, cluster.document_of[sentences[says_something[remark]]])
    said = np.flatnonzero(says_something)
    if len(rows) - len(silent) < SMALLEST:
        return [], silent

    described = Remarks(
        vectors=reading.vectors[said],
        uses=np.bincount(remark)[said],
        lengths=(lengths + _UNQUOTABLE * is_no_sentence)[said],
        asides=reading.kinds[said, ASIDE],
        sides=reading.sides[said],
    )
    with one_thread():
        points = find_points(described, _settings_for(matcher))
    copies = members(remark)
    found = []
    parts = (by_subject(said[point], texts, matcher, cluster.language) for point in points)
    for part in chain.from_iterable(parts):
        remarks = _without_denials(part, texts, cluster.language)
        own = sentences[np.concatenate([copies[each] for each in remarks.tolist()])]
        own = own[first_places(own)]
        size = len(np.unique(cluster.document_of[own]))
        if size >= SMALLEST:
            quotation = min(cluster.sentences[own[0]].text, texts[remarks[0]], key=len)
            title = _title_of(quotation)
            stance = _stance_of(reading.kinds[remarks].mean(axis=0))
            centre = unit_rows(reading.vectors[remarks].mean(axis=0))
            found.append((size, Point(title, stance, centre, matcher), own))
    found.sort(key=lambda theme: (-theme[0], theme[2][0]))
    return [(point, own) for _, point, own in found[:MOST_POINTS]], silent


def _stance_of(kinds: Floats) -> str | None:
    """A side, if the remarks that make a point mostly take it."""
    side = FOR if kinds[FOR] > kinds[AGAINST] else AGAINST
    return KINDS[side if kinds[side] > _CLEAR * kinds[[FOR, AGAINST, NEUTRAL]].sum() else NEUTRAL]


def _without_denials(remarks: Ints, texts: list[str], language: str) -> Ints:
    """Less those that deny the quotation in nearly its own words, which encoders often miss."""
    quotation = texts[remarks[0]]
    stems = set(claim_of(quotation, language).stems)

    def denies(text: str) -> bool:
        shared = len(stems.intersection(claim_of(text, language).stems))
        is_alike = shared >= max(2, len(stems) - 1) and "?" not in quotation + text
        return is_alike and compare(quotation, text, language) is Relation.DENIES

    return remarks[[not denies(texts[remark]) for remark in remarks.tolist()]]


def _settings_for(matcher: Matcher) -> Settings:
    if matcher.background is None:
        return FINE_TUNED
    return OF_WORDS if isinstance(matcher.encoder, WordEncoder) else OF_OTHER_MODELS


def _languages_of(cluster: Cluster, rows: Ints) -> tuple[str, ...]:
    """The cluster's language, and any other that several of these rows are in."""
    texts = [cluster.documents[row].text for row in sample_of(rows, _DETECTED).tolist()]
    found = Counter(detect_language([text]) for text in texts)
    del found[cluster.language], found[UNDETERMINED]
    if found.total() < max(2, _FOREIGN_SHARE * len(texts)):
        return (cluster.language,)
    return (cluster.language, *(language for language, _ in found.most_common()))


def _title_of(quotation: str) -> str:
    return quotation.removesuffix(".")


# Which themes answer a question about what the rows say, such as "what do people dislike?".

_PRAISE = "asks_for_praise"
_COMPLAINTS = "asks_for_complaints"
_ASKING = (_PRAISE, _COMPLAINTS, "asks_for_views")
_KEYWORDS = 3  # words at most, in a query that only names a subject
_RELEVANT = 0.4  # a theme's cosine with the subject, at least
_NEARLY_AS_RELEVANT = 0.7  # of the closest theme's
_TAKES_A_SIDE = 0.8  # a subject such as "late delivery"


def asks_for_themes(query: str, language: str) -> bool:
    """Whether a query is a few keywords, or asks what people say, and not for one fact."""
    words = _words(query)
    is_keywords = len(words) <= _KEYWORDS and not query.rstrip().endswith(("?", "？"))
    return is_keywords or not _listed(_ASKING, _languages(query, language)).isdisjoint(words)


def answering_points(points: tuple["Point", ...], query: str, language: str) -> list[int] | None:
    """Their numbers; or None if no theme has the question's subject."""
    languages = _languages(query, language)
    words = _words(query)
    framing = _listed((*_ASKING, "generic"), languages).union(*map(stop_words, languages))
    subject = " ".join(word for word in words if word.partition("'")[0] not in framing)
    stance = _stance_asked(words, languages)
    closeness = np.ones(len(points))
    if subject:
        # A point has a side and a subject has none, so it is also tried with each.
        reading = points[0].matcher.read([subject, f"good {subject}", f"bad {subject}"])
        closeness = (np.array([point.centre for point in points]) @ reading.vectors.T).max(axis=1)
        if not stance and abs(reading.sides[0]) >= _TAKES_A_SIDE:
            stance = "for" if reading.sides[0] > 0 else "against"
    is_about = closeness >= max(_RELEVANT, _NEARLY_AS_RELEVANT * closeness.max())
    if not is_about.any():
        return None
    if stance:
        stances = np.array([point.stance or "" for point in points])
        # Tickets complain without a word of complaint, but nothing praises without one of praise.
        is_implied = stance == "against" and not np.any(is_about & (stances == "against"))
        is_about &= stances == ("" if is_implied else stance)
    return np.flatnonzero(is_about).tolist()


def _stance_asked(words: list[str], languages: tuple[str, ...]) -> str | None:
    praise = not _listed((_PRAISE,), languages).isdisjoint(words)
    complaints = not _listed((_COMPLAINTS,), languages).isdisjoint(words)
    if praise == complaints:
        return None
    denied = any(is_negation(word, language) for word in words for language in languages)
    return "for" if praise != denied else "against"


def _words(text: str) -> list[str]:
    return [word for word in words_of(text.replace("’", "'")) if word[0].isalnum()]


def _languages(query: str, language: str) -> tuple[str, ...]:
    return language, detect_language([query]), "en"


@cache
def _listed(kinds: tuple[str, ...], languages: tuple[str, ...]) -> frozenset[str]:
    """The words of these lists in words.toml."""
    lists = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
    texts = (lists[kind].get(code, "") for kind in kinds for code in languages)
    return frozenset(" ".join(texts).casefold().split())
