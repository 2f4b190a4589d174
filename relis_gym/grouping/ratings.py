"""A column of stars, which helps to tell praise from complaint."""

import re

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Floats

_RATING = "stars?|rating|overall|sterne|bewertung|étoiles|estrellas"
_names_a_rating = re.compile(f"(?:.*[ _])?(?:{_RATING})", re.IGNORECASE).fullmatch
_opening_number = re.compile(r"\s*[0-9]{1,3}(?:\.[0-9]+)?").match


@once_per_cluster
def ratings_of(cluster: Cluster) -> Floats:
    """For each document, from -1 for the lowest to 1 for the highest, and 0 where there is none."""
    cells = {cell for document in cluster.documents for cell in document.cells}
    names = sorted(filter(_names_a_rating, {name for name, _ in cells}))
    stars = {
        (name, value): float(number[0])
        for name, value in cells
        if name in names[:1] and (number := _opening_number(value))
    }
    ratings = np.zeros(len(cluster.documents))
    if not stars:
        return ratings
    for row, document in enumerate(cluster.documents):
        ratings[row] = next((stars[cell] for cell in document.cells if cell in stars), np.nan)
    lowest = min(1.0, *stars.values())  # a table of fours and fives is not one of two extremes
    return np.nan_to_num(2 * (ratings - lowest) / (max(5.0, *stars.values()) - lowest) - 1)
