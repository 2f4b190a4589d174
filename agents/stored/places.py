"""Places in a cluster's text that depend neither on how it is split nor on how it is spaced.

The documents are one run of their letters and digits, in lower case and in UTF-8. A place is a
stretch of that run, known by a checksum, so a file that stores places quotes no text.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from relis_gym.data.cluster import Cluster

_NOT_A_LETTER = re.compile(r"[\W_]+")
_SAMPLES, _SAMPLE_SIZE = 32, 40
_SAME_TEXT = 0.75  # of the samples are found again, and of the length is common


class Place(NamedTuple):
    start: int
    size: int
    checksum: int


def _letters(text: str) -> bytes:
    return _NOT_A_LETTER.sub("", text).casefold().encode()


class Letters:
    """A cluster's run of letters, and where each of its sentences starts and ends in it."""

    def __init__(self, cluster: Cluster) -> None:
        documents = [_letters(document.text) for document in cluster.documents]
        self.run = b"".join(documents)
        openings = np.cumsum([0, *map(len, documents)])
        self._starts, self._ends = np.zeros((2, len(cluster.sentences)), np.int64)
        document, read, count = -1, 0, 0
        for index, sentence in enumerate(cluster.sentences):
            if sentence.document != document:
                document, read, count = sentence.document, 0, openings[sentence.document]
            text = cluster.documents[document].text
            count += len(_letters(text[read : sentence.start]))
            read = sentence.start
            self._starts[index] = count
            self._ends[index] = count + len(_letters(text[sentence.start : sentence.end]))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.run).hexdigest()[:32]

    def _place(self, start: int, end: int) -> Place:
        stretch = self.run[start:end]
        return Place(int(start), len(stretch), crc32(stretch))

    def places(self, sentences: Iterable[int]) -> list[Place]:
        return [self._place(self._starts[index], self._ends[index]) for index in sentences]

    def samples(self) -> list[Place]:
        starts = np.linspace(0, max(len(self.run) - _SAMPLE_SIZE, 0), _SAMPLES).astype(int)
        return [self._place(start, start + _SAMPLE_SIZE) for start in starts]

    def resembles(self, samples: Sequence[Place]) -> bool:
        """Whether this is the sampled text, give or take a header or a note that a reader drops."""
        size, length = samples[-1].size, samples[-1].start + samples[-1].size
        if min(length, len(self.run)) < _SAME_TEXT * max(length, len(self.run)):
            return False
        missing = {sample.checksum for sample in samples}
        allowed = (1 - _SAME_TEXT) * len(missing)
        missing.difference_update(crc32(self.run[i : i + size]) for i in range(len(self.run)))
        return len(missing) <= allowed

    def _find(self, place: Place) -> int | None:
        """Where it starts now: the nearest stretch with its checksum."""
        for distance in range(max(len(self.run) - place.start, place.start) + 1):
            for start in (place.start - distance, place.start + distance):
                if start >= 0 and crc32(self.run[start : start + place.size]) == place.checksum:
                    return start
        return None

    def sentences_at(self, place: Place) -> list[int]:
        """The sentences that lie mostly in it, or that hold most of it."""
        start = self._find(place)
        if start is None:
            return []
        shared = np.minimum(self._ends, start + place.size) - np.maximum(self._starts, start)
        shorter = np.minimum(self._ends - self._starts, place.size)
        return np.flatnonzero((2 * shared > shorter) & (shorter > 0)).tolist()

    def sentences_in(self, places: Iterable[Place]) -> list[int]:
        found = (index for place in places for index in self.sentences_at(place))
        return list(dict.fromkeys(found))
