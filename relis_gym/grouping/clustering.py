"""Which remarks make the same point.

1. A remark is its vector, less what all these rows share, beside its rarer words.
2. Each is drawn towards its nearest neighbours, so that wordings of one point gather.
3. The affinity of two is their cosine, less a penalty if they take opposite sides.
4. Average linkage joins a sample of remarks down to a cut that depends on how alike they are.
5. Those steps would divide even a single point, so groups whose own vectors are as near as
   paraphrases are one.
6. Every remark goes to the group with which its mean affinity is highest, if that reaches the cut.

The settings were chosen on tickets, arguments and reviews together: see docs/results/themes.md.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from relis_gym.grouping.labels import UNPLACED, averaging, largest_first, sample_of
from relis_gym.grouping.lexicon import content_words
from relis_gym.grouping.linkage import average_linkage, labels_after
from relis_gym.meaning.encoders import embed
from relis_gym.meaning.word_encoder import WordEncoder
from relis_gym.support.arrays import Floats, Ints, unit_rows

SMALLEST_THEME = 3  # rows
SAMPLE = 1500  # remarks that are compared pair by pair
_CHUNK = 2000


class Settings(NamedTuple):
    # These two rise with the cosine that all the rows share: their least, slope and most.
    centring: tuple[float, float, float] = (0.45, 2.0, 1.0)  # the share of the mean that is removed
    words: tuple[float, float, float] = (0.05, 1.0, 0.4)  # the share of shared words in a cosine
    neighbours: tuple[int, int] = (6, 6)  # a tenth of the remarks, within these bounds
    pull: float = 1.1  # of a neighbour, for each unit of its cosine
    opposition: float = 1.0  # the penalty for two sure, opposite sides
    aversion: float = 0.3  # and the same in the choice of neighbours
    cut: float = 0.2
    least_cut: float = -1.0
    # The cut rises with the mean affinity, the neighbours' closeness, and the number of remarks.
    slopes: tuple[float, float, float] = (0.5, 0.3, 0.07)
    paraphrase: tuple[float, float, float] = (0.55, 0.05, 0.97)  # least, per content word, most
    # A remark's own vector needs this mean cosine with its group's, and `chance` / size more.
    least_cosine: float = 0.12
    chance: float = 0.5


class _Space:
    """Steps 1 and 2, fitted to a sample."""

    def __init__(
        self, texts: list[str], vectors: Floats, sides: Floats, language: str, settings: Settings
    ) -> None:
        self._texts, self.vectors, self.sides, self.settings = texts, vectors, sides, settings
        self._words = WordEncoder(language)
        self.sample = sample_of(np.arange(len(texts)), SAMPLE)
        own = vectors[self.sample]
        # What even the least alike remarks share is the subject of the whole table.
        shared = np.quantile(own @ own.T, 0.1)
        self._centre = _rising(*settings.centring, shared) * own.mean(axis=0)
        self._word_share = _rising(*settings.words, shared)
        holders = np.count_nonzero(self._worded(self.sample), axis=0)
        self._rarity = np.log((len(own) + 1) / holders.clip(1)).astype(np.float32)
        self._anchors = self._features(self.sample)

    def place(self, remarks: Ints) -> tuple[Floats, float]:
        """Where the remarks come to lie, and their mean cosine with their neighbours."""
        features = self._anchors if remarks is self.sample else self._features(remarks)
        near = features @ self._anchors.T
        near -= self.settings.aversion * _opposed(self.sides[remarks], self.sides[self.sample])
        near[remarks[:, None] == self.sample] = -1
        fewest, most = self.settings.neighbours
        k = min(np.clip(len(self.sample) // 10, fewest, most), len(self.sample))
        nearest = np.argpartition(-near, k - 1, axis=1)[:, :k]
        cosines = np.take_along_axis(near, nearest, axis=1).clip(0)
        pulls = np.einsum("rk,rkd->rd", cosines, self._anchors[nearest])
        return unit_rows(features + np.float32(self.settings.pull) * pulls), float(cosines.mean())

    def _worded(self, remarks: Ints) -> Floats:
        return embed(self._words, [self._texts[remark] for remark in remarks.tolist()])

    def _features(self, remarks: Ints) -> Floats:
        meaning = unit_rows(self.vectors[remarks] - self._centre)
        words, share = unit_rows(self._worded(remarks) * self._rarity), self._word_share
        return np.hstack([(1 - share) ** 0.5 * meaning, share**0.5 * words], dtype=np.float32)


def group_remarks(
    texts: list[str], vectors: Floats, sides: Floats, uses: Ints, language: str, settings: Settings
) -> Ints:
    """Each remark's group, or `UNPLACED`. `uses` says how many rows make each remark."""
    space = _Space(texts, vectors, sides, language, settings)
    sample = space.sample
    placed, closeness = space.place(sample)
    cosines = placed @ placed.T
    mean_cosine = (cosines.sum() - cosines.trace()) / max(cosines.size - len(sample), 1)
    signs = mean_cosine, closeness - 0.5, np.log(len(sample) / 150)
    cut = max(settings.cut + np.dot(settings.slopes, signs), settings.least_cut)
    affinity = cosines - settings.opposition * _opposed(sides[sample], sides[sample])
    seeds = labels_after(average_linkage(affinity, cut), len(sample))

    lengths = np.array([len(content_words(texts[remark], (language,))) for remark in sample])
    theme_of_seed = _paraphrases(
        averaging(seeds), vectors[sample], sides[sample], lengths, settings
    )
    themes = _large_enough(theme_of_seed[seeds], uses[sample])
    seeds = largest_first(np.where(themes == UNPLACED, UNPLACED, seeds))
    if (seeds == UNPLACED).all():
        return np.full(len(texts), UNPLACED)
    theme_of_seed = np.append(themes[averaging(seeds).argmax(axis=1)], UNPLACED)
    nearest = np.concatenate(list(_nearest_seeds(space, placed, seeds, cut)))
    return _large_enough(theme_of_seed[nearest], uses)


