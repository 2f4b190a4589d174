"""DUC 2001, 2002 and 2004. Copies name their folders differently, so go by files and content."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from relis_gym.data.entry import Entry
from relis_gym.data.formats import Location
from relis_gym.readers import duc, read_bytes

_CLUSTER = re.compile(r"d(\d+)[a-z]", re.I)
# D30001.M.100.T.A in 2002 and 2004, and d04aa/100 in 2001: the cluster's number, then the length.
_REFERENCE = re.compile(r"/D(\d+)\.M\.(\d+)\.[^/]*$|/d(\d+)[a-z]{2}/(\d+)$", re.I)


def scan(location: Location) -> Iterator[Entry]:
    articles: dict[str, dict[str, Path]] = defaultdict(dict)
    references: dict[int, list[Path]] = defaultdict(list)
    for file in location.files:
        if found := _REFERENCE.search(file.as_posix()):
            number, words = (int(group) for group in found.groups() if group)
            if words == location.duc_words:
                references[number].append(file)
        elif (name := _cluster_name(file)) and _is_article(file):
            # NIST ships the articles of 2002 twice, with and without sentence tags.
            articles[name].setdefault(file.name.removesuffix(".S"), file)
    for name, files in sorted(articles.items()):
        own_references = tuple(references[int(name[1:-1])])
        yield Entry(name, tuple(files.values()), own_references, read_reference=_read_reference)


def _cluster_name(file: Path) -> str | None:
    folders = (folder.name for folder in file.parents[:2])
    return next(filter(_CLUSTER.fullmatch, folders), None)


def _is_article(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        return duc.is_article(opened.read(200).decode("latin-1"))


def _read_reference(file: Path) -> str:
    return duc.reference_text(read_bytes(file).decode("latin-1"))
