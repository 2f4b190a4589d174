"""Find stored sentences again, although another release may cut or read their files differently.

A sentence is looked up by its place in the text, as a policy's is. Since its words are stored too,
it can also be recognised where it is now read a little differently.

Readers differ in what they leave out (a footnote mark, a word in another font) and in where they
cut, but none writes other words. So two readings of a text are those of which one is the other
with letters left out, or which differ only in how the bytes beyond ASCII were decoded.

An author's edit can look just the same ("is not safe", "is safe"). Another reading is therefore
accepted only in a file that has not changed, and that the stored sentence can have come from.
"""

import hashlib
import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, NamedTuple, Self

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.places import Letters
from relis_gym.mdp.reward import BoundReward
from relis_gym.reward_models.preferences import CHOICES, Answer
from relis_gym.support.limits import FILE_SIZE

# Recognise a cluster's files after they have moved, whichever release reads them.

_DIGITS = 32


class FileRecord(NamedTuple):
    """A file is the same if its bytes are, or else its words."""

    name: str
    bytes: str | None  # a digest; None for a text that came from no file
    words: str | None  # a digest; None for a file that was skipped
    sentences: str = ""  # in a workspace, a checksum of each, which tells what an edit has added

    @property
    def was_read(self) -> bool:
        return self.words is not None

    @property
    def digests(self) -> set[str]:
        return {digest for digest in (self.bytes, self.words) if digest}

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value != ""}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        if not all(isinstance(value, str | None) for value in record.values()):
            raise ValueError("a file's record is malformed")
        return cls(record["name"], record["bytes"], record["words"], record.get("sentences") or "")


def words_digest(texts: Iterable[str]) -> str:
    """Unmoved by the order of the texts and by their white space."""
    joined = "\n".join(sorted(" ".join(text.split()) for text in texts))
    return hashlib.sha256(joined.encode(errors="surrogatepass")).hexdigest()[:_DIGITS]


def _bytes_digest(source: str) -> str | None:
    try:
        if not Path(source).is_file() or Path(source).stat().st_size > FILE_SIZE.most:
            return None
        with Path(source).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]
    except (OSError, ValueError):
        return None


@once_per_cluster
def files_of(cluster: Cluster) -> dict[str, FileRecord]:
    """The record of each source."""
    texts = defaultdict(list)
    for document in cluster.documents:
        texts[document.source].append(document.text)
    # Another release may read a file that this one skips, or skip one that this one reads.
    words: dict[str, str | None] = {source: None for source, _ in cluster.skipped}
    words |= {source: words_digest(parts) for source, parts in texts.items()}
    return {
        source: FileRecord(PurePath(source).name, _bytes_digest(source), digest)
        for source, digest in words.items()
    }


def digests_of(records: Iterable[FileRecord]) -> set[str]:
    """Every digest by which one of these files is known."""
    return {digest for record in records for digest in record.digests}


def is_any_here(saved: Sequence[FileRecord], cluster: Cluster) -> bool:
    """Whether the cluster holds one of these files, be it renamed or edited."""
    current = files_of(cluster).values()
    names = {record.name for record in saved} & {record.name for record in current}
    return bool(names or digests_of(saved) & digests_of(current))


def changes(saved: Sequence[FileRecord], current: dict[str, FileRecord]) -> list[str]:
    """What tells the present files from the saved ones, in words."""
    then = digests_of(saved)
    now = digests_of(current.values())
    gone = {record.name for record in saved if record.was_read and not record.digests & now}
    unknown = {
        source: record.name
        for source, record in current.items()
        if record.was_read and not record.digests & then
    }
    return [
        *(f"{source} has changed" for source, name in unknown.items() if name in gone),
        *(f"{name} is missing" for name in sorted(gone - set(unknown.values()))),
        *(f"{source} is new" for source, name in unknown.items() if name not in gone),
    ]


# The search for a stored sentence.

_NOT_LETTERS = re.compile(r"[\W_]+")
_PROBE = 12  # letters of a stored sentence by which candidates are looked up
_CANDIDATES = 200  # for each probe
_SHORTEST_PIECE = 20  # letters; a shorter run could stand in any sentence
_LEAST_SHARE = 0.5  # of the longer reading, where the shorter one has gaps
_LEAST_LIKENESS = 0.7  # Dice's, of letter trigrams, where each reading lacks something

Readings = dict[str, tuple[str, ...]]  # the sentences that each stored one is now read as


@once_per_cluster
def first_index(cluster: Cluster) -> dict[str, int]:
    """The first sentence that has each text."""
    numbered = reversed(list(enumerate(cluster.sentences)))
    return {sentence.text: index for index, sentence in numbered}


