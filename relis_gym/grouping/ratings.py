"""Stars tell "The battery is superb" from "The battery is useless", which shared words cannot."""

import re

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Bools, Floats, Ints

_names_a_rating = re.compile(r"(?:.*[ _])?(?:stars?|rating|overall)", re.IGNORECASE).fullmatch
_opening_number = re.compile(r"\s*[0-9]{1,3}(?:\.[0-9]+)?").match


def rated_oppositely(cluster: Cluster, document: int, others: Ints) -> Bools:
    """Which of the others' ratings are over half of the scale away. None are without ratings."""
    ratings = _ratings(cluster)
    return np.abs(ratings[others] - ratings[document]) > 0.5


@once_per_cluster
def _ratings(cluster: Cluster) -> Floats:
    """From 0 for the lowest to 1 for the highest, and NaN where there is none."""
    cells = {cell for document in cluster.documents for cell in document.cells}
    names = sorted(filter(_names_a_rating, {name for name, _ in cells}))
    stars = {
        (name, value): float(number[0])
        for name, value in cells
        if name in names[:1] and (number := _opening_number(value))
    }
    ratings = np.full(len(cluster.documents), np.nan)
    if not stars:
        return ratings
    for row, document in enumerate(cluster.documents):
        ratings[row] = next((stars[cell] for cell in document.cells if cell in stars), np.nan)
    lowest = min(1.0, *stars.values())  # a table of fours and fives is not one of two extremes
    return (ratings - lowest) / (max(5.0, *stars.values()) - lowest)
