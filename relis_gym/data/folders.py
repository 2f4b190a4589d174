"""Corpora that are folders of files: DUC, MultiLing, or a subfolder for each cluster."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from relis_gym.data.entry import Entry, Location
from relis_gym.readers import is_visible, plain, read_bytes, regular_files

# A folder with one subfolder per cluster, in which `reference*` names the references.

_REFERENCE = re.compile(r"references?(?:[\W_\d].*)?", re.I)


def scan_subfolders(location: Location) -> Iterator[Entry]:
    """One entry for each subfolder."""
    if not location.path.is_dir():
        return
    for folder in sorted(location.path.iterdir()):
        if not (folder.is_dir() and is_visible(folder.name)):
            continue
        documents: list[Path] = []
        references: list[Path] = []
        for file in regular_files(folder):
            is_reference = _REFERENCE.fullmatch(file.relative_to(folder).parts[0])
            (references if is_reference else documents).append(file)
        problem = None if documents else f"no documents in {folder}"
        yield Entry(folder.name, tuple(documents), tuple(references), problem=problem)


# MultiLing 2011: `M0031.french` is a document of topic M003, and `french/M003.A.250` a summary.

_DOCUMENT = re.compile(r"(M\d{3})\d\.([A-Za-z]+)")
_MULTILING_REFERENCE = re.compile(r"(M\d{3})\.[A-Z]\.250")


def scan_multiling(location: Location) -> Iterator[Entry]:
    """One entry for each topic and language that has references."""
    documents = defaultdict(list)
    references = defaultdict(list)
    for file in location.files:
        if found := _DOCUMENT.fullmatch(file.name):
            topic, language = found.groups()
            documents[f"{language.lower()}-{topic}"].append(file)
        elif found := _MULTILING_REFERENCE.fullmatch(file.name):
            references[f"{file.parent.name.lower()}-{found[1]}"].append(file)
    for name in sorted(documents.keys() & references.keys()):
        yield Entry(name, tuple(documents[name]), tuple(references[name]))


# DUC 2001, 2002 and 2004. Copies name their folders differently, so go by files and content.

_CLUSTER = re.compile(r"d(\d+)[a-z]", re.I)
# D30001.M.100.T.A in 2002 and 2004, and d04aa/100 in 2001: the cluster's number, then the length.
_DUC_REFERENCE = re.compile(r"/D(\d+)\.M\.(\d+)\.[^/]*$|/d(\d+)[a-z]{2}/(\d+)$", re.I)
# The paper's DUC'01 is NIST's test half. The other numbers up to 60 are its training half.
_TEST_2001 = "4 5 6 8 11 12 13 14 15 19 22 24 27 28 30 31 32 34 37 39 41 43 44 45 50 53 54 56 57 59"
_LAST_OF_2001 = 60
_LAST_OF_2002 = 120


def scan_duc(location: Location) -> Iterator[Entry]:
    """One entry for each folder of articles, with the references of the wanted length."""
    articles: dict[str, dict[str, Path]] = defaultdict(dict)
    references: dict[int, list[Path]] = defaultdict(list)
    for file in location.files:
        if found := _DUC_REFERENCE.search(file.as_posix()):
            number, words = (int(group) for group in found.groups() if group)
            if words == location.duc_words:
                references[number].append(file)
        elif (name := _cluster_name(file)) and _is_article(file):
            # NIST ships the articles of 2002 twice, with and without sentence tags.
            articles[name].setdefault(file.name.removesuffix(".S"), file)
    for name, files in sorted(articles.items()):
        own_references = tuple(references[int(name[1:-1])])
        yield Entry(name, tuple(files.values()), own_references, read_reference=_read_reference)


def year_of(cluster_id: str) -> str | None:
    """By NIST's numbering. None for the training half of 2001, and for an id that is not DUC's."""
    match = _CLUSTER.fullmatch(cluster_id)
    number = int(match[1]) if match else 0
    if number > _LAST_OF_2002:
        return "2004"
    if number > _LAST_OF_2001:
        return "2002"
    return "2001" if str(number) in _TEST_2001.split() else None


def _cluster_name(file: Path) -> str | None:
    folders = (folder.name for folder in file.parents[:2])
    return next(filter(_CLUSTER.fullmatch, folders), None)


def _is_article(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        return plain.is_article(opened.read(200).decode("latin-1"))


def _read_reference(file: Path) -> str:
    return plain.reference_text(read_bytes(file).decode("latin-1"))
