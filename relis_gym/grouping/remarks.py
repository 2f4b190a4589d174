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
from relis_gym.support.arrays import Floats, Ints, run_starts, unit_rows
from relis_gym.text.courtesies import is_courtesy
from relis_gym.text.words import count_collapsed

_TERSE = 3  # words in each part of "bright screen, heavy case"
_SHORT_ROW = 4  # remarks
_SURE = 0.8  # a side
_RELATED, _SAME = 0.1, 0.6  # cosines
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
    texts: list[str] = []
    uses = []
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


def without_asides(
    remarks: Remarks, vectors: Floats, sides: Floats
) -> tuple[Remarks, Floats, Floats]:
    """In a short row, what only adds to the main remark is no remark, but shades that one's vector.

    So "I was billed twice. Can I have the money back?" makes one point. The main remark is the one
    most like those of all the rows. Two opinions stay two, unless they are nearly the same.
    """
    remark, starts = remarks.remark, run_starts(remarks.row)
    sizes = np.diff(starts, append=len(remark))
    centrality = (vectors @ vectors.mean(axis=0))[remark]
    main = np.repeat(remark[np.lexsort((-centrality, remarks.row))[starts]], sizes)
    minor = np.flatnonzero((remark != main) & np.repeat(sizes <= _SHORT_ROW, sizes))
    own, main = remark[minor], main[minor]
    cosines = np.einsum("ij,ij->i", vectors[own], vectors[main])
    are_opinions = np.minimum(abs(sides[own]), abs(sides[main])) > _SURE
    is_aside = cosines > np.where(are_opinions, _SAME, _RELATED)
    is_aside &= sides[own] * sides[main] > -(_SURE**2) / 2
    own, main = own[is_aside], main[is_aside]

    weights = 1 / np.bincount(remark)[main]
    np.add.at(vectors, main, weights[:, None] * vectors[own])
    side_sums = sides + np.bincount(main, weights * sides[own], len(sides))
    stay = np.setdiff1d(np.arange(len(remark)), minor[is_aside])
    left, renumbered = np.unique(remark[stay], return_inverse=True)
    texts = [remarks.texts[number] for number in left.tolist()]
    fewer = Remarks(texts, renumbered, remarks.sentence[stay], remarks.row[stay])
    return fewer, unit_rows(vectors[left]), side_sums[left].clip(-1, 1)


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
