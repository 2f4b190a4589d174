"""From files and folders to documents."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from relis_gym.readers.kinds import READERS, reader_of, refuse_unsupported
from relis_gym.readers.source import OwnOutputError, Source
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import FILE_SIZE, SENTENCES, TEXT_SIZE
from relis_gym.support.storage import PathLike
from relis_gym.text.document import Document

__all__ = ["READERS", "Document", "Source", "read_paths"]

logger = logging.getLogger(__name__)


def read_paths(
    paths: Sequence[PathLike],
    *,
    column: str | None = None,
    strict: bool = False,
    warn: Callable[[str], None] = logger.warning,
    on_skip: Callable[[str, str], None] = lambda name, reason: None,
) -> list[Document]:
    """The documents in files, in folders at any depth and, for `-`, on standard input.

    `on_skip` is told the name of each file that could not be read, and the reason.
    """
    files = list(dict.fromkeys(file for path in paths for file in _files_at(path)))
    documents: list[Document] = []
    characters = 0
    for file in files:
        try:
            found = _read_file(file, column, warn)
        except RelisError as error:
            is_ours = isinstance(error, OwnOutputError)
            if len(files) == 1 or (strict and not is_ours):
                raise RelisError(f"cannot read {file}: {error}") from error
            warn(f"skipped {file}: {error}")
            if not is_ours:
                on_skip(str(file), str(error))
            continue
        documents += found
        characters += sum(len(document.text) for document in found)
        TEXT_SIZE.check(characters, "the input")
        SENTENCES.check(len(documents), "the input")
    if not documents:
        place = ", ".join(map(str, paths)) or "an empty list of paths"
        cause = "none of the files could be read" if files else "it is empty"
        raise RelisError(f"no documents in {place}: {cause}")
    return documents


def visible_files(folder: Path) -> Iterator[Path]:
    """The files under `folder` in order of name, less hidden files, backups and lock files."""
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=_skip_folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = sorted(
            name
            for name in filter(is_visible, folders)
            if os.path.realpath(Path(parent, name)) not in seen
        )
        yield from (Path(parent, name) for name in sorted(filter(is_visible, names)))


def is_visible(name: str) -> bool:
    litter = name.lower() in {"__macosx", "__pycache__", "desktop.ini", "thumbs.db"}
    return not (litter or name.startswith((".", "~$")) or name.endswith("~"))


def read_bytes(path: Path) -> bytes:
    try:
        if str(path) == "-":
            if sys.stdin is None:
                raise RelisError("standard input is closed")
            data = sys.stdin.buffer.read(FILE_SIZE.most + 1)
        else:
            FILE_SIZE.check(path.stat().st_size)
            with path.open("rb") as file:  # a pipe has no size to ask for
                data = file.read() if path.is_file() else file.read(FILE_SIZE.most + 1)
    except OSError as error:
        raise RelisError(error.strerror or str(error)) from error
    FILE_SIZE.check(len(data))
    return data


def _skip_folder(error: OSError) -> None:
    logger.warning("skipped %s: %s", error.filename, error.strerror)


def _files_at(name: PathLike) -> list[Path]:
    path = Path(name)
    if name == "" or not (path.exists() or str(path) == "-"):
        raise RelisError(f"no such file or folder: {name}")
    if not path.is_dir():
        return [path]
    # Pipes and devices would block. A broken link stays, to be named as unreadable.
    return [file for file in visible_files(path) if file.is_file() or not file.exists()]


def _read_file(path: Path, column: str | None, warn: Callable[[str], None]) -> list[Document]:
    suffix = path.suffix.lower()
    refuse_unsupported(suffix)
    source = Source("stdin" if str(path) == "-" else str(path), read_bytes(path), column, warn)
    documents = reader_of(suffix, source)(source)
    if not any(document.text.strip() for document in documents):
        raise RelisError("it holds no text to summarise")
    return documents