def _nearest_seeds(space: _Space, placed: Floats, seeds: Ints, cut: float) -> Iterator[Ints]:
    """Step 6, for one chunk of all the remarks after another."""
    vectors, sides, sample, settings = space.vectors, space.sides, space.sample, space.settings
    mean = averaging(seeds)
    centres, own_centres = mean @ placed, mean @ vectors[sample]
    leanings = mean @ sides[sample].clip(0), mean @ sides[sample].clip(None, 0)
    least_cosines = settings.least_cosine + settings.chance / np.count_nonzero(mean, axis=1)
    # A remark of the sample is compared with the others in its group, if there are any.
    seed_of, share_of_seed = np.full(len(vectors), UNPLACED), np.zeros(len(vectors), np.float32)
    seed_of[sample] = seeds
    share_of_seed[sample] = np.where(mean < 1, mean, 0).max(axis=0)
    for start in range(0, len(vectors), _CHUNK):
        remarks = np.arange(start, min(start + _CHUNK, len(vectors)))
        features = placed[remarks] if len(vectors) == len(sample) else space.place(remarks)[0]
        own_share = share_of_seed[remarks, None] * (seed_of[remarks, None] == np.arange(len(mean)))
        affinities = (features @ centres.T - own_share) / (1 - own_share)
        affinities -= settings.opposition * sum(_opposed(sides[remarks], one) for one in leanings)
        own_cosines = (vectors[remarks] @ own_centres.T - own_share) / (1 - own_share)
        affinities[own_cosines < least_cosines] = -np.inf
        yield np.where(affinities.max(axis=1) >= cut, affinities.argmax(axis=1), UNPLACED)


def _paraphrases(
    mean: Floats, vectors: Floats, sides: Floats, lengths: Ints, settings: Settings
) -> Ints:
    """Step 5, for the groups that `mean` averages. Longer remarks share more by chance."""
    centres, leanings, usual = unit_rows(mean @ vectors), mean @ sides, mean @ lengths
    least, slope, most = settings.paraphrase
    needed = np.minimum(least + slope * np.add.outer(usual, usual) / 2, most)
    margins = centres @ centres.T - needed - _opposed(leanings, leanings)
    return labels_after(average_linkage(margins, 0), len(mean))


def _rising(least: float, slope: float, most: float, x: float) -> float:
    return float(min(least + slope * max(x, 0), most))


def _opposed(these: Floats, those: Floats) -> Floats:
    return np.outer(-these, those).clip(0).astype(np.float32)


def _large_enough(labels: Ints, uses: Ints) -> Ints:
    sizes = np.bincount(labels - UNPLACED, uses)[labels - UNPLACED]
    return largest_first(np.where(sizes >= SMALLEST_THEME, labels, UNPLACED))
