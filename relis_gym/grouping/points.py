"""Which points the remarks of a table make: key point analysis, after Bar-Haim et al. (2020).

1. What all remarks share is the table's subject, and is taken from their vectors.
2. Seeds are chosen greedily by facility location, each for the remarks that match it best:

       F(seeds) = sum over remarks r of uses(r) × max over seeds q of clip(cos(q, r) - cut, 0, cap)

3. A point is the mean of its seed's matches, and points that nearly coincide are one. A remark
   makes its nearest point if that is near enough, and any other that explains what is left of it.
4. A point's quotation is its most typical short remark. A remark on the other side, or one that is
   not near to the quotation itself, is not counted.

The cut follows the table: where remarks have close neighbours, as tickets do, points lie well apart
and may be wider. The settings were chosen on the development tables of docs/results/themes.md.
"""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
import regex

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.parts import members, sample_of
from relis_gym.meaning.claims import is_negation
from relis_gym.meaning.points import match
from relis_gym.meaning.points.match import NON_ANSWER, Matcher, Reading
from relis_gym.support.arrays import Bools, Floats, Ints, unit_rows
from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.readability import is_courtesy
from relis_gym.text.words import count_collapsed, find_tokens, fold_all

SMALLEST = 3  # uses of a point's remarks
SAMPLE = 1500  # uses, whose remarks are compared pair by pair
MOST_POINTS = 100
_NEIGHBOURS = 30  # one remark in so many is a neighbour
_FEW = 10  # remarks, at which what a table shows of itself is trusted by half
_USUAL_CLOSENESS = 0.65
_ROUNDS = 2  # in which each point becomes the mean of its matches
_USUAL_SIZE = 150  # remarks
_TAKES_A_SIDE = 0.25
_SURE_SIDE = 0.7
_HANDY = 5  # words, beyond which a quotation is the worse for its length


class Settings(NamedTuple):
    """The defaults are those of the fine-tuned English encoder. A tuple is a constant and slopes.

    The slopes of `cut` are by the cosine that even unlike remarks share, by the closeness of
    neighbours, and by the logarithm of a small table's size.
    """

    centring: tuple[float, float] = (0.26, 1.7)  # the share of the mean to take; by that cosine
    cut: tuple[float, float, float, float] = (0.535, -0.78, -0.51, 0.067)
    cap: float = 0.32
    sure: float = 0.81  # a cosine before step 1, from which two remarks match in any table
    overlap: float = 0.45  # the share of a seed's matches that earlier seeds may have
    slack: tuple[float, float] = (0.13, 1.16)  # below the cut, for the nearest point; by closeness
    same: float = 0.19  # above the cut, between the means of two points that are one
    doubt: float = 0.16  # what a sure aside needs more, to make its nearest point
    rivalry: float = 0.23  # the share of the second nearest's cosine that counts against it
    further: float = 0.32  # the cosine with a further point, once the nearest is taken away
    further_slack: float = 0.06  # below the cut, for that point
    least: float = 0.27  # the cosine with the quotation, before step 1
    per_word: float = 0.006  # what a quotation loses for each word more or less than is handy
    firmness: float = 0.15  # what it gains for surely taking the side of its point
    aside: float = 0.24  # what it loses for being an aside


class Remarks(NamedTuple):
    """The distinct remarks of a table. Each array has a row for each."""

    vectors: Floats
    uses: Ints  # how often it is written
    lengths: Ints  # in words
    asides: Floats  # the chance that it makes no common point
    sides: Floats  # from 1 for sure praise to -1 for a sure complaint


