"""Cutting rows into remarks, each of which makes one point."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.lexicon import (
    Languages,
    content_words,
    is_non_answer,
    listed,
    plain_words,
    side_of_word,
)
from relis_gym.meaning.claims import contrast_words
from relis_gym.support.arrays import Ints
from relis_gym.text.courtesies import is_courtesy
from relis_gym.text.words import count_collapsed

_TERSE = 3  # words in each part of "bright screen, heavy case"
_CAUSES = frozenset({"because", "car", "omdat", "parce", "perché", "porque", "weil"})


class Remarks(NamedTuple):
    """A remark that several rows make in the same words is listed once, and used several times."""

    texts: list[str]
    remark: Ints  # (uses,)
    sentence: Ints  # (uses,) in rising order
    row: Ints  # (uses,)


def remarks_of(cluster: Cluster, rows: Ints, languages: Languages) -> Remarks:
    """The clauses of these rows, except for those that say nothing."""
    numbers: dict[str, int] = {}
    texts, uses = [], []
    for index in np.flatnonzero(np.isin(cluster.document_of, rows)).tolist():
        for text in clauses(cluster.sentences[index].text, languages):
            if not _says_nothing(text, languages):
                key = text.casefold().rstrip(".!")
                if key not in numbers:
                    numbers[key] = len(texts)
                    texts.append(text)
                uses.append((numbers[key], index))
    remark, sentence = np.array(uses, np.int64).reshape(-1, 2).T
    return Remarks(texts, remark, sentence, cluster.document_of[sentence])


def _says_nothing(text: str, languages: Languages) -> bool:
    words = count_collapsed(text)
    return is_non_answer(text, languages) or (words <= _TERSE and is_courtesy(text, words))


def clauses(sentence: str, languages: Languages) -> Iterator[str]:
    """A contrast parts two remarks. A comma or "and" does if each side is an opinion of its own."""
    joints = list(_joints(languages).finditer(sentence))
    ends = [*(joint.start() for joint in joints[1:]), len(sentence)]
    start = 0
    for joint, end in zip(joints, ends, strict=False):
        left, right = sentence[start : joint.start()], sentence[joint.end() : end]
        if joint["contrast"]:
            is_cut = bool(
                content_words(left, languages) and content_words(sentence[joint.end() :], languages)
            )
        else:
            is_cut = _are_opinions(left, right, languages, is_list=not joint["joining"])
        if is_cut:
            yield left
            start = joint.end()
    yield sentence[start:]


@cache
def _joints(languages: Languages) -> regex.Pattern[str]:
    contrasts = frozenset().union(*map(contrast_words, languages)) - _CAUSES
    return regex.compile(
        r"(?i),? (?P<contrast>\L<contrasts>)\b,? |(?P<contrast>; |；|，?(?:但是?|不过|可是))"
        r"|,? (?P<joining>\L<joining>) |, |，| [-–—] ",
        contrasts=contrasts or ["but"],
        joining=listed("joining", languages) or ["and"],
    )


def _are_opinions(left: str, right: str, languages: Languages, is_list: bool) -> bool:
    """Each has a subject and a verdict, which "great, I love it" and "cheap and nasty" have not."""
    parts = [content_words(left, languages), content_words(right, languages)]
    if min(map(len, parts)) < 2:
        return False
    if is_list and max(count_collapsed(left), count_collapsed(right)) <= _TERSE:
        return True
    verdicts = [[side_of_word(word, languages) != 0 for word in part] for part in parts]
    return all(any(own) and not all(own) for own in verdicts) and not _leans(right)


def _leans(clause: str) -> bool:
    """Whether it goes on about the same thing."""
    return plain_words(clause)[0] in ("it", "it's", "they", "they're", "which", "so")
