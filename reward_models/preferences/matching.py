"""Find stored sentences again, although another release may read their files differently.

Readers differ in what they leave out (a footnote mark, a word in another font) and in where they
cut, but none writes other words. So two readings of a sentence are those of which one is the other
with letters left out, or which differ only in how the bytes beyond ASCII were decoded.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.support.arrays import offsets

_NOT_LETTERS = re.compile(r"[\W_]+")
_PROBE = 12  # letters of a stored sentence by which candidates are looked up
_CANDIDATES = 200  # for each probe
_SHORTEST_PIECE = 20  # letters; a shorter run could stand in any sentence
_LEAST_SHARE = 0.5  # of the longer reading, where the shorter one has gaps


def find_sentences(
    texts: Iterable[str], cluster: Cluster, *, verbatim: bool = False
) -> dict[str, int]:
    """The index of each text that the cluster holds: as it is or, unless `verbatim`, read anew."""
    exact = _first_index(cluster)
    found = {}
    for text in dict.fromkeys(texts):
        index = exact.get(text)
        if index is None and not verbatim:
            index = _letters_of(cluster).find(text)
        if index is None and not verbatim and not text.isascii():
            index = _by_ascii_letters(cluster).get(_ascii_letters(text))
        if index is not None:
            found[text] = index
    return found


@once_per_cluster
def _first_index(cluster: Cluster) -> dict[str, int]:
    numbered = reversed(list(enumerate(cluster.sentences)))
    return {sentence.text: index for index, sentence in numbered}


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text).casefold())


def _ascii_letters(text: str) -> str:
    return _letters(text.encode("ascii", "ignore").decode())


@once_per_cluster
def _by_ascii_letters(cluster: Cluster) -> dict[str, int]:
    spelt = ((_ascii_letters(text), index) for text, index in _first_index(cluster).items())
    return {letters: index for letters, index in spelt if len(letters) >= _SHORTEST_PIECE}


def _is_shortened(short: str, long: str) -> bool:
    if short == long or (len(short) >= _SHORTEST_PIECE and short in long):
        return True
    remaining = iter(long)
    return len(short) >= _LEAST_SHARE * len(long) and all(letter in remaining for letter in short)


class _Letters:
    """A cluster's sentences without case, spaces and punctuation, as one text to search."""

    def __init__(self, cluster: Cluster) -> None:
        self._sentences = [_letters(sentence.text) for sentence in cluster.sentences]
        self._starts = offsets(np.array([len(line) + 1 for line in self._sentences])).tolist()
        self._text = "\n".join(self._sentences)

    def find(self, text: str) -> int | None:
        """The reading of `text` that is nearest to it in length."""
        wanted = _letters(text)
        readings = [
            (abs(len(self._sentences[index]) - len(wanted)), index)
            for index in self._candidates(wanted)
            if _is_shortened(*sorted((wanted, self._sentences[index]), key=len))
        ]
        return min(readings)[1] if readings else None

    def _candidates(self, wanted: str) -> Iterable[int]:
        if len(self._sentences) <= _CANDIDATES:
            return range(len(self._sentences))
        size = min(_PROBE, len(wanted) // 4 + 1)
        probes = filter(None, (wanted[:size], wanted[len(wanted) // 2 :][:size], wanted[-size:]))
        return {index for probe in probes for index in islice(self._holding(probe), _CANDIDATES)}

    def _holding(self, probe: str) -> Iterator[int]:
        following = 0
        while (at := self._text.find(probe, self._starts[following])) >= 0:
            following = bisect_right(self._starts, at)
            yield following - 1


_letters_of = once_per_cluster(_Letters)
