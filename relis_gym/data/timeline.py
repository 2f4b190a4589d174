"""What the documents show about which sentence came after which."""

from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.support.arrays import Bools, Floats
from relis_gym.text.document import Document

_MAIL = (".eml", ".mbox")  # whose messages may name no sender


class Timeline(NamedTuple):
    moment: Floats  # (documents,) rises with time; NaN if nothing tells
    in_conversation: Bools  # (sentences,) it is speech, chat or mail

    @property
    def is_conversation(self) -> bool:
        return bool(self.in_conversation.mean() > 0.5)


@once_per_cluster
def timeline(cluster: Cluster) -> Timeline:
    messages = np.array([_is_message(document) for document in cluster.documents])
    spoken = layout(cluster).speaker > 0
    return Timeline(_moments(cluster.documents), spoken | messages[cluster.document_of])


def _is_message(document: Document) -> bool:
    return document.label is not None or document.source.lower().endswith(_MAIL)


def _moments(documents: tuple[Document, ...]) -> Floats:
    """By date, and a day's messages in the order given."""
    keys = [
        (document.date, place * _is_message(document)) if document.date else None
        for place, document in enumerate(documents)
    ]
    rank = {key: place for place, key in enumerate(sorted(set(filter(None, keys))))}
    return np.array([rank[key] if key else np.nan for key in keys], float)
