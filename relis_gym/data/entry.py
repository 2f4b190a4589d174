"""What a corpus format is given and finds. It yields nothing for a corpus of another format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from relis_gym.data.cluster import Cluster
from relis_gym.data.lines import plain_suffix
from relis_gym.data.request import as_documents
from relis_gym.readers import read_paths, regular_files
from relis_gym.readers.files import read_content
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document


@dataclass(frozen=True)
class Entry:
    """A cluster that has been found but not yet read, and so is cheap to send to a worker."""

    id: str
    files: tuple[Path, ...] = ()
    reference_files: tuple[Path, ...] = ()
    texts: tuple[str, ...] = ()
    reference_texts: tuple[str, ...] = ()
    problem: str | None = None  # why it cannot be read, if that is known already
    query: str | None = None
    known: tuple[str, ...] = ()
    budget: int | None = None
    names: tuple[str, ...] = ()  # if given, each of `texts` is what a file of this name holds
    read_reference: Callable[[Path], str] | None = None  # if not as any other file
    encoding: str | None = None  # of its files

    def references(self) -> tuple[str, ...]:
        read = self.read_reference or self._read_text
        return (*self.reference_texts, *map(read, self.reference_files))

    def _read_text(self, file: Path) -> str:
        return " ".join(document.text for document in read_paths([file], encoding=self.encoding))

    def documents(self, **options: Any) -> list[Document]:
        """`options` are those of `read_paths`."""
        if self.problem:
            raise RelisError(self.problem)
        if self.names:
            named = sorted(zip(self.names, self.texts, strict=True))
            column = options.get("column")
            return [each for name, text in named for each in read_content(name, text, column)]
        if self.files:
            return read_paths(self.files, encoding=self.encoding, **options)
        return as_documents(self.texts)

    def cluster_of(
        self, documents: list[Document], references: tuple[str, ...], language: str | None
    ) -> Cluster:
        cluster = Cluster.from_documents(documents, references, language=language, id=self.id)
        if self.query is None and not self.known and self.budget is None:
            return cluster
        return cluster.asked(query=self.query, known=self.known, budget=self.budget)

    def load(self, language: str | None = None) -> Cluster:
        try:
            return self.cluster_of(self.documents(), self.references(), language)
        except RelisError as error:
            raise RelisError(f"cluster {self.id}: {error}") from error


@dataclass(frozen=True)
class Location:
    """Where a corpus lies, and what the user has said about it."""

    path: Path
    columns: Mapping[str, str]
    duc_words: int
    encoding: str | None = None

    @property
    def is_csv(self) -> bool:
        return not self.path.is_dir() and plain_suffix(self.path) in {".csv", ".tsv"}

    @cached_property
    def files(self) -> list[Path]:
        """The files of a folder, at any depth."""
        return regular_files(self.path) if self.path.is_dir() else []
