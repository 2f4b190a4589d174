"""Find stored sentences again, although another release may cut or read their files differently.

Readers differ in what they leave out (a footnote mark, a word in another font) and in where they
cut, but none writes other words. So two readings of a text are those of which one is the other
with letters left out, or which differ only in how the bytes beyond ASCII were decoded.

An author's edit can look just the same ("is not safe", "is safe"). Another reading is therefore
accepted only in a file that has not changed, and that the stored sentence can have come from.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, islice

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.preferences.files import FileRecord, digests_of, files_of

_NOT_LETTERS = re.compile(r"[\W_]+")
_PROBE = 12  # letters of a stored sentence by which candidates are looked up
_CANDIDATES = 200  # for each probe
_SHORTEST_PIECE = 20  # letters; a shorter run could stand in any sentence
_LEAST_SHARE = 0.5  # of the longer reading, where the shorter one has gaps
_LEAST_LIKENESS = 0.7  # Dice's, of letter trigrams, where each reading lacks something

Readings = dict[str, tuple[str, ...]]  # the sentences that each stored one is now read as


@once_per_cluster
def first_index(cluster: Cluster) -> dict[str, int]:
    numbered = reversed(list(enumerate(cluster.sentences)))
    return {sentence.text: index for index, sentence in numbered}


def readings(texts: Iterable[str], cluster: Cluster, files: Sequence[FileRecord]) -> Readings:
    """Those of `texts` that are still there. They were stored with `files`, if any are listed."""
    present, search = first_index(cluster), _Search(cluster, files)
    found = {text: (text,) if text in present else search.find(text) for text in set(texts)}
    return {text: sentences for text, sentences in found.items() if sentences}


def as_read_now(texts: Iterable[str], found: Readings) -> tuple[str, ...]:
    """A text that was not found stays as it is, for the day that its file is back."""
    return tuple(dict.fromkeys(now for text in texts for now in found.get(text, (text,))))


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text).casefold())


def _ascii_letters(text: str) -> str:
    return _letters(text.encode("ascii", "ignore").decode())


def _trigrams(letters: str) -> set[str]:
    return {letters[at : at + 3] for at in range(max(len(letters) - 2, 1))}


def _is_same_text(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    if short == long or (len(short) >= _SHORTEST_PIECE and short in long):
        return True
    remaining = iter(long)
    return len(short) >= _LEAST_SHARE * len(long) and all(letter in remaining for letter in short)


class _Search:
    """Compares sentences without their case, spaces and punctuation."""

    def __init__(self, cluster: Cluster, files: Sequence[FileRecord]) -> None:
        self._cluster, self._files, self._stored_digests = cluster, files, digests_of(files)
        self._plain_text = cache(lambda number: " ".join(cluster.documents[number].text.split()))

    def find(self, text: str) -> tuple[str, ...]:
        run, astride = self._nearest_run(text), self._astride_a_cut(text)
        found = (astride if set(astride) >= set(run) else run) or self._decoded_anew(text)
        return tuple(self._cluster.sentences[index].text for index in found)

    def _nearest_run(self, text: str) -> Sequence[int]:
        """The run of sentences that reads most like `text`, if it can be the same."""
        wanted = _letters(text)
        runs = (
            self._run_from(start, _trigrams(wanted)) for start in sorted(self._candidates(wanted))
        )
        for run, likeness in sorted(runs, key=lambda found: -found[1]):
            spelt = self._joined[self._starts[run.start] : self._starts[run.stop]]
            # Where the files are known, no edit can be mistaken for another reading.
            is_same = (self._files and likeness >= _LEAST_LIKENESS) or _is_same_text(spelt, wanted)
            if is_same and self._can_be_home(run.start, text):
                return run
        return ()

    def _run_from(self, start: int, wanted: set[str]) -> tuple[range, float]:
        """The sentence and those after it that make it more like `wanted`, and how like that is."""
        end, best = start, -1.0
        while end < len(self._spelt):
            held = _trigrams("".join(self._spelt[start : end + 1]))
            likeness = 2 * len(held & wanted) / (len(held) + len(wanted))
            if likeness <= best:
                break
            end, best = end + 1, likeness
        return range(start, end), best

    def _astride_a_cut(self, text: str) -> Sequence[int]:
        """The sentences that hold `text`, or a good piece of it each, among other words."""
        wanted, starts = _letters(text), self._starts
        if (start := self._joined.find(wanted)) < 0:
            return []
        end, found = start + len(wanted), []
        for index in range(bisect_right(starts, start) - 1, bisect_left(starts, end)):
            shared = min(end, starts[index + 1]) - max(start, starts[index])
            is_whole = self._files and text in self._cluster.sentences[index].text
            if (is_whole or shared >= _SHORTEST_PIECE) and self._can_be_home(index, text):
                found.append(index)
        return found

    def _can_be_home(self, sentence: int, text: str) -> bool:
        if not self._files:
            return True
        number = self._cluster.sentences[sentence].document
        file = files_of(self._cluster)[self._cluster.documents[number].source]
        if file.words in self._stored_digests:  # read as before, so only the cuts can differ
            return text in self._plain_text(number)
        return file.bytes in self._stored_digests

    def _decoded_anew(self, text: str) -> Sequence[int]:
        index = None if text.isascii() else self._by_ascii_letters.get(_ascii_letters(text))
        return [index] if index is not None and self._can_be_home(index, text) else []

    def _candidates(self, wanted: str) -> set[int]:
        if len(self._spelt) <= _CANDIDATES:
            return set(range(len(self._spelt)))
        size = min(_PROBE, len(wanted) // 4 + 1)
        probes = filter(None, (wanted[:size], wanted[len(wanted) // 2 :][:size], wanted[-size:]))
        return {index for probe in probes for index in islice(self._holding(probe), _CANDIDATES)}

    def _holding(self, probe: str) -> Iterator[int]:
        """The sentences in which `probe` begins."""
        following = 0
        while (at := self._joined.find(probe, self._starts[following])) >= 0:
            following = bisect_right(self._starts, at)
            yield following - 1

    @cached_property
    def _spelt(self) -> list[str]:
        return [_letters(sentence.text) for sentence in self._cluster.sentences]

    @cached_property
    def _joined(self) -> str:
        return "".join(self._spelt)

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate(map(len, self._spelt), initial=0))

    @cached_property
    def _by_ascii_letters(self) -> dict[str, int]:
        first = first_index(self._cluster)
        spelt = {_ascii_letters(text): index for text, index in first.items()}
        return {letters: at for letters, at in spelt.items() if len(letters) >= _SHORTEST_PIECE}
