"""The themes of a sample of remarks: groups that are alike, and that one term can name."""

import numpy as np

from relis_gym.grouping.linkage import Merge, average_linkage, labels_after
from relis_gym.meaning.vectors import UNPLACED, averaging, largest_first
from relis_gym.support.arrays import Bools, Floats, Ints

SMALLEST_THEME = 3  # rows
NAMING_SHARE = 0.5  # of a theme's remarks must hold one and the same word
_MOST_SEEDS = 60  # themes of the sample, among which all rows then decide
_SAME_THEME = 0.08  # the mean cosine of two groups of remarks
_ALIKE_THEMES = 0.2  # the cosine of their centroids
_SELF_STANDING = 5  # remarks


def seed_themes(remarks: Floats, weights: Floats) -> Ints:
    """The theme of each row of `remarks`, which has unit length, or `UNPLACED`."""
    holds = remarks > 0
    seeds = _nameable_groups(average_linkage(remarks @ remarks.T, _SAME_THEME), holds, weights)
    if (seeds == UNPLACED).all():
        return seeds
    seeds = _join_alike(seeds, holds, weights)
    return np.where(seeds < _MOST_SEEDS, seeds, UNPLACED)


def _nameable_groups(merges: list[Merge], holds: Bools, weights: Floats) -> Ints:
    """The largest groups in the tree of merges in which half of the members share one term.

    A group that would swallow another, whose members mostly lack that term, grows no further.
    """
    holders = holds.astype(np.int16)
    groups = [[remark] for remark in range(len(holds))]
    closed = np.zeros(len(holds), bool)
    labels = np.full(len(holds), UNPLACED)
    for kept, absorbed in merges:
        together = holders[kept] + holders[absorbed]
        size = len(groups[kept]) + len(groups[absorbed])
        name = (together * weights * (together >= NAMING_SHARE * size)).argmax()
        is_named = together[name] >= NAMING_SHARE * size
        closed[kept] |= closed[absorbed] or any(
            len(groups[part]) >= _SELF_STANDING
            and holders[part, name] < NAMING_SHARE * len(groups[part])
            for part in (kept, absorbed)
        )
        holders[kept] = together
        groups[kept] += groups[absorbed]
        if is_named and size >= SMALLEST_THEME and not closed[kept]:
            labels[groups[kept]] = kept
    return largest_first(labels)


def _join_alike(labels: Ints, holds: Bools, weights: Floats) -> Ints:
    """Groups are one theme if their weightiest word is the same, or their centroids are alike."""
    centroids = (averaging(labels) @ holds) * weights
    names = centroids.argmax(axis=1)
    directions = centroids / np.linalg.norm(centroids, axis=1, keepdims=True)
    cosines = np.maximum(directions @ directions.T, names[:, None] == names)
    joined = labels_after(average_linkage(cosines, _ALIKE_THEMES), len(names))
    return largest_first(np.append(joined, UNPLACED)[labels])
