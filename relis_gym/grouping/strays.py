"""Rows that share no word with any theme, but that another column places.

If eleven of thirteen one-star rows speak of a crack, and no other rows do, then "Mine came in two
halves" is about the crack too.
"""

from functools import cache

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.vectors import UNPLACED, members
from relis_gym.support.arrays import Bools, Ints
from relis_gym.text.document import Document

_MOST_GROWTH = 0.25  # of a theme

Cell = tuple[str, str]


def place_by_columns(cluster: Cluster, labels: Ints) -> Ints:
    """Where all of a theme's rows have a value, and no other theme's do, its few strays join it."""
    documents = cluster.documents

    @cache
    def holders(cell: Cell) -> Bools:
        return np.array([cell in document.cells for document in documents])

    placed = labels.copy()
    for theme, rows in enumerate(members(labels)):
        for cell in _common_cells([documents[row] for row in rows.tolist()]):
            strays = holders(cell) & (labels != theme)
            if (labels[strays] == UNPLACED).all() and strays.sum() <= _MOST_GROWTH * len(rows):
                placed[strays] = theme
    return placed


def _common_cells(documents: list[Document]) -> list[Cell]:
    common = {cell for document in documents[:1] for cell in document.cells if cell[1].strip()}
    return sorted(common.intersection(*(document.cells for document in documents)))
