"""Counting the lexicon. A lesson reads the counts of the other folds, never of its own references.

Leaving out one cluster at a time would not do: a count that is lower exactly when the reference
holds the gram gives the label away.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.cluster import KMeans

from relis_gym.reward_models.concepts.lessons import Lesson
from relis_gym.reward_models.concepts.lexicon import STEP, Entries, Lexicon, style_point
from relis_gym.reward_models.concepts.matching import pair_keys
from relis_gym.reward_models.concepts.pooling import Poolable
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.reward_models.concepts.sentence_features import sentence_targets
from relis_gym.support.arrays import Floats, Ints
from relis_gym.support.progress import track
from relis_gym.text.ngrams import number_stems

FOLDS = 5
_FEWEST_SOURCES = 4
_STYLE_WORDS = 80
_MOST_STYLES = 7
_SOURCES_PER_STYLE = 40
_SOURCES, _KEPT, _EXPECTED, _USES, _RATE, _QUALITY = range(6)


class Evidence:
    def __init__(self, lessons: Sequence[Lesson], rng: np.random.Generator) -> None:
        firsts = list({lesson.source: lesson for lesson in reversed(lessons)}.values())
        self._blank = _vocabulary(firsts)
        points = [style_point(x.cluster, self._blank.rows(x.cluster), _STYLE_WORDS) for x in firsts]
        styles = int(np.clip(len(firsts) // _SOURCES_PER_STYLE, 1, _MOST_STYLES))
        found = KMeans(styles, n_init=10, random_state=int(rng.integers(2**31))).fit(points)
        self._blank = replace(self._blank, centres=found.cluster_centers_)
        sources = [lesson.source for lesson in firsts]
        self.style = dict(zip(sources, found.labels_.tolist(), strict=True))
        self._fold = dict(
            zip(sources, (rng.permutation(len(firsts)) % FOLDS).tolist(), strict=True)
        )

        n_rows = len(self._blank.stems) + len(self._blank.pairs) + 1
        self._sums = np.zeros((FOLDS, styles, n_rows, 6), np.float32)
        self._sizes = np.zeros((FOLDS, styles))
        questions = Counter(lesson.source for lesson in lessons)
        for lesson in track(lessons, "counting"):
            place, share = (
                (self._fold[lesson.source], self.style[lesson.source]),
                1 / questions[lesson.source],
            )
            self._sums[place][self._blank.rows(lesson.cluster)] += share * _evidence(lesson)
            self._sizes[place] += share
        self._sums[:, :, -1] = 0
        self._table = cache(self._measured)

    def lexicon(self) -> Lexicon:
        styles = range(len(self._blank.centres))
        tables = [self._table(None, tuple(styles)), *(self._table(None, (s,)) for s in styles)]
        return replace(self._blank, table=np.stack(tables))

    def entries(self, lesson: Lesson, *, as_new_style: bool = False) -> Entries:
        """With `as_new_style`, as if no text of the lesson's style had been counted."""
        rows, fold = self._blank.rows(lesson.cluster), self._fold[lesson.source]
        distances = self._blank.distances(lesson.cluster, rows)
        hidden = self.style[lesson.source] if as_new_style and len(distances) > 1 else None
        styles = tuple(style for style in range(len(distances)) if style != hidden)
        nearest = min(styles, key=distances.__getitem__)
        tables = self._table(fold, styles), self._table(fold, (nearest,))
        return Entries.of(lesson.cluster, rows, *tables, float(distances[nearest]))

    def _measured(self, left_out: int | None, styles: tuple[int, ...]) -> Ints:
        """The lexicon's `MEASURES`, each shrunk towards its value for an unknown gram."""
        parts = [(fold, style) for fold in range(FOLDS) if fold != left_out for style in styles]
        sums = np.sum([self._sums[part] for part in parts], axis=0)
        n_sources = max(sum(self._sizes[part] for part in parts), 1)
        sums[sums[:, _SOURCES] < 1.5] = 0
        sources, kept, expected, uses, rate, quality = sums.T
        measures = (
            np.log(sources / n_sources + 0.015),
            np.log((kept + 0.1) / (sources + 3)),
            np.log((kept + 0.5) / (expected + 0.5)),
            np.log((uses + 0.7) / (rate + 0.7)),
            4 * np.log((quality + 8) / (sources + 8)),
        )
        return np.rint(np.column_stack(measures) / STEP).clip(-127, 127).astype(np.int8)


def _vocabulary(lessons: Sequence[Lesson]) -> Lexicon:
    """A lexicon of the grams that several sources hold, without any counts yet."""
    holders = Counter(stem for lesson in lessons for stem in lesson.cluster.ngrams.stems)
    fewest = min(_FEWEST_SOURCES, max(2, len(lessons) // 30))
    stems = [stem for stem, count in holders.most_common() if count >= fewest]
    numbers, keys = number_stems(stems), []
    for lesson in lessons:
        ngrams = lesson.cluster.ngrams
        rows = np.array([numbers.get(stem, -1) for stem in ngrams.stems], np.int64)
        keys.append(pair_keys(ngrams, rows, len(stems)))
    pairs, counts = np.unique(np.concatenate(keys), return_counts=True)
    pairs = pairs[(pairs >= 0) & (counts >= fewest + (fewest > 2) * 2)]
    language = lessons[0].cluster.language
    return Lexicon(language, stems, pairs, np.zeros((1, _STYLE_WORDS)), np.zeros(0, np.int8))


def _evidence(lesson: Lesson) -> Floats:
    """One lesson's part of the sums, for each of its grams."""
    cluster, counts = lesson.cluster, lesson.reference_counts()
    ngrams, base = cluster.ngrams, profile(cluster)
    kept = (counts > 0).mean(axis=0)
    quality = sentence_targets(cluster, kept)[:, 1:].sum(axis=1)
    quality = (quality / max(quality.mean(), 1e-9)).clip(max=8)
    totals = Poolable({"uses": np.ones(len(quality)), "quality": quality}).over(base.postings).total
    uses = counts.mean(axis=0)
    # What a text as long as a reference would hold, if it were drawn from the documents.
    rate = totals["uses"] * uses[: len(ngrams.stems)].sum() / base.tokens.sum()
    rate *= np.where(ngrams.is_bigram, 0.5, 1)
    parts = (
        np.ones(len(kept)),
        kept,
        -np.expm1(-rate),
        uses,
        rate,
        totals["quality"] / totals["uses"],
    )
    return np.column_stack(parts)