class _Space:
    """Step 1 and the cut, both from a sample of the remarks."""

    def __init__(self, remarks: Remarks, settings: Settings) -> None:
        drawn = sample_of(np.repeat(np.arange(len(remarks.uses)), remarks.uses), SAMPLE)
        self.sample, self.weights = np.unique(drawn, return_counts=True)
        self._settings = settings
        self._plain = remarks.vectors
        own = self._plain[self.sample]
        trust = len(own) / (len(own) + _FEW)
        shared = trust * max(float(np.quantile(own @ own.T, 0.1)), 0)
        centring = trust * min(np.dot(settings.centring, [1, shared]), 1)
        self._centred = unit_rows(self._plain - np.float32(centring) * own.mean(axis=0))
        cosines = self._centred[self.sample] @ self._centred[self.sample].T
        closeness = trust * (_closeness(cosines) - _USUAL_CLOSENESS)
        signs = 1, shared, closeness, np.log(min(len(own) / _USUAL_SIZE, 1))
        self._cut = float(np.dot(settings.cut, signs))
        slack = np.dot(settings.slack, [1, closeness])
        self._least = self._cut - slack + settings.doubt * remarks.asides
        margins = np.maximum(cosines - self._cut, own @ own.T - settings.sure)
        self.fit = margins.clip(0, settings.cap)  # (sample, sample) as in step 2

    def joined(self, members: Floats) -> Floats:
        """Each point that is nearly an earlier one becomes a part of it."""
        centres = unit_rows(members @ self._centred[self.sample])
        is_same = centres @ centres.T >= min(self._cut + self._settings.same, 0.95)
        first = is_same.argmax(axis=1)
        return np.array([members[first == point].max(axis=0) for point in np.unique(first)])

    def matches(self, members: Floats, among: Ints | slice) -> tuple[Floats, Bools]:
        """Step 3. Each row of `members` weighs the sample for one point.

        Returns each point's cosine with each of these remarks, and whether that remark makes it.
        """
        settings = self._settings
        centres = unit_rows(members @ self._centred[self.sample])
        near = centres @ self._centred[among].T
        plain = unit_rows(members @ self._plain[self.sample]) @ self._plain[among].T
        nearest = near.max(axis=0)
        second = np.where(near < nearest, near, 0).max(axis=0)
        is_near = nearest - settings.rivalry * second >= self._least[among]
        is_sure = plain >= np.sqrt(settings.sure)  # remarks are nearer their mean than each other
        is_nearest = (near == nearest) & (is_near | is_sure)
        beyond_nearest = near - nearest * (centres @ centres.T)[:, near.argmax(axis=0)]
        is_further = beyond_nearest >= settings.further
        is_further &= near >= self._cut - settings.further_slack
        return near, is_nearest | (is_further & is_nearest.any(axis=0))


def find_points(remarks: Remarks, settings: Settings) -> list[Ints]:
    """The remarks that make each point: its quotation, and then the others, the best first."""
    space = _Space(remarks, settings)
    if not (seeds := _seeds(space.fit, space.weights, settings.overlap)):
        return []
    matched = space.fit[seeds]
    for _ in range(_ROUNDS):
        _, makes = space.matches(matched, space.sample)
        matched = (makes * space.weights).astype(np.float32)
        if not len(matched := matched[matched.sum(axis=1) >= SMALLEST]):
            return []
        matched = space.joined(matched)
    near, makes = space.matches(matched, slice(None))

    makes_several = makes.sum(axis=0) > 1
    # A remark that makes several points may take two sides, unless its one side is sure.
    own_sides = remarks.sides * (~makes_several | (abs(remarks.sides) >= _SURE_SIDE))
    faults = settings.per_word * abs(remarks.lengths - _HANDY) + settings.aside * remarks.asides
    points: dict[int, Ints] = {}
    for merit, is_member in zip(near - faults - makes_several, makes, strict=True):
        members = np.flatnonzero(is_member)
        for own in _by_side(members, own_sides):
            agreement = remarks.sides[own].mean() * remarks.sides[own]
            own = own[np.argsort(-merit[own] - settings.firmness * agreement, kind="stable")]
            own = own[remarks.vectors[own] @ remarks.vectors[own[0]] >= settings.least]
            if remarks.uses[own].sum() >= SMALLEST:
                points.setdefault(int(own[0]), own)
    # A quotation stands for its own point alone.
    return [np.append(first, own[~np.isin(own, list(points))]) for first, own in points.items()]


def _by_side(members: Ints, sides: Floats) -> list[Ints]:
    """Those who take the other side from most make a point of their own."""
    own = sides[members]
    is_sided = abs(own).mean() >= _TAKES_A_SIDE
    dissents = is_sided & (own * np.sign(own.sum()) <= -_TAKES_A_SIDE)
    return [part for part in (members[~dissents], members[dissents]) if len(part)]


