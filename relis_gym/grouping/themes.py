"""The themes of reviews and tickets: many short rows, of which some bring up the same thing.

A short row is one remark, and a longer one makes a remark per sentence. Themes are found in a
sample of remarks by average linkage. Every remark then goes to the nearest theme of which it holds
a key word, so that a theme's size can be checked against the text.
"""

from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.counting import is_table
from relis_gym.grouping.seeds import NAMING_SHARE, SMALLEST_THEME, seed_themes
from relis_gym.grouping.strays import place_by_columns
from relis_gym.meaning.terms import sentence_terms
from relis_gym.meaning.vectors import (
    UNPLACED,
    Vectors,
    averaging,
    sample_of,
)
from relis_gym.support.arrays import Bags, Bools, Floats, Ints, one_thread

# The fewest documents that have themes, and their most words at the median. Others are stories.
_OF_TABLE = (10, 150)
_OF_FILES = (20, 60)
MOST_THEMES = 20
_LEFT_OVER = 200  # remarks that join the sample for a second look
_LONGEST_REMARK = 30  # words
_KEY_SHARE = 0.25  # of a theme's remarks hold each key word,
_OWNED_SHARE = 0.4  # and they are this many of all that hold it
_PRAISE_WEIGHT = 1.0  # at least, so that praise holds together however common it is


class Themes(NamedTuple):
    """Themes are numbered by how many rows bring them up. A row may bring up several."""

    of_sentence: Ints  # (sentences,) the theme of its remark, or UNPLACED
    of_row: Ints  # (documents,) the theme that a row is filed under, or UNPLACED
    inferred: Bools  # (documents,) filed by its other columns, not by its words
    terms: Ints  # (terms,) the terms that the columns below stand for
    shares: Floats  # (themes, terms) of a theme's remarks that hold a term
    centroids: Floats  # (themes, terms) that share times the term's weight
    keys: Bools  # (themes, terms)


@once_per_cluster
def find_themes(cluster: Cluster) -> Themes | None:
    """The themes, if these are many short documents of which half or more have one."""
    words = np.bincount(cluster.document_of, cluster.lengths)
    n_rows = np.count_nonzero(words)
    fewest, longest = _OF_TABLE if is_table(cluster) else _OF_FILES
    if n_rows < fewest or np.median(words[words > 0]) > longest:
        return None
    opens_remark = (cluster.positions == 1) | (words[cluster.document_of] > _LONGEST_REMARK)

    def covering_half(commonest: float) -> Themes | None:
        with one_thread():
            themes = _themes_of_remarks(cluster, opens_remark, commonest)
        return themes if themes and np.sum(themes.of_row != UNPLACED) >= n_rows / 2 else None

    themes = covering_half(commonest=1.0)
    if themes is None or len(themes.keys) > 1:
        return themes
    finer = covering_half(commonest=0.5)  # all say one thing, so see what else they say
    if finer and len(finer.keys) > 1:
        return finer
    return themes if is_table(cluster) else None  # files may be reports of one event


def has_several_themes(cluster: Cluster) -> bool:
    themes = find_themes(cluster)
    return themes is not None and len(themes.keys) > 1


def _themes_of_remarks(cluster: Cluster, opens_remark: Bools, commonest: float) -> Themes | None:
    remark_of = np.cumsum(opens_remark) - 1
    vectors, weights = _remark_vectors(cluster, remark_of, commonest)
    remarks = np.flatnonzero(np.diff(vectors.terms.start))
    sample = sample_of(remarks)
    for _ in range(1 if len(sample) == len(remarks) else 2):
        terms = vectors.shared_terms(sample)
        matrix = vectors.dense(sample, terms)
        seeds = seed_themes(matrix, weights[terms])
        if (seeds == UNPLACED).all():
            return None
        shares = averaging(seeds) @ (matrix > 0)
        centroids, keys = shares * weights[terms], _key_terms(shares, seeds, matrix > 0)
        nearest = _nearest_themes(vectors, terms, centroids, keys)
        # A theme too rare for the sample stands out among the remarks that are left over.
        left_over = sample_of(remarks[nearest[remarks] == UNPLACED], _LEFT_OVER)
        sample = np.union1d(sample, left_over)
    order, of_remark, worded = _file_rows(cluster, cluster.document_of[opens_remark], nearest)
    of_row = place_by_columns(cluster, worded)
    described = shares[order], centroids[order], keys[order]
    return Themes(of_remark[remark_of], of_row, of_row != worded, terms, *described)


def _remark_vectors(cluster: Cluster, remark_of: Ints, commonest: float) -> tuple[Vectors, Floats]:
    """The terms that enough rows hold to make a theme, and at most the share `commonest`."""
    terms, n_rows = sentence_terms(cluster), len(cluster.documents)
    sentence, term = terms.held.row, terms.held.item
    by_row = Bags.of(cluster.document_of[sentence], term, n_rows)
    holders = np.bincount(by_row.item, minlength=terms.n_terms)
    weights = np.sqrt(np.log((n_rows + 1) / np.maximum(holders, 1)))
    weights[terms.praise] = max(weights[terms.praise], _PRAISE_WEIGHT)
    kept = ((holders >= SMALLEST_THEME) & (holders <= commonest * n_rows))[term]
    by_remark = Bags.of(remark_of[sentence[kept]], term[kept], remark_of[-1] + 1)
    return Vectors(by_remark, weights[by_remark.item], terms.n_terms).scaled_to(1.0), weights


def _key_terms(shares: Floats, labels: Ints, holds: Bools) -> Bools:
    sizes = np.bincount(labels[labels != UNPLACED])[:, None]
    keys = (shares >= _KEY_SHARE) & (shares * sizes >= _OWNED_SHARE * holds.sum(axis=0))
    return keys & (keys & (shares >= NAMING_SHARE)).any(axis=1, keepdims=True)


def _nearest_themes(vectors: Vectors, terms: Ints, centroids: Floats, keys: Bools) -> Ints:
    used = keys.any(axis=0)
    directions = (centroids / np.linalg.norm(centroids, axis=1, keepdims=True) * keys)[:, used]
    labels = np.full(vectors.terms.n_rows, UNPLACED)
    for remarks, dense in vectors.dense_chunks(np.arange(len(labels)), terms[used]):
        closeness = dense @ directions.T.astype(np.float32)
        labels[remarks] = np.where(closeness.any(axis=1), closeness.argmax(axis=1), UNPLACED)
    return labels


def _file_rows(cluster: Cluster, row_of: Ints, nearest: Ints) -> tuple[Ints, Ints, Ints]:
    """The themes that most rows bring up, and each remark's and row's place in that list.

    A row is filed under the rarest of its themes, which tells most about it.
    """
    placed = nearest != UNPLACED
    mentions = Bags.of(row_of[placed], nearest[placed], len(cluster.documents))
    rows = np.bincount(mentions.item)
    order = np.argsort(-rows, kind="stable")[:MOST_THEMES]
    order = order[rows[order] >= SMALLEST_THEME]
    place = np.full(len(rows) + 1, UNPLACED)
    place[order] = np.arange(len(order))
    of_row = np.full(len(cluster.documents), UNPLACED)
    np.maximum.at(of_row, row_of, place[nearest])
    return order, place[nearest], of_row
