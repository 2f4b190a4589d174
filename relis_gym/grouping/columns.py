"""Choosing and grouping documents by a table's other columns, or by a message's author or date."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
import regex

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.parts import UNPLACED
from relis_gym.support.arrays import Bools, Ints
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document
from relis_gym.text.words import fold

# A column and its value, or a list of values of which any will do.
Where = Mapping[str, object]

_FIELDS = ("author", "date", "title")  # of any document, which serve as columns too
_LISTED = 12
_is_number = regex.compile(r"-?(?:0|[1-9][0-9]*)\.[0-9]+").fullmatch


@once_per_cluster
def column_names(cluster: Cluster) -> list[str]:
    """What documents can be grouped or chosen by."""
    documents = cluster.documents
    names = list(dict.fromkeys(name for document in documents for name, _ in document.cells))
    taken = set(map(_key, names))
    fields = [name for name in _FIELDS if any(getattr(document, name) for document in documents)]
    return [name for name in names if name] + [name for name in fields if name not in taken]


def by_column(cluster: Cluster, column: str) -> tuple[Ints, list[str]]:
    """Each document's group, or `UNPLACED` if it has no value, and each group's title."""
    name, values = _column(cluster, column)
    groups: dict[str, int] = {}
    titles: list[str] = []
    labels = np.full(len(values), UNPLACED)
    for document, value in enumerate(values):
        if key := _key(value):
            if key not in groups:
                groups[key] = len(titles)
                titles.append(f"{name}: {' '.join(value.split())}")
            labels[document] = groups[key]
    return labels, titles


def matching(cluster: Cluster, where: Where | None) -> Bools:
    """Which documents meet every condition."""
    if not isinstance(where, Mapping | None):
        raise RelisError(f"where must map columns to values, as {{'stars': 1}} does, not {where!r}")
    matches = np.ones(len(cluster.documents), bool)
    conditions = []
    for column, wanted in (where or {}).items():
        name, values = _column(cluster, column)
        several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        listed = ["" if one is None else str(one) for one in (wanted if several else [wanted])]  # type: ignore[attr-defined]
        keys = set(map(_key, listed))
        meets = np.array([_key(value) in keys for value in values])
        conditions.append(f"{name} = {' or '.join(map(repr, listed))}")
        if not meets.any():
            commonest = [value for value, _ in Counter(values).most_common()]
            raise RelisError(f"no row has {conditions[-1]}; its values are {_some(commonest)}")
        matches &= meets
    if not matches[cluster.document_of].any():
        raise RelisError(f"no row with any text has {' and '.join(conditions)}")
    return matches


def _column(cluster: Cluster, column: object) -> tuple[str, list[str]]:
    """The column's own name, and its value in each document."""
    names = column_names(cluster)
    spellings = [name for name in names if isinstance(column, str) and _key(name) == _key(column)]
    if not spellings:
        choices = f"the columns besides the text are {_some(names, most=50)}"
        cause = choices if names else "these documents have no columns besides their text"
        raise RelisError(f"there is no column {column!r}: {cause}")
    return spellings[0], [_value(document, spellings) for document in cluster.documents]


def _value(document: Document, spellings: list[str]) -> str:
    for name, value in document.cells:
        if name in spellings:
            return value
    field = _key(spellings[0])
    return (getattr(document, field) or "") if field in _FIELDS else ""


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    """Names and values are compared without regard to case or spacing, and 4.0 is 4."""
    text = " ".join(text.split())
    return text.rstrip("0").rstrip(".") if _is_number(text) else fold(text)


def _some(values: list[str], most: int = _LISTED) -> str:
    shown = ", ".join(repr(value[:40]) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
