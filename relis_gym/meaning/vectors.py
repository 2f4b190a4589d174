"""Documents as weighted terms, and the little linear algebra that grouping them takes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from relis_gym.support.arrays import Bags, Floats, Ints

UNPLACED = -1  # the label of a document that is in no group
SAMPLE = 600  # documents that are compared pair by pair; the rest are compared with groups
_MOST_TERMS = 8192
_CHUNK = 1024  # rows that are dense at once


class Vectors(NamedTuple):
    """Sparse rows: `weights` has one value for each entry of `terms`."""

    terms: Bags
    weights: Floats
    n_terms: int

    def scaled_to(self, lengths: Floats | float) -> "Vectors":
        rows = self.terms.row
        norms = np.sqrt(np.bincount(rows, self.weights**2, self.terms.n_rows))
        return self._replace(weights=self.weights * (lengths / np.maximum(norms, 1e-9))[rows])

    def shared_terms(self, rows: Ints) -> Ints:
        """The terms that two or more of these rows hold; of very many, the most widely held."""
        holders = np.bincount(self.terms.take(rows).item, minlength=self.n_terms)
        shared = np.flatnonzero(holders > 1)
        return shared[np.argsort(-holders[shared], kind="stable")[:_MOST_TERMS]]

    def dense(self, rows: Ints, terms: Ints) -> Floats:
        column = np.full(self.n_terms, len(terms))  # other terms go to a column that is cut off
        column[terms] = np.arange(len(terms))
        taken = self.terms._replace(uses=self.weights).take(rows)  # type: ignore[arg-type]
        matrix = np.zeros((len(rows), len(terms) + 1), np.float32)
        matrix[taken.row, column[taken.item]] = taken.uses
        return matrix[:, :-1]

    def dense_chunks(self, rows: Ints, terms: Ints) -> Iterator[tuple[Ints, Floats]]:
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            yield chunk, self.dense(chunk, terms)


def sample_of(rows: Ints, most: int | None = None) -> Ints:
    """At most `SAMPLE` rows, drawn at random because tables are often sorted or periodic."""
    most = most or SAMPLE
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
