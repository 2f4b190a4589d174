"""The lines of a file that may be compressed, without holding it in memory."""

import codecs
import gzip
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import Any

from relis_gym.readers.source import codec_of, decode, decode_line, is_utf8
from relis_gym.readers.tables import json_row
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import FILE_SIZE

_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ\0": lzma.open}
_OPENING = 4096  # bytes
_BLOCK = 1_000_000
# An array of rows, or an object that is indented over many lines.
_ONE_JSON_VALUE = re.compile(rb'\s*(?:\[\s*\{|\{\s*\n\s+")')
_OTHER_KINDS = {
    b"PAR1": "a Parquet file",
    b"\xff\xff\xff\xff": "an Arrow file",
    b"PK\3\4": "a zip archive or a workbook",
    b"BZh9": "compressed with bzip2",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
}


def plain_suffix(path: Path) -> str:
    """`.csv` for both `a.csv` and `a.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".xz")).suffix


@contextmanager
def _unpacked(path: Path) -> Iterator[BufferedReader]:
    """Goes by content, since browsers unpack a download and leave its name."""
    try:
        with path.open("rb") as file:
            opening = file.peek(_OPENING)
            for magic, decompress in _DECOMPRESSORS.items():
                if opening.startswith(magic):
                    with BufferedReader(decompress(file)) as stream:
                        yield stream
                    return
            yield file
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise RelisError(f"{path} is damaged or cut short ({error})") from error
    except OSError as error:
        raise RelisError(f"cannot read {path}: {error.strerror or error}") from error


def read_lines(path: Path, encoding: str | None = None) -> Iterator[bytes]:
    """Every line with its end, in UTF-8 unless it is damaged, which `decode_line` will then say."""
    with _unpacked(path) as file:
        opening = file.peek(_OPENING)
        for magic, kind in _OTHER_KINDS.items():
            if opening.startswith(magic):
                raise RelisError(f"{path} is {kind}: save it as JSON Lines, plain, .gz or .xz")
        wide = b"\0" in opening  # UTF-16, in which the byte of a line feed need not be one
        has_bare_returns = b"\r" in opening and b"\n" not in opening
        if wide or has_bare_returns or codec_of(encoding) not in {None, "utf-8"}:
            yield from _decoded_whole(file, path, encoding).splitlines(keepends=True)
        else:
            for block in _blocks_of_lines(file, path):
                yield from block if encoding else _in_utf8(block)


def numbered_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, bytes]]:
    """The lines of a JSON Lines file that are not blank."""
    lines = read_lines(path, encoding)
    opening = list(islice(lines, 2))
    if _ONE_JSON_VALUE.match(b"".join(opening).removeprefix(codecs.BOM_UTF8)):
        raise RelisError(f"{path} is one JSON value, not JSON Lines: save one object to a line")
    for number, line in enumerate(chain(opening, lines), 1):
        if line.removeprefix(codecs.BOM_UTF8).strip(b" \t\r\n\x1a"):
            yield number, line


def json_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The object on each line of a JSON Lines file, with the line's number."""
    for number, line in numbered_lines(path):
        try:
            row = json_row(decode_line(line), number)
        except RelisError as error:
            raise RelisError(f"cannot read line {number} of {path}: {error}") from error
        yield number, row


def _decoded_whole(file: BufferedReader, path: Path, encoding: str | None) -> bytes:
    data = file.read(FILE_SIZE.most + 1)
    try:
        FILE_SIZE.check(len(data))
        return decode(data, encoding=encoding, is_table=True).encode(errors="replace")
    except RelisError as error:
        raise RelisError(f"cannot read {path}: {error}") from error


def _blocks_of_lines(file: BufferedReader, path: Path) -> Iterator[list[bytes]]:
    """One line is held to the size limit of a file, once unpacked."""
    block = []
    block_size = 0
    line_size = 0
    for number, line in enumerate(iter(lambda: file.readline(FILE_SIZE.most + 1), b""), 1):
        line_size += len(line)
        if line_size > FILE_SIZE.most:
            FILE_SIZE.check(line_size, f"line {number} of {path}")
        # Blank lines count towards the next, or a small archive of them could hold us for hours.
        if not line.isspace():
            line_size = 0
        block.append(line)
        block_size += len(line)
        if block_size > _BLOCK:
            yield block
            block = []
            block_size = 0
    yield block


def _in_utf8(lines: list[bytes]) -> list[bytes]:
    """Lines in a code page are decoded together, since one alone is too little to go by."""
    foreign = [n for n, line in enumerate(lines) if not is_utf8(line)]
    if foreign:
        with suppress(ValueError):  # damage, or a carriage return that makes two lines of one
            text = decode(b"".join(lines[n] for n in foreign), is_table=True)
            decoded = dict(zip(foreign, text.encode().splitlines(keepends=True), strict=True))
            return [decoded.get(n, line) for n, line in enumerate(lines)]
    return lines
