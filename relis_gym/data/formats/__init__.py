"""One module per corpus format, whose `scan(location)` yields nothing for any other format."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from relis_gym.data.lines import plain_suffix
from relis_gym.readers import regular_files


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
