"""Which themes answer a question about what the rows say, such as "what do people dislike?"."""

import numpy as np

from relis_gym.grouping.lexicon import (
    ASKING,
    Languages,
    content_words,
    listed,
    plain_words,
    wording,
)
from relis_gym.grouping.points import Point
from relis_gym.grouping.sides import AGAINST, FOR, STANCES
from relis_gym.meaning.claims import is_negation
from relis_gym.support.arrays import Floats, unit_rows
from relis_gym.text.languages import detect_language

_RELEVANT = 0.2  # a theme's closeness to the subject, at least
_NEARLY_AS_RELEVANT = 0.5  # of the closest theme's


def answering_points(points: tuple[Point, ...], query: str) -> list[int] | None:
    """Their numbers; or None if no theme has the question's subject."""
    languages = tuple(dict.fromkeys([*points[0].model.languages, detect_language([query]), "en"]))
    words = plain_words(query)
    framing = frozenset().union(*(listed(kind, languages) for kind in (*ASKING, "generic")))
    subject = " ".join(word for word in content_words(query, languages) if word not in framing)
    closeness = _closeness(points, subject) if subject else np.ones(len(points))
    is_about = closeness >= _RELEVANT
    if not is_about.any():
        return None
    if stance := _stance_asked(words, languages) or _stance_of(subject, languages):
        stances = np.array([point.stance or "" for point in points])
        # Tickets complain without a word of complaint, but nothing praises without one of praise.
        is_implied = stance == AGAINST and not np.any(is_about & (stances == AGAINST))
        is_about &= stances == ("" if is_implied else stance)
    nearest = closeness.max(where=is_about, initial=0)
    return np.flatnonzero(is_about & (closeness >= _NEARLY_AS_RELEVANT * nearest)).tolist()


def _stance_asked(words: list[str], languages: Languages) -> str | None:
    praise, complaints = (bool(listed(kind, languages).intersection(words)) for kind in ASKING[:2])
    if praise == complaints:
        return None
    denied = any(is_negation(word, language) for word in words for language in languages)
    return FOR if praise != denied else AGAINST


def _stance_of(subject: str, languages: Languages) -> str | None:
    """Of a subject such as "late delivery"."""
    return STANCES[np.sign(sum(wording(subject, languages)))]


def _closeness(points: tuple[Point, ...], subject: str) -> Floats:
    """By meaning, and a little by the share of each theme's remarks that name it."""
    stems, asked = points[0].stems_of(subject), points[0].model.vectors([subject])[0]
    shares = [max((point.shares.get(stem, 0) for stem in stems), default=0) for point in points]
    return unit_rows(np.array([point.centre for point in points])) @ asked + 0.3 * np.array(shares)
