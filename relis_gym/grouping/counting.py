"""Counts of documents, in the words that a reader would use."""

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster


@once_per_cluster
def is_table(cluster: Cluster) -> bool:
    return all(document.row is not None for document in cluster.documents)


def share_of(count: int, total: int, cluster: Cluster) -> str:
    """Such as "13 of 98 rows"."""
    unit = "row" if is_table(cluster) else "document"
    return f"{count:,} of {total:,} {unit}{'' if total == 1 else 's'}"
