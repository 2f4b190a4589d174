"""Labels on sentences and on pairs of them, read and checked. data/guide.md defines them."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from numbers import Integral
from reprlib import repr as brief_repr
from typing import Any, NamedTuple

from relis_gym.data.cluster import Cluster
from relis_gym.support.errors import RelisError, check_choice
from relis_gym.text.speech import without_label

ROLES = ("filler", "detail", "finding", "figure", "proposal", "decision", "action", "question")
FILLER, DETAIL, FINDING, FIGURE, PROPOSAL, DECISION, ACTION, QUESTION = range(len(ROLES))
RELATIONS = ("neither", "same", "replaces")  # the last: the second sentence replaces the first
NEITHER, SAME, REPLACES = range(len(RELATIONS))
UNLABELLED = -1

_FORMS = (
    'a label holds "id", "sentence" and "role" or "alone"; or "id", "first", "second" and '
    '"relation"'
)


class Labelled(NamedTuple):
    """One cluster's labels."""

    cluster: Cluster
    sentences: list[tuple[int, int, int]]  # each one's index, role, and whether it stands alone
    pairs: list[tuple[int, int, int]]  # the first, the second and their relation


def are_labels(rows: Sequence[tuple[str, Any]], *, for_summaries: bool) -> bool:
    """As opposed to judgements of whole summaries, `for_summaries` if options for those are set."""
    if not rows or not _is_label(rows[0][1]):
        return False
    if for_summaries:
        raise RelisError("features and aspects go with judgements of summaries, not with labels")
    return True


def _is_label(row: Any) -> bool:
    if not isinstance(row, Mapping) or row.get("summary") is not None or row.get("a") is not None:
        return False
    return any(row.get(key) is not None for key in ("sentence", "role", "relation"))


def digest(text: str) -> str:
    """Names a sentence without quoting it, whatever its spacing and its speaker's label."""
    said = "".join(without_label(text).split())
    return "#" + hashlib.blake2b(said.encode(errors="replace"), digest_size=5).hexdigest()


def read_labels(clusters: Sequence[Cluster], rows: Iterable[tuple[str, Any]]) -> list[Labelled]:
    """`rows` are labels as they were written, each with its place for messages."""
    by_id = {cluster.id: cluster for cluster in clusters}
    if len(by_id) < len(clusters):
        raise RelisError("two clusters have the same id, so a label could be of either")
    labelled: dict[str, Labelled] = {}

    @cache
    def numbers(cluster: Cluster) -> dict[str, int]:
        backwards = reversed(list(enumerate(cluster.sentences)))
        return {digest(sentence.text): index for index, sentence in backwards}

    for place, row in rows:
        try:
            if not _is_label(row) or row.get("id") is None:
                raise RelisError(_FORMS)
            if (cluster := by_id.get(str(row["id"]))) is None:
                raise RelisError(f"no cluster has the id {brief_repr(row['id'])}")
            own = labelled.setdefault(cluster.id, Labelled(cluster, [], []))
            _add(row, own, numbers(cluster))
        except RelisError as error:
            raise RelisError(f"{place}: {error}") from None
    return list(labelled.values())


def _add(row: Mapping[str, Any], labelled: Labelled, numbers: Mapping[str, int]) -> None:
    def sentence(key: str) -> int:
        given = row.get(key)
        if isinstance(given, Integral) and not isinstance(given, bool):
            index = int(given) if 0 <= int(given) < len(labelled.cluster.sentences) else None
        elif isinstance(given, str):
            index = numbers.get(given, numbers.get(digest(given)))
        else:
            raise RelisError(f'"{key}" must be a sentence\'s text, digest or index; {_FORMS}')
        if index is None:
            raise RelisError(f"cluster {labelled.cluster.id} has no sentence {brief_repr(given)}")
        return index

    if row.get("relation") is not None:
        check_choice("relation", row["relation"], RELATIONS)
        relation = RELATIONS.index(row["relation"])
        labelled.pairs.append((sentence("first"), sentence("second"), relation))
        return
    role, alone = row.get("role"), row.get("alone")
    if role is None and alone is None:
        raise RelisError(_FORMS)
    if role is not None:
        check_choice("role", role, ROLES)
    if not isinstance(alone, bool | None):
        raise RelisError(f'"alone" must be true or false, not {brief_repr(alone)}')
    role = UNLABELLED if role is None else ROLES.index(role)
    labelled.sentences.append((sentence("sentence"), role, UNLABELLED if alone is None else alone))
