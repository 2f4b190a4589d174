"""Places in a cluster's text, by which a stored sentence is found again however it is split now."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np

from relis_gym.data.cluster import Cluster

_NOT_A_LETTER = re.compile(r"[\W_]+")
_SAMPLES = 32
_SAMPLE_SIZE = 40
_SAME_TEXT = 0.25  # of the samples are found again
_TOO_SHORT = 2 * _SAMPLE_SIZE  # to tell by samples, since one mended letter spoils them all
_DISTINCTIVE = 24  # bytes; a shorter stretch may stand in any sentence


class Place(NamedTuple):
    start: int
    size: int
    checksum: int


def _letters(text: str) -> bytes:
    return _NOT_A_LETTER.sub("", text).casefold().encode()


class Letters:
    """A cluster's run of letters, and where each of its sentences starts and ends in it.

    The documents are one run of their letters and digits, in lower case and in UTF-8, which depends
    neither on how they are split nor on how they are spaced. A `Place` is a stretch of that run,
    known by a checksum, so a file that stores places quotes no text.
    """

    def __init__(self, cluster: Cluster) -> None:
        documents = [_letters(document.text) for document in cluster.documents]
        self.run = b"".join(documents)
        openings = np.cumsum([0, *map(len, documents)])
        self._starts, self._ends = np.zeros((2, len(cluster.sentences)), np.int64)
        document = -1
        read = 0
        count = 0
        for index, sentence in enumerate(cluster.sentences):
            if sentence.document != document:
                document = sentence.document
                read = 0
                count = openings[sentence.document]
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

    def places_of(self, text: str) -> Iterator[Place]:
        """Each place where these words stand."""
        letters = _letters(text)
        start = -1
        while letters and (start := self.run.find(letters, start + 1)) >= 0:
            yield self._place(start, start + len(letters))

    def samples(self) -> list[Place]:
        starts = np.linspace(0, max(len(self.run) - _SAMPLE_SIZE, 0), _SAMPLES).astype(int)
        return [self._place(start, start + _SAMPLE_SIZE) for start in starts]

    def resembles(self, samples: Sequence[Place], summary: Sequence[Place]) -> bool:
        """Whether this is the sampled text, give or take what a reader now adds, drops or mends."""
        size = samples[-1].size
        sought = {sample.checksum for sample in samples}
        found = sought.intersection(crc32(self.run[i : i + size]) for i in range(len(self.run)))
        if len(found) >= _SAME_TEXT * len(sought):
            return True
        length = samples[-1].start + size
        if length < _TOO_SHORT and abs(length - len(self.run)) < length / 4:
            return True
        distinctive = [place for place in summary if place.size >= _DISTINCTIVE]
        return 2 * sum(self._find(place) is not None for place in distinctive) > len(distinctive)

    def _is_at(self, start: int, place: Place) -> bool:
        return start >= 0 and crc32(self.run[start : start + place.size]) == place.checksum

    def _find(self, place: Place) -> int | None:
        """Where it starts now. A whole sentence comes before the same words within another."""
        if self._is_at(place.start, place):
            return place.start
        whole = self._starts[self._ends - self._starts == place.size].tolist()
        starts: Iterable[int] = sorted(whole, key=lambda start: abs(start - place.start))
        if place.size >= _DISTINCTIVE:
            distances = range(1, max(len(self.run) - place.start, place.start) + 1)
            starts = chain(starts, (place.start + way * d for d in distances for way in (-1, 1)))
        return next((start for start in starts if self._is_at(start, place)), None)

    def sentences_at(self, place: Place) -> list[int]:
        """The sentences that lie mostly in it, or that hold most of it."""
        start = self._find(place)
        if start is None:
            return []
        end = start + place.size
        near = np.arange(self._ends.searchsorted(start, "right"), self._starts.searchsorted(end))
        shared = np.minimum(self._ends[near], end) - np.maximum(self._starts[near], start)
        shorter = np.minimum(self._ends[near] - self._starts[near], place.size)
        return near[(2 * shared > shorter) & (shorter > 0)].tolist()

    def size_of(self, sentences: Iterable[int]) -> int:
        """Their letters, in bytes."""
        return sum(place.size for place in self.places(sentences))

    def sentences_in(self, places: Iterable[Place]) -> list[int]:
        found = (index for place in places for index in self.sentences_at(place))
        return list(dict.fromkeys(found))
