"""What is worked out from a cluster's documents is worked out once, whatever is asked of them."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

C = TypeVar("C")
T = TypeVar("T")
P = ParamSpec("P")


def once_per_cluster(analyse: Callable[Concatenate[C, P], T]) -> Callable[Concatenate[C, P], T]:
    """Remember `analyse(cluster, *settings)` for as long as the cluster lives.

    `analyse` is given the documents without their request, so one result serves every query.
    Whatever else it depends on is a hashable argument.
    """

    @wraps(analyse, updated=())
    def remembered(cluster: C, /, *settings: P.args, **named: P.kwargs) -> T:
        unasked = cluster.unasked  # type: ignore[attr-defined]
        results = analyses_of(unasked)
        key = (remembered, *settings, *named.items())
        if key not in results:
            results[key] = analyse(unasked, *settings, **named)
        return results[key]

    return remembered


def analyses_of(cluster: object) -> dict[Any, Any]:
    """Kept on the cluster: in a table beside it, a result that names it would keep it alive."""
    return vars(cluster).setdefault("analyses", {})
