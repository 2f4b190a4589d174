"""Recognise a cluster's files after they have moved, whichever release reads them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import Any, NamedTuple, Self

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.support.limits import FILE_SIZE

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
    return {digest for record in records for digest in record.digests}


def is_any_here(saved: Sequence[FileRecord], cluster: Cluster) -> bool:
    """Whether the cluster holds one of these files, be it renamed or edited."""
    present = files_of(cluster).values()
    names = {record.name for record in saved} & {record.name for record in present}
    return bool(names or digests_of(saved) & digests_of(present))


def changes(saved: Sequence[FileRecord], present: dict[str, FileRecord]) -> list[str]:
    """What tells the present files from the saved ones, in words."""
    then, now = digests_of(saved), digests_of(present.values())
    gone = {record.name for record in saved if record.was_read and not record.digests & now}
    unknown = {
        source: record.name
        for source, record in present.items()
        if record.was_read and not record.digests & then
    }
    return [
        *(f"{source} has changed" for source, name in unknown.items() if name in gone),
        *(f"{name} is missing" for name in sorted(gone - set(unknown.values()))),
        *(f"{source} is new" for source, name in unknown.items() if name not in gone),
    ]
