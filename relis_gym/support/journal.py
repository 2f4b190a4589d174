"""A file of finished work, one row per key, from which an interrupted run resumes."""

import codecs
import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from relis_gym.support.storage import PRIVATE, Format, PathLike, exclusive, replacing, writing

Row = dict[str, Any]


def digest(description: Any, files: Iterable[Path] = ()) -> str:
    """A key that changes with the `repr` of `description`, and with the content of any file."""
    hashed = hashlib.sha256(ascii(description).encode())
    for path in files:
        with suppress(OSError), path.open("rb") as file:  # whoever reads it will name the fault
            hashed.update(hashlib.file_digest(file, "sha256").digest())
    return hashed.hexdigest()[:16]


class Journal(Mapping[str, Row]):
    """Rows are only ever appended, so a crash loses at most the one that was being written.

    Only their places are held in memory. Get one from `open_journal`.
    """

    def __init__(
        self, path: Path, format: Format, key: Callable[[Row], str], dumps: Callable[[Row], str]
    ) -> None:
        self._path = path
        self._format = format
        self._key = key
        self._dumps = dumps
        self._offsets: dict[str, int] = {}  # of the latest row for each key
        self._failed: set[str] = set()
        self._size = 0
        line = b"\n"
        with format.reading(path):
            for line, row in format.read_lines(path):
                self._note(row, len(line))
        with writing(path), open(path, "ab", opener=partial(os.open, mode=PRIVATE)) as file:
            file.truncate(self._size)  # drops a line that a crash cut short
            if not line.endswith(b"\n"):
                self._size += file.write(b"\n")

    def __contains__(self, key: object) -> bool:
        """Whether the work is done. A row with an `error` is to be tried again."""
        return key in self._offsets and key not in self._failed

    def __getitem__(self, key: str) -> Row:
        (line,) = self._lines([key])
        return json.loads(line)

    def __iter__(self) -> Iterator[str]:
        return (key for key in self._offsets if key not in self._failed)

    def __len__(self) -> int:
        return len(self._offsets) - len(self._failed)

    def append(self, row: Mapping[str, Any]) -> None:
        stamped = {**self._format.stamp, **row}
        line = self._dumps(stamped).encode() + b"\n"
        with writing(self._path), self._path.open("ab") as file:
            file.write(line)
        self._note(stamped, len(line))

    def finish(self, keys: Sequence[str]) -> Path | None:
        """End with just these rows, in this order. Returns where any other results were moved."""
        wanted = set(keys)
        others = [key for key in self if key not in wanted]
        backup = None
        if others:
            names = (Path(f"{self._path}.{number}.bak") for number in count(1))
            backup = next(name for name in names if not os.path.lexists(name))
            with replacing(backup, like=self._path) as file:
                file.writelines(self._lines(others))
        with replacing(self._path) as file:
            file.writelines(self._lines(keys))
        self._offsets = {}
        self._failed = set()
        return backup

    def _note(self, row: Row, size: int) -> None:
        key = self._key(row)
        if "error" not in row:
            self._failed.discard(key)
            self._offsets[key] = self._size
        elif key not in self:
            self._failed.add(key)
            self._offsets[key] = self._size
        self._size += size

    def _lines(self, keys: Iterable[str]) -> Iterator[bytes]:
        with self._path.open("rb") as file:
            for key in keys:
                file.seek(self._offsets[key])
                line = next(line for line in iter(file.readline, b"") if not line.isspace())
                yield line.removeprefix(codecs.BOM_UTF8).rstrip() + b"\n"


@contextmanager
def open_journal(
    path: PathLike,
    format: Format,
    *,
    key: Callable[[Row], str],
    dumps: Callable[[Row], str] = json.dumps,
) -> Iterator[Journal]:
    """Lock `path` against other runs, and refuse it if it holds anything but rows of `format`."""
    with exclusive(path):
        yield Journal(Path(path), format, key, dumps)
