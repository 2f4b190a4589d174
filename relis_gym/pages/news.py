"""What a person has not read yet: new files, and the sentences that an edit has added to one."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.grouping.parts import Part
from relis_gym.reward_models.preferences.files import FileRecord, digests_of, files_of
from relis_gym.support.arrays import Bools
from relis_gym.text.document import Document


class Unread(NamedTuple):
    cluster: Cluster | None  # the documents that hold anything unread, if there are any
    known: list[Document]  # all that was read
    old: set[int]  # the sentences of `cluster` that were read in an earlier state of their file


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='surrogatepass')):08x}"


@once_per_cluster
def present_files(cluster: Cluster) -> dict[str, FileRecord]:
    """The files that could be read, by their source."""
    checksums = defaultdict(list)
    for sentence in cluster.sentences:
        checksums[cluster.documents[sentence.document].source].append(_checksum(sentence.text))
    return {
        source: file._replace(sentences="".join(checksums[source]))
        for source, file in files_of(cluster).items()
        if file.was_read
    }


def sources_among(records: Sequence[FileRecord], cluster: Cluster) -> set[str]:
    """The files that are still as one of these records has them."""
    digests = digests_of(records)
    return {source for source, file in present_files(cluster).items() if file.digests & digests}


def unread_part(cluster: Cluster, read: Sequence[FileRecord]) -> Unread:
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
    files, read_whole = present_files(cluster), sources_among(read, cluster)
    present, before_edits = digests_of(files.values()), defaultdict(set)
    for record in read:
        if not record.digests & present:
            before_edits[record.name].update(re.findall(".{8}", record.sentences))

    def is_old(text: str, source: str) -> bool:
        return source in read_whole or _checksum(text) in before_edits[files[source].name]

    documents = cluster.documents
    return np.array([is_old(s.text, documents[s.document].source) for s in cluster.sentences])
