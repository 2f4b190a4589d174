"""Texts with a category each, on which TCSum's classifier is trained."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer

from relis_gym.data.lines import numbered_lines
from relis_gym.readers.source import decode_line
from relis_gym.readers.tables import json_row
from relis_gym.support.arrays import Ints
from relis_gym.support.errors import RelisError

_GUESSED_CATEGORIES = 5


def read_categories(path: Path) -> tuple[list[str], Ints]:
    """The texts of JSON Lines with `category` and `text`, and their categories' numbers."""
    if not path.is_file():
        raise RelisError(f"no such file of categories: {path}")
    texts, names = [], []
    for number, line in numbered_lines(path):
        row = json_row(decode_line(line), number)
        text, category = row.get("text"), row.get("category")
        has_words = isinstance(text, str) and any(map(str.isalnum, text))
        if not has_words or not isinstance(category, str | int):
            raise RelisError(f'line {number} of {path} needs a "category" and a "text" with words')
        texts.append(str(text))
        names.append(str(category))
    if len(set(names)) < 2:
        raise RelisError(f"{path} needs texts of at least two categories")
    return texts, np.unique(names, return_inverse=True)[1]


def guess_categories(texts: Sequence[str], seed: int) -> Ints:
    """Stand-ins for labels: k-means on tf-idf."""
    rows = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+").fit_transform(texts)
    groups = min(_GUESSED_CATEGORIES, len(set(texts)))
    return KMeans(groups, random_state=seed).fit_predict(rows).astype(np.int64)
