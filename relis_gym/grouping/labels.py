"""Groups as labels: one number for each member."""

import numpy as np

from relis_gym.support.arrays import Floats, Ints

UNPLACED = -1  # the label of a member of no group


def sample_of(rows: Ints, most: int) -> Ints:
    """At most so many rows, drawn at random because tables are often sorted or periodic."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def averaging(labels: Ints) -> Floats:
    """The (groups, members) matrix whose product with members' rows is each group's mean."""
    member = labels == np.arange(labels.max(initial=UNPLACED) + 1)[:, None]
    return (member / member.sum(axis=1, keepdims=True)).astype(np.float32)


def largest_first(labels: Ints) -> Ints:
    """The same groups numbered from 0 by size, and among equals by their first member."""
    placed = labels != UNPLACED
    _, first, group, sizes = np.unique(
        labels[placed], return_index=True, return_inverse=True, return_counts=True
    )
    ranked = np.full(len(labels), UNPLACED)
    ranked[placed] = np.argsort(np.lexsort((first, -sizes)))[group]
    return ranked


def members(labels: Ints) -> list[Ints]:
    """The rows of group 0, of group 1 and so on."""
    ends = np.cumsum(np.bincount(labels - UNPLACED))
    order: Ints = np.argsort(labels, kind="stable")
    return np.split(order, ends[:-1])[1:]
