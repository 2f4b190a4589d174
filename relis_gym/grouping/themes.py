"""The themes of reviews and tickets: many short rows, of which some bring up the same thing.

Themes are found in a sample by average linkage. Every row then goes to the nearest theme of which
it holds a key word, so that a theme's size can be checked against the text.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.linkage import Merge, average_linkage
from relis_gym.grouping.vectors import (
    UNPLACED,
    Vectors,
    averaging,
    document_terms,
    largest_first,
    members,
    sample_of,
)
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.text.document import Document

FEWEST_ROWS = 20  # fewer documents are read as stories, however short
LONGEST_ROW = 120  # words, at the median
MOST_THEMES = 20
_SMALLEST_THEME = 3  # rows
_SAME_THEME = (0.08, 0.25)  # mean cosines; the second serves where the first finds just one theme
_NAMING_SHARE = 0.5  # of a theme's rows must hold one and the same word
_KEY_SHARE = 0.25  # of its rows hold each key word,
_KEY_LIFT = 2.0  # which is this many times the share among other rows
_STRAY_SHARE = 0.25  # the most by which other columns may enlarge a theme


class Themes(NamedTuple):
    labels: Ints  # (documents,) the theme, largest first, or UNPLACED
    terms: Ints  # (terms,) the stems that the columns below stand for
    centroids: Floats  # (themes, terms) a term's weight, times the share of rows that hold it
    keys: Bools  # (themes, terms)
    inferred: Bools  # (documents,) placed by its other columns, not by its words


def find_themes(cluster: Cluster) -> Themes | None:
    """The themes, if these are many short documents of which half or more have one."""
    words = np.bincount(cluster.document_of, cluster.lengths)
    rows = np.flatnonzero(words)
    if len(rows) < FEWEST_ROWS or np.median(words[rows]) > LONGEST_ROW:
        return None
    vectors, term_weights = _row_vectors(cluster)
    sample = sample_of(rows)
    terms = vectors.shared_terms(sample)
    if not len(terms):
        return None
    matrix = vectors.dense(sample, terms)
    holds, similarity = matrix > 0, matrix @ matrix.T
    for least in _SAME_THEME:
        seeds = _nameable_groups(average_linkage(similarity, least), holds)
        seeds = _join_namesakes(seeds, holds, term_weights[terms])
        if seeds.max() != 0:
            break
    seeds[seeds >= MOST_THEMES] = UNPLACED
    if seeds.max() < 1:
        return None
    shares = averaging(seeds) @ holds
    centroids, keys = shares * term_weights[terms], _key_terms(shares, seeds, holds)
    labels = _nearest_themes(vectors, terms, centroids, keys)
    if np.count_nonzero(labels != UNPLACED) < len(rows) / 2:
        return None
    placed = _place_by_columns(cluster, labels)
    ranked = largest_first(placed)
    order = [placed[rows[0]] for rows in members(ranked)]
    return Themes(ranked, terms, centroids[order], keys[order], placed != labels)


def _row_vectors(cluster: Cluster) -> tuple[Vectors, Floats]:
    """A word that one row alone holds says nothing of themes, nor does one that all hold."""
    terms, n_stems = cluster.derived(document_terms), len(cluster.ngrams.stems)
    holders = np.bincount(terms.item, minlength=n_stems)
    weights = np.sqrt(np.log((terms.n_rows + 1) / np.maximum(holders, 1))) * (holders > 1)
    return Vectors(terms, weights[terms.item], n_stems).scaled_to(1.0), weights


def _nameable_groups(merges: list[Merge], holds: Bools) -> Ints:
    """The largest groups in the tree of merges in which one word is common to half of the rows."""
    holders = holds.astype(np.int16)
    rows = [[row] for row in range(len(holds))]
    labels = np.full(len(holds), UNPLACED)
    for kept, absorbed in merges:
        holders[kept] += holders[absorbed]
        rows[kept] += rows[absorbed]
        size = len(rows[kept])
        if size >= _SMALLEST_THEME and holders[kept].max() >= _NAMING_SHARE * size:
            labels[rows[kept]] = kept
    return largest_first(labels)


def _join_namesakes(labels: Ints, holds: Bools, term_weights: Floats) -> Ints:
    """Groups whose weightiest word is the same are one theme."""
    names = ((averaging(labels) @ holds) * term_weights).argmax(axis=1)
    return largest_first(np.append(names, UNPLACED)[labels])


def _key_terms(shares: Floats, labels: Ints, holds: Bools) -> Bools:
    sizes = np.bincount(labels[labels != UNPLACED])[:, None]
    elsewhere = (holds.sum(axis=0) - shares * sizes) / (len(holds) - sizes)
    return (shares >= _KEY_SHARE) & (shares >= _KEY_LIFT * elsewhere)


def _nearest_themes(vectors: Vectors, terms: Ints, centroids: Floats, keys: Bools) -> Ints:
    used = keys.any(axis=0)
    directions = (centroids / np.linalg.norm(centroids, axis=1, keepdims=True) * keys)[:, used]
    labels = np.full(vectors.terms.n_rows, UNPLACED)
    for rows, dense in vectors.dense_chunks(np.arange(len(labels)), terms[used]):
        closeness = dense @ directions.T.astype(np.float32)
        labels[rows] = np.where(closeness.any(axis=1), closeness.argmax(axis=1), UNPLACED)
    sizes = np.bincount(labels - UNPLACED)
    return np.where(sizes[labels - UNPLACED] >= _SMALLEST_THEME, labels, UNPLACED)


def _place_by_columns(cluster: Cluster, labels: Ints) -> Ints:
    """Where a column's value and a theme are all but the same rows, the value's strays join it.

    If eleven of thirteen one-star rows speak of a leak, and no others do, then "Puddle under it
    every morning" is about the leak too.
    """
    placed, documents = labels.copy(), cluster.documents
    holders = cache(lambda cell: np.array([cell in document.cells for document in documents]))
    for theme, rows in enumerate(members(labels)):
        for cell in _common_cells([documents[row] for row in rows.tolist()]):
            strays = holders(cell) & (labels != theme)
            if (labels[strays] == UNPLACED).all() and strays.sum() <= _STRAY_SHARE * len(rows):
                placed[strays] = theme
    return placed


def _common_cells(documents: list[Document]) -> list[tuple[str, str]]:
    common = {cell for document in documents[:1] for cell in document.cells if cell[1].strip()}
    return sorted(common.intersection(*(document.cells for document in documents)))
