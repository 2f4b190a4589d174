"""Which themes answer a question about what the rows say, such as "what do people dislike?"."""

import numpy as np

from relis_gym.grouping.lexicon import Languages, content_words, listed, plain_words, wording
from relis_gym.grouping.points import Point
from relis_gym.grouping.sides import AGAINST, FOR
from relis_gym.meaning.claims import is_negation
from relis_gym.support.arrays import unit_rows
from relis_gym.text.languages import detect_language

_ASKING = ("asks_for_praise", "asks_for_complaints", "asks_for_views")
_KEYWORDS = 3  # words at most, in a query that only names a subject
_RELEVANT = 0.3  # a theme's closeness to the subject, at least
_NEARLY_AS_RELEVANT = 0.6  # of the closest theme's
_EVERYWHERE = 0.6  # of the themes name what all the rows are about


def answering_points(points: tuple[Point, ...], query: str) -> list[int] | None:
    """Their numbers; or None if the question asks for one fact, or no theme has its subject."""
    languages = tuple(dict.fromkeys([*points[0].model.languages, detect_language([query]), "en"]))
    words = plain_words(query)
    asking = frozenset().union(*(listed(kind, languages) for kind in _ASKING))
    is_keywords = len(words) <= _KEYWORDS and not query.rstrip().endswith("?")
    if not (is_keywords or asking.intersection(words)):
        return None
    framing = asking | listed("writers", languages)
    subject = " ".join(word for word in content_words(query, languages) if word not in framing)
    about = _about(points, subject) if subject else list(range(len(points)))
    stance = _stance_asked(words, languages) or _stance_of(subject, languages)
    if not about:
        return None
    other = {FOR: AGAINST, AGAINST: FOR}.get(stance or "")
    taking_it = [number for number in about if points[number].stance == stance]
    if stance and taking_it:
        return taking_it
    # Tickets complain without a word of complaint, but nothing praises without one of praise.
    return [n for n in about if not stance or (stance == AGAINST and points[n].stance != other)]


def _stance_asked(words: list[str], languages: Languages) -> str | None:
    praise, complaints = (bool(listed(kind, languages).intersection(words)) for kind in _ASKING[:2])
    if praise == complaints:
        return None
    denied = any(is_negation(word, language) for word in words for language in languages)
    return FOR if praise != denied else AGAINST


def _stance_of(subject: str, languages: Languages) -> str | None:
    """Of a subject such as "late delivery"."""
    return {1: FOR, -1: AGAINST}.get(np.sign(sum(wording(subject, languages))))


def _about(points: tuple[Point, ...], subject: str) -> list[int]:
    stems = points[0].stems_of(subject)
    shares = np.array([max((p.shares.get(stem, 0) for stem in stems), default=0) for p in points])
    if len(points) > 2 and len(stems) == 1 and np.mean(shares > 0) >= _EVERYWHERE:
        is_general = np.sum(shares > 0.5) <= 1  # else it is the subject of those themes alone
        if is_general:
            return list(range(len(points)))
    asked = points[0].model.vectors([subject])[0]
    closeness = unit_rows(np.array([point.centre for point in points])) @ asked + 0.3 * shares
    return np.flatnonzero(
        closeness >= max(_RELEVANT, _NEARLY_AS_RELEVANT * closeness.max())
    ).tolist()
