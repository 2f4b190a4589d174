"""Many clusters: a DUC year, MultiLing, a folder of cluster folders, or JSON Lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relis_gym.data.cluster import Cluster, as_documents
from relis_gym.readers import duc, is_visible, read_bytes, read_paths, visible_files
from relis_gym.readers.source import decode, sniff_encoding
from relis_gym.readers.tables import json_row
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import FILE_SIZE
from relis_gym.support.storage import PathLike
from relis_gym.text.document import Document

_DUC_CLUSTER = re.compile(r"d(\d+)[a-z]", re.I)
_DUC_REFERENCE = re.compile(r"/D(\d+)\.M\.(\d+)\.[^/]*$|/d(\d+)[a-z]{2}/(\d+)$", re.I)
_MULTILING_DOCUMENT = re.compile(r"(M\d{3})\d\.([A-Za-z]+)")
_MULTILING_REFERENCE = re.compile(r"(M\d{3})\.[A-Z]\.250")
_REFERENCE = re.compile(r"references?(?:[\W_\d].*)?", re.I)


@dataclass(frozen=True)
class Entry:
    """A cluster that has been found but not yet read, and so is cheap to send to a worker."""

    id: str
    files: tuple[Path, ...] = ()
    reference_files: tuple[Path, ...] = ()
    texts: tuple[str, ...] = ()
    reference_texts: tuple[str, ...] = ()
    problem: str | None = None  # why it cannot be read, if that is known already

    def references(self) -> tuple[str, ...]:
        return self.reference_texts + tuple(map(_read_reference, self.reference_files))

    def documents(self, **options: Any) -> list[Document]:
        """`options` are those of `read_paths`."""
        if self.problem:
            raise RelisError(self.problem)
        return read_paths(self.files, **options) if self.files else as_documents(self.texts)

    def load(self, language: str | None = None) -> Cluster:
        try:
            documents = self.documents()
            return Cluster.from_documents(
                documents, self.references(), language=language, id=self.id
            )
        except RelisError as error:
            raise RelisError(f"cluster {self.id}: {error}") from error


def read_corpus(path: PathLike, *, language: str | None = None) -> list[Cluster]:
    """Every cluster of a corpus, with its references if it has any."""
    return [entry.load(language) for entry in scan_corpus(path)]


def scan_corpus(path: PathLike, *, duc_words: int = 100) -> Iterator[Entry]:
    """A corpus's clusters, one at a time. `duc_words` picks among DUC's lengths of reference."""
    path = Path(path)
    if not path.exists():
        raise RelisError(f"no such file or folder: {path}")
    seen: set[str] = set()
    for entry in _scan_folder(path, duc_words) if path.is_dir() else _scan_json_lines(path):
        if entry.id in seen:
            entry = Entry(
                f"{entry.id} #{len(seen) + 1}", problem=f"the id {entry.id} is used twice"
            )
        seen.add(entry.id)
        yield entry
    if not seen:
        raise RelisError(
            f"no clusters in {path}: a corpus is a DUC folder, a folder of cluster folders, "
            "or JSON Lines with id and documents"
        )


def _scan_folder(folder: Path, duc_words: int) -> list[Entry]:
    files = list(visible_files(folder))
    return _duc_entries(files, duc_words) or _multiling_entries(files) or _folder_entries(folder)


def _duc_entries(files: list[Path], words: int) -> list[Entry]:
    """Copies of DUC name their folders differently, so go by file names and content."""
    articles: dict[str, dict[str, Path]] = defaultdict(dict)
    references: dict[int, list[Path]] = defaultdict(list)
    for file in files:
        if found := _DUC_REFERENCE.search(file.as_posix()):
            if int(found[2] or found[4]) == words:
                references[int(found[1] or found[3])].append(file)
            continue
        name = next(filter(_DUC_CLUSTER.fullmatch, [p.name for p in file.parents][:2]), None)
        if name and file.is_file() and _is_duc_article(file):
            # NIST ships the articles of 2002 twice, with and without sentence tags.
            articles[name].setdefault(file.name.removesuffix(".S"), file)
    return [
        Entry(name, tuple(found.values()), tuple(references[int(name[1:-1])]))
        for name, found in sorted(articles.items())
    ]


def _is_duc_article(file: Path) -> bool:
    with file.open("rb") as opened:
        return duc.is_article(opened.read(200).decode("latin-1"))


def _multiling_entries(files: list[Path]) -> list[Entry]:
    documents, references = defaultdict(list), defaultdict(list)
    for file in files:
        if found := _MULTILING_DOCUMENT.fullmatch(file.name):
            documents[f"{found[2].lower()}-{found[1]}"].append(file)
        elif found := _MULTILING_REFERENCE.fullmatch(file.name):
            references[f"{file.parent.name.lower()}-{found[1]}"].append(file)
    names = sorted(documents.keys() & references.keys())
    return [Entry(name, tuple(documents[name]), tuple(references[name])) for name in names]


def _folder_entries(corpus: Path) -> list[Entry]:
    entries = []
    for folder in sorted(corpus.iterdir()):
        if folder.is_dir() and is_visible(folder.name):
            files = list(visible_files(folder))
            references = tuple(
                file for file in files if _REFERENCE.fullmatch(file.relative_to(folder).parts[0])
            )
            documents = tuple(file for file in files if file not in references)
            problem = None if documents else f"no documents in {folder}"
            entries.append(Entry(folder.name, documents, references, problem=problem))
    return entries


def _read_reference(file: Path) -> str:
    if _DUC_REFERENCE.search(file.as_posix()):
        return duc.reference_text(read_bytes(file).decode("latin-1"))
    return " ".join(document.text for document in read_paths([file]))


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines of a file that are not blank, without holding the file in memory."""
    with path.open("rb") as file:
        opening = file.peek(4096)
        if sniff_encoding(opening) in {None, "utf-8"} and (
            b"\n" in opening or b"\r" not in opening
        ):
            lines = iter(lambda: file.readline(FILE_SIZE.most + 1), b"")
        else:  # UTF-16, or bare carriage returns
            lines = (line.encode() for line in decode(read_bytes(path)).split("\n"))
        for number, line in enumerate(lines, 1):
            FILE_SIZE.check(len(line), f"line {number} of {path}")
            if line.strip():
                yield number, line


def _scan_json_lines(path: Path) -> Iterator[Entry]:
    for number, line in numbered_lines(path):
        name = f"line {number}"
        try:
            row = json_row(decode(line), number)
            if not isinstance(row.get("id"), str | int):
                raise RelisError(f'line {number} has no "id"')
            name = str(row["id"])
            texts, references = row.get("documents"), row.get("references") or []
            for key, value in (("documents", texts), ("references", references)):
                if not isinstance(value, list) or not all(isinstance(text, str) for text in value):
                    raise RelisError(f'"{key}" on line {number} must be a list of texts')
            yield Entry(name, texts=tuple(row["documents"]), reference_texts=tuple(references))
        except RelisError as error:
            yield Entry(name, problem=str(error))
