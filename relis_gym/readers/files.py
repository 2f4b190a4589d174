"""The documents of one file, whether it lies on disk, in an archive or in a message."""

import logging
import sys
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from relis_gym.readers.kinds import reader_of, refuse_unsupported
from relis_gym.readers.own_output import is_own_output, is_own_page, read_own_page
from relis_gym.readers.source import ArchiveLimitError, OwnOutputError, Source
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import FILE_SIZE, NESTING, SENTENCES, TEXT_SIZE
from relis_gym.text.dates import date_in_name, date_in_opening
from relis_gym.text.document import Document

logger = logging.getLogger(__name__)


class Reading(NamedTuple):
    """All that came of a file, in a form that another process can hand back."""

    documents: list[Document]
    warnings: list[str]
    skipped: list[tuple[str, RelisError]]  # the file itself, or parts of it


def read_file(
    path: Path, name: str, *, column: str | None, encoding: str | None, own_summaries: bool
) -> Reading:
    reading = Reading([], [], [])

    def skip(name: str, error: RelisError) -> None:
        reading.skipped.append((name, error.with_traceback(None)))

    try:
        refuse_unsupported(path.suffix.lower())
        shown = "stdin" if name == "-" else name
        data = read_bytes(path)
        source = Source(shown, data, column, reading.warnings.append, skip, encoding=encoding)
        reading.documents.extend(_read(source, path.suffix.lower(), own_summaries=own_summaries))
    except RelisError as error:
        skip(name, error)
    return reading


def read_content(name: str, text: str, column: str | None = None) -> list[Document]:
    """The documents that a file of this name would hold, if `text` were saved in it."""
    suffix = PurePosixPath(name).suffix.lower()
    try:
        refuse_unsupported(suffix)
        source = Source(name, text.encode(errors="replace"), column, logger.warning)
        return _read(source, suffix, own_summaries=True)
    except RelisError as error:
        raise RelisError(f"cannot read {name}: {error}") from error


def within(outer: Source, part: str, data: bytes) -> Source:
    """A file or a message that `outer` holds as `part`."""
    try:
        NESTING.check(outer.depth + 1)
    except RelisError as error:
        raise ArchiveLimitError(error) from None
    return replace(outer, name=outer.name_of(part), data=data, depth=outer.depth + 1)


def read_within(outer: Source, part: str, data: bytes) -> list[Document]:
    """The documents of a file in another, cited through it. `part` ends in the file's name."""
    suffix = PurePosixPath(part).suffix.lower()
    refuse_unsupported(suffix)
    return [
        replace(
            document,
            source=outer.name,
            part="&".join(filter(None, [part, document.part])),
            date=document.date or date_in_opening(document.text) or date_in_name(part),
        )
        for document in _read(within(outer, part, data), suffix, own_summaries=False)
    ]


def _read(source: Source, suffix: str, *, own_summaries: bool) -> list[Document]:
    if is_own_output(source.data):
        if not own_summaries:
            raise OwnOutputError("it is a file that relis wrote")
        source = replace(source, encoding=None)
    try:
        reader = read_own_page if is_own_page(source.data) else reader_of(suffix, source)
        documents = reader(source)
    except RelisError:
        raise
    except MemoryError:
        raise RelisError("there is too little memory to read it") from None
    except Exception as error:  # one file must not take its folder with it
        raise RelisError(f"its reader failed with {type(error).__name__}: {error}") from error
    TEXT_SIZE.check(sum(len(document.text) for document in documents))
    SENTENCES.check(len(documents))
    if not any(document.text.strip() for document in documents):
        raise RelisError("it holds no text to summarise")
    return documents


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
