"""Who else makes a sentence's point. Every count that stands beside a sentence comes from here."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.counting import is_row
from relis_gym.grouping.themes import find_themes
from relis_gym.reward_models.reader.restatements import restatements
from relis_gym.support.arrays import Ints
from relis_gym.text.document import Document


class Support(NamedTuple):
    sentences: Ints  # one of each document that makes the point, in rising order
    among: int  # documents: rows are counted among rows, and prose among prose


def support_of(cluster: Cluster, sentence: int) -> Support | None:
    """The rows of its theme or, where there are no themes, the documents that restate it.

    Among rows with themes, no count can be trusted for a sentence that has none, or several.
    """
    own, found = cluster.document_of[sentence], find_themes(cluster)
    same_kind = is_row(cluster) == is_row(cluster)[own]
    if not found.themed[own]:
        others = restatements(cluster, sentence)
    elif len(themes := found.of_sentence(sentence)) == 1:
        others = themes[0].sentences
    else:
        return None
    sentences = np.append(sentence, others)
    firsts = np.unique(cluster.document_of[sentences], return_index=True)[1]
    return Support(sentences[firsts], int(same_kind.sum()))


def sources_of(documents: Iterable[Document]) -> tuple[str, ...]:
    """Where each document is as a whole: with its row or message, but with no page or time."""
    return tuple(
        document.file if _is_cited_in_places(document) else document.source_at(0)
        for document in documents
    )


def _is_cited_in_places(document: Document) -> bool:
    opening = document.passages[0] if document.passages else None
    return bool(document.page_starts or (opening and (opening.time or opening.speaker)))
