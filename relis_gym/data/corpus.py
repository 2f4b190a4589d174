"""Many clusters, in whichever of the formats they come."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from relis_gym.data import folders, rows
from relis_gym.data.cluster import Cluster, Corpus
from relis_gym.data.entry import Entry, Location
from relis_gym.data.rows import RowReader, check_columns
from relis_gym.readers.source import check_encoding
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import PathLike

# The first format that finds a cluster reads the corpus.
FORMATS: list[Callable[[Location], Iterable[Entry]]] = [
    folders.scan_duc,
    folders.scan_multiling,
    folders.scan_subfolders,
    rows.scan_csv,
    rows.scan_json_lines,
]


def read_corpus(
    path: Corpus,
    *,
    language: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> list[Cluster]:
    """Every cluster of a corpus, with its references, query, known texts and budget if it has any.

    In place of a path it takes rows, such as a Hugging Face data set. `columns` gives a table's own
    names, such as `{"documents": "body", "references": "abstract"}`.
    """
    if isinstance(path, str | os.PathLike):
        entries = scan_corpus(path, columns=columns, encoding=encoding)
        return [entry.load(language) for entry in entries]
    rows = list(path) if isinstance(path, Iterable) else []
    if not rows or not all(isinstance(row, Cluster | Mapping) for row in rows):
        raise RelisError(
            "corpus must be a path, or a list of at least one Cluster or row, where a row is a "
            "dict; of a data set with splits, give one split"
        )
    reader = RowReader(check_columns(columns), has_lists=True)
    return [
        row if isinstance(row, Cluster) else reader.entry(row, f"row {number}").load(language)
        for number, row in enumerate(rows, 1)
    ]


def corpus_files(path: PathLike) -> Iterator[Path]:
    """The files that reading a corpus opens, none of which a command may write over."""
    if not Path(path).is_dir():
        yield Path(path)
        return
    for entry in scan_corpus(path):
        yield from (*entry.files, *entry.reference_files)


def scan_corpus(
    path: PathLike,
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    duc_words: int = 100,
) -> Iterator[Entry]:
    """A corpus's clusters, one at a time. `duc_words` picks among DUC's lengths of reference."""
    if path == "" or not Path(path).exists():
        raise RelisError(f"no such file or folder: {path}")
    check_encoding(encoding)
    location = Location(Path(path), check_columns(columns), duc_words, encoding)
    seen: set[str] = set()
    for scan in FORMATS:
        for entry in scan(location):
            if entry.id in seen:
                problem = f"the id {entry.id} is used twice"
                entry = Entry(f"{entry.id} #{len(seen) + 1}", problem=problem)
            seen.add(entry.id)
            yield replace(entry, encoding=encoding) if encoding else entry
        if seen:
            return
    raise RelisError(
        f"no clusters in {path}: a corpus is JSON Lines or CSV with a cluster per row, "
        "a folder of cluster folders, or a DUC folder"
    )
