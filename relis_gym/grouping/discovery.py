"""From rows to themes: cut them into remarks, read their sides, group them, check the groups."""

from collections import Counter
from itertools import chain
from typing import Any

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.clustering import SMALLEST_THEME, Settings, group_remarks
from relis_gym.grouping.labels import members
from relis_gym.grouping.lexicon import languages_of, stems_of
from relis_gym.grouping.points import Point
from relis_gym.grouping.ratings import ratings_of
from relis_gym.grouping.remarks import Remarks, remarks_of, without_asides
from relis_gym.grouping.sides import STANCES, SideModel
from relis_gym.meaning.claims import Relation, claim_of, compare
from relis_gym.meaning.encoders import encoder_or_words
from relis_gym.support.arrays import Floats, Ints, one_thread
from relis_gym.text.words import count_collapsed

MOST_THEMES = 100
WITH_MODEL = Settings()
IN_SEVERAL_LANGUAGES = Settings(words=(0, 0, 0))  # shared words would part the languages
WITH_WORDS = Settings(
    words=(1, 0, 1),
    neighbours=(5, 24),
    pull=2.5,
    cut=0.18,
    least_cut=0.08,
    least_cosine=0.01,
    chance=0.2,
)

_CLEAR_STANCE = 0.35  # the mean side of a theme that has one
_TAKES_SIDE = 0.4  # a remark
_CONTESTED = 0.2  # of a group on each side make it two themes
_COMMON = 0.2  # of a group hold a word that names it
_FIRMNESS = 0.15  # what a sure side adds to a quotation's cosine with its theme
_DESCRIBED = 200  # remarks, from which a theme gets its title
_HANDY_WORDS = (5, 14)


def discover(cluster: Cluster, rows: Ints, encoder: Any) -> tuple[list[tuple[Point, Ints]], Ints]:
    """Each theme's point and sentences, the largest first; and the rows that say nothing."""
    languages = languages_of(cluster, rows)
    remarks = remarks_of(cluster, rows, languages)
    silent, texts = np.setdiff1d(rows, remarks.row), remarks.texts
    if len(rows) - len(silent) < SMALLEST_THEME:
        return [], silent
    model = SideModel(encoder_or_words(encoder, languages), languages)
    vectors = model.vectors(texts)
    with one_thread():
        sides = model.sides(texts, vectors, _ratings(cluster, remarks))
        remarks, vectors, sides = without_asides(remarks, vectors, sides)
        texts, uses = remarks.texts, np.bincount(remarks.remark)
        settings = _settings_for(model)
        labels = group_remarks(texts, vectors, sides, uses, languages[0], settings)

    groups = members(labels)
    if not model.has_model:
        groups = [named for group in groups if len(named := _named(group, texts, uses, model))]

    found = []
    for side, group in chain.from_iterable(_by_side(both, sides, uses) for both in groups):
        centre = vectors[group].mean(axis=0)
        merit = vectors[group] @ centre + _FIRMNESS * side * sides[group]
        ranked = group[np.argsort(_unwieldiness(texts, group) - merit, kind="stable")]
        agreeing = _without_denials(texts, ranked, languages[0])
        sentences = _sentences(cluster, remarks, agreeing)
        size = len(np.unique(cluster.document_of[sentences]))
        if size >= SMALLEST_THEME:
            described = [texts[remark] for remark in agreeing[:: len(agreeing) // _DESCRIBED + 1]]
            found.append((size, Point(STANCES[side], described, centre, model), sentences))
    found.sort(key=lambda theme: -theme[0])
    return [(point, sentences) for _, point, sentences in found[:MOST_THEMES]], silent


def _settings_for(model: SideModel) -> Settings:
    if not model.has_model:
        return WITH_WORDS
    return WITH_MODEL if len(model.languages) == 1 else IN_SEVERAL_LANGUAGES


def _named(group: Ints, texts: list[str], uses: Ints, model: SideModel) -> Ints:
    """Words join remarks by chance too, so each must hold one that is common in its group."""
    stems = [stems_of(texts[remark], model.languages) for remark in group.tolist()]
    holders = Counter[str]()
    for own, count in zip(stems, uses[group].tolist(), strict=True):
        holders.update(dict.fromkeys(own, count))
    needed = max(SMALLEST_THEME, _COMMON * uses[group].sum())
    return group[[any(holders[stem] >= needed for stem in own) for own in stems]]


def _by_side(group: Ints, sides: Floats, uses: Ints) -> list[tuple[int, Ints]]:
    """A group's side, 1, -1 or 0, with its members; and those who dissent, as a group apart."""
    own, weights = sides[group], uses[group]
    leaning = np.average(own, weights=weights)
    shares = [np.average(side * own >= _TAKES_SIDE, weights=weights) for side in (1, -1)]
    if abs(leaning) < _CLEAR_STANCE and min(shares) < _CONTESTED:
        return [(0, group)]
    side = 1 if leaning > 0 else -1
    dissents = side * own <= -_TAKES_SIDE
    return [(side, group[~dissents])] + [(-side, group[dissents])] * bool(dissents.any())


def _ratings(cluster: Cluster, remarks: Remarks) -> Floats:
    """A row's rating is shared out among its remarks, of which any one may go against it."""
    shares = ratings_of(cluster)[remarks.row] / np.bincount(remarks.row)[remarks.row]
    return np.bincount(remarks.remark, shares) / np.bincount(remarks.remark)


def _unwieldiness(texts: list[str], group: Ints) -> Floats:
    """As a quotation, a remark is worse if it is very short or long, or has a figure of its own."""
    own = [texts[remark] for remark in group.tolist()]
    words = np.array(list(map(count_collapsed, own)))
    has_figure = np.array([any(map(str.isdigit, text)) for text in own])
    fewest, most = _HANDY_WORDS
    return 0.04 * (fewest - words).clip(0) + 0.008 * (words - most).clip(0) + 0.1 * has_figure


def _without_denials(texts: list[str], group: Ints, language: str) -> Ints:
    """Less those that deny the first remark, or say its opposite, in nearly its own words."""
    first = texts[group[0]]
    stems = set(claim_of(first, language).stems)

    def contradicts(text: str) -> bool:
        shared = len(stems.intersection(claim_of(text, language).stems))
        is_alike = shared >= max(2, len(stems) - 1) and "?" not in first + text
        return is_alike and compare(first, text, language) in (Relation.DENIES, Relation.OPPOSITE)

    return group[[not contradicts(texts[remark]) for remark in group.tolist()]]


def _sentences(cluster: Cluster, remarks: Remarks, group: Ints) -> Ints:
    """In the order of the group, but first those that say nothing else and open their row."""
    rank = np.full(len(remarks.texts), -1)
    rank[group] = np.arange(len(group))
    uses = np.flatnonzero(rank[remarks.remark] >= 0)
    sentences, first_use, own = np.unique(
        remarks.sentence[uses], return_index=True, return_counts=True
    )
    says_more = np.bincount(remarks.sentence)[sentences] > own
    ranks = rank[remarks.remark[uses[first_use]]]
    ranks = ranks + (cluster.positions[sentences] > 1) * (len(group) // 5 + 1)
    return sentences[np.lexsort((ranks, says_more))]
