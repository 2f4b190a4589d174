"""The files behind the page, which are read again when one comes, goes or changes."""

import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, takewhile
from operator import eq
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.parts import Part
from relis_gym.output.wording import Sharing
from relis_gym.readers import visible_files
from relis_gym.reward_models.preferences.matching import FileRecord, digests_of, files_of
from relis_gym.support.arrays import Bools
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import collecting_warnings, progress
from relis_gym.support.storage import PathLike, real_path
from relis_gym.text.document import Document


class Folder:
    """`read` reads `paths`. The file `save` may lie among them, and is no document."""

    def __init__(
        self, read: Callable[[], Cluster], paths: Sequence[str] = (), save: PathLike | None = None
    ) -> None:
        self._read = read
        self.paths = paths
        self._save = save and real_path(save)
        self.version = self.version_on_disk()  # of the files as `cluster` has them
        self.problem: str | None = None  # why the files are shown as they were before a change
        self._load()

    @property
    def name(self) -> str:
        if len(self.paths) != 1 or self.paths[0] == "-":
            return "Your documents" if self.paths else "The example"
        return Path(self.paths[0]).resolve().name

    def version_on_disk(self) -> str:
        """A digest that changes when a file comes, goes or changes."""
        stamps = [] if "-" in self.paths else list(self._current_stamps())
        return hashlib.sha256(ascii(stamps).encode()).hexdigest()

    def refresh(self) -> None:
        version = self.version_on_disk()  # taken first, since an edit may come during the reading
        if version == self.version:
            return
        self.problem = None
        try:
            with progress("Reading the files"), collecting_warnings():
                self._load()
        except RelisError as error:
            self.problem = f"the files are shown as they were, since now {error}"
        self.version = version

    def _load(self) -> None:
        cluster = self._read()
        skipped = tuple(file for file in cluster.skipped if real_path(file[0]) != self._save)
        self.cluster = replace(cluster, skipped=skipped) if skipped != cluster.skipped else cluster
        self.sharing = Sharing.of(self.cluster, self.paths)

    def _current_stamps(self) -> Iterator[tuple[Path, int, int]]:
        for path in map(Path, self.paths):
            for file in visible_files(path) if path.is_dir() else [path]:
                with suppress(OSError):
                    if file.is_file() and not (self._save and real_path(file) == self._save):
                        status = file.stat()
                        yield file, status.st_size, status.st_mtime_ns


# What a person has not read yet: new files, and the sentences that an edit has added to one.


class Unread(NamedTuple):
    cluster: Cluster | None  # the documents that hold anything unread, if there are any
    known: list[Document]  # all that was read
    old: set[int]  # the sentences of `cluster` that were read in an earlier state of their file


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='surrogatepass')):08x}"


def _checksums(record: FileRecord) -> set[str]:
    return set(re.findall(".{8}", record.sentences))


@once_per_cluster
def current_files(cluster: Cluster) -> dict[str, FileRecord]:
    """The files that could be read, by their source, which is also each record's name."""
    checksums = defaultdict(list)
    for sentence in cluster.sentences:
        checksums[cluster.documents[sentence.document].source].append(_checksum(sentence.text))
    return {
        source: file._replace(name=source, sentences="".join(checksums[source]))
        for source, file in files_of(cluster).items()
        if file.was_read
    }


def sources_among(records: Sequence[FileRecord], cluster: Cluster) -> set[str]:
    """The files that are still as one of these records has them."""
    digests = digests_of(records)
    return {source for source, file in current_files(cluster).items() if file.digests & digests}


def carried_over(
    records: Sequence[FileRecord], cluster: Cluster, familiar: set[str]
) -> tuple[FileRecord, ...]:
    """The files that are unchanged, and then the records of those that are edited or away.

    `familiar` are the names that have any record. No other file has moved to one of them.
    """
    files = current_files(cluster)
    unchanged = sources_among(records, cluster)
    current = digests_of(files.values())
    arrivals = defaultdict(list)
    for source, file in files.items():
        if source not in familiar:
            arrivals[PurePath(source).name].append(file)
    others = []
    for record in records:
        is_present = bool(record.digests & current)
        if record.name in unchanged:
            continue
        if record.name in files:  # edited; a copy of its earlier state has a record of its own
            others.append(record._replace(bytes=None, words=None) if is_present else record)
        elif not is_present:
            others.append(_followed(record, arrivals[PurePath(record.name).name]))
    return (*(file for source, file in files.items() if source in unchanged), *others)


def _followed(record: FileRecord, namesakes: Sequence[FileRecord]) -> FileRecord:
    """The record under the name of the file that it has become, if it was moved and edited."""

    def likeness(file: FileRecord) -> tuple[int, int]:
        upwards = (reversed(PurePath(one.name).parts) for one in (record, file))
        same_folders = sum(takewhile(bool, map(eq, *upwards)))
        return same_folders, len(_checksums(record) & _checksums(file))

    best = max(namesakes, key=likeness, default=record)
    return record._replace(name=best.name) if _checksums(record) & _checksums(best) else record


def unread_part(cluster: Cluster, read: Sequence[FileRecord]) -> Unread:
    """The documents that hold anything unread, and what counts as known beside them."""
    if not read:
        return Unread(cluster, [], set())
    is_old = _old_sentences(cluster, read)
    numbers = np.unique(cluster.document_of[~is_old])
    left_out = np.setdiff1d(np.arange(len(cluster.documents)), numbers)
    known = [cluster.documents[number] for number in left_out]
    if not len(numbers):
        return Unread(None, known, set())
    part = Part.of(cluster, numbers)
    old = np.flatnonzero(is_old[part.sentences]).tolist()
    for number, indices in groupby(old, part.cluster.document_of.__getitem__):
        known.append(Document(part.cluster.text(indices), part.cluster.documents[number].source))
    return Unread(part.cluster, known, set(old))


def _old_sentences(cluster: Cluster, read: Sequence[FileRecord]) -> Bools:
    read_whole = sources_among(read, cluster)
    before_edits: dict[str, set[str]] = defaultdict(set)
    for record in read:
        before_edits[record.name] |= _checksums(record)

    def is_old(text: str, source: str) -> bool:
        return source in read_whole or _checksum(text) in before_edits[source]

    documents = cluster.documents
    return np.array([is_old(s.text, documents[s.document].source) for s in cluster.sentences])
