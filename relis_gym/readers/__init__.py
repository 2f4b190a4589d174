"""From files and folders to documents."""

import logging
import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from relis_gym.readers.files import (
    READERS,
    Reading,
    has_own_readers,
    is_visible,
    read_bytes,
    read_file,
)
from relis_gym.readers.source import OwnOutputError, Source, check_encoding
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import SENTENCES, TEXT_SIZE
from relis_gym.support.progress import track
from relis_gym.support.storage import PathLike
from relis_gym.text.document import Document

__all__ = ["READERS", "Document", "Source", "is_visible", "read_bytes", "read_paths"]

logger = logging.getLogger(__name__)


def read_paths(
    paths: Sequence[PathLike],
    *,
    column: str | None = None,
    encoding: str | None = None,
    strict: bool = False,
    own_summaries: bool = False,
    warn: Callable[[str], None] = logger.warning,
    on_skip: Callable[[str, str], None] = lambda name, reason: None,
) -> list[Document]:
    """The documents in files, in folders at any depth and, for `-`, on standard input.

    `on_skip` is told the name of each file that could not be read, and the reason. A summary
    that relis wrote is left out, unless it is the one file named or `own_summaries` is set.
    """
    check_encoding(encoding)
    found_files = dict.fromkeys(file for path in paths for file in _files_at(path))
    files = [file for file in found_files if not _receives_our_output(file)]
    is_named_alone = len(files) == 1 and files[0] == Path(paths[0])
    own_summaries = own_summaries or is_named_alone
    read = partial(read_file, column=column, encoding=encoding, own_summaries=own_summaries)
    documents: list[Document] = []
    characters = 0
    for file, reading in zip(
        files, track(read_all(read, files), "reading", len(files)), strict=True
    ):
        for warning in reading.warnings:
            warn(warning)
        for name, error in reading.skipped:
            is_ours = isinstance(error, OwnOutputError)
            is_everything = len(files) == 1 and name == str(file)
            if is_everything or (strict and not is_ours):
                raise RelisError(f"cannot read {name}: {error}") from error
            warn(f"skipped {name}: {error}")
            if not is_ours:
                on_skip(name, str(error))
        documents += reading.documents
        characters += sum(len(document.text) for document in reading.documents)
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


def _skip_folder(error: OSError) -> None:
    logger.warning("skipped %s: %s", error.filename, error.strerror)


def _files_at(name: PathLike) -> list[Path]:
    path = Path(name)
    if name == "" or not (path.exists() or str(path) == "-"):
        raise RelisError(f"no such file or folder: {name}")
    return regular_files(path) if path.is_dir() else [path]


def regular_files(folder: Path) -> list[Path]:
    """Less pipes and devices, which would block. A broken link stays, to be named as unreadable."""
    # Unlike those of `Path`, these tests raise nothing where permission is denied.
    return [f for f in visible_files(folder) if os.path.isfile(f) or not os.path.exists(f)]  # noqa: PTH110, PTH113


def _receives_our_output(file: Path) -> bool:
    """`relis summarize notes > notes/summary.md` makes that file before we read the folder."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(file.stat(), os.fstat(descriptor)) and file.is_file():
                return True
    return False


# Files read here while that is quick, and on every core once it proves slow.

Read = Callable[[Path, str], Reading]  # of a path, and the name that it is known by

_IMPORTING = 1.0  # seconds that the first file of a kind may spend on its reader's libraries
_ENOUGH_TO_JUDGE = 0.2  # seconds
_WORTH_SHARING = 3.0  # seconds of work ahead; each process takes about one to start
_MOST_PROCESSES = 8


def read_all(read: Read, files: Sequence[Path]) -> Iterator[Reading]:
    """In the order of `files`."""
    kinds: set[str] = set()
    spent = 0.0
    has_asked = False
    for done, file in enumerate(files):
        is_slow = spent > _ENOUGH_TO_JUDGE and spent / done * (len(files) - done) > _WORTH_SHARING
        if is_slow and not has_asked:
            has_asked = True
            if (processes := _processes_for(files[done:])) > 1:
                yield from _in_processes(read, files[done:], processes)
                return
        started = time.perf_counter()
        reading = read(file, str(file))
        importing = 0 if file.suffix in kinds else _IMPORTING
        spent += max(0, time.perf_counter() - started - importing)
        kinds.add(file.suffix)
        yield reading


def _processes_for(files: Sequence[Path]) -> int:
    from multiprocessing import parent_process

    from joblib import cpu_count

    is_a_worker = parent_process() is not None  # then the cores are already shared out
    has_a_pipe = any(str(file) == "-" or file.is_relative_to("/dev") for file in files)
    if is_a_worker or has_a_pipe or has_own_readers():
        return 1
    return min(cpu_count(), len(files), _MOST_PROCESSES)


def _in_processes(read: Read, files: Sequence[Path], processes: int) -> Iterator[Reading]:
    """When a process dies, the next file is read alone, to tell whether it was the cause."""
    from concurrent.futures import BrokenExecutor

    done = 0
    is_suspect = False
    while done < len(files):
        try:
            for reading in _shared(read, files[done : done + 1 if is_suspect else None], processes):
                done += 1
                yield reading
        except BrokenExecutor:
            if is_suspect:
                error = RelisError("the process that read it died, perhaps for lack of memory")
                yield Reading([], [], [(str(files[done]), error)])
                done += 1
        is_suspect = not is_suspect


def _shared(read: Read, files: Sequence[Path], processes: int) -> Iterator[Reading]:
    """Loky's processes do not run the caller's script again, so it needs no main guard."""
    from joblib import Parallel, delayed

    # A process that is used again may stand in another working directory.
    tasks = (delayed(read)(file.absolute(), str(file)) for file in files)
    readings = Parallel(processes, backend="loky", return_as="generator")(tasks)
    try:
        for reading in readings:  # noqa: UP028, as `yield from` would close it outside the filter
            yield reading
    finally:
        with warnings.catch_warnings(action="ignore"):  # of the files left after an error
            readings.close()
