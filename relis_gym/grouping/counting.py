"""Counts of documents, in the words that a reader would use. Rows and prose are counted apart."""

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import Bools, Ints, frozen


@once_per_cluster
def is_row(cluster: Cluster) -> Bools:
    return frozen(np.array([document.row is not None for document in cluster.documents]))


def is_table(cluster: Cluster) -> bool:
    return bool(is_row(cluster).all())


def kinds_of(cluster: Cluster) -> list[Ints]:
    """The rows of tables, then the other documents, as far as there are any."""
    rows = is_row(cluster)
    return [np.flatnonzero(kind) for kind in (rows, ~rows) if kind.any()]


def share_of(count: int, total: int, of_rows: bool) -> str:
    """Such as "13 of 98 rows"."""
    return f"{count:,} of {total:,} {'row' if of_rows else 'document'}{'' if total == 1 else 's'}"


def size_of(cluster: Cluster, documents: Ints) -> str:
    """The share that these are of the cluster's rows, of its other documents, or of both."""
    rows = is_row(cluster)
    counts = {kind: int(np.sum(rows[documents] == kind)) for kind in (True, False)}
    shares = (share_of(n, int(np.sum(rows == kind)), kind) for kind, n in counts.items() if n)
    return " and ".join(shares)
