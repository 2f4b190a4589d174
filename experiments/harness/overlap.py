"""Clusters that share a document, found by content, so that none is trained on when one is tested.

Copies of a document differ in their names, markup and line breaks. So a document is the set of its
longer sentences, less case, spaces and punctuation, and two are the same when over half of
either's are in the other.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from relis_gym.data.cluster import Cluster

_SENTENCE_END = re.compile(r"[.!?。！？؟।]")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_SHORTEST = 30  # letters; unrelated documents share shorter sentences


@lru_cache(maxsize=4096)
def _sentences(text: str) -> frozenset[str]:
    """A document of short sentences alone counts as one sentence."""
    pieces = [_NOT_A_LETTER.sub("", piece) for piece in _SENTENCE_END.split(text.casefold())]
    long = [piece for piece in pieces if len(piece) >= _SHORTEST]
    whole = "".join(pieces)
    return frozenset(long or ([whole] if len(whole) >= _SHORTEST else []))


def _documents(cluster: Cluster) -> list[frozenset[str]]:
    return [_sentences(document.text) for document in (*cluster.documents, *cluster.known)]


class SeenDocuments:
    """The documents of some clusters, indexed by sentence."""

    def __init__(self, clusters: Iterable[Cluster] = ()) -> None:
        self._sizes: list[int] = []
        self._holders: dict[str, list[int]] = defaultdict(list)
        for cluster in clusters:
            self.add(cluster)

    def add(self, cluster: Cluster) -> None:
        for document in _documents(cluster):
            for sentence in document:
                self._holders[sentence].append(len(self._sizes))
            self._sizes.append(len(document))

    def overlap(self, cluster: Cluster) -> bool:
        """Whether the cluster has one of these documents."""
        return any(map(self._has, _documents(cluster)))

    def _has(self, document: frozenset[str]) -> bool:
        shared = Counter(seen for sentence in document for seen in self._holders.get(sentence, ()))
        return any(2 * n > min(len(document), self._sizes[seen]) for seen, n in shared.items())


def apart_from(tested: Iterable[Cluster], candidates: Iterable[Cluster]) -> list[Cluster]:
    """The candidates that may be trained on: not tested, and with no document that is."""
    tested = list(tested)
    seen = SeenDocuments(tested)
    return [c for c in candidates if c not in tested and not seen.overlap(c)]