def _closeness(cosines: Floats) -> float:
    """The mean cosine of a remark with its neighbours."""
    k = min(max(len(cosines) // _NEIGHBOURS, 2), len(cosines) - 1)
    return float(np.sort(cosines, axis=1)[:, -k - 1 : -1].mean()) if k else _USUAL_CLOSENESS


def _seeds(fit: Floats, weights: Ints, overlap: float) -> list[int]:
    """Step 2. Gains only fall, so a stale one is worked out again only when it is the highest."""
    matches = (fit > 0) @ weights
    gains = np.where(matches >= SMALLEST, fit @ weights, 0)
    held = np.zeros(len(fit), fit.dtype)
    seeds: list[int] = []
    while gains.max() > 0 and len(seeds) < MOST_POINTS:
        best = int(gains.argmax())
        is_taken = ((fit[best] > 0) & (held > 0)) @ weights > overlap * matches[best]
        gains[best] = 0 if is_taken or held[best] else (fit[best] - held).clip(0) @ weights
        if gains[best] == gains.max() > 0:
            seeds.append(best)
            held = np.maximum(held, fit[best])
    return seeds


# Telling "The strap is awful" from "The lid is awful", which an encoder takes for one verdict.

_BARE = 0.4  # of a point's remarks are a subject and a verdict, and no more
_COMMONEST = 1 / 3  # of those, above which one subject is that of the whole point
_REPEATED = 0.6  # of them have a subject that two others have too


def by_subject(remarks: Ints, texts: list[str], matcher: Matcher, language: str) -> list[Ints]:
    """The point whole or, if it is bare verdicts on several subjects, one for each.

    Of a remark's two content words, the subject is the one that takes the point's side less.
    """
    stops = {word for word in stop_words(language) if not is_negation(word, language)}
    words = [sorted(set(_words(texts[each])) - stops) for each in remarks.tolist()]
    is_bare = np.array([len(own) == 2 for own in words])
    if is_bare.mean() < _BARE:
        return [remarks]
    pairs = np.array([own for own in words if len(own) == 2])
    sides = matcher.read(pairs.ravel().tolist()).sides.reshape(pairs.shape)
    sides *= np.sign(sides.sum())
    named = pairs[np.arange(len(pairs)), sides.argmin(axis=1)]
    uses = Counter(stem_words(named.tolist(), language))
    repeated = {subject: count for subject, count in uses.items() if count >= SMALLEST}
    is_shared = max(uses.values()) > _COMMONEST * len(pairs)
    if is_shared or sum(repeated.values()) < _REPEATED * len(pairs):
        return [remarks]
    stems = [stem_words(own, language) for own in words]
    return [remarks[[subject in own for own in stems]] for subject in repeated]


# The remarks of rows, each of which may make a point, and those that say nothing.

_LONGEST_NON_ANSWER = 10  # words
_LONGEST_COURTESY = 3
_IN_A_REQUEST = 4  # sentences, at most
_DECLINES = 0.35  # the chance, from which a sentence is no answer
# "Dry inside, but the zip sticks", and "Great screen, poor battery".
_CONTRAST = regex.compile(r",? but |; |(?<=^\w+ \w+), (?=\w+ \w+\W*$)")


def remarks_of(cluster: Cluster, rows: Ints) -> tuple[Ints, list[str]]:
    """The sentence that stands for each remark, and the remark's text.

    A remark is a sentence, or one side of a contrast. A short row with a question is one request:
    "I was billed twice. Why?" does not make two points.
    """
    sentences: list[int] = []
    texts = []
    in_rows = members(cluster.document_of.astype(np.int64))
    for own in (in_rows[row] for row in rows[rows < len(in_rows)].tolist()):
        written = [cluster.sentences[index].text for index in own.tolist()]
        asks = any(text.endswith(("?", "？")) for text in written)
        if asks and 1 < len(own) <= _IN_A_REQUEST:
            sentences.append(own[cluster.lengths[own].argmax()])
            texts.append(" ".join(written))
        else:
            for index, text in zip(own, written, strict=True):
                parts = _CONTRAST.split(text)
                parts = parts if min(map(count_collapsed, parts)) > 1 else [text]
                sentences += [index] * len(parts)
                texts += parts
    return np.array(sentences), texts


def says_nothing(texts: list[str], lengths: Ints, reading: Reading) -> Bools:
    """Such as "n/a", "-", "Did not answer" or "Thanks".

    The examples count under every encoder. The model adds others that are mostly in the examples'
    words, since it also takes a language that it cannot read for no answer.
    """
    phrases, words = _of_non_answers()
    declines = np.zeros(len(texts), bool)
    for index in np.flatnonzero(lengths <= _LONGEST_NON_ANSWER).tolist():
        text = texts[index]
        own = _words(text)
        is_like_them = 2 * sum(word in words for word in own) > len(own)
        is_likely = is_like_them and reading.kinds[index, NON_ANSWER] >= _DECLINES
        is_polite = len(own) <= _LONGEST_COURTESY and is_courtesy(text, len(own))
        declines[index] = "".join(own) in phrases or is_likely or is_polite
    return declines


def _words(text: str) -> list[str]:
    return fold_all(find_tokens(text))


@cache
def _of_non_answers() -> tuple[set[str], set[str]]:
    """Each example without its spaces and marks, and all their words."""
    listed = list(map(_words, match.non_answers()))
    return {"", *map("".join, listed)}, set().union(*listed)