def readings(texts: Iterable[str], cluster: Cluster, files: Sequence[FileRecord]) -> Readings:
    """Those of `texts` that are still there. They were stored with `files`, if any are listed."""
    current = first_index(cluster)
    search = _Search(cluster, files)
    found = {text: (text,) if text in current else search.find(text) for text in set(texts)}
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
        self._cluster = cluster
        self._files = files
        self._stored_digests = digests_of(files)
        self._plain_text = cache(lambda number: " ".join(cluster.documents[number].text.split()))

    def find(self, text: str) -> tuple[str, ...]:
        run = self._nearest_run(text)
        exact = self._at_its_place(text)
        found = (exact if set(exact) >= set(run) else run) or self._decoded_anew(text)
        return tuple(self._cluster.sentences[index].text for index in found)

    def _nearest_run(self, text: str) -> Sequence[int]:
        """The run of sentences that reads most like `text`, if it can be the same."""
        wanted = _letters(text)
        runs = (
            self._run_from(start, _trigrams(wanted)) for start in sorted(self._candidates(wanted))
        )
        for run, likeness in sorted(runs, key=lambda found: -found[1]):
            spelt = "".join(self._spelt[run.start : run.stop])
            # Where the files are known, no edit can be mistaken for another reading.
            is_same = (self._files and likeness >= _LEAST_LIKENESS) or _is_same_text(spelt, wanted)
            if is_same and self._can_be_home(run.start, text):
                return run
        return ()

    def _run_from(self, start: int, wanted: set[str]) -> tuple[range, float]:
        """The sentence and those after it that make it more like `wanted`, and how like that is."""
        end = start
        best = -1.0
        while end < len(self._spelt):
            held = _trigrams("".join(self._spelt[start : end + 1]))
            likeness = 2 * len(held & wanted) / (len(held) + len(wanted))
            if likeness <= best:
                break
            end += 1
            best = likeness
        return range(start, end), best

    def _at_its_place(self, text: str) -> Sequence[int]:
        """The sentences where `text` stands letter for letter, perhaps among other words."""
        is_distinctive = len(_letters(text)) >= _SHORTEST_PIECE
        for holders in self._holders(text):
            is_whole = any(text in self._cluster.sentences[index].text for index in holders)
            is_sure = is_distinctive or (self._files and is_whole)
            if holders and is_sure and self._can_be_home(holders[0], text):
                return holders
        return ()

    def _holders(self, text: str) -> Iterator[list[int]]:
        places = islice(self._run.places_of(text), _CANDIDATES)
        return map(self._run.sentences_at, places)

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
        probes = wanted[:size], wanted[len(wanted) // 2 :][:size], wanted[-size:]
        return {index for probe in probes for found in self._holders(probe) for index in found}

    @cached_property
    def _run(self) -> Letters:
        return Letters(self._cluster)

    @cached_property
    def _spelt(self) -> list[str]:
        return [_letters(sentence.text) for sentence in self._cluster.sentences]

    @cached_property
    def _by_ascii_letters(self) -> dict[str, int]:
        first = first_index(self._cluster)
        spelt = {_ascii_letters(text): index for text, index in first.items()}
        return {letters: at for letters, at in spelt.items() if len(letters) >= _SHORTEST_PIECE}


# Answers in the words of their sentences, which outlive the sentences' indices.

logger = logging.getLogger(__name__)


def holds_for(made_for: str | None, query: str | None) -> bool:
    """A choice holds for the query that it was made under, which is "" if there was none.

    What was passed over for one question may be the answer to another. A choice in a file that
    records no query holds for all of them.
    """
    return made_for is None or made_for == query_name(query)


def query_name(query: str | None) -> str:
    """One spelling for a query, whatever its case, spacing and question mark."""
    return " ".join((query or "").casefold().split()).rstrip("?")


class WrittenAnswer(NamedTuple):
    a: tuple[str, ...]
    b: tuple[str, ...]
    choice: str
    query: str | None = None  # see `holds_for`
    encoder: str | None = None  # the identity of the one that the reward used, if it used any

    @classmethod
    def of(cls, answer: Answer, cluster: Cluster, reward: BoundReward) -> Self:
        a, b = (tuple(cluster.sentences[i].text for i in side) for side in (answer.a, answer.b))
        return cls(a, b, answer.choice, query_name(cluster.query), _encoder_of(reward))

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        a = record["a"]
        b = record["b"]
        choice = record["choice"]
        context = record.get("query"), record.get("encoder")
        if choice not in CHOICES or not all(isinstance(text, str | None) for text in context):
            raise ValueError("an answer is malformed")
        return cls(texts_from_json(a), texts_from_json(b), choice, *context)

    def read_as(self, found: Readings) -> Self:
        return self._replace(a=as_read_now(self.a, found), b=as_read_now(self.b, found))

    def placed(self, cluster: Cluster) -> Answer:
        """In the cluster's indices, less any sentences that it does not hold."""
        index = first_index(cluster)
        a, b = (tuple(index[text] for text in side if text in index) for side in (self.a, self.b))
        return Answer(a, b, self.choice)


def _encoder_of(reward: BoundReward) -> str | None:
    return reward.explanation.encoder if reward.explanation else None


def placed(written: Iterable[WrittenAnswer], cluster: Cluster, reward: BoundReward) -> list[Answer]:
    """Those answers that hold for the cluster's query, ready to revise `reward`."""
    own = [answer for answer in written if holds_for(answer.query, cluster.query)]
    if others := {answer.encoder for answer in own if answer.encoder} - {_encoder_of(reward)}:
        logger.warning(
            "the answers were given with the encoder %s; with another, the summary may differ",
            min(others),
        )
    return [answer.placed(cluster) for answer in own]


def texts_from_json(value: Any) -> tuple[str, ...]:
    """A stored list of texts, checked."""
    if not isinstance(value, list) or not all(isinstance(text, str) for text in value):
        raise ValueError("a list of texts is malformed")
    return tuple(value)


def sentences_of(written: Iterable[WrittenAnswer]) -> list[str]:
    """The distinct texts that the answers compare."""
    return list(dict.fromkeys(text for answer in written for text in answer.a + answer.b))
